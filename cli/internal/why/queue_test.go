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
