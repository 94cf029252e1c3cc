package plan

import (
	"time"

	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/state"
)

// takesYielding reports whether the job may evict the pods that yield. Their queues, priorities and guarantees do not matter.
func (s *Search) takesYielding() bool { return s.job.Lead.Eviction >= state.MayReclaim }

func (s *Search) couldTakeYielding() bool { return s.takesYielding() && s.cluster.AnyYielding() }

// ownQueueYields reports whether the job may get under a limit by taking idle pods of its own queue, or is waiting for those to leave.
func (s *Search) ownQueueYields() bool {
	return s.takesYielding() && (s.cluster.AnyYieldingIn(s.job.Lead.Queue) || s.job.Nominated())
}

// nodesByIdleness returns the nodes to scan: those with pods that yield, then those with idle pods, and then the rest.
func (p *preemption) nodesByIdleness() []*ledger.Node {
	s := p.search
	nodes := p.withPossibleVictims(s.cluster.IdleNodesBefore(p.nodesToScan()))
	if s.takesYielding() {
		return s.cluster.YieldingNodesBefore(nodes)
	}
	return nodes
}

// An idleRoomKey is equal for jobs that would make the same search among the pods that yield.
type idleRoomKey struct {
	roomKey
	// timeout decides which leaving pods are waited for.
	timeout time.Duration
}

// planOnce is plan, but for jobs that may evict only the pods that yield. A whole backlog may be such, so one failure answers for all that are alike.
func (p *preemption) planOnce() (Plan, *Blocker) {
	s, v := p.search, &p.search.planner.shared
	if p.mayReclaim || !s.couldTakeYielding() || s.couldPreempt() || s.job.Gang == nil && s.job.Lead.Group != nil || s.nearLimit() {
		return p.plan()
	}
	if v.noIdleRoomIn != s.cluster.Generation {
		v.noIdleRoom, v.noIdleRoomIn = emptied(v.noIdleRoom), s.cluster.Generation
	}
	room, shared := s.roomKey(s.outranked)
	key := idleRoomKey{room, s.job.Patience().Timeout}
	if shared && v.noIdleRoom[key] {
		return Plan{}, &p.blocker
	}
	plan, blocker := p.plan()
	if shared && blocker != nil && blocker.Kind != Unfinished && s.generation == s.cluster.Generation &&
		!p.volatile && !s.metRules && !p.blocker.ByBudgets && p.blocker.Until.IsZero() {
		v.noIdleRoom[key] = true
	}
	return plan, blocker
}

// trueFirst orders what has a property before what has not.
func trueFirst(x, y bool) int {
	switch {
	case x == y:
		return 0
	case x:
		return -1
	}
	return 1
}
