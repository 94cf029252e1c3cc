package allocator_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/allocator"
)

// ofModel gives the node's cards the models in turn.
func ofModel(n allocator.Node, models ...string) allocator.Node {
	for i := range n.Cards {
		n.Cards[i].Model = "NVIDIA " + models[i%len(models)]
	}
	return n
}

// fleet has four H100s on the node h, and four L4s on l. Its policy prefers the H100s.
func fleet(t *testing.T) *world {
	w := newWorld(t, allocator.Config{Policy: "first-fit"}, ofModel(node("h", cards(4, 80)...), "H100 80GB HBM3"), ofModel(node("l", cards(4, 24)...), "L4"))
	w.NeverRetryAll()
	return w
}

func whole(p *allocator.Pod) {
	p.Asks = []allocator.Ask{{Container: "main", Cards: 1, MemoryPercent: 100, Cores: 100}}
}

func model(name string) option { return func(p *allocator.Pod) { p.Selector.Models = []string{name} } }

func atMost(cards int64, models ...string) []allocator.CardQuota {
	return []allocator.CardQuota{{Models: models, Limit: &cards}}
}

func atLeast(cards int64, models ...string) []allocator.CardQuota {
	return []allocator.CardQuota{{Models: models, Guarantee: cards}}
}

// nodesOf joins the nodes of the running pods with the prefix, in order.
func (w *world) nodesOf(prefix string) string {
	var nodes []string
	for _, name := range w.running(prefix) {
		nodes = append(nodes, w.pods[name].Node)
	}
	slices.Sort(nodes)
	return strings.Join(nodes, "")
}

func (w *world) statusOf(queue string) allocator.QueueStatus {
	queues := w.Summary().Queues
	return queues[slices.IndexFunc(queues, func(q allocator.QueueStatus) bool { return q.Name == queue })]
}

func TestAPodGoesToAnotherModelWhenOneIsAtItsLimit(t *testing.T) {
	w := fleet(t)
	w.SetQueue(allocator.Queue{Name: "parent", Cards: atMost(2, "h100")})
	w.SetQueue(allocator.Queue{Name: "q", Parent: "parent"})
	w.createMany("any", 7, whole, queue("q"))
	w.create("picky", whole, model("H100"), queue("q"))
	w.create("large", memory(40), queue("q"))
	w.settle()
	require.Equal(t, "hhllll", w.nodesOf("any"))
	w.requireWait("any-6", allocator.Unschedulable, "1 node has a model that its queue may take no more of; queue parent is limited to 2 h100 cards")
	w.requireWait("picky", allocator.QueueLimit, "queue parent is limited to 2 h100 cards: it holds 2, and this needs 1 more")
	w.requireWait("large", allocator.QueueLimit, "this needs 0.5 more")
	require.InDelta(t, 2, w.statusOf("parent").Cards()[0].Granted, 1e-6)

	w.create("other", whole)
	w.remove("any-0", "any-6")
	w.settle()
	require.Equal(t, "h", w.nodesOf("picky"))
	require.Equal(t, "h", w.nodesOf("other"))
}

func TestSharesCountAsPartsOfTheirCards(t *testing.T) {
	for name, c := range map[string]struct {
		ask  []option
		fits int
	}{
		"by memory":                  {[]option{memory(8)}, 3},
		"by cores":                   {[]option{memory(1), cores(40)}, 2},
		"on each of several cards":   {[]option{memory(4), times(2)}, 3},
		"a small share that's alone": {[]option{memory(1), cores(100)}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			w := fleet(t)
			w.SetQueue(allocator.Queue{Name: "q", Cards: atMost(1, "L4")})
			w.createMany("p", 5, append(c.ask, model("L4"), queue("q"))...)
			w.settle()
			require.Len(t, w.running("p"), c.fits)
		})
	}
}

func TestALimitHoldsOnANodeOfMixedModels(t *testing.T) {
	w := newWorld(t, allocator.Config{Policy: "first-fit"}, ofModel(node("n", cards(4, 16)...), "A100", "A100", "A10", "A10"))
	w.SetQueue(allocator.Queue{Name: "q", Cards: slices.Concat(atMost(1, "A100"), atMost(1, "A10"))})
	w.createMany("p", 2, whole, times(2), queue("q"))
	w.settle()
	require.Equal(t, []string{"p-0"}, w.running("p"))
	require.Equal(t, []string{"n/1", "n/2"}, []string{w.pods["p-0"].Shares[0].UUID, w.pods["p-0"].Shares[1].UUID})
}

