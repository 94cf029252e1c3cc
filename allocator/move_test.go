package allocator_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/allocator"
)

const consolidateAfter = 5 * time.Minute

func movingWorld(t require.TestingT, nodes ...allocator.Node) *world {
	return newWorld(t, allocator.Config{Moves: allocator.DefaultMoveConfig()}, nodes...)
}

func mobility(m allocator.Mobility) option {
	return func(p *allocator.Pod) { p.Mobility, p.Run, p.GracePeriod = m, p.Name, 30*time.Second }
}

func movable() option { return mobility(allocator.Movable) }

// remake plays the controller of an evicted pod. The replacement has its name and an apostrophe.
func (w *world) remake(old allocator.Pod) {
	w.create(old.ID+"'", func(p *allocator.Pod) {
		old.ID, old.Name, old.Created = p.ID, p.Name, w.now
		old.Node, old.Shares, old.Started, old.Terminating = "", nil, time.Time{}, false
		*p = old
	})
}

// finishMoves lets the evicted pods go, and only then replaces them, as a StatefulSet does.
func (w *world) finishMoves() {
	for _, old := range w.reap() {
		w.remake(old)
	}
	w.settle()
}

// restart hands the world to a new allocator, through JSON as the scheduler does.
func (w *world) restart(config allocator.Config, nodes ...allocator.Node) *world {
	stored, err := json.Marshal(w.Moves())
	require.NoError(w.t, err)
	var moves []allocator.Move
	require.NoError(w.t, json.Unmarshal(stored, &moves))
	next := newWorld(w.t, config, nodes...)
	next.now, next.made = w.now, w.made
	next.RestoreMoves(moves)
	for _, name := range w.names(func(allocator.Pod) bool { return true }) {
		next.set(w.pods[name])
	}
	return next
}

func (w *world) cardOf(name string) string {
	require.NotEmpty(w.t, w.pods[name].Shares, "%s waits: %s", name, w.waits[name].Message)
	return w.pods[name].Shares[0].UUID
}

// halves has "large" wait for a whole card, of which "small" has half. Its only way out is the half that "fixed" leaves of the other.
func halves(w *world, small ...option) {
	w.SetNode(node("a", 16))
	w.SetNode(node("b", 16))
	w.create("small", append([]option{memory(8), movable(), on("a/0")}, small...)...)
	w.create("fixed", memory(8), on("b/0"))
	w.create("large", memory(16))
}

func TestAJobThatHasWaitedGetsTheRoomOfAMovedPodAndTheReplacementGetsItsOwn(t *testing.T) {
	w := movingWorld(t)
	w.NeverRetryAll()
	halves(w)
	w.pass(consolidateAfter - time.Second)
	require.Empty(t, w.evicted)
	require.Len(t, w.MovesFor("large"), 1)
	w.pass(time.Second)
	require.Equal(t, []string{"small"}, w.evicted)
	w.requireWait("large", allocator.Preempting, "waiting for pods to leave a")

	w.create("jumper", memory(8), namespace("other"), only("b/0"), func(p *allocator.Pod) { p.Priority = 100 })
	w.settle()
	w.requireWait("jumper", allocator.Unschedulable, "some room is being held for the replacement of pod default/small")
	w.finishMoves()
	require.Equal(t, "a/0", w.cardOf("large"))
	require.Equal(t, "b/0", w.cardOf("small'"))
	require.Equal(t, allocator.Replaced, w.Moves()[0].Outcome)
}

func TestAnUrgentReplacementDoesNotGoBackToTheRoomThatItLeft(t *testing.T) {
	w := movingWorld(t)
	halves(w, priority(100), policy("worst-fit"))
	w.pass(consolidateAfter)
	old := w.pods["small"]
	w.remove("small")
	w.remake(old)
	w.settle()
	require.Equal(t, "b/0", w.cardOf("small'"))
	require.Equal(t, "a/0", w.cardOf("large"))
}

