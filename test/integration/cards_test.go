package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
)

func TestABindingCarriesTheGrant(t *testing.T) {
	c := newCluster(t)
	c.node("n", cards(16))
	pod := c.pod("p", 4, limit(api.ResourceCores, "25"))
	require.Equal(t, api.Grant{
		Version: 1, PodUID: pod.UID, Node: "n", Queue: "namespace:" + c.namespace,
		Containers: map[string][]api.Share{"main": {{UUID: "n/0", MemoryMiB: 4096, Cores: 25}}},
	}, c.bound(pod))
	c.awaitEvent(pod, "Scheduled: assigned to n; main has 4 GiB and 25 cores of n/0")
	require.Empty(t, c.bound(c.pod("cardless", 0)).Containers)
}

func TestAWaitingPodSaysWhyInItsConditionAndOneEvent(t *testing.T) {
	c := newCluster(t)
	c.node("gpu-3", cards(8, 12))
	c.node("tainted-1", cards(40), taint(corev1.TaintEffectNoSchedule))
	c.node("tainted-2", cards(40), taint(corev1.TaintEffectNoSchedule))
	pod := c.pod("p", 20)
	const why = "needs 20 GiB of GPU memory on one card; the most free is 12 GiB, on gpu-3 card 1; 2 nodes have a taint that it does not tolerate"
	c.waits(pod, api.ReasonUnschedulable, why)
	c.awaitEvent(pod, why)

	c.node("gpu-4", cards(16))
	c.awaitEvent(pod, "the most free is 16 GiB, on gpu-4 card 0")
	require.Len(t, c.events(pod), 1)

	version := c.now([]*corev1.Pod{pod}, func(*corev1.Pod) bool { return true })[0].ResourceVersion
	c.restartScheduler()
	c.waits(c.pod("later", 20), api.ReasonUnschedulable, "needs 20 GiB")
	c.await(pod, func(t assert.TestingT) {
		assert.Equal(t, version, pod.ResourceVersion, "nothing is rewritten unchanged")
	})
}

func TestAShareIsFreedOnlyWhenItsPodIsGoneOrFinished(t *testing.T) {
	c := newCluster(t)
	c.node("n", cards(16))
	holder := c.pod("first", 16)
	c.bound(holder)
	for name, end := range map[string]func(){
		"succeeded": func() { c.patchStatus(holder, `{"phase":"Succeeded"}`) },
		"failed":    func() { c.patchStatus(holder, `{"phase":"Failed"}`) },
		"deleted":   func() { c.remove(holder) },
	} {
		if name == "deleted" {
			require.NoError(t, c.Delete(t.Context(), holder))
		}
		next := c.pod("after-"+name, 16)
		c.waits(next, api.ReasonUnschedulable, "no card has any memory free")
		end()
		c.bound(next)
		holder = next
	}
	c.remove(holder)
	c.bound(c.pod(holder.Name, 16))
}

func TestTheLedgerIsRebuiltAfterACrash(t *testing.T) {
	c := newCluster(t)
	c.node("n", cards(45), func(_ *corev1.Node, inventory *api.Inventory) { inventory.Cards[0].MemoryMiB = 46068 })
	pods := c.pods("before", 12, 1, limit(api.ResourceMemory, "2000"))
	c.allBound(pods)
	c.scheduler.Kill()
	after := c.pods("after", 12, 1, limit(api.ResourceMemory, "2000"))
	c.startScheduler()
	c.waits(after[11], api.ReasonUnschedulable, "the most free is 68 MiB")
	c.awaitCount(append(pods, after...), running, 23)
}

func TestContainersAreChargedAsTheyOverlap(t *testing.T) {
	c := newCluster(t)
	c.node("n", cards(16))
	sidecar := container("sidecar", 10)
	sidecar.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	c.waits(c.pod("overlapping", 10, func(pod *corev1.Pod) { pod.Spec.InitContainers = []corev1.Container{sidecar} }),
		api.ReasonUnschedulable, "no node has room for all of its containers at once")

	grant := c.bound(c.pod("in-turn", 0, func(pod *corev1.Pod) {
		pod.Spec.InitContainers = []corev1.Container{container("a", 10), container("b", 10), container("c", 10)}
		pod.Spec.Containers = append(pod.Spec.Containers, container("two", 2), container("plain", 0), container("three", 3))
	}))
	require.Len(t, grant.Containers, 5)
	require.EqualValues(t, 3072, grant.Containers["three"][0].MemoryMiB)
	c.bound(c.pod("the-rest", 6))
}