func TestAGangSpansModelsToStayWithinTheirLimits(t *testing.T) {
	w := fleet(t)
	w.SetQueue(allocator.Queue{Name: "q", Cards: slices.Concat(atMost(1, "H100"), atMost(3, "L4"))})
	w.createMany("five", 5, whole, queue("q"), gang("five", 5))
	w.createMany("four", 4, whole, queue("q"), gang("four", 4))
	w.settle()
	require.Equal(t, "hlll", w.nodesOf("four"))
	w.requireWait("five-0", allocator.QueueLimit, "queue q is limited to")
}

func TestPodsAreChargedByModelWhateverComesFirst(t *testing.T) {
	w := newWorld(t, allocator.Config{})
	w.create("old", memory(80), queue("q"), on("h/0"))
	w.settle()
	w.SetQueue(allocator.Queue{Name: "q", Cards: atMost(1, "H100")})
	w.settle()
	w.SetNode(ofModel(node("h", 80, 80), "H100"))
	w.create("new", memory(1), queue("q"))
	w.settle()
	w.requireWait("new", allocator.QueueLimit, "it holds 1,")
}

func TestThePodsOfARemovedNodeStayChargedByModel(t *testing.T) {
	w := fleet(t)
	w.SetQueue(allocator.Queue{Name: "q", Cards: atMost(1, "H100")})
	w.SetNode(ofModel(node("gone", 80), "H100"))
	w.create("old", memory(80), queue("q"), on("gone/0"))
	w.RemoveNode("gone")
	w.settle()
	// A change to the pod, like a search for victims, takes it off its node for a moment.
	old := w.pods["old"]
	old.Terminating = true
	w.set(old)
	// A change to any queue has every pod counted again.
	w.SetQueue(allocator.Queue{Name: "other"})
	w.create("new", memory(1), queue("q"), model("H100"))
	w.settle()
	w.requireWait("new", allocator.QueueLimit, "it holds 1,")
}

func TestALimitHoldsForAModelThatNoNodeHasYet(t *testing.T) {
	w := fleet(t)
	w.SetQueue(allocator.Queue{Name: "q", Cards: atMost(1, "B200")})
	w.createMany("p", 2, whole, model("B200"), queue("q"))
	w.settle()
	w.requireWait("p-0", allocator.Unschedulable, "")
	w.requireWait("p-1", allocator.QueueLimit, "limited to 1 B200 card, which older pods that wait would use up")
}

func TestReclaimTakesBackTheModelThatIsOwed(t *testing.T) {
	for name, ask := range map[string][]option{"named": {model("H100")}, "not named": nil, "by a gang": {gang("g", 2)}} {
		t.Run(name, func(t *testing.T) {
			w := fleet(t)
			w.SetQueue(allocator.Queue{Name: "owner", Cards: atLeast(2, "H100")})
			w.SetQueue(allocator.Queue{Name: "batch", Reclaimable: true, OnlyForGuarantees: true})
			w.createMany("small", 3, whole, model("L4"), queue("owner"))
			w.createMany("batch", 5, whole, queue("batch"))
			w.pass(time.Hour)
			w.createMany("p", 3, append(ask, whole, queue("owner"))...)
			converge(w)
			require.Equal(t, "hh", w.nodesOf("p"), "its L4s do not count")
			require.Equal(t, "hhl", w.nodesOf("batch"))
			require.Len(t, w.evicted, 2)
		})
	}
}

func TestAGuaranteeOfAModelProtectsThatModelAlone(t *testing.T) {
	w := fleet(t)
	w.SetQueue(allocator.Queue{Name: "owner", Reclaimable: true, Cards: atLeast(2, "H100")})
	w.SetQueue(allocator.Queue{Name: "urgent", Priority: new(int32(1))})
	w.createMany("owner", 8, percent(100), cores(10), queue("owner"))
	w.settle()
	w.createMany("urgent", 8, whole, queue("urgent"))
	converge(w)
	require.Equal(t, "hh", w.nodesOf("owner"))
}

func TestASiblingReclaimsUnderTheParentsLimitOfAModel(t *testing.T) {
	w := fleet(t)
	w.SetQueue(allocator.Queue{Name: "parent", Cards: atMost(2, "H100")})
	for _, name := range []string{"a", "b"} {
		w.SetQueue(allocator.Queue{Name: name, Parent: "parent", Reclaimable: true, OnlyForGuarantees: true, Cards: atLeast(1, "H100")})
	}
	w.createMany("a", 6, whole, queue("a"))
	w.pass(time.Hour)
	w.create("b", whole, queue("b"))
	converge(w)
	require.Equal(t, "h", w.nodesOf("b"))
	require.Equal(t, "hllll", w.nodesOf("a"))
}

