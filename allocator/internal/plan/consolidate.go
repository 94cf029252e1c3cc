package plan

import (
	"cmp"
	"slices"

	"github.com/kerf-sh/kerf/allocator/internal/device"
	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/state"
)

// maxMovesForJob is the most pods that are moved for one job.
const maxMovesForJob = 16

// A consolidation is the search for the pods whose move would let a job in.
type consolidation struct {
	moving
	search *Search
	// tried holds each choice of domains that has had its attempt, and found the layouts of the attempts that succeeded.
	tried map[string]bool
	found []layout
	// hasRoom caches whether a shape fits anywhere.
	hasRoom map[ledger.ShapeKey]bool
	failed  bool

	// The rest is of the attempt that is under way, in these domains.
	domains string
	layout
	scans map[*state.Class]*moveScan
	// stuck holds the pods that turned out to have nowhere to go, or to be protected by a disruption budget.
	stuck map[*state.Pod]bool
	// epoch grows whenever what a node would cost may have changed.
	epoch int
}

// A layout is where the job's members go, once some pods have been moved and others, which are leaving anyway, have gone.
type layout struct {
	assignments    []state.Assignment
	moved, leaving []*state.Pod
}

// Consolidate finds the job room by moving the pods with the least work to lose, each to a place that is free now.
// It takes no room that is reserved for others. A plan has at least one move.
func (s *Search) Consolidate() (Plan, *Blocker) {
	if s.consolidation == nil {
		s.consolidation = &consolidation{moving: s.planner.newMoving(), tried: map[string]bool{}, hasRoom: map[ledger.ShapeKey]bool{}}
	}
	c := s.consolidation
	defer s.txn.Rollback(0)
	s.txn.Lift(s.job.Reservation)
	// Moves only rearrange what is free, so on a cluster that is really full the search ends at this test.
	if c.search = s; !c.failed && timesOver(s.ledger.Free(s.ledger.Nodes(), device.Now), s.cluster.Cost(s.job)) >= 1 {
		if !c.tryDomains(len(s.ledger.Nodes())) {
			return Plan{}, unfinished
		}
		if plan, ok := c.confirmCheapest(); ok {
			return plan, nil
		}
	}
	c.failed, c.blocker.ByRules = true, c.blocker.ByRules || s.metRules
	return Plan{}, new(c.blocker)
}

// ConsolidationFailsAlike reports whether Consolidate, which has failed, would for any job with the same Signature.
func (s *Search) ConsolidationFailsAlike() bool {
	return s.job.Reservation == nil && !s.metRules && !s.metLimit && !s.consolidation.metLimit && !s.job.Lead.Queue.Limited()
}

// tryDomains makes an attempt in at most so many domains of the first open confinement, and in the roomiest of each further one.
// It reports false if the budget is exhausted.
func (c *consolidation) tryDomains(most int) bool {
	s, open := c.search, c.search.open()
	if open == nil {
		return c.tried[s.chosen()] || c.attempt()
	}
	defer func() { open.Domain = nil }()
	domains := s.domainsFor(open, device.Ever)
	domains = domains[:min(len(domains), max(most, 1))]
	// In order of name, so that a search which is resumed comes back to the domain where it stopped.
	slices.SortFunc(domains, func(x, y *ledger.Domain) int { return cmp.Compare(x.Name, y.Name) })
	for _, open.Domain = range domains {
		if !c.tryDomains(1) {
			return false
		}
	}
	return true
}

// attempt makes room for each member in turn, and leaves no trace. It reports false if the budget is exhausted.
func (c *consolidation) attempt() bool {
	s := c.search
	defer s.txn.Rollback(s.txn.Checkpoint())
	if c.epoch++; c.scans == nil || c.domains != s.chosen() {
		c.domains, c.layout, c.scans, c.stuck = s.chosen(), layout{}, map[*state.Class]*moveScan{}, map[*state.Pod]bool{}
	} else {
		spent := s.ledger.Budget.Spent()
		c.layout = c.lay(c.layout)
		s.ledger.Budget.Refund(spent)
	}
	blocker := s.fill(s.job.Members, c.placeOne)
	if c.assignments = s.txn.Assignments(); blocker.Is(Unfinished) {
		return false
	}
	if c.tried[c.domains], c.scans, s.stalled = true, nil, 0; blocker == nil {
		c.found = append(c.found, c.layout)
	}
	return true
}

