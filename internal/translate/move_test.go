package translate_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/translate"
)

func TestAPodIsMovableOnlyIfAControllerWillMakeItAgain(t *testing.T) {
	for _, c := range []struct {
		apiVersion, kind, annotation string
		want                         allocator.Mobility
	}{
		{"", "", "true", allocator.Fixed},
		{"apps/v1", "ReplicaSet", "", allocator.MovableIfQueueIs},
		{"apps/v1", "StatefulSet", " True", allocator.Movable},
		{"batch/v1", "Job", "", allocator.MovableIfQueueIs},
		{"batch/v1", "Job", "false", allocator.Fixed},
		{"apps/v1", "ReplicaSet", "maybe", allocator.Fixed},
		{"batch.volcano.sh/v1alpha1", "Job", "", allocator.Fixed},
		{"ray.io/v1", "RayCluster", "true", allocator.Movable},
	} {
		var pod corev1.Pod
		if c.kind != "" {
			pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: c.apiVersion, Kind: c.kind, Name: "owner", Controller: new(true)}}
		}
		if c.annotation != "" {
			pod.Annotations = map[string]string{api.AnnotationMovable: c.annotation}
		}
		assert.Equal(t, c.want, translate.Mobility(&pod), "%+v", c)
	}
}

func TestAJobReplacesAnEvictedPodOnlyIfThatDoesNotFailIt(t *testing.T) {
	const disrupted = `onPodConditions: [{type: DisruptionTarget, status: "True"}]`
	for spec, want := range map[string]string{
		`backoffLimit: 4`:         "",
		`backoffLimit: 3`:         "backoffLimit of 3",
		`backoffLimitPerIndex: 2`: "",
		`backoffLimitPerIndex: 1`: "backoffLimitPerIndex of 1",
		`backoffLimit: 0, podFailurePolicy: {rules: [{action: Ignore, ` + disrupted + `}]}`:                        "",
		`podFailurePolicy: {rules: [{action: FailJob, ` + disrupted + `}]}`:                                        "podFailurePolicy",
		`podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [42]}}]}`:                "",
		`podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: NotIn, values: [42]}}]}`:             "podFailurePolicy",
		`backoffLimit: 0, podFailurePolicy: {rules: [{action: Ignore, onExitCodes: {operator: In, values: [1]}}]}`: "backoffLimit of 0",
	} {
		var job batchv1.Job
		require.NoError(t, yaml.UnmarshalStrict([]byte("{status: {failed: 2}, spec: {"+spec+"}}"), &job))
		if err := translate.CheckReplaces(&job, 1, 1); want == "" {
			assert.NoError(t, err, spec)
		} else {
			assert.ErrorContains(t, err, want, spec)
		}
	}
}