func TestAPreemptorLooksForVictimsOnTheModelsThatAreOpenToIt(t *testing.T) {
	w := fleet(t)
	w.SetQueue(allocator.Queue{Name: "q", Priority: new(int32(1)), Cards: atMost(1, "H100")})
	w.createMany("low", 8, whole)
	w.settle()
	w.createMany("p", 3, whole, queue("q"), gang("g", 3))
	converge(w)
	require.Equal(t, "hll", w.nodesOf("p"))
	require.Len(t, w.evicted, 3)
}

func TestSmallPodsDoNotStarveAGangUnderALimitOfAModel(t *testing.T) {
	w := fleet(t)
	w.SetQueue(allocator.Queue{Name: "q", Cards: atMost(2, "H100")})
	w.createMany("first", 2, whole, model("H100"), queue("q"))
	w.settle()
	w.createMany("gang", 2, whole, model("H100"), queue("q"), gang("g", 2))
	w.createMany("later", 2, whole, model("H100"), queue("q"))
	w.settle()
	w.remove("first-0")
	w.create("elsewhere", whole, queue("q"))
	w.pass(time.Minute)
	w.requireWait("later-0", allocator.QueueLimit, "2 is being held for a waiting job")
	require.Equal(t, "l", w.nodesOf("elsewhere"))
	w.remove("first-1")
	w.settle()
	require.Equal(t, "hh", w.nodesOf("gang"))
}

func TestAGuaranteePutsAQueueFirstOnlyWhileItWaitsForThatModel(t *testing.T) {
	for wanted, winner := range map[string]string{"H100": "owner", "L4": "other"} {
		w := fleet(t)
		w.SetQueue(allocator.Queue{Name: "owner", Cards: atLeast(2, "H100")})
		w.SetQueue(allocator.Queue{Name: "other"})
		w.SetQueue(allocator.Queue{Name: "fixed"})
		w.create("held", whole, model("L4"), queue("owner"))
		w.settle()
		w.createMany("fixed", 7, whole, queue("fixed"))
		w.settle()
		w.create("other", whole, model(wanted), queue("other"))
		w.create("owner", whole, model(wanted), queue("owner"))
		w.settle()
		w.remove(map[string]string{"H100": "fixed-0", "L4": "fixed-6"}[wanted])
		w.settle()
		require.Len(t, w.running(winner), 1, wanted)
	}
}

func TestGuaranteesThatCannotAllBeKeptAreWarnedOf(t *testing.T) {
	total := func(size int64) allocator.Totals { return allocator.Totals{allocator.CardMemoryMiB: size * gib} }
	for want, queues := range map[string][]allocator.Queue{
		"": {{Name: "a", Cards: atLeast(4, "H100")}, {Name: "b", Parent: "a", Cards: atLeast(3, "H100")}, {Name: "c", Cards: atLeast(4, "L4")}},
		"the queues' guarantees add up to 5 H100 cards, and the cluster has 4 H100 cards": {
			{Name: "a", Cards: atLeast(3, "H100")}, {Name: "b"}, {Name: "c", Parent: "b", Cards: atLeast(2, "HBM3")},
		},
		"the queues' guarantees add up to 9 H100 or L4 cards, and the cluster has 8 H100 or L4 cards": {
			{Name: "a", Cards: atLeast(6, "H100", "L4")}, {Name: "b", Cards: atLeast(3, "L4")},
		},
		"the guarantees under queue b add up to 3 L4 cards, and it is limited to 2 L4 cards": {
			{Name: "a", Parent: "b", Cards: atLeast(3, "L4")}, {Name: "b", Cards: atMost(2, "L4")},
		},
		"the queues' guarantees add up to 500 GiB of GPU memory, and the cluster has 416 GiB of GPU memory": {
			{Name: "a", Guarantee: total(200)}, {Name: "b", Guarantee: total(300)},
		},
		"no usable card is of the model H10": {{Name: "a", Cards: atMost(1, "H10")}},
	} {
		w := fleet(t)
		for _, q := range queues {
			w.SetQueue(q)
		}
		w.settle()
		require.Equal(t, want, w.statusOf("a").Warning, fmt.Sprint(queues))
	}
}
