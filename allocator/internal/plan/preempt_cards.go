package plan

import (
	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/quota"
	"github.com/kerf-sh/kerf/allocator/internal/state"
)

// guarantors holds, for each model that a job is guaranteed its room on, the lowest queue with that guarantee.
type guarantors map[string]*quota.Queue

// guarantorsOf is for a job that is to take so much.
func guarantorsOf(leaf *quota.Queue, gained ledger.ByModel) (found guarantors) {
	for model := range gained {
		if q := leaf.Guarantor(model, gained); q != nil {
			if found == nil {
				found = guarantors{}
			}
			found[model] = q
		}
	}
	return found
}

// guarantors reckons each model as if all the missing members that can use it went there.
func (s *Search) guarantors() guarantors {
	queue := s.job.Lead.Queue
	if len(queue.CardQuotas()) == 0 {
		return nil
	}
	found := guarantors{}
	for _, class := range s.job.Classes {
		for _, m := range s.cluster.ModelCosts(class) {
			s.ledger.Budget.Spend(10 * len(s.job.Classes))
			gained := s.job.Remaining(func(class *state.Class) ledger.Totals {
				for _, own := range s.cluster.ModelCosts(class) {
					if own.Model == m.Model {
						return own.Whole
					}
				}
				return ledger.Totals{}
			})
			if q := queue.Guarantor(m.Model, ledger.ByModel{m.Model: gained}); q != nil {
				found[m.Model] = q
			}
		}
	}
	return found
}

// any returns the lowest of them, or nil.
func (g guarantors) any() (lowest *quota.Queue) {
	for _, q := range g {
		lowest = lower(lowest, q)
	}
	return lowest
}

// against returns the lowest of those whose model the claim is in the way of, or nil. A claim with no cards is in the way of all on its node.
func (g guarantors) against(l *ledger.Ledger, claim *ledger.Claim) (lowest *quota.Queue) {
	if len(g) == 0 || l.Node(claim.Node) == nil {
		return nil
	}
	cards := l.Node(claim.Node).Cards
	for i := range cards {
		if q := g[cards[i].Spec.Model]; q != nil && (len(claim.Charges) == 0 || claim.Uses(cards[i].Spec.UUID)) {
			lowest = lower(lowest, q)
		}
	}
	return lowest
}

// lower takes two queues on one path to the root, of which either may be nil.
func lower(x, y *quota.Queue) *quota.Queue {
	if x == nil || y.Under(x) {
		return y
	}
	return x
}
