package allocator_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/allocator"
)

func TestPreemptionTakesTheFewestLeastImportantThatMakeRoom(t *testing.T) {
	for name, c := range map[string]struct {
		create  func(*world)
		evicted []string
	}{
		"one large, not several small": {func(w *world) {
			w.createMany("small", 4, memory(4), on("n/0"))
			w.createMany("large", 2, memory(8), on("n/1"))
		}, []string{"large-1"}},
		"from one card, not a little of each": {func(w *world) {
			w.create("a", memory(4), on("n/0"))
			w.create("kept", memory(12), on("n/0"), priority(100))
			w.createMany("b", 2, memory(4), on("n/1"), priority(1))
			w.create("kept-too", memory(8), on("n/1"), priority(100))
		}, []string{"b-0", "b-1"}},
		"two unimportant, not one that matters more": {func(w *world) {
			w.createMany("low", 4, memory(4), on("n/0"))
			w.createMany("mid", 2, memory(8), on("n/1"), priority(5))
		}, []string{"low-2", "low-3"}},
		"an elastic member, not a gang": {func(w *world) {
			w.createMany("rigid", 2, memory(8), on("n/0"), gang("rigid", 2))
			w.createMany("elastic", 2, memory(8), on("n/1"), gang("elastic", 1))
		}, []string{"elastic-1"}},
		"a whole gang, not part of one": {func(w *world) {
			w.createMany("m", 2, memory(8), on("n/0"), gang("g", 3))
			w.create("m-2", memory(16), on("n/1"), gang("g", 3))
		}, []string{"m-0", "m-1", "m-2"}},
		"nobody, if it would not help": {func(w *world) {
			for _, card := range []string{"n/0", "n/1"} {
				w.create("low-"+card, memory(4), on(card))
				w.create("high-"+card, memory(12), on(card), priority(100))
			}
		}, nil},
		"nobody of another scheduler": {func(w *world) {
			w.create("a", memory(16), on("n/0"), queue(""))
			w.create("b", memory(16), on("n/1"), queue(""))
		}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, allocator.Config{}, node("n", 16, 16))
			c.create(w)
			w.create("urgent", memory(8), priority(10))
			w.pass(30 * time.Second)
			require.ElementsMatch(t, c.evicted, w.evicted)
			w.reap()
			require.Equal(t, c.evicted != nil, len(w.running("urgent")) == 1)
		})
	}
}

func TestTheRoomIsKeptForThePreemptor(t *testing.T) {
	w := newWorld(t, allocator.Config{}, node("n", 16))
	w.createMany("low", 2, memory(8))
	w.settle()
	w.create("urgent", memory(16), priority(10))
	w.settle()
	w.requireWait("urgent", allocator.Preempting, "waiting for pods to leave n")

	w.create("jumper", memory(8), namespace("poor"))
	w.remove("low-0")
	w.settle()
	require.Empty(t, w.running("jumper"))
	w.reap()
	require.Equal(t, []string{"urgent"}, w.running(""))
	require.Len(t, w.evicted, 2)
}

func TestANominationKeepsTheRoomAcrossARestart(t *testing.T) {
	w := newWorld(t, allocator.Config{}, node("n", 16))
	w.create("victim", memory(8), on("n/0"), func(p *allocator.Pod) { p.Terminating = true })
	w.create("jumper", memory(8), namespace("a-poor-queue"))
	w.create("urgent", memory(16), priority(10), func(p *allocator.Pod) { p.Nominated = true })
	w.settle()
	w.reap()
	require.Equal(t, []string{"urgent"}, w.running(""))
	require.Empty(t, w.evicted)
}

func TestAGangEvictsOnlyIfAllOfItWouldFit(t *testing.T) {
	for members, evictions := range map[int]int{2: 2, 3: 0} {
		w := newWorld(t, allocator.Config{}, node("n", 16, 16, 16))
		w.create("high", memory(16), priority(100))
		w.createMany("low", 2, memory(16))
		w.settle()
		w.createMany("m", members, memory(16), gang("g", members), priority(10))
		w.settle()
		require.Len(t, w.evicted, evictions)
	}
}

