package autoscale

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/testbed/user"
)

func gang(members int, annotations string) string {
	return fmt.Sprintf(`labels: {kerf.sh/pod-group: gang}, annotations: {kerf.sh/min-member: "%d", %s}`, members, annotations)
}

func TestFromZeroTheCheapestNodesThatFitCardByCardAreAskedFor(t *testing.T) {
	const apart = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {}}]}}"
	for name, c := range map[string]struct {
		pods                   int
		metadata, limits, spec string
		want                   counts
	}{
		"shares":                       {5, "", gib(4), "", counts{"t4": 2}},
		"over a card, under their sum": {1, "", gib(20), "", counts{"a100": 1}},
		"three that fit the sum":       {3, "", gib(25), "", counts{"a100": 2}},
		"over every card":              {1, "", gib(41), "", counts{}},
		"small, on three cards":        {1, "", gib(1) + ", kerf.sh/vgpu-number: 3", "", counts{"four": 1}},
		"percentages":                  {3, "", "kerf.sh/vgpu-memory-percentage: 60", "", counts{"t4": 3}},
		"a model":                      {1, "annotations: {kerf.sh/card-models: a100}", gib(1), "", counts{"a100": 1}},
		"not a model":                  {1, "annotations: {kerf.sh/avoid-card-models: T4}", gib(1), "", counts{"a100": 1}},
		"a model that is not sold":     {1, "annotations: {kerf.sh/card-models: A10}", gib(1), "", counts{}},
		"CPU":                          {2, "", gib(1) + ", cpu: 40", "", counts{"t4": 2}},
		"a stated label":               {1, "", gib(1), "nodeSelector: {type: four}", counts{"four": 1}},
		"a named node":                 {1, "", gib(1), "nodeSelector: {kubernetes.io/hostname: n1}", counts{}},
		"anti-affinity":                {3, "", gib(1), apart, counts{"t4": 3}},
		"a gang":                       {8, gang(8, ""), whole, "", counts{"four": 2}},
		"a gang and more":              {5, gang(4, ""), whole, "", counts{"four": 1, "t4": 1}},
		"a gang that lacks members":    {3, gang(4, ""), whole, "", counts{}},
		"pods yet to be made":          {1, gang(1, `kerf.sh/min-resources: '{"kerf.sh/vgpu-number":"8"}'`), whole, "", counts{"four": 2}},
		"a backlog":                    {500, "", whole, "", counts{"t4": enoughNodes}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t).nodeType("t4", t4).nodeType("four", fourT+", price: 60").nodeType("a100", a100)
			w.add(c.pods, c.metadata, c.limits, c.spec)
			assert.Equal(t, c.want, wanted(w.plan()))
		})
	}
}

func TestAPodThatFitsANodesTotalButNoCardAsksForANode(t *testing.T) {
	w := newWorld(t).nodeType("a100", a100)
	w.run(w.node("a100", nil), 2, "", gib(25))
	w.add(1, "", gib(15), "")
	assert.Empty(t, w.plan().Wants)
	large := w.add(1, "", gib(20)+", cpu: 3", "")[0]
	assert.Equal(t, Note{Message: "waiting for a new node of type a100"}, w.plan().Notes[large])
	standIn := w.standIn()
	assert.Equal(t, map[string]string{"type": "a100"}, standIn.NodeSelector)
	assert.Equal(t, map[string]string{"kerf.sh/vgpu-number": "20", "cpu": "3", "memory": "0"}, user.Amounts(standIn.Containers[0].Resources.Requests))
}

func TestAPodThatFitsNoTypeDoesNotHoldBackASmallerOneOfItsGroupOrController(t *testing.T) {
	for name, c := range map[string]struct{ metadata, spec string }{
		"group":      {metadata: gang(1, "")},
		"controller": {spec: "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {}}]}}"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t).nodeType("t4", t4)
			w.run(w.node("t4", nil), 1, c.metadata, whole)
			w.add(1, c.metadata, gib(41), c.spec)
			w.add(1, c.metadata, gib(1), c.spec)
			assert.Equal(t, counts{"t4": 1}, wanted(w.plan()))
		})
	}
}

