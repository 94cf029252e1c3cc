package plan

import (
	"slices"

	"github.com/kerf-sh/kerf/allocator/internal/device"
	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/state"
)

// maxArrangementSteps bounds the search through every arrangement, which is exact for small gangs.
const maxArrangementSteps = 5000

// Arrange is the last resort for a gang that Place gave an Arrangeable blocker. It returns that one if it fails.
func (s *Search) Arrange(blocker *Blocker) (Plan, *Blocker) {
	defer s.txn.Rollback(0)
	if s.lift(); s.arrange(placing, strategy{}, blocker) == nil {
		return Plan{Assignments: s.txn.Assignments()}, nil
	}
	// A limit or a rule may be this job's alone, and the blocker is not.
	blocker.Misfit.arrangeable = s.metRules || s.job.Lead.Queue.Limited()
	return Plan{}, blocker
}

// arrange tries every place for every member, if the blocker that assemble returned leaves any hope. It cannot be
// resumed, so it has a budget of its own, and fails when that is exhausted.
func (s *Search) arrange(purpose purpose, how strategy, blocker *Blocker) *Blocker {
	if !blocker.Arrangeable() {
		return blocker
	}
	how.policy = ledger.BestFit
	return s.once(s.attempt(purpose, everyOrder, how), func() *Blocker {
		s.ledger.Budget.Allow(2 * s.budget)
		search := arrangement{search: s, how: how, steps: maxArrangementSteps}
		if search.from(0, 0) {
			return nil
		}
		// Places multiply the arrangements, and the policy's place is nearly always right, so they come last.
		if search.everyPlace = true; search.metInstance && search.from(0, 0) {
			return nil
		}
		return blocker
	})
}

type arrangement struct {
	search *Search
	how    strategy
	steps  int
	// everyPlace has a MIG instance tried at each free place of its card. metInstance says that there was one to try so.
	everyPlace, metInstance bool
}

// from places the members from the i-th on. Those of a class are interchangeable, so each starts at its predecessor's node.
func (a *arrangement) from(i, firstNode int) bool {
	s, members := a.search, a.search.job.Members
	if missing := s.job.Missing(); missing == 0 || missing > len(members)-i {
		return missing == 0
	}
	p, nextClass := members[i], i+1
	for nextClass < len(members) && members[nextClass].Class == p.Class {
		nextClass++
	}
	if s.job.Needs(p) {
		filter := s.filterFor(p, a.how)
		for _, node := range slices.Collect(filter.candidates(a.how.query(p))) {
			if a.steps--; node.Position() < firstNode {
				continue
			}
			nextFrom := 0
			if i+1 < nextClass && filter.rules == nil {
				nextFrom = node.Position()
			}
			for _, shares := range a.choices(p, node, nextClass == len(members)) {
				if a.steps--; a.exhausted() {
					return false
				}
				if s.exceeds(p, a.how, node, shares) != nil {
					continue
				}
				before := s.txn.Checkpoint()
				if s.txn.Assign(state.Assignment{Pod: p, Node: node.Name, Shares: shares}, a.how.horizon); a.from(i+1, nextFrom) {
					return true
				}
				s.txn.Rollback(before)
			}
		}
	}
	return !a.exhausted() && a.from(nextClass, 0)
}

// choices returns the shares that a member could have on a node. For the last class, one place is as good as another.
func (a *arrangement) choices(p *state.Pod, node *ledger.Node, lastClass bool) [][]device.Share {
	choices := a.search.ledger.Alternatives(a.how.query(p), node)
	if !p.Shape.MIG || !p.Shape.Simple() || lastClass {
		return choices
	}
	if a.metInstance = true; !a.everyPlace {
		return choices
	}
	var all [][]device.Share
	for _, shares := range choices {
		for _, share := range node.EveryPlace(shares[0], a.how.horizon) {
			all = append(all, []device.Share{share})
		}
	}
	return all
}

func (a *arrangement) exhausted() bool { return a.steps < 0 || a.search.ledger.Budget.Exhausted() }
