package integration

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
)

func gpuMemory(size string) corev1.ResourceList { return quantities(string(api.ResourceMemory), size) }

func TestALimitHoldsPodsWithoutAskingForNodes(t *testing.T) {
	c := newCluster(t)
	c.node("n", cards(4, 4))
	queue := c.queue("q", v1alpha1.QueueSpec{Limit: gpuMemory("4Gi")})
	c.bound(c.pod("two-cards", 2, inQueue("q"), limit(api.ResourceNumber, "2")))
	next := c.pod("next", 4, inQueue("q"))
	c.waits(next, api.ReasonQueueLimit, "queue q is limited to 4 GiB of GPU memory")
	c.await(queue, func(t assert.TestingT) {
		assert.Equal(t, "4Gi", queue.Status.Granted.Name(api.ResourceMemory, "").String())
		assert.EqualValues(t, []int32{1, 1, 50}, []int32{queue.Status.Placed, queue.Status.Waiting, queue.Status.SharePercent})
		assert.Contains(t, queue.Status.Message, "limited to 4 GiB")
	})

	c.patch(queue, `{"spec":{"limit":{"kerf.sh/vgpu-memory":"8Gi"}}}`)
	c.waits(next, api.ReasonUnschedulable, "the most free is 2 GiB")
	c.node("bought", cards(4))
	c.bound(next)
}

func TestLeavingOutOrChangingALabelEscapesNoLimit(t *testing.T) {
	c := newCluster(t)
	c.node("n", cards(16))
	team := inNamespace(c.newNamespace(map[string]string{api.LabelQueue: "q"}))
	first := c.pod("first", 1, team, limit(api.ResourceCores, "60"))
	c.waits(first, api.ReasonQueueUnavailable, "queue q does not exist")
	c.queue("q", v1alpha1.QueueSpec{Limit: quantities(string(api.ResourceCores), "60")})
	require.Equal(t, "q", c.bound(first).Queue)

	c.patch(first, `{"metadata":{"labels":{"kerf.sh/queue":"elsewhere"}}}`)
	c.restartScheduler()
	c.waits(c.pod("second", 1, team, limit(api.ResourceCores, "10")), api.ReasonQueueLimit, "limited to 60 GPU cores")

	c.group("g", v1alpha1.PodGroupSpec{MinMember: 1, Queue: "q"})
	c.waits(c.pod("member", 1, inGroup("g"), inQueue("elsewhere"), limit(api.ResourceCores, "10")), api.ReasonQueueLimit, "queue q")
}

func TestQueuesCanBeRequiredClosedOrBroken(t *testing.T) {
	c := newCluster(t, "--implicit-queues=false")
	c.node("n", cards(16))
	c.queue("private", v1alpha1.QueueSpec{Namespaces: []string{"theirs"}})
	c.queue("nothing", v1alpha1.QueueSpec{Limit: gpuMemory("0")})
	c.queue("open", v1alpha1.QueueSpec{})
	c.queue("ping", v1alpha1.QueueSpec{Parent: "pong"})
	pong := c.queue("pong", v1alpha1.QueueSpec{Parent: "ping"})
	unlabelled, trespasser := c.pod("unlabelled", 1), c.pod("trespasser", 1, inQueue("private"))
	c.waits(c.pod("zero", 1, inQueue("nothing")), api.ReasonQueueLimit, "limited to 0 MiB")
	c.waits(unlabelled, api.ReasonQueueUnavailable, "requires a queue")
	c.waits(trespasser, api.ReasonQueueUnavailable, "not open to namespace")
	c.awaitEvent(pong, "cycle")

	namespace := &corev1.Namespace{}
	namespace.Name = c.namespace
	c.patch(namespace, `{"metadata":{"labels":{"kerf.sh/queue":"open"}}}`)
	require.Equal(t, "open", c.bound(unlabelled).Queue)
}

func TestCoreHeavyAndMemoryHeavyTenantsGetEqualSharesHoweverTheySplitTheirWork(t *testing.T) {
	c := newCluster(t)
	c.scheduler.Stop()
	c.node("n", cards(100))
	c.queue("cores", v1alpha1.QueueSpec{})
	c.queue("memory", v1alpha1.QueueSpec{})
	coreHeavy := c.pods("many-jobs", 12, 2, inQueue("cores"), limit(api.ResourceCores, "10"))
	memoryHeavy := c.pods("one-job", 12, 10, inQueue("memory"), limit(api.ResourceCores, "2"), gang("g", 1))
	c.startScheduler()
	c.awaitCount(coreHeavy, running, 8)
	c.awaitCount(memoryHeavy, running, 8)
}

func TestEqualQueuesThatArriveInTurnConvergeToThirds(t *testing.T) {
	c := newCluster(t)
	c.node("n", cards(10, 10, 10))
	pods := map[string][]*corev1.Pod{}
	for _, name := range []string{"x", "y", "z"} {
		c.queue(name, v1alpha1.QueueSpec{})
		pods[name] = c.pods(name, 6, 2, inQueue(name))
		if name != "z" {
			c.allBound(pods[name])
		}
	}
	victims := c.awaitCount(slices.Concat(pods["x"], pods["y"]), terminating, 2)
	c.awaitEvent(victims[0], "reclaimed by queue z")
	c.remove(victims...)
	for _, tenant := range pods {
		c.awaitCount(tenant, running, 5)
	}
}
