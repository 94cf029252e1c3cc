package mirror

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
)

type status = v1alpha1.PodGroupStatus

func withStatus(fields map[string]any) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"status": fields}}
}

func TestVolcanosPhaseNeverTellsItsClientsToStopOrRestartWithoutCause(t *testing.T) {
	for _, c := range []struct {
		before string
		now    progress
		want   any
	}{
		{"", progress{}, "Inqueue"},
		{"", progress{held: "no queue"}, "Pending"},
		{"Running", progress{held: "a bad edit"}, "Running"},
		{"Running", progress{}, nil},
		{"Inqueue", progress{PodGroupStatus: status{Phase: v1alpha1.PhasePending, Placed: 1, Reason: api.ReasonUnschedulable}}, "Inqueue"},
		{"Running", progress{PodGroupStatus: status{Phase: v1alpha1.PhasePending, Placed: 1, Reason: api.ReasonWaitingForMembers}}, "Running"},
		{"Running", progress{PodGroupStatus: status{Phase: v1alpha1.PhasePending, Placed: 1, Reason: api.ReasonUnschedulable}}, "Unknown"},
		{"Running", progress{PodGroupStatus: status{Phase: v1alpha1.PhaseSucceeded}}, "Completed"},
	} {
		assert.Equal(t, c.want, c.now.volcanoStatus(withStatus(map[string]any{"phase": c.before}))["phase"], "%+v", c)
	}
}

func TestKubernetessConditionTurnsTrueOnceAndSparesTheOthers(t *testing.T) {
	const kind = "PodGroupInitiallyScheduled"
	waiting := progress{PodGroupStatus: status{Phase: v1alpha1.PhasePending, Message: "1 of 2 members fit"}}
	scheduled := progress{PodGroupStatus: status{Phase: v1alpha1.PhaseScheduled}}

	group := withStatus(map[string]any{"conditions": []any{map[string]any{"type": "DisruptionTarget"}}})
	group = withStatus(waiting.kubernetesStatus(group, "v1beta1"))
	require.Len(t, conditionsOf(group), 2)
	assert.Equal(t, "False", conditionOf(group, kind)["status"])
	assert.Equal(t, "1 of 2 members fit", conditionOf(group, kind)["message"])

	group = withStatus(scheduled.kubernetesStatus(group, "v1beta1"))
	require.Len(t, conditionsOf(group), 2)
	assert.Equal(t, "True", conditionOf(group, kind)["status"])
	assert.Nil(t, waiting.kubernetesStatus(group, "v1beta1"))
}
