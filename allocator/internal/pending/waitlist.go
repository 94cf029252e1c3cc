package pending

import (
	"slices"

	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/plan"
	"github.com/kerf-sh/kerf/allocator/internal/quota"
	"github.com/kerf-sh/kerf/allocator/internal/state"
)

// maxPicks is how often in a round a waitlist is searched for its first job. After that, to wake all is cheaper.
const maxPicks = 16

// A waitlist is the parked jobs that wait for the same room, or for the same amount under one limit.
// If the first in the fair order cannot use what has been freed, the others are most unlikely to.
type waitlist struct {
	key     waitlistKey
	entries []*Entry
	// woken counts the jobs that have been taken out of it, and have yet to have their turn.
	woken int
	// charged is the most that counted against the limit when one of them was parked.
	charged int64
	// joinedAt is the value of Cluster.Inputs then.
	joinedAt uint64
	// picks counts the searches for its first job in the round pickedIn.
	picks    int
	pickedIn uint64
}

type waitlistKey struct {
	needs    plan.Signature
	priority int32
	limited  *quota.Queue
	resource ledger.Resource
	// byModel is the leaf of jobs that a limit by model keeps from some room, which other leaves' jobs may be able to use.
	byModel *quota.Queue
	// only is set for a job that is like no other.
	only *Entry
	// awaitsVictims says that it has a nomination, and no limit in its way.
	awaitsVictims bool
}

func keyOf(e *Entry, blocker *plan.Blocker) waitlistKey {
	key := waitlistKey{needs: e.Memory.Signature(), priority: e.priority, awaitsVictims: blocker.Kind == plan.VictimsLeaving && blocker.Excess == nil}
	switch limited := blocker.Kind == plan.OverLimit && blocker.Misfit == nil && blocker.Excess.Other == ""; {
	case limited && blocker.Excess.Cards == nil:
		key.limited, key.resource = blocker.Excess.Queue, blocker.Excess.Resource
	case !limited && blocker.Kind != plan.NoRoom || blocker.ByRules:
		key.only = e
	case limited || blocker.ByModel:
		key.byModel = e.Job.Lead.Queue
	}
	if e.Job.Reservation != nil || key.needs == (plan.Signature{}) {
		key.only = e
	}
	return key
}

func (js *Jobs) mayHaveGained(w *waitlist) bool {
	// A preemptor waits for its victims. Room elsewhere is left to its retry, or each departure would wake every preemptor.
	if w.key.awaitsVictims {
		r := w.key.only.Job.Reservation
		return r == nil || slices.ContainsFunc(r.Assignments, func(a state.Assignment) bool { return js.cluster.NodeLeftSince(a.Node, w.joinedAt) })
	}
	return w.key.limited == nil || w.key.limited.Charged(w.key.resource) < w.charged
}

// join adds a job that is being parked to its waitlist.
func (js *Jobs) join(e *Entry, key waitlistKey) {
	w := e.waitlist
	if w != nil && w.key == key {
		w.woken--
	} else if js.leave(e); js.waitlists[key] != nil {
		w = js.waitlists[key]
	} else {
		w = &waitlist{key: key}
		js.waitlists[key] = w
	}
	if w.joinedAt = js.cluster.Inputs; key.limited != nil {
		w.charged = key.limited.Charged(key.resource)
	}
	e.waitlist, e.waitlistPosition, w.entries = w, len(w.entries), append(w.entries, e)
}

// takeOut is for a job that is no longer parked. It counts as woken until it joins again, or leaves.
func (w *waitlist) takeOut(e *Entry) {
	last := len(w.entries) - 1
	w.entries[e.waitlistPosition], w.entries[last].waitlistPosition = w.entries[last], e.waitlistPosition
	w.entries, w.woken = slices.Delete(w.entries, last, last+1), w.woken+1
}

// leave is for a job that was woken, and has not simply failed as before. So the next of its waitlist may not either.
func (js *Jobs) leave(e *Entry) {
	if w := e.waitlist; w != nil {
		e.waitlist, w.woken = nil, w.woken-1
		js.toPick = append(js.toPick, w)
	}
}

// pick wakes the next job of each waitlist that one has left.
func (js *Jobs) pick() {
	for _, w := range js.toPick {
		if js.wakeFirst(w); w.woken == 0 && js.waitlists[w.key] == w {
			delete(js.waitlists, w.key)
		}
	}
	js.toPick = nil
}

func (js *Jobs) wakeFirst(w *waitlist) {
	if w.pickedIn != js.round {
		w.picks, w.pickedIn = 0, js.round
	}
	if w.picks++; w.picks > maxPicks {
		for len(w.entries) > 0 {
			js.activate(w.entries[len(w.entries)-1])
		}
	}
	if len(w.entries) > 0 {
		js.cluster.Ledger.Budget.Spend(2 * len(w.entries))
		js.activate(js.first(w.entries))
	}
}
