package allocator_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-sh/kerf/allocator"
)

func (w *world) hear(notices []allocator.IdleNotice) {
	for _, notice := range notices {
		w.notices[notice.Pod.ID] = append(w.notices[notice.Pod.ID], notice)
	}
}

// leaveUnused reports the pods as unused for so much longer.
func (w *world) leaveUnused(d time.Duration, names ...string) {
	for _, name := range names {
		p := w.pods[name]
		p.Unused += d
		w.set(p)
	}
}

func (w *world) use(name string) { w.leaveUnused(-w.pods[name].Unused, name) }

// idleFor lets time pass, with a report on the pods each minute.
func (w *world) idleFor(d time.Duration, names ...string) {
	for range d / time.Minute {
		w.pass(time.Minute)
		w.leaveUnused(time.Minute, names...)
	}
	w.settle()
}

func (w *world) lastNotice(name string) (last allocator.IdleNotice) {
	if all := w.notices[name]; len(all) > 0 {
		last = all[len(all)-1]
	}
	return last
}

func drawIdlePolicy(t *rapid.T) allocator.IdlePolicy {
	return allocator.IdlePolicy{
		After:  rapid.SampledFrom([]time.Duration{0, 2 * time.Minute, 4 * time.Minute}).Draw(t, "idle after"),
		Action: rapid.SampledFrom([]allocator.IdleAction{allocator.YieldIdle, allocator.YieldIdle, allocator.EvictIdle, allocator.WarnIdle}).Draw(t, "idle action"),
	}
}

func (h *history) measure(t *rapid.T) {
	for range 2 {
		h.settle()
		h.leaveUnused(rapid.SampledFrom([]time.Duration{time.Minute, 3 * time.Minute}).Draw(t, "for"), h.running("job")...)
	}
}

func (h *history) resume(t *rapid.T) {
	if names := h.running("job"); len(names) > 0 {
		h.use(rapid.SampledFrom(names).Draw(t, "pod"))
	}
}

// checkIdle holds an eviction of an idle pod to its queue's policy.
func (h *history) checkIdle(eviction allocator.Eviction) {
	action, forIdleness := map[allocator.Cause]allocator.IdleAction{allocator.IdleYield: allocator.YieldIdle, allocator.IdleTimeout: allocator.EvictIdle}[eviction.Cause]
	if !forIdleness {
		return
	}
	victim := h.pods[eviction.Pod.ID]
	policy := h.queues[victim.Queue].Idle
	if policy.After == 0 {
		policy = h.queues[h.queues[victim.Queue].Parent].Idle
	}
	require.True(h.t, policy.After > 0 && policy.Action == action, "%s went for %s under %+v", victim.ID, eviction.Cause, policy)
	require.GreaterOrEqual(h.t, victim.Unused, policy.After, victim.ID)
	told := h.notices[victim.ID]
	require.True(h.t, len(told) >= 2 && told[len(told)-2].Stage == allocator.IdleSoon, "%s had no warning: %v", victim.ID, told)
}

// notebooks has a card for each of the named pods, which run in a queue whose parent has the action after two hours.
func notebooks(t *testing.T, config allocator.Config, action allocator.IdleAction, names ...string) *world {
	w := newWorld(t, config)
	w.NeverRetryAll()
	w.SetQueue(allocator.Queue{Name: "research", Idle: allocator.IdlePolicy{After: 2 * time.Hour, Action: action}})
	w.SetQueue(allocator.Queue{Name: "lab", Parent: "research", Guarantee: allocator.Totals{allocator.CardMemoryMiB: 999 * gib}})
	for _, name := range names {
		w.SetNode(node(name, 16))
		w.create(name, memory(16), queue("lab"), priority(100), on(name+"/0"))
	}
	return w
}

