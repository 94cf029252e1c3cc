package allocator

import (
	"fmt"
	"slices"
)

// preempt promises the job the room of pods that are leaving, and evicts others where that is not enough.
// It returns the job, which then has a line of its own, and whether disruption budgets stood in its way.
func (a *Allocator) preempt(j *job) (_ *job, heldBack bool) {
	promised := j.promised()
	if promised && a.promiseStands(j) {
		return j, false
	}
	nominated := slices.ContainsFunc(j.candidates, func(p *pod) bool { return p.Nominated })
	if !promised && !nominated && (!a.hasPrey(j) || !a.due(j, &j.victims)) {
		return j, false
	}
	for _, p := range j.candidates {
		p.Nominated = false
	}
	s := &raid{trial: &trial{Allocator: a}, job: j}
	spots, victims := s.plan()
	if spots == nil {
		if promised {
			a.dropHold(j.waiter)
		}
		if a.backOff(&j.victims); s.sparedAny {
			// The end of a reprieve is news too.
			j.victims.news = 0
			a.retryAt(j, a.now.Add(spareFor))
		}
		return j, s.heldBack
	}
	j = a.alone(j)
	a.setHold(j, spots, true)
	for _, v := range victims {
		if sameRealm(j.lead.queue, v.queue) {
			a.evict(v, Preemption, "preempted by "+j.name())
		} else {
			a.evict(v, Reclaim, fmt.Sprintf("reclaimed by queue %s, for %s", j.lead.queue.name, j.name()))
		}
	}
	return j, false
}

// promiseStands reports whether the job will fit its hold once the pods that are leaving those nodes have gone.
func (a *Allocator) promiseStands(j *job) bool {
	t := &trial{Allocator: a}
	defer t.rollback(0)
	t.lift(a.yieldsTo(j))
	for _, s := range j.hold.spots {
		if node := a.ledger.Node(s.claim.Node); node != nil {
			for _, claim := range slices.Clone(node.Claims()) {
				if p, ok := claim.Owner.(*pod); ok && p.state == leaving {
					t.remove(p)
				}
			}
		}
	}
	return t.moveIntoHold(j)
}

// hasPrey is a quick test of whether the job may evict any pod at all.
func (a *Allocator) hasPrey(j *job) bool {
	l := j.lead
	if l.eviction == MayPreempt {
		for priority := range a.placedByPriority {
			if priority < l.priority || priority == l.priority && l.group != nil {
				return true
			}
		}
	}
	if l.eviction == MayNotEvict || a.queues.defined == 0 {
		return false
	}
	cost := j.leastCost(a.smallestCard())
	for _, q := range a.queues.byName {
		if q.leaf.placed > 0 && a.mayReclaim(l.queue, cost, q.leaf, Totals{}) {
			return true
		}
	}
	return false
}