func TestAPodOfAnotherNamespaceIsNoReplacementWhateverOwnerItNames(t *testing.T) {
	w := movingWorld(t)
	halves(w)
	w.pass(consolidateAfter)
	w.create("stranger", memory(8), namespace("other"), only("b/0"), func(p *allocator.Pod) { p.Run = w.pods["small"].Run })
	w.settle()
	require.Empty(t, w.running("stranger"))
	w.finishMoves()
	require.Equal(t, "b/0", w.cardOf("small'"))
}

func TestNoMoveIsMadeOrForetoldForAJobThatMayNotEvict(t *testing.T) {
	w := movingWorld(t)
	halves(w)
	w.create("large", memory(16), func(p *allocator.Pod) { p.Eviction = allocator.MayNotEvict })
	require.Empty(t, w.MovesFor("large"))
	w.pass(time.Hour)
	require.Empty(t, w.evicted)
}

func TestWhichPodsMayBeMoved(t *testing.T) {
	byQueue := []option{mobility(allocator.MovableIfQueueIs), queue("child")}
	for name, c := range map[string]struct {
		small         []option
		parent, child allocator.Queue
		moved         bool
	}{
		"its queue says nothing":     {small: byQueue},
		"its queue's parent says so": {small: byQueue, parent: allocator.Queue{Movable: new(true)}, moved: true},
		"its queue overrules that":   {small: byQueue, parent: allocator.Queue{Movable: new(true)}, child: allocator.Queue{Movable: new(false)}},
		"it overrules its queue":     {small: []option{queue("child")}, child: allocator.Queue{Movable: new(false)}, moved: true},
		"it is fixed":                {small: []option{mobility(allocator.Fixed), queue("child")}, child: allocator.Queue{Movable: new(true)}},
		"its queue is never evicted": {small: []option{queue("child")}, parent: allocator.Queue{NeverEvict: new(true)}},
		"it has not run long enough": {small: []option{queue("child")}, child: allocator.Queue{MinRun: new(2 * time.Hour)}},
		"it has run long enough":     {small: []option{queue("child")}, child: allocator.Queue{MinRun: new(30 * time.Minute)}, moved: true},
		"its queue has been closed":  {small: []option{queue("child")}, child: allocator.Queue{Namespaces: []string{"other"}}},
		"its queue is over a limit":  {small: []option{queue("child")}, child: allocator.Queue{Limit: limit(allocator.CardMemoryMiB, 4*gib)}},
		"it may use no other card":   {small: []option{only("a/0")}},
		"it is critical":             {small: []option{priority(2e9)}},
		"it is a gang of one":        {small: []option{gang("g", 1)}, moved: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := movingWorld(t)
			w.NeverRetryAll()
			c.parent.Name, c.child.Name, c.child.Parent = "parent", "child", "parent"
			w.SetQueue(c.parent)
			w.SetQueue(c.child)
			halves(w, c.small...)
			w.pass(time.Hour)
			require.Equal(t, c.moved, len(w.evicted) > 0)
		})
	}
}

func TestAPodThatIsMarkedLaterIsMovedAtOnce(t *testing.T) {
	w := movingWorld(t)
	w.NeverRetryAll()
	halves(w, mobility(allocator.Fixed))
	w.pass(time.Hour)
	require.Zero(t, w.deadline, "with no movable pod there is nothing to wake for")
	small := w.pods["small"]
	small.Mobility = allocator.Movable
	w.set(small)
	w.pass(time.Second)
	require.Equal(t, []string{"small"}, w.evicted)
}

func TestOnlyMembersThatAGangCanSpareAreMoved(t *testing.T) {
	for minimum, moved := range map[int]int{3: 0, 2: 0, 1: 2} {
		w := movingWorld(t, node("a", 16), node("b", 16))
		w.createMany("member", 2, memory(2), movable(), gang("g", minimum), on("a/0"))
		w.create("member-2", memory(2), gang("g", minimum), on("b/0"))
		w.create("large", memory(16))
		w.pass(consolidateAfter)
		require.Len(t, w.evicted, moved, "with a minimum of %d", minimum)
		w.finishMoves()
		require.Len(t, w.running("member"), 3)
	}
}

