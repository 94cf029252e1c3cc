package plan

import (
	"slices"

	"github.com/kerf-sh/kerf/allocator/internal/device"
	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/state"
)

// An order is one in which to place a gang's members.
type order uint8

const (
	largestFirst order = iota
	// pickiestFirst is by how few nodes they fit on.
	pickiestFirst
	smallestFirst
	// everyOrder is the search of arrange.
	everyOrder
)

// orders returns those that are worth trying, the usual one first.
func (s *Search) orders() []order {
	if len(s.job.Classes) == 1 {
		return []order{largestFirst}
	}
	return []order{largestFirst, pickiestFirst, smallestFirst}
}

type fittingKey struct {
	class   *state.Class
	horizon device.Horizon
}

// membersIn returns the job's members in an order, or nil if the budget is exhausted.
func (s *Search) membersIn(o order, horizon device.Horizon) []*state.Pod {
	if o == largestFirst {
		return s.job.Members
	}
	members := slices.Clone(s.job.Members)
	if o == smallestFirst {
		slices.Reverse(members)
		return members
	}
	if s.fitting == nil {
		s.fitting = map[fittingKey]int{}
	}
	for _, class := range s.job.Classes {
		if _, known := s.fitting[fittingKey{class, horizon}]; !known {
			nodes, _ := s.ledger.Fitting(ledger.Query{Shape: class.Head().Shape, Policy: ledger.BestFit, Horizon: horizon}, s.ledger.Nodes())
			if s.ledger.Budget.Exhausted() {
				return nil
			}
			s.fitting[fittingKey{class, horizon}] = len(nodes)
		}
	}
	slices.SortStableFunc(members, func(x, y *state.Pod) int {
		return s.fitting[fittingKey{x.Class, horizon}] - s.fitting[fittingKey{y.Class, horizon}]
	})
	return members
}

// fill places members in order until the job is done, and returns nil then. Otherwise it returns
// the blocker that matters, and leaves in the transaction those that it did place.
func (s *Search) fill(members []*state.Pod, place func(*state.Pod) *Blocker) *Blocker {
	for {
		var first *Blocker
		var full *state.Class
		progress, byRules := false, false
		for _, p := range members {
			if p.Class == full || !s.job.Needs(p) {
				continue
			}
			if s.ledger.Budget.Exhausted() {
				return unfinished
			}
			blocker := place(p)
			switch {
			case blocker == nil:
				progress = true
				continue
			case blocker.Kind == Unfinished:
				return blocker
			case blocker.ByRules:
				byRules = true
			default:
				full = p.Class
			}
			if first == nil || !s.job.Needs(first.Misfit.Pod) {
				first = blocker
			}
		}
		if s.job.Done() {
			return nil
		}
		// A member may have been waiting for another by affinity.
		if !progress || !byRules {
			first.ByRules = byRules
			return first
		}
	}
}

// greedy places each member in turn where it is best, and leaves no trace if it fails.
func (s *Search) greedy(a attempt) *Blocker {
	return s.once(a, func() *Blocker {
		members, start := s.membersIn(a.order, a.horizon), s.txn.Checkpoint()
		if members == nil {
			return unfinished
		}
		s.resume(a)
		blocker := s.fill(members, func(p *state.Pod) *Blocker { return s.placeOne(p, a.strategy) })
		if blocker == nil {
			return nil
		}
		if blocker.Kind == Unfinished {
			s.stop(a)
		} else {
			blocker.Misfit.Placed, blocker.Misfit.Member = s.txn.Assignments(), slices.Index(s.job.Members, blocker.Misfit.Pod)
		}
		s.txn.Rollback(start)
		return blocker
	})
}

// assemble places the job by the strategy, or failing that in a few other orders and by other policies,
// so that whether it fits does not depend on its own. It leaves no trace if it fails.
func (s *Search) assemble(purpose purpose, how strategy) *Blocker {
	if c := s.open(); c != nil {
		blocker := s.assembleInOneDomain(c, purpose, how)
		if c.byAffinity && blocker != nil && blocker.Kind != Unfinished {
			if across := s.assembleAcrossDomains(purpose, how); across == nil || across.Kind == Unfinished {
				return across
			}
		}
		return blocker
	}
	first := s.greedy(s.attempt(purpose, largestFirst, how))
	if first == nil || first.Kind == Unfinished || !s.hasChoices(first) || how.horizon == device.Now && !s.roomInAll() {
		return first
	}
	for _, ignorePreferences := range []bool{false, true} {
		for _, order := range s.orders() {
			for _, policy := range []ledger.Policy{ledger.BestFit, ledger.WorstFit} {
				other := strategy{policy, how.horizon, ignorePreferences || how.ignorePreferences, how.nodesOnly}
				if blocker := s.greedy(s.attempt(purpose, order, other)); blocker == nil || blocker.Kind == Unfinished {
					return blocker
				}
			}
		}
		if how.ignorePreferences || !s.hasPreferences() {
			break
		}
	}
	first.Misfit.arrangeable = true
	return first
}

// hasChoices reports whether other choices could have avoided the blocker. They cannot where none was made,
// or where the members are alike and take one share each.
func (s *Search) hasChoices(b *Blocker) bool {
	return len(b.Misfit.Placed) > 0 && (len(s.job.Classes) > 1 || !b.Misfit.Pod.Shape.Simple() || b.ByRules || b.ByModel || b.Kind == OverLimit)
}

func (s *Search) hasPreferences() bool {
	return s.preferred != "" || slices.ContainsFunc(s.job.Classes, func(class *state.Class) bool {
		return class.TaskGroup.Near != "" || class.TaskGroup.Topology.Preferred != "" || s.filterFor(class.Head(), strategy{}).rulesPrefer()
	})
}

// roomInAll reports whether the free room of the cluster or the domain, were it in one piece, would hold the job.
func (s *Search) roomInAll() bool {
	return timesOver(s.ledger.Free(s.nodesFor(nil), device.Now), s.cluster.Cost(s.job)) >= 1
}
