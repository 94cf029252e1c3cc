//go:build e2e

package autoscaling

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kerf-sh/kerf/internal/testbed/webhook"
)

func TestKarpenter(t *testing.T) {
	growAndShrink(t, karpenter{}, "Karpenter has no NodeOverlay with the capacity of these NodeTypes")
}

func TestClusterAutoscaler(t *testing.T) {
	growAndShrink(t, clusterAutoscaler{}, "it has not been told of their cards: a100")
}

// growAndShrink is one story, since each step needs the cluster that the last has left. Every node that is ever bought is accounted for.
func growAndShrink(t *testing.T, a autoscaler, untold string) {
	t.Parallel()
	s := newSite(t)
	a.start(s)

	t.Log("The doctor notices an autoscaler that has not been told")
	s.deploy("large", 2, "", "", "kerf.sh/vgpu-memory: 25Gi")
	s.deploy("too-large", 1, "", "", "kerf.sh/vgpu-memory: 50Gi")
	s.eventually(func(c *assert.CollectT) { assert.Contains(c, s.kerf("doctor"), untold) })

	t.Log("From zero, pods get the type whose cards they fit, and one that fits no card buys nothing")
	a.tell(s)
	s.await("a100", counts{"Running": 2, "NoRoom": 1})
	assert.Contains(t, s.kerf("doctor"), "nothing shows an autoscaler to lack what it needs of 2 NodeTypes")

	t.Log("A pod that fits the node's total, but neither card, gets another node")
	s.deploy("medium", 1, "", "", "kerf.sh/vgpu-memory: 20Gi")
	settled := s.await("a100 a100", counts{"Running": 3, "NoRoom": 1})

	t.Log("A gang gets its nodes, of its model, though the scheduler crashes meanwhile")
	s.deploy("gang", 9, "", `kerf.sh/min-member: "9", kerf.sh/card-models: T4`, "kerf.sh/vgpu-number: 1")
	var standIns corev1.PodList
	s.eventually(func(c *assert.CollectT) {
		require.NoError(c, s.List(t.Context(), &standIns, client.InNamespace(webhook.Namespace)))
		assert.Len(c, standIns.Items, 3)
	})
	s.cluster.Scheduler.Kill()
	var pod corev1.Pod
	require.NoError(t, s.Get(t.Context(), client.ObjectKey{Namespace: s.Namespace, Name: settled[0]}, &pod))
	s.checkRights(t, pod.Spec.NodeName, standIns.Items[0].Name)
	require.NoError(t, s.cluster.RestartScheduler(t.Context(), s.flags...))
	s.await("a100 a100 t4 t4 t4", counts{"Running": 12, "NoRoom": 1})

	t.Log("Pods of three shapes, each within their queue's limit, together buy no more than it allows")
	s.apply("---\n{apiVersion: kerf.sh/v1alpha1, kind: Queue, metadata: {name: small}, spec: {limit: {kerf.sh/vgpu-number: 7}}}")
	for _, cpu := range []string{"1", "2", "3"} {
		s.deploy("limited-"+cpu, 6, "kerf.sh/queue: small", "kerf.sh/card-models: T4", "kerf.sh/vgpu-number: 1, cpu: "+cpu)
	}
	s.await("a100 a100 t4 t4 t4 t4", counts{"Running": 19, "QueueLimit": 11, "NoRoom": 1})

	t.Log("Emptied nodes go, but the one whose pod fits only the other's total stays, as it has all along")
	s.kubectl("", "delete", "--namespace", s.Namespace, "deployment", "limited-1", "limited-2", "limited-3")
	s.kubectl("", "delete", "--namespace", s.Namespace, "deployment", "gang")
	assert.Equal(t, settled, s.await("a100 a100", counts{"Running": 3, "NoRoom": 1}))

	t.Log("Once a card has room, the autoscaler consolidates")
	s.deploy("large", 1, "", "", "kerf.sh/vgpu-memory: 25Gi")
	s.await("a100", counts{"Running": 2, "NoRoom": 1})

	t.Log("The last node goes")
	s.kubectl("", "delete", "--namespace", s.Namespace, "deployment", "--all")
	s.await("", counts{})
	assert.Equal(t, "a100 a100 t4 t4 t4 t4", s.purchases())
}