func TestPoliciesSelectorsAndPercentagesChooseTheCard(t *testing.T) {
	c := newCluster(t, "--default-policy=best-fit")
	c.node("a", cards(40))
	c.node("b", cards(24, 24), func(_ *corev1.Node, inventory *api.Inventory) {
		inventory.Cards[0].Model, inventory.Cards[1].Healthy = "NVIDIA A10", false
	})
	c.seesNodes("a", "b")
	card := func(name string, options ...podOption) api.Share {
		return c.bound(c.pod(name, 1, options...)).Containers["main"][0]
	}
	require.Equal(t, "a/0", card("by-uuid", annotation(api.AnnotationCardUUIDs, "a/0")).UUID)
	require.Equal(t, "b/0", card("by-model", annotation(api.AnnotationCardModels, "a10")).UUID)
	require.Equal(t, "b/0", card("best-fit").UUID)
	require.Equal(t, "a/0", card("idle-first", annotation(api.AnnotationPolicy, "idle-first")).UUID)
	require.Equal(t, api.Share{UUID: "a/0", MemoryMiB: 10240},
		card("percentage", without(api.ResourceMemory), limit(api.ResourceMemoryPercentage, "25"), annotation(api.AnnotationAvoidCardModels, "A10")))
}

func TestWhatCannotBeHonouredIsRefusedByName(t *testing.T) {
	c := newCluster(t)
	c.node("n", cards(16))
	c.node("garbled", cards(80), func(node *corev1.Node, _ *api.Inventory) {
		node.Annotations = map[string]string{api.AnnotationCards: `{"version":7}`}
	})
	c.node("no-plugin", cards(80), func(node *corev1.Node, _ *api.Inventory) { delete(node.Status.Allocatable, api.ResourceNumber) })
	c.waits(c.pod("bytes", 1, limit(api.ResourceMemory, "4Gi")), api.ReasonInvalidRequest, "in MiB, as 4096")
	c.waits(c.pod("no-number", 1, without(api.ResourceNumber)), api.ReasonInvalidRequest, "needs the limit kerf.sh/vgpu-number")
	c.waits(c.pod("absurd", 1, limit(corev1.ResourceCPU, "1e30")), api.ReasonUnschedulable, "too little free CPU")
	large := c.pod("large", 40)
	c.waits(large, api.ReasonUnschedulable, "unknown version 7")
	c.waits(large, api.ReasonUnschedulable, "is the device plugin running?")

	misspelt := c.pod("misspelt", 1, annotation(api.AnnotationPolicy, "bestfit"))
	c.waits(misspelt, api.ReasonInvalidRequest, `did you mean "best-fit"`)
	c.patch(misspelt, `{"metadata":{"annotations":{"kerf.sh/policy":"best-fit"}}}`)
	c.bound(misspelt)
}

func TestAGrantCountsOnlyOnThePodThatItNames(t *testing.T) {
	c := newCluster(t)
	c.node("n", cards(16))
	forged := api.Grant{PodUID: "another", Node: "n", Containers: map[string][]api.Share{"main": {{UUID: "n/0", MemoryMiB: 16384}}}}.Encode()
	c.pod("preset", 1, annotation(api.AnnotationGrant, forged), func(pod *corev1.Pod) { pod.Spec.NodeName = "n" })
	c.pod("holds-no-card", 0, annotation(api.AnnotationGrant, `{"version":2}`), func(pod *corev1.Pod) { pod.Spec.NodeName = "n" })
	require.EqualValues(t, 8192, c.bound(c.pod("copied", 8, annotation(api.AnnotationGrant, forged))).Containers["main"][0].MemoryMiB)

	c.pod("from-the-future", 1, annotation(api.AnnotationGrant, `{"version":2}`), func(pod *corev1.Pod) { pod.Spec.NodeName = "n" })
	c.waits(c.pod("cautious", 1), api.ReasonUnschedulable, "closed to new grants")
}
