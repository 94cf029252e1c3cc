package allocator

import (
	"slices"
	"time"

	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/internal/units"
)

// A hold keeps room for a waiting job. It is charged to the ledger on top of the pods that are still
// there, so what they free is not offered to others, and whatever the job does not need still is.
type hold struct {
	owner    *waiter
	name     string
	queue    *queue
	priority int32
	spots    []spot
	totals   Totals
	// promised holds are backed by pods on their way out, and count toward their queue's share.
	// The others are reservations, which wait for pods to end by themselves.
	promised bool
	// repairing reservations are for a gang that is partly placed.
	repairing    bool
	since, until time.Time
	charged      bool
	// movedAt is the count of events when the hold last moved.
	movedAt uint64
}

// setHold gives the job the hold, in place of any that it had.
func (a *Allocator) setHold(j *job, spots []spot, promised bool) {
	h := &hold{
		owner: j.waiter, name: j.name(), priority: j.lead.priority, spots: spots, promised: promised,
		queue:     a.queues.acquire(j.lead.queue.name, j.lead.queue.implicit),
		repairing: j.gang != nil && j.gang.broken(), since: a.now, until: a.now.Add(j.patience().Timeout),
	}
	for i := range spots {
		spots[i].claim.Until, spots[i].claim.Owner = ledger.Ever, h
		h.totals = h.totals.Plus(spots[i].claim.Totals())
	}
	if len(spots) == 0 {
		h.totals = j.leastCost(a.smallestCard())
	}
	if old := j.hold; old != nil {
		if h.movedAt = old.movedAt; old.promised == promised {
			h.since, h.until = old.since, old.until
		}
		// Others may want the room that it leaves. Once for each event is enough, and keeps two holds from chasing each other.
		if !sameSpots(old.spots, spots) && h.movedAt != a.events {
			h.movedAt, a.met[forRoom] = a.events, true
		}
		a.removeHold(old)
	}
	j.hold, a.holds = h, append(a.holds, h)
	a.charge(h, true)
	for _, s := range spots {
		if promised {
			a.out.Nominations = append(a.out.Nominations, Nomination{&s.pod.Pod, s.claim.Node})
		}
	}
	a.retryAt(j, h.until)
}

func sameSpots(x, y []spot) bool {
	return slices.EqualFunc(x, y, func(a, b spot) bool { return sameClaim(&a.claim, &b.claim) })
}

// dropHold ends the waiter's hold, if it has one.
func (a *Allocator) dropHold(w *waiter) {
	if w.hold != nil {
		a.removeHold(w.hold)
		a.met[forRoom] = true
	}
}

func (a *Allocator) removeHold(h *hold) {
	a.charge(h, false)
	a.queues.release(h.queue)
	a.holds = slices.DeleteFunc(a.holds, func(other *hold) bool { return other == h })
	h.owner.hold = nil
}

func (a *Allocator) charge(h *hold, on bool) {
	h.charged = on
	sign, apply := -1, a.ledger.Remove
	if on {
		sign, apply = 1, a.ledger.Add
	}
	for i := range h.spots {
		apply(&h.spots[i].claim)
	}
	if h.promised {
		h.queue.add(usage{promised: h.totals}, sign)
	} else {
		h.queue.add(usage{reserved: h.totals}, sign)
	}
}

// expireHold ends a hold whose time is up. The pods that sat it out are taken to be long-lived,
// so the next one is planned around them if it can be.
func (a *Allocator) expireHold(j *job) {
	h := j.hold
	if h == nil || a.now.Before(h.until) {
		return
	}
	for _, s := range h.spots {
		node := a.ledger.Node(s.claim.Node)
		if node == nil {
			continue
		}
		for _, claim := range slices.Clone(node.Claims()) {
			if p, ok := claim.Owner.(*pod); ok && claim.Until == ledger.Now && p.Created.Before(h.since) {
				a.extend(p, ledger.Soon)
			}
		}
	}
	a.dropHold(j.waiter)
	j.restUntil = a.now.Add(j.patience().Timeout)
}

// yieldsTo tells which holds do not bind the job.
func (a *Allocator) yieldsTo(j *job) func(*hold) bool {
	return func(h *hold) bool {
		q := j.lead.queue
		switch {
		case h == j.hold || sameRealm(q, h.queue) && j.lead.priority > h.priority:
			return true
		case h.promised:
			return false
		case j.promised():
			return true
		case h.repairing:
			return false
		case j.gang != nil && j.gang.broken():
			return !sameRealm(q, h.queue) || j.lead.priority == h.priority
		case q == h.queue || sameRealm(q, h.queue) && j.lead.priority < h.priority:
			return false
		}
		return a.fairerThan(j, h)
	}
}

// fairerThan reports whether fairness puts a job ahead of another queue's reservation,
// which shields a large job from small ones, and not a rich queue from a poor one.
func (a *Allocator) fairerThan(j *job, h *hold) bool {
	q, cost := j.lead.queue, j.leastCost(a.smallestCard())
	mine, theirs := fork(q, h.queue)
	return a.weightedShare(mine, Totals{}) < a.weightedShare(theirs, Totals{}) && a.share(cost) >= a.share(h.totals) ||
		j.lead.eviction >= MayReclaim && a.mayReclaim(q, cost, h.queue, Totals{})
}

// moveIntoHold places a job exactly where room was held for it, which a fresh search might not find again.
func (t *trial) moveIntoHold(j *job) bool { return j.hold != nil && t.moveInto(j, j.hold.spots) }

// moveInto places the whole job on these spots, or leaves no trace.
func (t *trial) moveInto(j *job, spots []spot) bool {
	start := t.checkpoint()
	for _, s := range spots {
		p, node := s.pod, t.ledger.Node(s.claim.Node)
		if !slices.Contains(j.lines, p.line) || !j.needs(p) || node == nil || !t.ledger.Admits(p.shape, node, s.shares) ||
			p.exceeds(s.shares) != nil || t.judge(p).reject(node) != "" {
			break
		}
		t.put(p, node, s.shares, ledger.Now)
	}
	if j.done() {
		return true
	}
	t.rollback(start)
	return false
}

func (h *hold) explain() string {
	nodes := map[string]bool{}
	for _, s := range h.spots {
		nodes[s.claim.Node] = true
	}
	if len(nodes) == 1 {
		return "waiting for pods to leave " + h.spots[0].claim.Node
	}
	return "waiting for pods to leave " + units.Count(len(nodes), "node")
}
