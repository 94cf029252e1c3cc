package allocator_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-sh/kerf/allocator"
)

// A movingHistory is a history in which most pods are movable, and replaced at once when they are moved.
type movingHistory struct {
	*history
	// movedAt is by the ID of the pod that was.
	movedAt map[string]time.Time
}

func newMovingHistory(t *rapid.T) *movingHistory {
	h := &movingHistory{newHistory(t), map[string]time.Time{}}
	h.config.Moves = allocator.MoveConfig{
		After: time.Minute, MaxPerHour: rapid.SampledFrom([]int{2, 60}).Draw(t, "perHour"),
		EmptyBelowPercent: rapid.SampledFrom([]int{0, 60}).Draw(t, "emptyBelow"), KeepEmptyFor: 30 * time.Minute,
	}
	h.world = h.successor(h.config)
	h.onEviction = h.checkMoves
	h.onPlacement = func(placement allocator.Placement) {
		h.checkPlacement(placement)
		if p := h.pods[placement.Pod.ID]; !strings.HasSuffix(p.ID, "-3") {
			p.Mobility = allocator.Movable
			if p.Run == "" {
				p.Run = p.ID
			}
			h.pods[p.ID] = p
		}
	}
	// A small pod on each card, so that there is much to move.
	for i := range rapid.IntRange(2, 8).Draw(t, "scattered") {
		h.create(fmt.Sprint("scattered", i), memory(2), policy("idle-first"))
	}
	return h
}

// successor returns a world with a new allocator, which has been told all that this one knows.
func (h *history) successor(config allocator.Config) *world {
	next := h.restart(config)
	for _, q := range h.queues {
		next.SetQueue(q)
	}
	for _, g := range h.groups {
		next.SetGroup(g)
	}
	for _, n := range h.nodes {
		next.SetNode(n)
	}
	return next
}

func (h *movingHistory) checkMoves(evictions []allocator.Eviction) {
	h.checkEvictions(evictions)
	var moved []*allocator.Pod
	for _, eviction := range evictions {
		if p := h.pods[eviction.Pod.ID]; eviction.Cause == allocator.Consolidation {
			require.Equal(h.t, allocator.Movable, p.Mobility, "%s may not be moved", p.ID)
			if before, replaces := strings.CutSuffix(p.ID, "'"); replaces {
				require.GreaterOrEqual(h.t, h.now.Sub(h.movedAt[before]), time.Hour, "%s is moved again", p.ID)
			}
			h.movedAt[p.ID], moved = h.now, append(moved, &p)
		}
	}
	require.True(h.t, h.rules.Allow(moved), "the disruption budget is passed")
	recent := 0
	for _, at := range h.movedAt {
		if h.now.Sub(at) < time.Hour {
			recent++
		}
	}
	require.LessOrEqual(h.t, recent, h.config.Moves.MaxPerHour)
	for _, p := range moved {
		h.remake(*p)
	}
}

func TestNoHistoryMovesWhatItMayNotOrLeavesAMoveUndone(t *testing.T) {
	moves := 0
	rapid.Check(t, func(t *rapid.T) {
		h := newMovingHistory(t)
		h.NeverRetryAll()
		h.play(t)
		// This ends only if no pod is moved in circles, and every reservation ends.
		h.restUnprompted()
		h.checkRoom()
		require.Empty(t, h.Moves())
		moves += len(h.movedAt)

		config, rules := h.config, newHouseRules()
		rules.volumes, rules.allowed = h.rules.volumes, h.rules.allowed
		config.Rules, config.Budgets = rules, rules
		fresh := h.successor(config)
		fresh.settle()
		require.Empty(t, fresh.bound, "were left waiting")
		require.Empty(t, fresh.evicted, "were left running")
	})
	require.Positive(t, moves)
}

// Whatever else waits, and whether or not the scheduler is restarted.
func TestEveryMoveIsNeededAndEveryReplacementGetsItsRoom(t *testing.T) {
	moves := 0
	rapid.Check(t, func(t *rapid.T) {
		config := allocator.Config{Moves: allocator.DefaultMoveConfig(), ReclaimPatience: 1000 * time.Hour}
		nodes := []allocator.Node{node("a", 16, 16), node("b", 16, 16), node("c", 16), node("d", 8)}
		w := newWorld(t, config, nodes...)
		for i, size := range rapid.SliceOfN(rapid.Int64Range(1, 7), 7, 14).Draw(t, "tenants") {
			w.create(fmt.Sprint("tenant", i), memory(size), cores(rapid.SampledFrom([]int64{0, 20, 50}).Draw(t, "cores")), policy("idle-first"),
				mobility(rapid.SampledFrom([]allocator.Mobility{allocator.Movable, allocator.Movable, allocator.Movable, allocator.Fixed}).Draw(t, "mobility")))
			w.settle()
			w.remove(w.names(func(p allocator.Pod) bool { return p.Node == "" })...)
			w.pass(time.Duration(rapid.IntRange(0, 60).Draw(t, "minutes")) * time.Minute)
		}
		members := rapid.IntRange(1, 2).Draw(t, "members")
		large := []option{memory(rapid.Int64Range(12, 16).Draw(t, "size")), times(rapid.IntRange(1, 2).Draw(t, "cards")), gang("g", members)}
		w.createMany("large", members, large...)
		w.pass(consolidateAfter)
		planned := w.Moves()
		if moves += len(planned); len(planned) == 0 {
			return
		}
		for _, spared := range w.evicted {
			other := newWorld(t, allocator.Config{}, nodes...)
			for _, p := range w.pods {
				if p.Node != "" && (p.ID == spared || !slices.Contains(w.evicted, p.ID)) {
					other.set(p)
				}
			}
			other.createMany("large", members, large...)
			other.settle()
			require.True(t, members > 1 || len(other.running("large")) == 0, "%s need not have been moved", spared)
		}

		for i, size := range rapid.SliceOfN(rapid.Int64Range(1, 8), 10, 10).Draw(t, "backlog") {
			w.create(fmt.Sprint("backlog", i), memory(size), cores(rapid.SampledFrom([]int64{0, 10, 50}).Draw(t, "cores")))
		}
		gone := w.reap()
		require.Len(t, w.running("large"), members)
		if rapid.Bool().Draw(t, "restart") {
			w = w.restart(config, nodes...)
		}
		for _, old := range rapid.Permutation(gone).Draw(t, "order") {
			w.remake(old)
			w.settle()
		}
		for _, move := range planned {
			require.Equal(t, move.Shares, w.pods[move.Pod+"'"].Shares, move.Pod)
		}
	})
	require.Positive(t, moves)
}