func TestAnIdlePodIsWarnedAtHalfTimeAndThenItsQueuesActionFollows(t *testing.T) {
	for action, c := range map[allocator.IdleAction]struct {
		outcome          string
		alone, forWaiter []string
	}{
		allocator.WarnIdle:  {"counts as idle, but keeps its cards", nil, nil},
		allocator.YieldIdle: {"is the first to be evicted for any pod that waits", nil, []string{"idle"}},
		allocator.EvictIdle: {"is evicted, as soon as its disruption budgets allow", []string{"idle"}, []string{"idle"}},
	} {
		w := notebooks(t, allocator.Config{}, action, "busy", "idle")
		w.idleFor(59*time.Minute, "idle")
		require.Empty(t, w.notices)
		w.idleFor(time.Hour, "idle")
		require.Len(t, w.notices["idle"], 1)
		require.Equal(t, "the pod has used none of its cards for 1h, and queue lab allows 2h; if that goes on for another 1h, it "+c.outcome, w.lastNotice("idle").Message)
		require.Empty(t, w.evicted)

		w.idleFor(time.Minute, "idle")
		require.Equal(t, "the pod has used none of its cards for 2h, and queue lab allows 2h, so it "+c.outcome, w.lastNotice("idle").Message)
		require.Equal(t, c.alone, w.evicted)
		w.createMany("waiter", 2, memory(16))
		w.pass(time.Minute)
		require.Equal(t, c.forWaiter, w.evicted, "whatever its priority and guarantee")
		require.Empty(t, w.notices["busy"])
	}
}

func TestAPodThatWaitsAlreadyTakesTheRoomOnceAPodYields(t *testing.T) {
	w := notebooks(t, allocator.Config{}, allocator.YieldIdle, "busy", "idle")
	w.create("polite", memory(16), func(p *allocator.Pod) { p.Eviction = allocator.MayNotEvict })
	w.idleFor(3*time.Hour, "idle")
	require.Empty(t, w.evicted)
	w.use("idle")
	w.remove("polite")
	w.create("waiter", memory(16))
	w.idleFor(119*time.Minute, "idle")
	require.Empty(t, w.evicted)
	w.idleFor(time.Minute, "idle")
	w.reap()
	require.Equal(t, []string{"busy", "waiter"}, w.running(""))
}

func TestNothingFollowsFromTimeThatWasNotMeasured(t *testing.T) {
	w := notebooks(t, allocator.Config{}, allocator.EvictIdle, "p")
	w.idleFor(119*time.Minute, "p")
	w.pass(48 * time.Hour)
	w.use("p")
	w.settle()
	require.Equal(t, allocator.NotIdle, w.lastNotice("p").Stage)
	w.idleFor(119*time.Minute, "p")
	require.Empty(t, w.evicted)
}

func TestAPodThatWasUnusedBeforeThePolicyOrTheAllocatorStillGetsNotice(t *testing.T) {
	for _, before := range []allocator.IdleAction{allocator.WarnIdle, allocator.EvictIdle} {
		w := notebooks(t, allocator.Config{}, before, "p")
		w.leaveUnused(72*time.Hour, "p")
		w.settle()
		w.SetQueue(allocator.Queue{Name: "research", Idle: allocator.IdlePolicy{After: 2 * time.Hour, Action: allocator.EvictIdle}})
		w.idleFor(29*time.Minute, "p")
		require.Contains(t, w.lastNotice("p").Message, "for another 30m, it is evicted")
		require.Empty(t, w.evicted)
		w.idleFor(time.Minute, "p")
		require.Equal(t, []string{"p"}, w.evicted)
	}
}

func TestTheNearestIdlePolicyAppliesUnlessTheQueueCannotBeUsed(t *testing.T) {
	for _, lab := range []allocator.Queue{{Idle: allocator.IdlePolicy{After: time.Hour}}, {Problem: "cannot be read"}} {
		w := notebooks(t, allocator.Config{}, allocator.EvictIdle, "p")
		lab.Name, lab.Parent = "lab", "research"
		w.SetQueue(lab)
		w.idleFor(3*time.Hour, "p")
		require.Empty(t, w.evicted)
	}
}

func TestAGangIsIdleOnlyAsAWhole(t *testing.T) {
	for _, action := range []allocator.IdleAction{allocator.YieldIdle, allocator.EvictIdle} {
		w := notebooks(t, allocator.Config{}, action)
		w.SetNode(node("n", 16, 16))
		w.createMany("worker", 2, memory(16), queue("lab"), gang("g", 3))
		w.create("launcher", queue("lab"), gang("g", 3))
		w.settle()
		w.create("waiter", memory(16))
		w.idleFor(3*time.Hour, "worker-0")
		require.Empty(t, w.notices)
		w.idleFor(119*time.Minute, "worker-0", "worker-1")
		require.Contains(t, w.lastNotice("launcher").Message, "its group g has used none of its cards for 1h")
		require.Empty(t, w.evicted)
		w.idleFor(time.Minute, "worker-0", "worker-1")
		require.ElementsMatch(t, []string{"worker-0", "worker-1", "launcher"}, w.evicted)
	}
}