func TestTheLeastWorkIsMoved(t *testing.T) {
	w := movingWorld(t, node("a", 16, 16), node("b", 16), node("spare", 11))
	ran := func(d time.Duration) option { return func(p *allocator.Pod) { p.Started = w.now.Add(-d) } }
	w.create("old", memory(5), movable(), on("a/0"), ran(100*time.Hour))
	w.create("middling", memory(5), movable(), on("b/0"), ran(10*time.Hour))
	// Any two of these are enough, and so is the first alone.
	w.create("large-but-young", memory(6), movable(), on("a/1"), ran(4*time.Hour))
	w.createMany("small", 2, memory(2), movable(), on("a/1"), ran(7*time.Hour))
	w.create("job", memory(12))
	w.pass(consolidateAfter)
	require.Equal(t, []string{"large-but-young"}, w.evicted)
}

func TestMovesMakeRoomForAGangInTheRackWhereTheyCostLeast(t *testing.T) {
	w := movingWorld(t, node("spare", 12))
	for name, pods := range map[string]int{"x1": 2, "x2": 1, "y1": 1, "y2": 1} {
		n := node(name, 16)
		n.Labels = map[string]string{"rack": name[:1]}
		w.SetNode(n)
		w.createMany("on-"+name, pods, memory(4), movable(), on(name+"/0"))
	}
	w.createMany("member", 2, memory(16), gang("g", 2), required("rack"))
	w.pass(consolidateAfter)
	require.ElementsMatch(t, []string{"on-y1-0", "on-y2-0"}, w.evicted)
	w.finishMoves()
	require.Len(t, w.running(""), 7)
}

func TestRulesAndBudgetsHoldForAMove(t *testing.T) {
	rules := newHouseRules()
	w := newWorld(t, allocator.Config{Moves: allocator.DefaultMoveConfig(), Rules: rules, Budgets: rules})
	w.NeverRetryAll()
	halves(w, with(traits{volume: "v", guarded: true}))
	w.pass(time.Hour)
	w.requireWait("large", allocator.Unschedulable, "a disruption budget protects pods that could be moved for it")
	rules.allowed, rules.volumes["v"] = 1, "a"
	w.Reconsider()
	w.pass(time.Minute)
	require.Empty(t, w.evicted, "its volume is out of reach of the other node")
	rules.volumes["v"] = "b"
	w.Reconsider()
	w.pass(time.Minute)
	require.Equal(t, []string{"small"}, w.evicted)
}

func TestAQueueAtItsLimitKeepsItsQuotaThroughAMove(t *testing.T) {
	for largeIn, limitGiB := range map[string]int64{"q": 24, "other": 8} {
		w := movingWorld(t, node("a", 16), node("b", 16), node("c", 4))
		w.SetQueue(allocator.Queue{Name: "q", Limit: limit(allocator.CardMemoryMiB, limitGiB*gib)})
		w.SetQueue(allocator.Queue{Name: "other"})
		w.create("small", memory(8), movable(), queue("q"), on("a/0"))
		w.create("fixed", memory(8), on("b/0"))
		w.create("large", memory(16), queue(largeIn))
		w.pass(consolidateAfter)
		w.create("rival", memory(4), queue("q"))
		w.remake(w.pods["small"])
		if w.pass(10 * time.Second); largeIn == "other" {
			w.requireWait("small'", allocator.Preempting, "it replaces pod small, which was moved")
		}
		w.requireWait("large", allocator.Preempting, "")
		w.reap()
		require.Equal(t, []string{"a/0", "b/0"}, []string{w.cardOf("large"), w.cardOf("small'")})
		require.Empty(t, w.running("rival"))
	}
}

func TestAMoveNeverTakesAQueuePastItsLimitOnAModel(t *testing.T) {
	for most, moved := range map[int64]int{0: 0, 1: 1} {
		w := movingWorld(t)
		w.SetQueue(allocator.Queue{Name: "q", Cards: []allocator.CardQuota{{Models: []string{"H100"}, Limit: &most}}})
		halves(w, queue("q"))
		other := node("b", 16)
		other.Cards[0].Model = "NVIDIA H100"
		w.SetNode(other)
		w.pass(consolidateAfter)
		require.Len(t, w.evicted, moved)
	}
}