// lay makes in the transaction as much of a layout as can still be made, and returns that.
func (c *consolidation) lay(l layout) layout {
	s, made := c.search, layout{assignments: l.assignments}
	for _, p := range l.moved {
		if c.mayMove(p) {
			s.txn.Remove(p)
			made.moved = append(made.moved, p)
		}
	}
	made.leaving = slices.DeleteFunc(slices.Clone(l.leaving), func(p *state.Pod) bool { return !s.awaits(p) })
	s.drain(made.leaving)
	// A member may have been placed after one that needs it by affinity.
	for range 2 {
		s.assignAll(l.assignments, strategy{})
	}
	return made
}

// placeOne places a member, and moves pods for it if it does not fit as things are.
func (c *consolidation) placeOne(member *state.Pod) *Blocker {
	s := c.search
	blocker := s.placeOne(member, strategy{})
	if blocker == nil || blocker.Kind == Unfinished {
		return blocker
	}
	for scan := c.scanFor(member); ; {
		option, finished := c.cheapestOption(scan, member)
		if !finished {
			return unfinished
		}
		if option == nil {
			return blocker
		}
		before, start := c.layout, s.txn.Checkpoint()
		stuck, failure := c.take(option, member)
		if failure == nil {
			c.epoch++
			return nil
		}
		s.txn.Rollback(start)
		switch c.layout = before; {
		case failure.Kind == Unfinished:
			return failure
		case slices.Contains(option.moved, stuck):
			// The node may do with another choice of its pods.
			c.stuck[stuck], option.epoch = true, 0
		default:
			scan.options = scan.options[1:]
		}
	}
}

// take moves an option's pods, places the member, and checks that all who are moved so far still have somewhere to go.
// If it fails, it returns the pod that is to blame, if one is.
func (c *consolidation) take(o *moveOption, member *state.Pod) (stuck *state.Pod, _ *Blocker) {
	s := c.search
	for _, p := range o.moved {
		if c.moved = append(slices.Clip(c.moved), p); !c.mayMove(p) || !c.withinBudgets(c.moved) {
			return p, &c.blocker
		}
		s.txn.Remove(p)
	}
	for _, p := range s.cluster.PodsOn(o.node) {
		if s.awaits(p) {
			s.txn.Remove(p)
			c.leaving = append(slices.Clip(c.leaving), p)
		}
	}
	if blocker := s.placeOne(member, strategy{}); blocker != nil {
		return nil, blocker
	}
	switch _, stuck, ok := c.relocate(c.moved, c.leaving); {
	case ok:
		return nil, nil
	case stuck == nil:
		return nil, unfinished
	default:
		return stuck, &c.blocker
	}
}

// confirmCheapest makes a plan of the cheapest layout that still holds. It is not cut short.
func (c *consolidation) confirmCheapest() (Plan, bool) {
	s := c.search
	s.ledger.Budget.Allow(0)
	defer s.ledger.Budget.Allow(s.budget)
	slices.SortStableFunc(c.found, func(x, y layout) int { return c.compare(x.moved, y.moved) })
	for _, l := range c.found {
		// With no move the job will fit by itself, and must not get that room before the jobs ahead of it.
		if plan, ok := c.confirm(l); ok {
			return plan, len(plan.Moves) > 0
		}
	}
	return Plan{}, false
}

// confirm leaves in place the pods that the layout turns out not to need moved, and finds places for the others.
func (c *consolidation) confirm(l layout) (Plan, bool) {
	s, start := c.search, c.search.txn.Checkpoint()
	defer s.txn.Rollback(start)
	if s.open() != nil {
		defer s.confineTo(l.assignments)()
	}
	for _, p := range c.costliestFirst(l.moved) {
		without := l
		without.moved = slices.DeleteFunc(slices.Clone(l.moved), func(other *state.Pod) bool { return other == p })
		if c.lay(without); s.job.Done() {
			l = without
		}
		s.txn.Rollback(start)
	}
	if l = c.lay(l); !s.job.Done() || !c.withinBudgets(l.moved) {
		return Plan{}, false
	}
	relocations, _, ok := c.relocate(l.moved, l.leaving)
	return Plan{Assignments: s.txn.Assignments(), Moves: relocations}, ok && c.withinRate(len(relocations))
}

// compare puts first the pods with less work to lose, and then the fewer.
func (m *moving) compare(x, y []*state.Pod) int {
	if a, b := m.workOf(x...), m.workOf(y...); cheaper(a, b) || cheaper(b, a) {
		return cmp.Compare(a, b)
	}
	return len(x) - len(y)
}

// cheaper reports whether work is less by more than a rounding error.
func cheaper(work, than float64) bool { return work < than*(1-1e-9) }

func (m *moving) costliestFirst(pods []*state.Pod) []*state.Pod {
	return slices.SortedFunc(slices.Values(pods), func(x, y *state.Pod) int {
		return cmp.Or(cmp.Compare(m.workOf(y), m.workOf(x)), state.ByAge(x, y))
	})
}
