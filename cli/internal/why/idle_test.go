package why

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
)

func TestAnUnusedPodIsShownToItsOwnerAndToThoseItKeepsWaiting(t *testing.T) {
	c, _ := busy()
	c.Pod("p", "vgpu-memory=20Gi").Told(api.ReasonUnschedulable, "no room")
	c.Snapshot().Usage["n1"].Cards[0].Containers[1].UnusedSeconds = 5 * 3600
	cluster.Find(c.Snapshot().Pods, "team", "notebook").Status.Conditions = []corev1.PodCondition{
		{Type: api.ConditionIdle, Message: "the scheduler's words", LastTransitionTime: metav1.NewTime(time.Now().Add(-time.Hour))},
	}
	nearest, _ := explain(t, c, "p")
	assert.Contains(t, nearest, "team/notebook holds 14 GiB, uses 1 GiB and 0 cores, and has been unused for 5h")
	answer, err := Explain(c.Snapshot(), "team", "notebook")
	require.NoError(t, err)
	assert.Contains(t, answer.Holds, "told 60m ago: the scheduler's words")
}