func TestOneMembersVictimsSpareAnothers(t *testing.T) {
	w := newWorld(t, allocator.Config{}, node("n", 16, 16, 16))
	w.create("single", memory(16), on("n/0"))
	w.create("pair-0", memory(16), on("n/1"), gang("pair", 2))
	w.create("pair-1", memory(16), on("n/2"), gang("pair", 2))
	w.createMany("m", 2, memory(16), gang("g", 2), priority(10))
	w.settle()
	require.ElementsMatch(t, []string{"pair-0", "pair-1"}, w.evicted)
}

// budget allows so many evictions of pods whose names start with "guarded".
type budget struct{ allowed int }

func (b *budget) Allow(victims []*allocator.Pod) bool {
	return len(slices.DeleteFunc(slices.Clone(victims), func(p *allocator.Pod) bool { return !strings.HasPrefix(p.Name, "guarded") })) <= b.allowed
}

func TestAWholeGangIsCheckedAgainstItsBudget(t *testing.T) {
	budgets := &budget{1}
	w := newWorld(t, allocator.Config{Budgets: budgets}, node("n", 16))
	w.createMany("guarded", 2, memory(8), gang("g", 2))
	w.settle()
	w.create("urgent", memory(8), priority(10))
	w.pass(time.Minute)
	require.Empty(t, w.evicted)
	w.requireWait("urgent", allocator.Unschedulable, "a disruption budget protects")

	budgets.allowed = 2
	w.Reconsider()
	w.pass(time.Minute)
	require.Len(t, w.evicted, 2)
}

func TestAnEvictionOnceBegunIsFinished(t *testing.T) {
	w := newWorld(t, allocator.Config{GangRepairTimeout: time.Hour}, node("n", 16))
	w.createMany("m", 2, memory(8), gang("g", 2))
	w.settle()
	w.create("urgent", memory(8), priority(10))
	require.Len(t, w.Schedule(10).Evictions, 2)
	w.remove("m-0")
	w.Spare("m-1")
	w.pass(10 * time.Second)
	require.Equal(t, []string{"m-1"}, w.evicted)
}

func TestARefusedEvictionMovesOnToAnotherVictim(t *testing.T) {
	w := newWorld(t, allocator.Config{}, node("n", 16))
	w.createMany("low", 2, memory(8))
	w.settle()
	w.create("urgent", memory(8), priority(10))
	w.Spare(w.Schedule(10).Evictions[0].Pod.ID)
	w.settle()
	require.Equal(t, []string{"low-0"}, w.evicted)
}

// converge recreates evicted pods, as their controllers would, until evictions stop.
func converge(w *world) {
	for range 100 {
		w.pass(20 * time.Second)
		gone := w.reap()
		if len(gone) == 0 {
			return
		}
		for _, old := range gone {
			w.create(old.Name+"'", func(p *allocator.Pod) {
				old.ID, old.Name, old.Created, old.Node, old.Shares, old.Terminating = p.ID, p.Name, p.Created, "", nil, false
				old.Unused = 0
				*p = old
			})
		}
	}
	require.Fail(w.t, "evictions go round in circles", "%v", w.evicted)
}

func TestEqualQueuesThatArriveInTurnConvergeToThirds(t *testing.T) {
	w := newWorld(t, allocator.Config{}, node("a", cards(3, 20)...), node("b", cards(3, 20)...))
	for _, name := range []string{"x", "y", "z"} {
		w.SetQueue(allocator.Queue{Name: name, Reclaimable: true})
		w.createMany(name, 12, memory(4), queue(name))
		converge(w)
	}
	for _, name := range []string{"x", "y", "z"} {
		require.Len(t, w.running(name), 10)
	}
	require.Len(t, w.evicted, 4)
}

