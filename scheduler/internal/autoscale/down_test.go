package autoscale

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/allocator"
)

func TestANodeMayGoOnlyIfItsPodsFitOnOtherNodesCards(t *testing.T) {
	for name, c := range map[string]struct{ metadata, limits, kept string }{
		"room on a card":       {"", gib(15), ""},
		"room only in the sum": {"", gib(20), keptForRoom},
		"a whole card":         {"", whole, keptForRoom},
		"a percentage":         {"", "kerf.sh/vgpu-memory-percentage: 50", keptForRoom},
		"two small shares":     {"", gib(10) + ", kerf.sh/vgpu-number: 2", ""},
		"two large shares":     {"", gib(16) + ", kerf.sh/vgpu-number: 2", keptForRoom},
		"a gang":               {gang(1, ""), gib(1), keptForGroup},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t).nodeType("a100", a100)
			full, light, empty := w.node("a100", nil), w.node("a100", nil), w.node("a100", nil)
			w.run(full, 2, "", gib(25))
			w.run(light, 1, c.metadata, c.limits)
			keep := w.plan().Keep
			assert.Equal(t, c.kept, keep[light.Name])
			assert.NotContains(t, keep, empty.Name)
			if c.kept == "" {
				assert.Equal(t, keptForOthers, keep[full.Name])
			}
		})
	}
}

func TestAPodThatNothingWouldMakeAgainKeepsItsNode(t *testing.T) {
	w := newWorld(t).nodeType("a100", a100)
	w.run(w.node("a100", nil), 2, "", gib(25))
	light := w.node("a100", nil)
	bare := w.add(1, "", gib(1), "")[0]
	w.pods[bare].OwnerReferences = nil
	w.live.RemovePod(bare)
	w.offer(bare, only(light.Name))
	w.schedule()
	assert.Equal(t, keptForPod, w.plan().Keep[light.Name])
}

func TestAQueueProtectsItsPodsFromAutoscalersToo(t *testing.T) {
	for setting, later := range map[string]string{"neverEvict: true": keptForPod, "minRunSeconds: 600": ""} {
		w := newWorld(t).nodeType("a100", a100)
		w.queue("q", setting)
		w.run(w.node("a100", nil), 2, "", gib(25))
		light := w.node("a100", nil)
		w.run(light, 1, "labels: {kerf.sh/queue: q}", gib(1))
		assert.Equal(t, keptForPod, w.plan().Keep[light.Name])
		w.now = w.now.Add(time.Hour)
		assert.Equal(t, later, w.plan().Keep[light.Name])
	}
}

func TestAServiceMayBeRestartedUnlessItSaysNoAndAJobOnlyIfItSaysYes(t *testing.T) {
	const yes, no = `kerf.sh/movable: "true"`, `kerf.sh/movable: "false"`
	for _, c := range []struct{ owner, annotation, parentQueue, kept string }{
		{"apps/v1 ReplicaSet", "", "", ""},
		{"apps/v1 ReplicaSet", no, "movable: true", keptForPod},
		{"apps/v1 ReplicaSet", "", "movable: false", keptForPod},
		{"apps/v1 ReplicaSet", yes, "movable: false", ""},
		{"batch/v1 Job", "", "", keptForPod},
		{"batch/v1 Job", "", "movable: true", ""},
		{"ray.io/v1 RayCluster", "", "movable: true", keptForPod},
		{"ray.io/v1 RayCluster", yes, "", ""},
	} {
		w := newWorld(t).nodeType("a100", a100)
		w.queue("parent", c.parentQueue)
		w.queue("q", "parent: parent")
		w.run(w.node("a100", nil), 2, "", gib(25))
		light := w.node("a100", nil)
		owner := &w.pods[w.run(light, 1, "labels: {kerf.sh/queue: q}, annotations: {"+c.annotation+"}", gib(1))[0]].OwnerReferences[0]
		owner.APIVersion, owner.Kind, _ = strings.Cut(c.owner, " ")
		assert.Equal(t, c.kept, w.plan().Keep[light.Name], "%+v", c)
	}
}

func TestAJobThatHasUsedUpItsRetriesSinceTheLastPlanKeepsItsNode(t *testing.T) {
	w := newWorld(t).nodeType("a100", a100)
	w.run(w.node("a100", nil), 2, "", gib(25))
	light := w.node("a100", nil)
	owner := &w.pods[w.run(light, 1, `annotations: {kerf.sh/movable: "true"}`, gib(1))[0]].OwnerReferences[0]
	owner.APIVersion, owner.Kind, w.job.Spec.BackoffLimit = "batch/v1", "Job", new(int32(1))
	assert.NotContains(t, w.plan().Keep, light.Name)
	w.job.Status.Failed, w.now = 1, w.now.Add(rereadJobsAfter)
	assert.Equal(t, keptForPod, w.plan().Keep[light.Name])
}

func TestNodesThatCannotGoDoNotUseUpEveryPlansTries(t *testing.T) {
	w := newWorld(t).nodeType("t4", t4)
	for range maxTried + 1 {
		w.run(w.node("t4", nil), 1, `annotations: {kerf.sh/movable: "false"}`, gib(1))
	}
	last := w.node("t4", nil)
	w.run(last, 1, "", gib(2))
	assert.Contains(t, w.plan().Keep, last.Name)
	keep := w.plan().Keep
	assert.NotContains(t, keep, last.Name)
	assert.Len(t, keep, maxTried+1)
}

