package why

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/cli/internal/clustertest"
)

func TestAPodThatTheReportDoesNotListIsPlacedBetweenThoseThatItDoes(t *testing.T) {
	// Pod i has 10*i ahead of it, most of them another namespace's.
	c, start := clustertest.New(), time.Now().Add(-time.Hour)
	for i := range 11 {
		c.Pod(fmt.Sprint("p", i), "vgpu-memory=1Gi").CreationTimestamp = metav1.NewTime(start.Add(time.Duration(i) * time.Second))
	}
	odd := c.Pod("odd", "vgpu-memory=1Gi")
	odd.CreationTimestamp, odd.Spec.Priority = metav1.NewTime(start), new(int32(-1))
	line := &v1alpha1.Line{
		Length: 100, Newest: metav1.NewTime(start.Add(9 * time.Second)), Places: []v1alpha1.Place{{Pod: "p0"}},
		Samples: []v1alpha1.Place{{Pod: "p3", Ahead: 30}, {Pod: "p6", Ahead: 60}, {Pod: "gone", Ahead: 95}},
	}
	snapshot := c.Snapshot()
	snapshot.Gaps = []cluster.Gap{{Part: cluster.Namespaces}, {Part: cluster.Nodes}}
	snapshot.Reports = []*v1alpha1.QueueReport{{
		ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: v1alpha1.QueueReportName},
		Status:     v1alpha1.QueueReportStatus{DefaultQueue: "q", Queues: []v1alpha1.ReportedQueue{{Name: "q", Line: line}}},
	}}
	for pod, want := range map[string]*Place{
		"p0": {1, 1, 100}, "p1": {2, 30, 100}, "p3": {31, 31, 100}, "p4": {32, 60, 100}, "p8": {62, 95, 100}, "odd": {2, 95, 100}, "p10": nil,
	} {
		answer, err := Explain(snapshot, "team", pod)
		require.NoError(t, err)
		assert.Equal(t, want, answer.Place, pod)
	}
}

func TestNothingIsClaimedOfAGroupThatMayNotBeRead(t *testing.T) {
	c, _ := busy()
	c.Pod("p", "vgpu-memory=1Gi").Label(api.LabelPodGroup, "g").Label(api.LabelQueue, "overridden").Told(api.ReasonWaitingForMembers, "1 of the 4 exist")
	c.Snapshot().Gaps = []cluster.Gap{{Part: cluster.Groups}}
	answer, err := Explain(c.Snapshot(), "team", "p")
	require.NoError(t, err)
	assert.Contains(t, answer.Summary, "in an unknown queue")
	assert.Contains(t, answer.Nearest[0], "not known")
	assert.Equal(t, []string{"Create the members that its group lacks, or lower the group's minimum."}, answer.Help)
}