func TestAQueuesPodsTogetherAskForNoMoreThanItsLimit(t *testing.T) {
	w := newWorld(t).nodeType("t4", t4)
	w.queue("parent", "limit: {kerf.sh/vgpu-memory: 50Gi}")
	w.queue("a", "parent: parent")
	w.queue("b", "parent: parent")
	w.run(w.node("t4", nil), 1, "labels: {kerf.sh/queue: a}", gib(10))
	w.add(2, `labels: {kerf.sh/queue: b, kerf.sh/pod-group: g}, annotations: {kerf.sh/min-member: "2"}`, gib(12), "")
	w.add(1, "labels: {kerf.sh/queue: a}", gib(13), "")
	last := w.add(3, "labels: {kerf.sh/queue: b}", gib(14), "")[2]
	plan := w.plan()
	assert.Equal(t, counts{"t4": 3}, wanted(plan))
	assert.True(t, plan.Notes[last].OverLimit)
	assert.Contains(t, plan.Notes[last].Message, "queue parent is limited to 50 GiB")
}

func TestALimitByModelSendsTheRestToOtherModels(t *testing.T) {
	w := newWorld(t).nodeType("t4", t4).nodeType("a100", a100)
	w.queue("q", "cards: [{models: [T4], limit: 2}, {models: [A100], limit: 2}]")
	last := w.add(7, "labels: {kerf.sh/queue: q}", whole, "")[6]
	plan := w.plan()
	assert.Equal(t, counts{"t4": 2, "a100": 1}, wanted(plan))
	assert.True(t, plan.Notes[last].OverLimit)
}

func TestAGangKeepsAStandInForEachOfItsNodesUntilTheLastHasCome(t *testing.T) {
	w := newWorld(t).nodeType("t4", t4)
	w.add(3, gang(3, ""), whole, "")
	for range 3 {
		assert.Equal(t, counts{"t4": 3}, wanted(w.plan()))
		node := w.node("t4", nil)
		node.Spec.Taints = []corev1.Taint{{Key: api.StartupTaint, Effect: corev1.TaintEffectNoSchedule}}
		assert.Equal(t, keptForStart, w.plan().Keep[node.Name])
	}
	assert.Empty(t, w.plan().Wants)
}

func TestAGangAddsOnlyWhatItLacks(t *testing.T) {
	w := newWorld(t).nodeType("four", fourT)
	w.run(w.node("four", nil), 1, "", whole)
	w.add(7, gang(7, ""), whole, "")
	assert.Equal(t, counts{"four": 1}, wanted(w.plan()))
}

func TestAGangThatNeedsOneZoneAsksForTheOneWhereItLacksLeast(t *testing.T) {
	w := newWorld(t).nodeType("four", fourT)
	w.run(w.node("four", labels.Set{corev1.LabelTopologyZone: "a"}), 4, "", whole)
	w.run(w.node("four", labels.Set{corev1.LabelTopologyZone: "b"}), 2, "", whole)
	w.add(6, gang(6, "kerf.sh/topology-required: topology.kubernetes.io/zone"), whole, "")
	assert.Equal(t, counts{"four": 1}, wanted(w.plan()))
	assert.Equal(t, "b", w.standIn().NodeSelector[corev1.LabelTopologyZone])
}

func TestAGangOfUnlikeMembersGetsSeveralTypes(t *testing.T) {
	w := newWorld(t).nodeType("t4", t4).nodeType("a100", a100)
	w.add(1, gang(3, "kerf.sh/card-models: T4"), whole, "")
	w.add(2, gang(3, "kerf.sh/card-models: A100"), whole, "")
	assert.Equal(t, counts{"t4": 1, "a100": 1}, wanted(w.plan()))
}

func TestTaintsAreJudgedAndUnstatedLabelsArePassedOn(t *testing.T) {
	w := newWorld(t).nodeType("t4", t4+", taints: [{key: theirs, effect: NoSchedule}]").nodeType("a100", a100+", labels: {fast: x}, taints: [{key: ours, effect: NoSchedule}]")
	w.add(1, "", gib(1), "nodeSelector: {fast: x, capacity: spot}, tolerations: [{key: ours, operator: Exists}]")
	standIn := w.standIn()
	assert.Equal(t, "ours", standIn.Tolerations[0].Key)
	assert.Equal(t, selectorTerms(map[string]string{"capacity": "spot"}), requiredTerms(&standIn))
}

