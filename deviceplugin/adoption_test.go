package deviceplugin_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

const hamiCards corev1.ResourceName = "nvidia.com/gpu"

// runHAMiPod stages a pod that HAMi placed on card 0, with 10 GiB.
func (n *node) runHAMiPod(name, id string) *corev1.Pod {
	pod := n.spec(name, app("main", 0))
	pod.Spec.Containers[0].Resources.Limits = corev1.ResourceList{hamiCards: resource.MustParse("1"), "nvidia.com/gpumem": resource.MustParse("10240")}
	pod.Annotations = map[string]string{"hami.io/vgpu-devices-allocated": n.cards(n)[0].UUID + ",NVIDIA,10240,0:;"}
	pod = n.setPhase(n.create(pod), corev1.PodRunning)
	n.kubelet.list(pod)
	n.kubelet.hold(holding{pod: pod, container: "main", resource: hamiCards, ids: []string{id}})
	return pod
}

func (n *node) awaitOldDevices(ids ...string) {
	n.Helper()
	n.await(func(t *assert.CollectT) { assert.ElementsMatch(t, ids, n.kubelet.plugin(hamiCards).healthy) })
}

func TestAnOldResourceIsServedForAsLongAsPodsHoldIt(t *testing.T) {
	t.Parallel()
	for name, noCheckpoint := range map[string]bool{"by checkpoint": false, "by list": true} {
		t.Run(name, func(t *testing.T) {
			n := simulatedNode(t, "--compat=hami")
			n.kubelet.change(func() { n.kubelet.noCheckpoint = noCheckpoint })
			a, b := n.runHAMiPod("a", "GPU-old-3"), n.runHAMiPod("b", "GPU-old-7")
			n.awaitOldDevices("GPU-old-3", "GPU-old-7")
			n.restartKubelet()
			n.awaitOldDevices("GPU-old-3", "GPU-old-7")

			_, err := allocate(t.Context(), n.kubelet.plugin(hamiCards).client, "GPU-old-3")
			require.ErrorContains(t, err, "this node has moved to Kerf")

			n.forceDelete(a)
			n.kubelet.drop(a)
			n.awaitOldDevices("GPU-old-7")
			n.setPhase(b, corev1.PodSucceeded)
			n.awaitOldDevices()
		})
	}
}

func TestAnOldResourceIsLeftToItsOwnPluginWhileThatRuns(t *testing.T) {
	t.Parallel()
	n := simulatedNode(t, "--compat=hami")
	old := &registration{healthy: []string{"GPU-old-0", "GPU-old-1"}, hangUp: func() {}}
	n.kubelet.change(func() { n.kubelet.plugins[hamiCards] = old })
	n.runHAMiPod("a", "GPU-old-1")
	require.Never(t, func() bool { return n.kubelet.plugin(hamiCards).client != nil }, 1500*time.Millisecond, 50*time.Millisecond)

	n.kubelet.change(func() { old.healthy = nil })
	n.awaitOldDevices("GPU-old-1")
}

func TestAdoptedPodsCountAgainstTheirCards(t *testing.T) {
	t.Parallel()
	n := simulatedNode(t, "--compat=volcano,hami")
	n.runHAMiPod("old", "GPU-old-0")
	n.requireRefused(n.bind("large", app("main", 8192, 0)), "other pods hold 10 GiB of 16 GiB")
	n.serve(n.bind("small", app("main", 6144, 0)))
}

func TestWithNoDialectOnNoOtherResourceIsTouched(t *testing.T) {
	t.Parallel()
	n := simulatedNode(t)
	n.runHAMiPod("old", "GPU-old-0")
	require.Never(t, func() bool { return n.kubelet.plugin(hamiCards).client != nil }, 1500*time.Millisecond, 50*time.Millisecond)
}

func TestACardThatHAMiCordonedTakesNoNewPods(t *testing.T) {
	t.Parallel()
	n := simulatedNode(t, "--compat=hami")
	n.awaitFaults("", "")
	n.patch(`{"metadata":{"annotations":{"hami.io/device-cordon":"GPU-elsewhere, ` + n.cards(t)[1].UUID + `"}}}`)
	n.awaitFaults("", "hami.io/device-cordon")
	n.awaitEvent("CardUnhealthy", "hami.io/device-cordon")

	n.patch(`{"metadata":{"annotations":{"hami.io/device-cordon":null}}}`)
	n.awaitFaults("", "")
}