func TestAnEmptyNodeStaysWhileItHasRoomForMembersThatAreYetToBeMade(t *testing.T) {
	w := newWorld(t).nodeType("t4", t4)
	first, second := w.node("t4", nil), w.node("t4", nil)
	w.run(first, 1, gang(1, `kerf.sh/min-resources: '{"kerf.sh/vgpu-number":"2"}'`), whole)
	assert.Equal(t, keptForStart, w.plan().Keep[second.Name])
	w.now = w.now.Add(24 * time.Hour)
	w.schedule()
	assert.NotContains(t, w.plan().Keep, second.Name)
}

func TestAMoveKeepsOnlyTheNodeThatItsReplacementGoesTo(t *testing.T) {
	w := newWorld(t).nodeType("t4", t4)
	target, light := w.node("t4", nil), w.node("t4", nil)
	w.run(light, 1, "", gib(1))
	w.run(w.node("t4", nil), 1, "", gib(8))
	w.live.RestoreMoves([]allocator.Move{{Pod: "moved", To: target.Name, Queue: "namespace:team", ImplicitQueue: true, At: w.now}})
	w.schedule()
	keep := w.plan().Keep
	assert.Equal(t, keptForStart, keep[target.Name])
	assert.NotContains(t, keep, light.Name)
}

func TestTwoNodesNeverCountOnTheSameRoom(t *testing.T) {
	w := newWorld(t).nodeType("t4", t4)
	var nodes []*corev1.Node
	for range 3 {
		nodes = append(nodes, w.node("t4", nil))
		w.run(nodes[len(nodes)-1], 1, "", gib(6))
	}
	assert.Len(t, w.plan().Keep, 2)

	nodes[2].Spec.Taints = []corev1.Taint{{Key: "karpenter.sh/disrupted", Effect: corev1.TaintEffectNoSchedule}}
	keep := w.plan().Keep
	assert.Len(t, keep, 2)
	assert.NotContains(t, keep, nodes[2].Name, "the one that is being drained has first call")
}

func TestRoomThatAWaitingPodWillTakeIsNotCountedOn(t *testing.T) {
	w := newWorld(t).nodeType("t4", t4)
	w.run(w.node("t4", nil), 1, "", gib(8))
	w.run(w.node("t4", nil), 1, "", gib(8))
	assert.Len(t, w.plan().Keep, 1)
	w.add(1, "", gib(8), "")
	assert.Len(t, w.plan().Keep, 2)
}

func TestAPodIsNotEvictedToTheBackOfAQueueAtItsLimit(t *testing.T) {
	w := newWorld(t).nodeType("t4", t4)
	w.queue("q", "limit: {kerf.sh/vgpu-number: 2}")
	first := w.node("t4", nil)
	w.run(first, 1, "labels: {kerf.sh/queue: q}", gib(1))
	w.run(w.node("t4", nil), 1, "labels: {kerf.sh/queue: q}", gib(2))
	assert.NotContains(t, w.plan().Keep, first.Name)
	w.add(1, "labels: {kerf.sh/queue: q}", gib(1), "")
	w.schedule()
	assert.Equal(t, keptForLimit, w.plan().Keep[first.Name])
}

func TestANodeThatIsBeingRemovedIsNoRoomEvenForAPodThatToleratesAll(t *testing.T) {
	for _, taint := range []string{"karpenter.sh/disrupted", "ToBeDeletedByClusterAutoscaler"} {
		w := newWorld(t).nodeType("t4", t4)
		w.node("t4", nil).Spec.Taints = []corev1.Taint{{Key: taint, Effect: corev1.TaintEffectNoSchedule}}
		w.add(1, "", gib(1), "tolerations: [{operator: Exists}]")
		assert.Equal(t, counts{"t4": 1}, wanted(w.plan()))
	}
}

func TestAPodIsNotEvictedWhereAnotherQueueWaitsForALimitThatTheyShare(t *testing.T) {
	for _, c := range []struct{ parent, sibling, kept string }{
		{"limit: {kerf.sh/vgpu-number: 2}", "", keptForLimit},
		{"cards: [{models: [T4], limit: 1}]", "", keptForLimit},
		{"limit: {kerf.sh/vgpu-number: 9}", "limit: {kerf.sh/vgpu-number: 0}", ""},
	} {
		w := newWorld(t).nodeType("t4", t4)
		w.queue("parent", c.parent)
		w.queue("q", "parent: parent")
		w.queue("sibling", "parent: parent, "+c.sibling)
		first := w.node("t4", nil)
		w.run(first, 1, "labels: {kerf.sh/queue: q}", gib(5))
		w.run(w.node("t4", nil), 1, "labels: {kerf.sh/queue: q}", gib(8))
		w.add(1, "labels: {kerf.sh/queue: sibling}", gib(4), "preemptionPolicy: Never")
		assert.Empty(t, w.schedule())
		assert.Equal(t, c.kept, w.plan().Keep[first.Name], "%+v", c)
	}
}
