package why

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
)

func TestAFreeCardThatItsQueueMayNotUseIsNotCalledRoom(t *testing.T) {
	c, _ := busy()
	c.Pod("p", "vgpu-memory=1Gi").Told(api.ReasonUnschedulable, "").Labels = map[string]string{api.LabelQueue: "vision"}
	snapshot := c.Snapshot()
	snapshot.Queues = []*v1alpha1.Queue{{ObjectMeta: metav1.ObjectMeta{Name: "vision"}, Spec: v1alpha1.QueueSpec{NodeSelector: map[string]string{"pool": "far"}}}}
	answer, err := Explain(snapshot, "team", "p")
	require.NoError(t, err)
	assert.Equal(t, "1 node is closed to queue vision by the label pool", strings.Join(answer.Nearest, "\n"))
}

func TestAPodIsToldToCreateOnlyAQueueThatItNames(t *testing.T) {
	c, _ := busy()
	pod := c.Pod("p", "vgpu-memory=1Gi").Told(api.ReasonQueueUnavailable, "because")
	_, help := explain(t, c, "p")
	assert.Equal(t, "Name a Queue with the label kerf.sh/queue, on the pod or on its namespace.", help)
	pod.Label(api.LabelQueue, "absent")
	_, help = explain(t, c, "p")
	assert.Contains(t, help, "Create or correct the Queue absent")
}
