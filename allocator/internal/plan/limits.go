package plan

import (
	"slices"

	"github.com/kerf-sh/kerf/allocator/internal/device"
	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/quota"
	"github.com/kerf-sh/kerf/allocator/internal/state"
)

// What a pod costs its queue depends on the cards that it gets. So limits are tested with the least that it can cost before
// any node is looked at, and again with the shares that were chosen.

// overLimit returns a limit that the job passes even at its least cost, or nil.
func (s *Search) overLimit() *quota.Excess {
	j, queue := s.job, s.job.Lead.Queue
	if queue.Limited() && !slices.ContainsFunc(j.Classes, func(class *state.Class) bool { return class.Queue != queue }) {
		if excess := queue.Exceeds(s.cluster.Cost(j)); excess != nil {
			return excess
		}
		if excess := s.overCardLimit(); excess != nil {
			return excess
		}
	}
	if j.Gang == nil {
		return queue.ExceedsOther(&j.Members[0].Spec.Host)
	}
	return nil
}

// overCardLimit returns a limit that the members who have no other model to go to would pass.
// Of several, it prefers one that the job may reclaim under, and then one that it can wait for.
func (s *Search) overCardLimit() (found *quota.Excess) {
	queue, best := s.job.Lead.Queue, -1
	for _, account := range queue.CardQuotas() {
		if account.Limit == nil {
			continue
		}
		s.ledger.Budget.Spend(4 * len(s.job.Classes))
		excess := account.Exceeds(s.job.Remaining(func(class *state.Class) ledger.Totals { return s.leastIn(account, class) }))
		if excess == nil {
			continue
		}
		hope := 0
		if excess.More <= excess.Limit() {
			if hope = 1; excess.Shared(queue) {
				hope = 2
			}
		}
		if hope > best {
			found, best = excess, hope
		}
	}
	return found
}

// leastIn returns the least that a pod of the class adds to an account, which is nothing while another model is open to it.
func (s *Search) leastIn(account *quota.CardAccount, class *state.Class) (least ledger.Totals) {
	for _, m := range s.cluster.ModelCosts(class) {
		switch {
		case !account.Covers(m.Model):
			if class.Queue.Closes(&m) == nil {
				return ledger.Totals{}
			}
		case least == ledger.Totals{}:
			least = m.Least
		default:
			least = least.AtMost(m.Least)
		}
	}
	return least
}

// nearLimit reports whether a limit could be in the job's way: all its members would pass one on the largest cards, or on one model.
func (s *Search) nearLimit() bool {
	var most ledger.Totals
	var byModel ledger.ByModel
	for _, member := range s.job.Members {
		most = most.Plus(s.ledger.MostCost(member.Shape))
		for _, m := range s.cluster.ModelCosts(member.Class) {
			byModel = byModel.Plus(ledger.ByModel{m.Model: m.Whole})
		}
	}
	return slices.ContainsFunc(s.job.Classes, func(class *state.Class) bool {
		return class.Queue.Exceeds(most) != nil || class.Queue.ExceedsCards(byModel) != nil
	})
}

// shapeFor returns the pod's shape, less the models that a limit closes to it, and such a limit if there is any.
// The shape is nil if a limit leaves the pod no place at all.
func (s *Search) shapeFor(p *state.Pod, how strategy) (*ledger.Shape, *quota.Excess) {
	if how.nodesOnly {
		return p.Shape, nil
	}
	excess := p.Queue.ExceedsOther(&p.Spec.Host)
	if excess == nil && p.Queue.Limited() {
		excess = p.Queue.Exceeds(s.cluster.CostOf(p.Class))
	}
	if excess != nil {
		return nil, excess
	}
	models := s.cluster.ModelCosts(p.Class)
	var closed []string
	for i := range models {
		if limit := p.Queue.Closes(&models[i]); limit != nil {
			closed, excess = append(closed, models[i].Model), limit
		}
	}
	switch s.ledger.Budget.Spend(len(models)); len(closed) {
	case 0:
		return p.Shape, nil
	case len(models):
		return nil, excess
	}
	return s.ledger.Without(p.Shape, closed), excess
}

// OpenShape returns the member's shape, less the models that a limit closes to it, and such a limit or nil.
func (s *Search) OpenShape(member *state.Pod) (*ledger.Shape, *quota.Excess) {
	shape, excess := s.shapeFor(member, strategy{})
	if shape == nil {
		return member.Shape, nil
	}
	return shape, excess
}

// exceeds returns a limit that the pod would pass with these shares, or nil.
func (s *Search) exceeds(p *state.Pod, how strategy, node *ledger.Node, shares []device.Share) *quota.Excess {
	if how.nodesOnly {
		return nil
	}
	if excess := p.Queue.ExceedsOther(&p.Spec.Host); excess != nil || !p.Queue.Limited() {
		return excess
	}
	claim := ledger.Claim{Node: node.Name, Host: p.Spec.Host, Charges: device.ChargesFor(shares)}
	if excess := p.Queue.Exceeds(claim.Totals()); excess != nil {
		return excess
	}
	return p.Queue.ExceedsCards(s.cluster.CardsOf(p.Queue, &claim))
}

// affordable chooses shares on a node where the pod fits. A limit may rule out the policy's choice, and allow another.
func (s *Search) affordable(p *state.Pod, how strategy, q ledger.Query, node *ledger.Node) ([]device.Share, *quota.Excess) {
	shares, _ := s.ledger.Choose(q, node)
	excess := s.exceeds(p, how, node, shares)
	if excess != nil {
		for _, other := range s.ledger.Alternatives(q, node) {
			if s.exceeds(p, how, node, other) == nil {
				return other, nil
			}
		}
	}
	return shares, excess
}