func TestWhoGivesWayToReclaim(t *testing.T) {
	guarantee := func(size int64) allocator.Totals { return allocator.Totals{allocator.CardMemoryMiB: size * gib} }
	for name, c := range map[string]struct {
		giver *allocator.Queue
		taker allocator.Queue
		gets  int
	}{
		"a reclaimable queue, to the fair share": {&allocator.Queue{Reclaimable: true}, allocator.Queue{}, 4},
		"by weight":                              {&allocator.Queue{Reclaimable: true}, allocator.Queue{Weight: 3}, 6},
		"never below its guarantee":              {&allocator.Queue{Reclaimable: true, Guarantee: guarantee(6)}, allocator.Queue{}, 2},
		"past the fair share, to a guarantee":    {&allocator.Queue{Reclaimable: true}, allocator.Queue{Guarantee: guarantee(7)}, 7},
		"not a queue that is not reclaimable":    {&allocator.Queue{}, allocator.Queue{Guarantee: guarantee(2)}, 0},
		"not a namespace, to a fair share":       {nil, allocator.Queue{}, 0},
		"a namespace, to a guarantee":            {nil, allocator.Queue{Guarantee: guarantee(3)}, 3},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, allocator.Config{}, node("n", 8))
			tenant := namespace("giver")
			if c.giver != nil {
				c.giver.Name, tenant = "giver", queue("giver")
				w.SetQueue(*c.giver)
			}
			c.taker.Name, c.taker.Reclaimable = "taker", true
			w.SetQueue(c.taker)
			w.createMany("giver", 8, memory(1), tenant)
			w.settle()
			w.createMany("taker", 8, memory(1), queue("taker"))
			converge(w)
			require.Len(t, w.running("taker"), c.gets)
			require.Len(t, w.evicted, c.gets)
		})
	}
}

func TestBetweenEqualGroupsOnlyASurplusMoves(t *testing.T) {
	w := newWorld(t, allocator.Config{}, node("n", 7))
	w.createMany("first", 7, memory(1), gang("first", 1), priority(1))
	w.settle()
	w.createMany("second", 7, memory(1), gang("second", 1), priority(1))
	converge(w)
	require.Len(t, w.running("second"), 3)
	require.Len(t, w.evicted, 3)
}

func TestAGuaranteeIsTakenBackUnderAParentsLimit(t *testing.T) {
	for name, nodes := range map[string][]allocator.Node{
		"with room to spare": {node("a", 8), node("b", 8), node("c", 8)},
		"with none":          {node("a", 8)},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, allocator.Config{}, nodes...)
			w.SetQueue(allocator.Queue{Name: "parent", Limit: limit(allocator.CardMemoryMiB, 8*gib)})
			for _, name := range []string{"x", "y"} {
				w.SetQueue(allocator.Queue{Name: name, Parent: "parent", Reclaimable: true, Guarantee: allocator.Totals{allocator.CardMemoryMiB: 4 * gib}})
			}
			w.createMany("x", 10, memory(1), queue("x"))
			w.settle()
			w.createMany("y", 3, memory(2), queue("y"), gang("g", 2))
			w.pass(time.Second)
			w.requireWait("y-0", allocator.Preempting, "")
			converge(w)
			require.Len(t, w.running("y"), 2)
			require.Len(t, w.running("x"), 4)
			require.Len(t, w.evicted, 4)
			w.requireWait("y-2", allocator.QueueLimit, "queue parent")
		})
	}
}

