//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/testbed/nvml"
)

func awaitCapacity(t *testing.T, cards []nvml.Card) {
	t.Helper()
	memory, slots := 0, 0
	for _, card := range cards {
		memory += card.MemoryMiB - card.ReservedMiB
		slots += map[bool]int{false: 10, true: 7}[card.MIG != nil]
	}
	eventually(t, func(c *assert.CollectT) {
		node := theNode(c)
		require.EqualValues(c, memory, allocatable(node, api.ResourceMemory))
		require.EqualValues(c, 100*len(cards), allocatable(node, api.ResourceCores))
		require.EqualValues(c, slots, allocatable(node, api.ResourceNumber))
	})
}

func TestTheLargestNodesRegisterWithNoTuning(t *testing.T) {
	t.Cleanup(func() {
		replacePlugin(t)
		awaitCapacity(t, usualCards())
	})
	for _, cards := range [][]nvml.Card{nvml.Cards(8, "NVIDIA H200", 141<<10), nvml.Cards(16, "NVIDIA B300", 288<<10)} {
		t.Run(cards[0].Model, func(t *testing.T) {
			s := newSpace(t)
			setCards(t, cards)
			replacePlugin(t)
			awaitCapacity(t, cards)
			requireRoomFor(t, s.start(pod("same-size", app("main", "4Gi")))[0], 4096)
		})
	}
}

func livePods(t *testing.T) []corev1.Pod {
	pods, err := client.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return api.Finished(&pod) })
}

// spareCPU returns the millicores that the node's pods have left.
func spareCPU(t *testing.T) int64 {
	spare := theNode(t).Status.Allocatable.Cpu().MilliValue()
	for _, pod := range livePods(t) {
		spare -= pod.Spec.Containers[0].Resources.Requests.Cpu().MilliValue()
	}
	return spare
}

func TestCPUTakenByOtherSchedulersIsRespected(t *testing.T) {
	s := newSpace(t)
	heavy := &nodev1.RuntimeClass{
		ObjectMeta: metav1.ObjectMeta{Name: s.name},
		Handler:    "runc",
		Overhead:   &nodev1.Overhead{PodFixed: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("400m")}},
	}
	_, err := client.NodeV1().RuntimeClasses().Create(t.Context(), heavy, metav1.CreateOptions{})
	require.NoError(t, err)
	s.create(pod("ordinary", plain("main", fmt.Sprintf("cpu=%dm", spareCPU(t)-300))))
	s.await("ordinary", corev1.PodRunning)

	// Two fit at a time, and each of the rest follows as soon as one ends. The kubelet must reject none.
	const jobs = 8
	for i := range jobs {
		s.create(pod(fmt.Sprint("job-", i), running("main", "", "1Gi", "cpu=150m"), runOnce))
	}
	for i := range jobs {
		s.await(fmt.Sprint("job-", i), corev1.PodSucceeded)
	}

	for _, blocked := range []*corev1.Pod{
		pod("own", app("main", "1Gi", "cpu=400m")),
		pod("init", initial("fetch", "1Gi", "cpu=400m"), app("main", "1Gi")),
		pod("overhead", app("main", "1Gi"), func(p *corev1.Pod) { p.Spec.RuntimeClassName = &heavy.Name }),
	} {
		s.create(blocked)
		s.awaitWaiting(blocked.Name, "cpu")
	}

	s.remove("ordinary")
	for _, name := range []string{"own", "init", "overhead"} {
		s.awaitOwnGrant(name)
	}
}

func TestTheNodesPodLimitIsRespected(t *testing.T) {
	s := newSpace(t)
	// These count against the limit, but cost the node no container, as their volume never appears.
	stuck := mounting("/missing", corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "missing"}})
	for i := range int(allocatable(theNode(t), corev1.ResourcePods)) - len(livePods(t)) - 1 {
		s.create(pod(fmt.Sprint("stuck-", i), plain("main"), presetNode, stuck))
	}

	s.start(pod("last", app("main", "1Gi")))
	s.create(pod("one-too-many", app("main", "1Gi")))
	s.awaitWaiting("one-too-many", "room for pods")
	s.remove("last")
	s.awaitOwnGrant("one-too-many")
}