func TestRoomIsFreedWhenNoReplacementComes(t *testing.T) {
	w := movingWorld(t)
	w.NeverRetryAll()
	halves(w)
	w.pass(consolidateAfter)
	w.create("next", memory(8))
	w.reap()
	w.pass(2*time.Minute - time.Second)
	require.Empty(t, w.running("next"))
	w.pass(time.Second)
	require.Equal(t, "b/0", w.cardOf("next"))
	require.Equal(t, allocator.NoReplacement, w.Moves()[0].Outcome)
	w.pass(time.Hour)
	require.Empty(t, w.Moves())
}

func TestARefusedEvictionIsForgottenAndAFailedBindKeepsItsRoom(t *testing.T) {
	w := movingWorld(t)
	halves(w)
	w.now = w.now.Add(consolidateAfter)
	require.Len(t, w.Schedule(64).Evictions, 1)
	w.Spare("small")
	w.settle()
	w.now = w.now.Add(10 * time.Second)
	d := w.Schedule(0)
	require.Equal(t, allocator.NotEvicted, d.EndedMoves[0].Outcome)
	require.Empty(t, w.Moves())

	w.pass(time.Second)
	w.create("rival", memory(8), namespace("poor"))
	w.remake(w.pods["small"])
	require.Equal(t, "small'", w.Schedule(64).Placements[0].Pod.ID)
	w.Unplace("small'")
	w.settle()
	require.Equal(t, "b/0", w.cardOf("small'"))
}

func TestANewAllocatorKeepsTheRoomOfAMoveUnderWay(t *testing.T) {
	w := movingWorld(t)
	halves(w)
	w.pass(consolidateAfter)
	old := w.reap()[0]
	w.create("rival", memory(8), namespace("poor"))
	w.now = w.now.Add(10 * time.Minute)
	w.remake(old)

	w = w.restart(allocator.Config{Moves: allocator.DefaultMoveConfig(), ReclaimPatience: 100 * time.Hour}, node("a", 16), node("b", 16))
	w.settle()
	require.Equal(t, "b/0", w.cardOf("small'"))
}

func TestMovesAreBoundedInAnHourAndAReplacementStaysPutAcrossARestart(t *testing.T) {
	for name, perHour := range map[string]int{"by the bound": 1, "by the replacement": 60} {
		t.Run(name, func(t *testing.T) {
			config := allocator.Config{Moves: allocator.MoveConfig{After: consolidateAfter, MaxPerHour: perHour}}
			w := newWorld(t, config)
			halves(w)
			w.pass(consolidateAfter)
			w.finishMoves()
			w.remove("fixed", "large")
			w.create("other", memory(8), on("a/0"))
			if perHour == 1 {
				w.create("other", memory(8), movable(), on("a/0"))
			}
			w.create("large-again", memory(16))
			w = w.restart(config, node("a", 16), node("b", 16))
			w.NeverRetryAll()
			w.pass(59 * time.Minute)
			require.Empty(t, w.evicted)
			if perHour == 1 {
				w.requireWait("large-again", allocator.Unschedulable, "would pass the limit on moves in an hour")
			}
			w.pass(time.Minute)
			require.Len(t, w.evicted, 1)
		})
	}
}

func emptyingWorld(t *testing.T) (*world, allocator.Config, []allocator.Node) {
	config := allocator.Config{Policy: "worst-fit", Moves: allocator.DefaultMoveConfig()}
	config.Moves.EmptyBelowPercent = 50
	nodes := []allocator.Node{node("busy", 16, 16), node("light", 16, 16)}
	w := newWorld(t, config, nodes...)
	w.NeverRetryAll()
	w.create("daemon", queue(""), func(p *allocator.Pod) { p.Node, p.Permanent = "light", true })
	w.create("heavy", memory(16), movable(), on("busy/0"))
	w.createMany("small", 2, memory(4), movable(), on("light/0"))
	return w, config, nodes
}