func TestANewMemberEndsItsGroupsIdleness(t *testing.T) {
	w := notebooks(t, allocator.Config{}, allocator.YieldIdle)
	w.SetNode(node("n", 16, 16))
	w.create("first", memory(16), queue("lab"), gang("g", 1))
	w.idleFor(2*time.Hour, "first")
	w.create("second", memory(16), queue("lab"), gang("g", 1))
	w.settle()
	w.create("waiter", memory(16))
	w.idleFor(time.Minute, "first")
	require.Empty(t, w.evicted)
}

func TestAPodThatIsEvictedAsIdleStaysSoUnlessItsEvictionIsRefused(t *testing.T) {
	w := notebooks(t, allocator.Config{}, allocator.EvictIdle)
	w.SetNode(node("n", 16, 16))
	w.create("first", memory(16), queue("lab"), gang("g", 1))
	w.idleFor(119*time.Minute, "first")
	w.leaveUnused(time.Minute, "first")
	w.create("second", memory(16), queue("lab"), gang("g", 1))
	d := w.Schedule(64)
	w.hear(d.IdleNotices)
	require.Len(t, d.Evictions, 1)
	require.Len(t, d.Placements, 1)
	require.Equal(t, allocator.Idle, w.lastNotice("first").Stage)

	w.Spare("first")
	w.settle()
	require.Equal(t, allocator.NotIdle, w.lastNotice("first").Stage)
}

func TestBudgetsKeepAnIdlePodUntilTheyAllowItsEviction(t *testing.T) {
	for _, action := range []allocator.IdleAction{allocator.YieldIdle, allocator.EvictIdle} {
		rules := newHouseRules()
		w := notebooks(t, allocator.Config{Budgets: rules}, action)
		w.SetNode(node("n", 16))
		w.create("idle", memory(16), queue("lab"), on("n/0"), with(traits{guarded: true}))
		w.create("waiter", memory(16))
		w.idleFor(3*time.Hour, "idle")
		require.Empty(t, w.evicted)
		rules.allowed = 1
		w.Reconsider()
		w.idleFor(time.Minute, "idle")
		require.Equal(t, []string{"idle"}, w.evicted)
	}
}

func TestAnIdlePodYieldsItsPartOfALimitToItsOwnQueue(t *testing.T) {
	for _, lab := range []allocator.Queue{
		{Limit: limit(allocator.CardMemoryMiB, 32*gib)}, {Cards: []allocator.CardQuota{{Models: []string{"A100"}, Limit: new(int64(2))}}},
	} {
		w := notebooks(t, allocator.Config{}, allocator.YieldIdle, "busy", "idle")
		w.SetNode(node("free", 16))
		lab.Name, lab.Parent = "lab", "research"
		w.SetQueue(lab)
		w.createMany("colleague", 2, memory(16), queue("lab"))
		w.idleFor(2*time.Hour+time.Minute, "idle")
		w.requireWait("colleague-0", allocator.Preempting, "waiting for pods to leave queue lab")
		w.reap()
		require.Equal(t, []string{"busy", "colleague-0"}, w.running(""))
	}
}

func TestAPodThatYieldsGoesBeforeAnyOtherVictimAndIsFoundOnAFullCluster(t *testing.T) {
	w := crowded(t)
	w.SetQueue(allocator.Queue{Name: "lab", Idle: allocator.IdlePolicy{After: 4 * time.Minute, Action: allocator.YieldIdle}})
	w.SetNode(node("z", 16))
	w.create("idle", memory(16), queue("lab"), priority(100), on("z/0"), func(p *allocator.Pod) { p.Started = w.now.Add(-time.Hour) })
	w.idleFor(4*time.Minute, "idle")
	w.create("urgent", memory(8), priority(10))
	w.settle()
	require.Equal(t, []string{"idle"}, w.evicted)
}

func TestLookAlikesShareAFailedSearchAmongThePodsThatYield(t *testing.T) {
	w := newWorld(t, allocator.Config{})
	w.SetQueue(allocator.Queue{Name: "lab", Idle: allocator.IdlePolicy{After: time.Minute, Action: allocator.YieldIdle}})
	for n := range 200 {
		w.SetNode(node(fmt.Sprint("n", n), 16))
		w.create(fmt.Sprint("idle-", n), memory(8), queue("lab"), on(fmt.Sprint("n", n, "/0")))
		w.create(fmt.Sprint("busy-", n), memory(8), queue("lab"), on(fmt.Sprint("n", n, "/0")))
	}
	w.idleFor(2*time.Minute, w.running("idle")...)
	for i := range 300 {
		w.create(fmt.Sprint("large-", i), memory(16), namespace(fmt.Sprint(i)))
	}
	require.False(t, w.Schedule(64).More, "one round's budget would not cover a search for each")

	w.idleFor(2*time.Minute, "busy-7", "idle-7")
	require.ElementsMatch(t, []string{"busy-7", "idle-7"}, w.evicted)
}

