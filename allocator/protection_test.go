package allocator_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/allocator"
)

// fullOf has one queue's pods on all of four cards for a day. The queue is the last of those given.
func fullOf(t *testing.T, queues ...allocator.Queue) *world {
	w := newWorld(t, allocator.Config{}, node("n", cards(4, 16)...))
	w.NeverRetryAll()
	for _, q := range queues {
		w.SetQueue(q)
	}
	w.createMany("old", 4, memory(16), queue(queues[len(queues)-1].Name))
	w.pass(24 * time.Hour)
	return w
}

func TestWhoGivesWayToAQueueOfHigherPriority(t *testing.T) {
	for name, c := range map[string]struct {
		parent, giver allocator.Queue
		gets          int
	}{
		"a reclaimable queue, at once":   {giver: allocator.Queue{Reclaimable: true}, gets: 4},
		"down to its guarantee":          {giver: allocator.Queue{Reclaimable: true, Guarantee: allocator.Totals{allocator.Shares: 3}}, gets: 1},
		"not one that isn't reclaimable": {},
		"not one of the same priority":   {giver: allocator.Queue{Reclaimable: true, Priority: new(int32(10))}},
		"not one that inherits that":     {parent: allocator.Queue{Priority: new(int32(10))}, giver: allocator.Queue{Reclaimable: true}},
		"one that has a lower of its own": {
			parent: allocator.Queue{Priority: new(int32(10))}, giver: allocator.Queue{Reclaimable: true, Priority: new(int32(9))}, gets: 4,
		},
		"not one that inherits neverEvict": {parent: allocator.Queue{NeverEvict: new(true)}, giver: allocator.Queue{Reclaimable: true}},
		"one that turns that off": {
			parent: allocator.Queue{NeverEvict: new(true)}, giver: allocator.Queue{Reclaimable: true, NeverEvict: new(false)}, gets: 4,
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.parent.Name, c.parent.Reclaimable, c.giver.Name, c.giver.Parent = "parent", true, "giver", "parent"
			w := fullOf(t, allocator.Queue{Name: "top", Priority: new(int32(10))}, allocator.Queue{Name: "taker", Parent: "top"}, c.parent, c.giver)
			w.createMany("new", 4, memory(16), queue("taker"))
			converge(w)
			require.Len(t, w.running("new"), c.gets)
			require.Len(t, w.evicted, c.gets)
		})
	}
}

func TestALowerQueueReclaimsFromAHigherOnlyItsGuarantee(t *testing.T) {
	low := allocator.Queue{Name: "low", Reclaimable: true, Guarantee: allocator.Totals{allocator.Shares: 1}}
	w := fullOf(t, low, allocator.Queue{Name: "high", Reclaimable: true, Priority: new(int32(1))})
	w.createMany("new", 4, memory(16), queue("low"), priority(1000))
	converge(w)
	w.pass(24 * time.Hour)
	require.Len(t, w.running("new"), 1)
	require.Len(t, w.evicted, 1)
}

func TestAQueueOfHigherPriorityGoesFirstWhereverItIsInTheTree(t *testing.T) {
	w := fullOf(t, allocator.Queue{Name: "poor"}, allocator.Queue{Name: "parent"},
		allocator.Queue{Name: "high", Parent: "parent", Priority: new(int32(1))}, allocator.Queue{Name: "rich", Parent: "parent"})
	w.createMany("poor", 2, memory(16), queue("poor"))
	w.createMany("high", 2, memory(16), queue("high"))
	for i := range 3 {
		w.settle()
		w.remove(fmt.Sprint("old-", i))
	}
	w.settle()
	require.Equal(t, []string{"high-0", "high-1", "poor-0"}, w.bound[4:])
}

func TestTheLowestQueueLosesItsPodsFirst(t *testing.T) {
	w := newWorld(t, allocator.Config{}, node("a", 16), node("b", 16))
	for name, level := range map[string]int32{"top": 2, "middle": 1, "bottom": -1} {
		w.SetQueue(allocator.Queue{Name: name, Reclaimable: true, Priority: &level})
	}
	w.create("middle", memory(16), queue("middle"), on("a/0"))
	w.create("bottom", memory(16), queue("bottom"), priority(100), on("b/0"))
	w.create("top", memory(16), queue("top"))
	w.settle()
	require.Equal(t, []string{"bottom"}, w.evicted)
}

func TestNeverEvictHoldsAgainstEveryKindOfPreemptor(t *testing.T) {
	safe := allocator.Queue{Name: "safe", Reclaimable: true, NeverEvict: new(true)}
	w := fullOf(t, allocator.Queue{Name: "owed", Guarantee: allocator.Totals{allocator.Shares: 2}}, allocator.Queue{Name: "poor"}, safe)
	for _, name := range []string{"owed", "poor", "safe"} {
		w.create(name, memory(16), queue(name), priority(1e9))
	}
	w.pass(24 * time.Hour)
	require.Empty(t, w.evicted)
	safe.NeverEvict = nil
	w.SetQueue(safe)
	w.settle()
	require.NotEmpty(t, w.evicted)
}