func TestALightNodeIsEmptiedAndStaysSoForAWhile(t *testing.T) {
	w, config, nodes := emptyingWorld(t)
	w.pass(consolidateAfter - time.Second)
	require.Empty(t, w.evicted)
	w.pass(time.Second)
	w.finishMoves()
	require.Equal(t, []string{"busy/1", "busy/1"}, []string{w.cardOf("small-0'"), w.cardOf("small-1'")})

	w = w.restart(config, nodes...)
	w.pass(29 * time.Minute)
	w.create("soon", memory(1))
	w.pass(time.Minute)
	require.Equal(t, "busy/1", w.cardOf("soon"))
	w.create("later", memory(1))
	w.settle()
	require.Equal(t, "light/0", w.cardOf("later"))
}

func TestAnEmptiedNodeStillTakesAJobThatFitsNowhereElse(t *testing.T) {
	w, _, _ := emptyingWorld(t)
	w.pass(consolidateAfter)
	w.finishMoves()
	require.Equal(t, 1, w.Summary().EmptiedNodes)
	w.create("large", memory(16))
	w.settle()
	require.Equal(t, "light/0", w.cardOf("large"))
	require.Zero(t, w.Summary().EmptiedNodes)
}

func TestANodeIsNotEmptiedInVain(t *testing.T) {
	for name, arrange := range map[string]func(*world){
		"a pod must stay":         func(w *world) { w.create("fixed", memory(1), on("light/1")) },
		"only some would fit":     func(w *world) { w.create("filler", memory(10), on("busy/1")) },
		"the other node is empty": func(w *world) { w.remove("heavy") },
		"a job waits for room":    func(w *world) { w.createMany("member", 4, memory(16), gang("g", 4)) },
	} {
		t.Run(name, func(t *testing.T) {
			w, _, _ := emptyingWorld(t)
			arrange(w)
			w.pass(2 * time.Hour)
			require.Empty(t, w.evicted)
			require.Zero(t, w.deadline, "nothing is tried again until something changes")
		})
	}
}

func TestASearchForMovesOnALargeClusterYieldsToOthersAndThenEnds(t *testing.T) {
	w := movingWorld(t, node("spare", 1))
	w.maxRounds = 1000
	for n := range 1500 {
		w.SetNode(node(fmt.Sprint("n", n), cards(8, 16)...))
		for i := range 16 {
			w.create(fmt.Sprint("pod-", n, "-", i), memory(4), movable(), on(fmt.Sprint("n", n, "/", i%8)))
		}
	}
	w.remove("pod-1499-3")
	w.create("large", memory(16))
	w.settle()
	w.now = w.now.Add(consolidateAfter)
	first := w.Schedule(64)
	require.True(t, first.More)
	require.Empty(t, first.Evictions)
	w.settle()
	require.Equal(t, []string{"pod-1499-11"}, w.evicted)
}

func TestOneTenantsHopelessSearchesForMovesArePacedAndDoNotKeepAnothersWaiting(t *testing.T) {
	w := movingWorld(t)
	w.maxRounds = 1000
	for n := range 100 {
		w.SetNode(node(fmt.Sprint("n", n), cards(8, 16)...))
		for i := range 16 {
			w.create(fmt.Sprint("pod-", n, "-", i), memory(4), movable(), on(fmt.Sprint("n", n, "/", i%8)))
		}
	}
	// No two are alike, and each would need twice the moves that a job may have.
	for i := range 300 {
		w.createMany(fmt.Sprint("hog-", i), 2, containers(int64(15*gib+i)), times(8), gang(fmt.Sprint("hog-", i), 2), namespace("a"))
	}
	w.create("modest", memory(16))
	w.settle()
	// Each search takes more than a round, so this is enough for only some.
	w.now, w.maxRounds = w.now.Add(consolidateAfter), 150
	w.pass(2 * time.Second)
	require.Len(t, w.evicted, 2)
}
