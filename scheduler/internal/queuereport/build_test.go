package queuereport

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/internal/translate"
)

// stateOf has the namespaces "ours", which is labelled with the queue vision, "theirs" and "unused".
func stateOf(specs map[string]v1alpha1.QueueSpec) State {
	state := State{Lines: map[string][]allocator.Place{}, Object: func(name string) *v1alpha1.Queue {
		return &v1alpha1.Queue{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: specs[name]}
	}}
	for name := range specs {
		state.Queues = append(state.Queues, allocator.QueueStatus{Name: name, Spec: new(translate.Queue(state.Object(name)))})
	}
	for _, name := range []string{"ours", "theirs", "unused"} {
		state.Namespaces = append(state.Namespaces, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	state.Namespaces[0].Labels = map[string]string{api.LabelQueue: "vision"}
	return state
}

func encoded(t *testing.T, report v1alpha1.QueueReportStatus) string {
	body, err := json.Marshal(report)
	require.NoError(t, err)
	return string(body)
}

func TestAReportTellsNothingOfOtherNamespacesOrClosedQueues(t *testing.T) {
	state := stateOf(map[string]v1alpha1.QueueSpec{
		"research": {}, "vision": {Parent: "research", Namespaces: []string{"ours", "theirs"}}, "unrelated": {},
		"guarded": {Namespaces: []string{"theirs"}}, "secret": {Parent: "guarded", Weight: 77},
	})
	state.Lines["vision"] = []allocator.Place{{Namespace: "theirs", Name: "theirs-gang", Pods: 8}, {Namespace: "ours", Name: "mine", Pods: 1}}
	state.Lines["secret"] = []allocator.Place{{Namespace: "ours", Name: "probe", Pods: 1}}
	reports := build(state)

	require.Len(t, reports, 2)
	ours := reports[state.Namespaces[0]]
	require.Len(t, ours.Queues, 3)
	assert.Equal(t, &v1alpha1.Line{Length: 9, Places: []v1alpha1.Place{{Pod: "mine", Ahead: 8}}}, ours.Queues[0].Line)
	assert.Equal(t, v1alpha1.ReportedQueue{Name: "secret", Closed: true}, ours.Queues[1])
	assert.Equal(t, "research", ours.Queues[2].Name)
	assert.NotRegexp(t, "theirs|guarded|unrelated", encoded(t, ours))
	assert.Equal(t, "namespace:theirs", reports[state.Namespaces[1]].DefaultQueue)
}

func TestAReportStaysSmallWhateverTheBacklog(t *testing.T) {
	state := stateOf(map[string]v1alpha1.QueueSpec{"vision": {}, "zebra": {}})
	for i := range 50_000 {
		state.Lines["vision"] = append(state.Lines["vision"], allocator.Place{Namespace: "ours", Name: fmt.Sprintf("hyperparameter-sweep-%05d", i), Pods: 1})
	}
	report := build(state)[state.Namespaces[0]]
	line := report.Queues[0].Line
	assert.Equal(t, []int32{99, 598, 49_999}, []int32{line.Places[99].Ahead, line.Samples[0].Ahead, line.Samples[99].Ahead})
	assert.Less(t, len(encoded(t, report)), 12<<10)

	state.Bound = map[Use]struct{}{{"ours", "zebra"}: {}}
	for i := range 1000 {
		name := fmt.Sprint("typo-", i)
		state.Queues, state.Lines[name] = append(state.Queues, allocator.QueueStatus{Name: name}), state.Lines["vision"][:50]
	}
	report = build(state)[state.Namespaces[0]]
	assert.Equal(t, "zebra", report.Queues[1].Name)
	assert.True(t, report.Queues[2].Missing)
	assert.EqualValues(t, 1002-maxQueues, report.Omitted)
	assert.Less(t, len(encoded(t, report)), 20<<10)
}