func TestAPodIsEvictedOnlyOnceItHasRunItsQueuesMinimum(t *testing.T) {
	for _, taker := range []string{"q", "high"} {
		w := newWorld(t, allocator.Config{}, node("n", 16))
		w.NeverRetryAll()
		w.SetQueue(allocator.Queue{Name: "parent", Reclaimable: true, MinRun: new(time.Hour)})
		w.SetQueue(allocator.Queue{Name: "q", Parent: "parent", Reclaimable: true})
		w.SetQueue(allocator.Queue{Name: "high", Priority: new(int32(1))})
		w.create("victim", memory(16), queue("q"))
		w.settle()
		w.create("urgent", memory(16), queue(taker), priority(10))
		w.pass(59 * time.Minute)
		w.requireWait("urgent", allocator.Unschedulable, "minRunSeconds protects pods that it could evict, the first until 2001-09-09 02:46 UTC")
		require.Empty(t, w.evicted)
		w.pass(time.Minute)
		require.Equal(t, []string{"victim"}, w.evicted)
	}
}

func TestAPodsOwnMarkStopsPreemptionOnlyWithinItsQueue(t *testing.T) {
	w := newWorld(t, allocator.Config{}, node("n", 16))
	w.create("marked", memory(16), on("n/0"), func(p *allocator.Pod) { p.NonPreemptible = true })
	w.create("neighbour", memory(16), priority(10))
	w.pass(time.Minute)
	require.Empty(t, w.evicted)
	w.create("stranger", memory(16), priority(10), namespace("other"))
	w.settle()
	require.Equal(t, []string{"marked"}, w.evicted)
}

func TestAGuaranteeCoversMarkedPodsFirstAndNoMore(t *testing.T) {
	for marked, kept := range map[int][]string{2: {"old-2", "old-3"}, 4: {"old-0", "old-1"}} {
		w := fullOf(t, allocator.Queue{Name: "high", Priority: new(int32(1))}, allocator.Queue{Name: "q", Reclaimable: true, Cards: atLeast(2, "A100")})
		for i := range marked {
			p := w.pods[fmt.Sprint("old-", 3-i)]
			p.NonPreemptible = true
			w.set(p)
		}
		w.createMany("new", 4, memory(16), queue("high"))
		converge(w)
		require.Equal(t, kept, w.running("old"))
	}
}

func TestPodsThatAQueueRefusesLowerNobodysFairShare(t *testing.T) {
	w := fullOf(t, allocator.Queue{Name: "closed", Namespaces: []string{"other"}}, allocator.Queue{Name: "vision"})
	w.create("typo", memory(1), queue("visoin"))
	w.create("intruder", memory(1), queue("closed"))
	w.settle()
	require.InDelta(t, 1, w.statusOf("vision").FairShare, 1e-9)
	w.SetQueue(allocator.Queue{Name: "closed"})
	w.settle()
	require.InDelta(t, 0.5, w.statusOf("vision").FairShare, 1e-9)
}

// The pod that yields is of no use to the preemptor, but has it look at every node, and remember that.
func TestAPreemptorLooksAgainOnceProtectionIsLifted(t *testing.T) {
	for name, protect := range map[string]func(*world, bool){
		"neverEvict": func(w *world, on bool) { w.SetQueue(allocator.Queue{Name: "q", NeverEvict: &on}) },
		"minRunSeconds": func(w *world, on bool) {
			w.SetQueue(allocator.Queue{Name: "q", MinRun: new(map[bool]time.Duration{true: day}[on])})
		},
		"the group's mark": func(w *world, on bool) { w.SetGroup(allocator.Group{ID: "g", MinMember: 1, NonPreemptible: on}) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, allocator.Config{}, node("large", 16), node("small", 8))
			w.SetQueue(allocator.Queue{Name: "q"})
			w.SetQueue(allocator.Queue{Name: "notebooks", Idle: allocator.IdlePolicy{After: time.Minute, Action: allocator.YieldIdle}})
			w.SetGroup(allocator.Group{ID: "g", MinMember: 1})
			protect(w, true)
			w.create("victim", memory(16), queue("q"), in("g"), on("large/0"))
			w.create("notebook", memory(8), queue("notebooks"), on("small/0"))
			w.idleFor(5*time.Minute, "notebook")
			w.create("urgent", memory(16), queue("q"), priority(10))
			w.pass(time.Minute)
			require.Empty(t, w.evicted)
			protect(w, false)
			w.pass(time.Hour)
			require.Equal(t, []string{"victim"}, w.evicted)
		})
	}
}
