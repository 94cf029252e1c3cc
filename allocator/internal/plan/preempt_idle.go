package plan

import (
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