func TestASlowVictimUnderASharedLimitDelaysOnlyOnePreemptor(t *testing.T) {
	w := newWorld(t, allocator.Config{}, node("n", 16))
	w.SetQueue(allocator.Queue{Name: "parent", Limit: limit(allocator.CardMemoryMiB, 8*gib)})
	for _, name := range []string{"x", "y"} {
		w.SetQueue(allocator.Queue{Name: name, Parent: "parent", Reclaimable: true, Guarantee: allocator.Totals{allocator.CardMemoryMiB: 4 * gib}})
	}
	w.createMany("x", 4, memory(2), queue("x"))
	w.settle()
	w.createMany("y", 2, memory(2), queue("y"))
	w.pass(time.Second)
	require.Len(t, w.evicted, 2)
	w.requireWait("y-0", allocator.Preempting, "waiting for pods to leave queue parent")

	w.remove(w.evicted[0])
	w.create("latecomer", memory(1), queue("x"))
	w.pass(time.Second)
	require.Equal(t, []string{"y-0"}, w.running("y"))
	w.requireWait("latecomer", allocator.QueueLimit, "it holds 8 GiB of GPU memory, 2 GiB of GPU memory is being held for a waiting job")
	w.reap()
	require.Len(t, w.running("y"), 2)
	require.Len(t, w.evicted, 2)
}

func TestAGangReclaimsOnlyWhatTheMembersThatItStartsAreDue(t *testing.T) {
	w := newWorld(t, allocator.Config{}, node("n", 8, 8))
	w.SetQueue(allocator.Queue{Name: "giver", Weight: 3, Reclaimable: true})
	w.SetQueue(allocator.Queue{Name: "taker", Reclaimable: true})
	w.createMany("giver", 2, memory(8), queue("giver"))
	w.settle()
	w.create("large", memory(8), queue("taker"), gang("g", 1))
	w.create("small", memory(1), queue("taker"), gang("g", 1))
	converge(w)
	require.Equal(t, []string{"giver-1"}, w.evicted)
	require.Equal(t, []string{"small"}, w.running("small"))
}

func TestAPodIsNotBoundOnlyToBeEvicted(t *testing.T) {
	w := newWorld(t, allocator.Config{})
	w.createMany("low", 2, memory(8), namespace("first-in-turn"), gang("g", 2))
	w.create("urgent", memory(16), namespace("second"), priority(10))
	w.settle()
	w.SetNode(node("n", 16))
	w.settle()
	require.Equal(t, []string{"urgent"}, w.bound)
	require.Empty(t, w.evicted)
	w.requireWait("low-1", allocator.Unschedulable, "0 of 2 members fit")
}

func TestTheCheapestRoomForOneMemberMayBeTheOnlyRoomForAnother(t *testing.T) {
	w := newWorld(t, allocator.Config{}, node("a", 16, 16), node("b", 16), node("c", 8))
	w.create("kept", memory(2), on("a/0"), priority(100))
	w.createMany("pair", 2, memory(5), on("a/0"))
	w.create("single", memory(8), on("a/1"))
	w.createMany("crowd", 3, memory(4), on("b/0"))
	w.create("bystander", memory(8), on("c/0"))
	w.SetGroup(allocator.Group{ID: "g", MinMember: 3, Roles: []allocator.Role{{Name: "ps", MinMember: 2, Spread: true}, {Name: "worker"}}})
	w.createMany("urgent-ps", 2, memory(13), in("g"), as("ps"), priority(5))
	w.create("urgent-worker", memory(15), in("g"), as("worker"), priority(5))
	w.settle()
	w.reap()
	require.Len(t, w.running("urgent"), 3)
	require.NotContains(t, w.evicted, "bystander")
}

func TestAVictimIsWaitedForThroughItsGracePeriod(t *testing.T) {
	w := newWorld(t, allocator.Config{}, node("n", 16, 16))
	w.SetGroup(allocator.Group{ID: "g", MinMember: 1, Patience: allocator.Patience{Timeout: 10 * time.Second}})
	w.createMany("slow", 2, memory(16), func(p *allocator.Pod) { p.GracePeriod = time.Hour })
	w.settle()
	w.create("urgent", memory(16), priority(10), in("g"))
	w.pass(time.Hour)
	require.Len(t, w.evicted, 1)
	w.pass(20 * time.Second)
	require.Len(t, w.evicted, 2, "the first is stuck")
}