func TestAStandInGoesWhereThePodsVolumeIs(t *testing.T) {
	w := newWorld(t).nodeType("t4", t4)
	w.add(1, "", gib(1), "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]")
	assert.Empty(t, w.plan().Wants, "the claim does not exist")
	core := w.caches.Core().V1()
	require.NoError(t, core.PersistentVolumeClaims().Informer().GetStore().Add(decode[corev1.PersistentVolumeClaim](t, "{metadata: {namespace: team, name: data}, spec: {volumeName: disk}}")))
	require.NoError(t, core.PersistentVolumes().Informer().GetStore().Add(decode[corev1.PersistentVolume](t,
		"{metadata: {name: disk}, spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [b]}]}]}}}}")))
	assert.Equal(t, selectorTerms(map[string]string{"zone": "b"}), requiredTerms(new(w.standIn())))
}

func TestATypeAtItsMostGivesWayToTheNext(t *testing.T) {
	w := newWorld(t).nodeType("t4", t4+", maxNodes: 2").nodeType("a100", a100+", maxNodes: 1")
	w.run(w.node("t4", nil), 1, "", whole)
	last := w.add(4, "", whole, "")[3]
	plan := w.plan()
	assert.Equal(t, counts{"t4": 1, "a100": 1}, wanted(plan))
	assert.Equal(t, "no node type that is below its maxNodes would fit it; at it: a100, t4", plan.Notes[last].Message)
}

func TestATypeThatDoesNotComeGivesWayToTheNext(t *testing.T) {
	w := newWorld(t).nodeType("t4", t4).nodeType("a100", a100)
	w.add(1, "", whole, "")
	for _, next := range []string{"t4", "a100", "t4"} {
		assert.Equal(t, counts{next: 1}, wanted(w.plan()))
		w.now = w.now.Add(timeout)
	}
}

func TestAGangThatCannotBeCompletedLetsItsIdleNodesGo(t *testing.T) {
	w := newWorld(t).nodeType("t4", t4)
	member := w.add(2, gang(2, ""), whole, "")[0]
	w.node("t4", nil)
	assert.Len(t, w.plan().Keep, 1)
	w.now = w.now.Add(timeout)
	plan := w.plan()
	assert.Empty(t, plan.Keep)
	assert.Empty(t, plan.Wants)
	assert.Contains(t, plan.Notes[member].Message, "asked in vain for 15m0s of node type t4")
	w.now = w.now.Add(timeout)
	assert.Equal(t, counts{"t4": 2}, wanted(w.plan()))
}

func TestATypeThatNoNodeCouldHaveIsReportedAndPassedOver(t *testing.T) {
	w := newWorld(t).nodeType("huge", "cards: [{count: 64, model: A, memoryMiB: 1}, {count: 1, model: B, memoryMiB: 1}]").nodeType("t4", t4)
	w.add(1, "", whole, "")
	plan := w.plan()
	assert.Equal(t, counts{"t4": 1}, wanted(plan))
	assert.Contains(t, plan.Problems["huge"], "lists 65 cards")
}

func TestAPodThatWantsAnInstanceBuysCardsInMIGMode(t *testing.T) {
	w := newWorld(t).nodeType("t4", t4).
		nodeType("mig", "cards: [{count: 1, model: NVIDIA A100, memoryMiB: 40960, migProfiles: [{name: 3g.20gb, memoryMiB: 20096, cores: 42, size: 4, starts: [0, 4]}]}]")
	w.add(3, "annotations: {kerf.sh/isolation: mig}", gib(1), "")
	assert.Equal(t, counts{"mig": 2}, wanted(w.plan()))
}

// BenchmarkAPlan is for 1,000 full nodes, with 8,000 pods that run and 5,000 that wait.
func BenchmarkAPlan(b *testing.B) {
	w := newWorld(b).nodeType("four", fourT).nodeType("a100", a100)
	for range 1000 {
		w.node("four", nil)
	}
	w.add(8000, "", gib(7), "")
	require.Len(b, w.schedule(), 8000)
	for size := range 50 {
		w.add(100, "", gib(3+size), "")
	}
	for b.Loop() {
		require.NotEmpty(b, w.plan().Wants)
	}
}
