package integration

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/internal/autoscalers"
)

func tainted(key string) nodeOption {
	return func(node *corev1.Node, _ *api.Inventory) {
		node.Spec.Taints = []corev1.Taint{{Key: key, Effect: corev1.TaintEffectNoSchedule}}
	}
}

func (c *cluster) awaitStandIns(count int) {
	c.t.Helper()
	c.eventually(func(t assert.TestingT) {
		var pods corev1.PodList
		assert.NoError(t, c.List(c.t.Context(), &pods, client.HasLabels{api.LabelNodeType}))
		assert.Len(t, pods.Items, count)
		for _, pod := range pods.Items {
			assert.Equal(t, "PodTemplate", metav1.GetControllerOf(&pod).Kind)
			if assert.Len(t, pod.Status.Conditions, 1) {
				assert.Equal(t, api.ReasonUnschedulable, pod.Status.Conditions[0].Reason)
			}
		}
	})
}

// The test plays the autoscaler. test/ecosystem has the real ones.
func TestANodeIsAskedForOpenedKeptAndLetGo(t *testing.T) {
	c := newCluster(t, "--stand-in-template=default/stand-in")
	t.Cleanup(func() {
		assert.NoError(t, c.DeleteAllOf(context.Background(), &corev1.Pod{}, client.InNamespace("default"), client.HasLabels{api.LabelNodeType}))
	})
	kind := &v1alpha1.NodeType{ObjectMeta: metav1.ObjectMeta{Name: "a100"}, Spec: v1alpha1.NodeTypeSpec{
		NodeSelector: map[string]string{"type": "a100"}, Allocatable: quantities("cpu", "16", "memory", "256Gi"),
		Cards: []v1alpha1.NodeTypeCards{{Count: 1, Model: "NVIDIA A100-SXM4", MemoryMiB: 40960, Slots: 30}},
	}}
	c.create(kind)
	pods := c.pods("large", 2, 30)
	c.awaitEvent(kind, "reading the stand-in pods' template")
	c.create(&corev1.PodTemplate{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "stand-in"},
		Template:   corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "none"}}}},
	})
	c.waits(c.pod("huge", 50), api.ReasonNoRoom, "no node type would fit it")
	c.waits(pods[1], api.ReasonNoRoom, "waiting for a new node of type a100")
	c.awaitStandIns(2)

	c.scheduler.Kill()
	c.remove(pods[1])
	c.startScheduler()
	c.awaitStandIns(1)

	node := c.node("new", cards(40), nodeLabel("type", "a100"), tainted(api.StartupTaint), func(node *corev1.Node, _ *api.Inventory) {
		node.Annotations = map[string]string{autoscalers.KarpenterMark: "true"}
	})
	c.waits(c.pod("huger", 60), api.ReasonNoRoom, "no node type would fit it")
	c.await(node, func(t assert.TestingT) { assert.Len(t, node.Spec.Taints, 1, "its cards are not published yet") })
	c.annotate(node, api.AnnotationCards, api.Inventory{Cards: []api.Card{{UUID: "0", MemoryMiB: 40960, Cores: 100, Slots: 30, Healthy: true}}}.Encode())
	c.bound(pods[0])
	var standIns corev1.PodList
	require.NoError(t, c.List(t.Context(), &standIns, client.HasLabels{api.LabelNodeType}))
	assert.Empty(t, standIns.Items, "a stand-in that outlasts the wait would buy another node")
	c.await(node, func(t assert.TestingT) { assert.Equal(t, "true", node.Annotations[autoscalers.ClusterAutoscalerMark]) })

	c.remove(pods[0])
	c.eventually(func(t assert.TestingT) {
		var now corev1.Node
		assert.NoError(t, c.Get(c.t.Context(), client.ObjectKeyFromObject(node), &now))
		delete(now.Annotations, api.AnnotationCards)
		assert.Equal(t, map[string]string{autoscalers.KarpenterMark: "true"}, now.Annotations, "only the operator's own mark stays")
	})
}

func TestANodeThatAnAutoscalerIsRemovingGetsNoPodWhateverItTolerates(t *testing.T) {
	c := newCluster(t)
	c.node("karpenter", cards(40), tainted("karpenter.sh/disrupted"))
	c.node("cluster-autoscaler", cards(40), tainted("ToBeDeletedByClusterAutoscaler"))
	pod := c.pod("tolerant", 1, func(pod *corev1.Pod) {
		pod.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	})
	c.waits(pod, api.ReasonUnschedulable, "2 nodes are being removed")
}
