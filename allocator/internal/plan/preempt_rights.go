package plan

import (
	"time"

	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/quota"
	"github.com/kerf-sh/kerf/allocator/internal/state"
)

// take removes a pod if the job may evict it, with its whole gang if that cannot go on without it.
func (p *preemption) take(target *state.Pod, checkBudgets bool) bool {
	if !target.Evictable() {
		return false
	}
	e := &eviction{target: target, pods: []*state.Pod{target}, whole: target.BreaksGang()}
	if e.whole {
		e.pods = target.Group.PlacedMembers()
		p.search.ledger.Budget.Spend(4 * len(e.pods))
	}
	if !p.mayEvictAll(e.pods) || checkBudgets && !p.withinBudgets(e.pods) {
		p.volatile = true
		return false
	}
	for _, pod := range e.pods {
		p.search.txn.Remove(pod)
	}
	p.evictions = append(p.evictions, e)
	return true
}

// A loss is what one queue would lose with the pods that are evicted together.
type loss struct {
	totals ledger.Totals
	cards  ledger.ByModel
	// guarantor is as in a quota.Transfer.
	guarantor *quota.Queue
}

func (p *preemption) mayEvictAll(pods []*state.Pod) bool {
	if len(pods) == 1 {
		return p.mayEvict(pods[0], nil)
	}
	losses := map[*quota.Queue]loss{}
	for _, pod := range pods {
		l := losses[pod.Queue]
		losses[pod.Queue] = loss{l.totals.Plus(pod.Cost), l.cards.Plus(pod.Cards), lower(l.guarantor, p.guarantorAgainst(pod))}
	}
	for _, pod := range pods {
		if !p.mayEvict(pod, new(losses[pod.Queue])) {
			return false
		}
	}
	return true
}

// mayEvict holds every rule on whom a job may evict, disruption budgets aside. The loss is nil for a pod that goes alone.
func (p *preemption) mayEvict(pod *state.Pod, lost *loss) bool {
	lead := p.search.job.Lead
	switch {
	case !pod.Evictable() || pod.Group != nil && pod.Group == lead.Group:
		return false
	case pod.Yields:
		return p.search.takesYielding() && p.ranLongEnough(pod)
	case quota.PriorityDecides(lead.Queue, pod.Queue):
		return p.mayPreempt(pod) && p.ranLongEnough(pod)
	case !p.mayReclaim:
		return false
	}
	if p.search.ledger.Budget.Spend(1); lost == nil {
		lost = &loss{pod.Cost, pod.Cards, p.guarantorAgainst(pod)}
	}
	transfer := quota.Transfer{
		Taker: lead.Queue, Giver: pod.Queue, Gained: p.remainingCost(),
		Lost: lost.totals, LostCards: lost.cards, Guarantor: lost.guarantor, NonPreemptible: pod.NonPreemptible,
	}
	grounds := transfer.Grounds()
	if grounds == quota.NoGrounds || grounds == quota.ForFairShare && !p.worthReclaiming(pod, &transfer) || !p.ranLongEnough(pod) {
		return false
	}
	// Protect a job that has just started from a reservation: its queue is now above its fair share, so it would be the next victim.
	return grounds > quota.ForFairShare || !p.search.cluster.Now.Before(pod.ProtectedUntil) || !transfer.Overshoots() || p.past(pod.ProtectedUntil)
}

// ranLongEnough is the last test of a victim, so that the job is tried again only when that alone was in the way.
func (p *preemption) ranLongEnough(pod *state.Pod) bool {
	from, ends := pod.EvictableFrom(), &p.blocker.MinRunEnds
	if p.past(from) {
		return true
	}
	if from.After(pod.SparedUntil) && (ends.IsZero() || from.Before(*ends)) {
		*ends = from
	}
	return false
}

func (p *preemption) guarantorAgainst(pod *state.Pod) *quota.Queue {
	p.remainingCost()
	return p.cost.guarantors.against(p.search.ledger, &pod.Claim)
}

func (p *preemption) mayPreempt(pod *state.Pod) bool {
	lead := p.search.job.Lead
	if pod.NonPreemptible && pod.Queue == lead.Queue {
		return false
	}
	if lead.Eviction < state.MayPreempt || pod.Priority != lead.Priority {
		return lead.Eviction == state.MayPreempt && pod.Priority < lead.Priority
	}
	if lead.Group == nil || pod.Group == nil || pod.Queue != lead.Queue {
		return false
	}
	// Between equals, only a group's elastic members move, and only to a group that stays smaller.
	p.volatile = true
	queues := p.search.cluster.Queues
	return !pod.BreaksGang() &&
		queues.DominantShare(lead.Group.Used.Plus(lead.Group.NominatedCost()).Plus(p.remainingCost()))+quota.Tolerance < queues.DominantShare(pod.Group.Used)
}

// past reports whether a time has come. If not, the job will be tried again when it does.
func (p *preemption) past(at time.Time) bool { return p.blocker.past(at, p.search.cluster.Now) }

// withinBudgets reports whether disruption budgets allow the victims so far, and these.
func (p *preemption) withinBudgets(more []*state.Pod) bool {
	return p.search.planner.WithinBudgets == nil || len(p.evictions)+len(more) == 0 || p.budgetsAllow(append(victimsOf(p.evictions), more...))
}

func (p *preemption) budgetsAllow(victims []*state.Pod) bool {
	allowed := p.search.planner.WithinBudgets(victims)
	p.blocker.ByBudgets = p.blocker.ByBudgets || !allowed
	return allowed
}

// A jobCost caches what the job's missing members will add to its queue and its group.
type jobCost struct {
	// on is the node where the job is reckoned at the most that it can cost, or nil for its least anywhere.
	on *ledger.Node
	// kind is that node's CostKind.
	kind       int64
	totals     ledger.Totals
	guarantors guarantors
	// exact is set once it is settled where the job goes. Until then totals is a lower bound, and basis says what of.
	exact bool
	basis [2]int64
}

func (p *preemption) remainingCost() ledger.Totals {
	s, cost := p.search, &p.cost
	basis := [2]int64{0, -1}
	if cost.on != nil {
		basis[0] = cost.kind
	}
	if s.job.Gang != nil {
		basis[1] -= int64(s.job.Missing())
	}
	if !cost.exact && basis != cost.basis {
		if s.ledger.Budget.Spend(10 * len(s.job.Classes)); basis[1] != cost.basis[1] {
			cost.guarantors = s.guarantors()
		}
		cost.basis, cost.totals = basis, s.job.Remaining(func(class *state.Class) ledger.Totals {
			if cost.on == nil {
				return s.cluster.CostOf(class)
			}
			return class.Head().Shape.MostCostOn(cost.on)
		})
	}
	return cost.totals
}

// reckonOn has the job reckoned at the most that it can cost on a node.
func (p *preemption) reckonOn(node *ledger.Node) {
	if p.mayReclaim || p.search.job.Lead.Group != nil {
		p.cost.on, p.cost.kind = node, node.CostKind()
	}
}
