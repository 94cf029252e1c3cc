package allocator_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/allocator"
)

var callSeeds = flag.Uint64("call-seeds", 100, "how many random series of calls to make")

// anyCalls makes legal calls in any order, with no rest between them, and returns what was decided.
func anyCalls(t *testing.T, seed uint64) (w *world, log []string) {
	r, rules := rand.New(rand.NewPCG(seed, 0)), newHouseRules()
	w = newWorld(t, allocator.Config{Rules: rules, Budgets: rules, Policy: allocator.DefaultPolicy})
	defer func() {
		if cause := recover(); cause != nil {
			t.Fatalf("seed %d: %v\n%s", seed, cause, debug.Stack())
		}
	}()
	name := func(prefix string, n int) string { return fmt.Sprint(prefix, r.IntN(n)) }
	somePod := func() (allocator.Pod, bool) {
		names := slices.Sorted(maps.Keys(w.pods))
		if len(names) == 0 {
			return allocator.Pod{}, false
		}
		return w.pods[names[r.IntN(len(names))]], true
	}
	create := func(id string) {
		options := []option{
			[]option{memory(4), memory(8), memory(16), percent(50), containers(4*gib, 8*gib), host(1, 1)}[r.IntN(6)],
			[]option{queue(name("q", 4)), queue(name("q", 4)), namespace(name("ns", 2))}[r.IntN(3)],
			[]option{in(""), in(""), in(name("g", 3)), gang(name("g", 3), 1+r.IntN(3))}[r.IntN(4)],
			as([]string{"", "ps", "worker"}[r.IntN(3)]), priority(r.Int32N(4)),
			with([]traits{{}, {}, {}, {app: "x"}, {volume: "v"}, {guarded: true}}[r.IntN(6)]),
			func(p *allocator.Pod) { p.Nominated, p.Run = r.IntN(10) == 0, name("run", 2) },
		}
		w.create(id, options...)
	}
	var unbound []allocator.Placement
	schedule := func() {
		d := w.Schedule([]int{0, 1, 64, 64}[r.IntN(4)])
		for _, made := range d.Placements {
			log = append(log, fmt.Sprint("place ", made.Pod.ID, made.Node, made.Shares))
			made.Pod = new(*made.Pod)
			unbound = append(unbound, made)
		}
		for _, e := range d.Evictions {
			log = append(log, fmt.Sprint("evict ", e.Pod.ID, e.Message))
		}
	}
	bind := func() {
		for _, made := range unbound {
			if p, ok := w.pods[made.Pod.ID]; r.IntN(8) == 0 {
				w.Unplace(p.ID)
			} else if ok {
				p.Node, p.Shares, p.Queue, p.ImplicitQueue = made.Node, made.Shares, made.Queue, strings.HasPrefix(made.Queue, "namespace:")
				w.set(p)
			}
		}
		unbound = nil
	}
	onPod := func(do func(allocator.Pod)) func() {
		return func() {
			if p, ok := somePod(); ok {
				do(p)
			}
		}
	}
	submit := func() { create(fmt.Sprint("p", w.made)) }
	setNode := func() { w.SetNode(node(name("n", 4), cards(r.IntN(4), 16)...)) }
	calls := []func(){
		schedule, schedule, schedule, schedule, bind, bind, submit, submit, submit, submit, setNode, setNode,
		func() { w.RemoveNode(name("n", 8)) },
		func() { w.RemoveQueue(name("q", 8)) },
		func() { w.RemoveGroup(name("g", 6)) },
		func() {
			q := allocator.Queue{Name: name("q", 4), Weight: r.IntN(3), Reclaimable: r.IntN(4) > 0}
			q.Guarantee[allocator.CardMemoryMiB] = r.Int64N(3) * 8 * gib
			if r.IntN(3) == 0 {
				q.Parent = name("q", 4)
			}
			if r.IntN(3) == 0 {
				q.Limit = limit(allocator.CardMemoryMiB, r.Int64N(5)*8*gib)
			}
			q.Idle = allocator.IdlePolicy{After: time.Duration(r.IntN(2)) * time.Minute, Action: allocator.IdleAction(r.IntN(3))}
			w.SetQueue(q)
		},
		func() {
			w.SetGroup(allocator.Group{
				ID: name("g", 3), Revision: name("r", 2), MinMember: 1 + r.IntN(3), Queue: []string{"", "q0"}[r.IntN(2)],
				Priority: []*int32{nil, new(r.Int32N(4))}[r.IntN(2)],
				Roles:    []allocator.Role{{Name: "ps", MinMember: 1, Spread: true, Near: "worker"}, {Name: "worker", Near: "ps"}}[:r.IntN(3)],
				Patience: []allocator.Patience{{}, {}, {Attempts: 2, RetryAfter: time.Second}, {MaxPending: time.Minute, Timeout: time.Second}}[r.IntN(4)],
			})
		},
		func() { w.now = w.now.Add([]time.Duration{time.Second, time.Minute, 11 * time.Minute}[r.IntN(3)]) },
		func() { rules.allowed, rules.volumes["v"] = r.IntN(3), name("n", 4); w.Reconsider() },
		func() { w.Summary(); w.FragmentedMiB(); w.ChangedGroups() },
		onPod(func(p allocator.Pod) { w.remove(p.ID) }),
		func() { w.leaveUnused(time.Minute, w.running("")...) },
		onPod(func(p allocator.Pod) { w.use(p.ID) }),
		onPod(func(p allocator.Pod) { w.Spare(p.ID) }),
		onPod(func(p allocator.Pod) { w.HasRoom(p.ID); w.Probe(p.ID) }),
		onPod(func(p allocator.Pod) {
			if p.Node == "" {
				create(p.ID)
				return
			}
			p.Succeeded, p.Terminating = p.Succeeded || r.IntN(2) == 0, p.Terminating || r.IntN(2) == 0
			w.set(p)
		}),
	}
	for range 400 {
		calls[r.IntN(len(calls))]()
	}
	return w, log
}

func TestAnyCallsGiveTheSameDecisionsTwiceAndLeaveNothingBehind(t *testing.T) {
	for seed := range *callSeeds {
		_, first := anyCalls(t, seed)
		w, second := anyCalls(t, seed)
		require.Equal(t, first, second, "seed %d", seed)
		w.remove(slices.Collect(maps.Keys(w.pods))...)
		for i := range 4 {
			w.RemoveQueue(fmt.Sprint("q", i))
			w.RemoveGroup(fmt.Sprint("g", i))
		}
		w.Schedule(64)
		d := w.Schedule(64)
		require.False(t, d.More, "seed %d", seed)
		require.Zero(t, d.NextDeadline, "seed %d", seed)
		require.Empty(t, w.Summary().Queues, "seed %d", seed)
	}
}