func TestAPodStillYieldsInAReplayOfASnapshot(t *testing.T) {
	w, replay := notebooks(t, allocator.Config{}, allocator.YieldIdle, "idle"), notebooks(t, allocator.Config{}, allocator.YieldIdle, "idle")
	w.idleFor(2*time.Hour, "idle")
	replay.set(w.Snapshot().Pods[0].Pod)
	replay.create("waiter", memory(16))
	replay.settle()
	require.Equal(t, []string{"idle"}, replay.evicted)
}

func TestTheReplacementOfAPodThatYieldedIsNotIdle(t *testing.T) {
	w := notebooks(t, allocator.Config{}, allocator.YieldIdle, "a", "b")
	w.idleFor(2*time.Hour, "a", "b")
	w.create("waiter", memory(16), queue("lab"), priority(100))
	converge(w)
	require.ElementsMatch(t, []string{"a", "b"}, w.evicted)
	require.Equal(t, []string{"a'", "waiter"}, w.running(""))
}

func TestWithNoPolicyAnIdlePodGoesBeforeABusyOne(t *testing.T) {
	for name, c := range map[string]struct {
		patience, between, unused time.Duration
		taker                     []option
		victim                    string
	}{
		"reclaimed at once":             {allocator.NoReclaimPatience, time.Hour, time.Hour, []option{queue("new")}, "notebook-1"},
		"all young":                     {0, 0, time.Minute, []option{queue("new")}, "notebook-1"},
		"only the busy one young":       {0, time.Hour, time.Hour, []option{queue("new")}, "notebook-1"},
		"preempted":                     {0, time.Hour, time.Hour, []option{queue("old"), priority(1)}, "notebook-1"},
		"a short pause is not idleness": {0, time.Hour, 5 * time.Minute, []option{queue("new")}, "notebook-3"},
	} {
		for _, nodes := range []int{1, 4} {
			w := twoTenants(t, c.patience)
			w.RemoveNode("n")
			for i := range nodes {
				w.SetNode(node(fmt.Sprint("n", i), cards(4/nodes, 16)...))
			}
			for i := range 4 {
				w.pass(c.between)
				w.create(fmt.Sprint("notebook-", i), memory(16), queue("old"))
				w.settle()
			}
			w.leaveUnused(c.unused, "notebook-1")
			w.pass(time.Minute)
			require.Empty(t, w.notices)
			w.create("new", append(c.taker, memory(16))...)
			w.settle()
			require.Equal(t, []string{c.victim}, w.evicted, name)
		}
	}
}

func TestAQueuesProtectionHoldsAgainstYieldButNotAgainstItsOwnEvict(t *testing.T) {
	for name, c := range map[string]struct {
		lab       allocator.Queue
		evictedAt map[allocator.IdleAction]int
	}{
		"neverEvict":    {allocator.Queue{NeverEvict: new(true)}, map[allocator.IdleAction]int{allocator.YieldIdle: 0, allocator.EvictIdle: 2}},
		"minRunSeconds": {allocator.Queue{MinRun: new(3 * time.Hour)}, map[allocator.IdleAction]int{allocator.YieldIdle: 3, allocator.EvictIdle: 2}},
		"priority":      {allocator.Queue{Priority: new(int32(9))}, map[allocator.IdleAction]int{allocator.YieldIdle: 2, allocator.EvictIdle: 2}},
	} {
		for action, evictedAt := range c.evictedAt {
			w := notebooks(t, allocator.Config{}, action, "idle")
			c.lab.Name, c.lab.Parent = "lab", "research"
			w.SetQueue(c.lab)
			w.create("waiter", memory(16))
			for hour := 1; hour <= 4; hour++ {
				w.idleFor(time.Hour, "idle")
				require.Equal(t, evictedAt > 0 && hour >= evictedAt, len(w.evicted) > 0, "%s, action %d, hour %d", name, action, hour)
			}
			require.Equal(t, evictedAt == 0, w.lastNotice("idle").Action == allocator.WarnIdle, "it is told no more than will happen")
		}
	}
}
