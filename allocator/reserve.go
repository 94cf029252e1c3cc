package allocator

import (
	"slices"

	"github.com/kerf-sh/kerf/allocator/internal/ledger"
)

// reserve holds for the job the places that are nearest to being free, if it is due that.
// It returns the job, which then has a line of its own.
func (a *Allocator) reserve(j *job) *job {
	if !j.holdsRoom() && !a.dueReservation(j) {
		return j
	}
	spots := a.plan(j)
	if spots == nil {
		a.dropHold(j.waiter)
		return j
	}
	if !j.holdsRoom() {
		a.displace(func(h *hold) bool { return a.competes(j, h) })
	}
	j = a.alone(j)
	a.setHold(j, spots, false)
	return j
}

// displace ends the holds that match, in favour of another job's.
func (a *Allocator) displace(matches func(*hold) bool) {
	for _, h := range slices.Clone(a.holds) {
		if matches(h) {
			h.owner.displacedAt = a.events
			a.dropHold(h.owner)
		}
	}
}

// mayHold reports whether the job's policy, and what became of its last hold, let it take one now.
func (a *Allocator) mayHold(j *job) bool {
	// Who yields to whom is no total order, so without the second test three jobs could displace each other for ever.
	if j.patience().Attempts > 0 || j.displacedAt == a.events {
		return false
	}
	if a.now.Before(j.restUntil) {
		a.retryAt(j, j.restUntil)
		return false
	}
	return true
}

// dueReservation reports whether the job is the first in the fair order to be kept from the nodes that it could use,
// and has seen a pod leave one of them. Where nothing ends, a hold would only keep cards idle.
func (a *Allocator) dueReservation(j *job) bool {
	if !a.mayHold(j) {
		return false
	}
	yields := a.yieldsTo(j)
	if slices.ContainsFunc(a.holds, func(h *hold) bool { return a.competes(j, h) && !yields(h) }) {
		return false
	}
	if j.gang != nil && j.gang.broken() {
		return true
	}
	for name, at := range a.freed {
		if at > j.blockedAt && j.suits(a.ledger.Node(name)) {
			return true
		}
	}
	return false
}

// competes reports whether another job's reservation is on nodes that the job could use.
func (a *Allocator) competes(j *job, h *hold) bool {
	return !h.promised && h != j.hold && slices.ContainsFunc(h.spots, func(s spot) bool { return j.suits(a.ledger.Node(s.claim.Node)) })
}

func (j *job) suits(node *ledger.Node) bool {
	return node != nil && slices.ContainsFunc(j.lines, func(l *line) bool { return l.head().shape.Suits(node) })
}

// plan finds where the job will fit soonest, or returns nil.
func (a *Allocator) plan(j *job) []spot {
	t := &trial{Allocator: a}
	defer t.rollback(0)
	t.lift(a.yieldsTo(j))
	if g := j.lead.group; g != nil {
		for _, p := range g.placedMembers() {
			t.pin(p)
		}
	}
	var m *miss
	for _, horizon := range []ledger.Horizon{ledger.Soon, ledger.Ever} {
		if m = t.assemble(j, way{ledger.Soonest, horizon, true}); m == nil {
			return t.spots()
		}
	}
	if j.hasChoices(m) && t.arrange(j, ledger.Ever) {
		return t.spots()
	}
	return nil
}
