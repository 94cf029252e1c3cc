package pending

import (
	"cmp"
	"slices"
	"time"

	"github.com/kerf-sh/kerf/allocator/internal/plan"
)

// A search for pods to move may look at every pod, and a whole backlog can fall due for one together. So one search is
// under way at a time, and those that fail are paced. The jobs that must wait for that stand in a line.

const (
	// movePausePerStep is 50 times what a step takes, so that searches which fail take about two percent of a core.
	movePausePerStep = 5 * time.Microsecond
	// moveBurst is how far they may run ahead of that pace.
	moveBurst = 20 * time.Second
)

type consolidations struct {
	// noMoves holds the searches that have failed for reasons that like jobs share.
	noMoves map[plan.Signature]failedConsolidation
	line    []*Entry
	// called is the job whose turn it is to search, until it is parked. It may be nil.
	called *Entry
	// paidAt is when the pauses for the searches so far will have passed.
	paidAt time.Time
}

type failedConsolidation struct {
	Backoff
	blocker *plan.Blocker
}

// ConsolidationDue reports whether pods may be moved for a job that has to wait so long first. If not, the job will be
// woken when they may, and the blocker is that of the last search, or nil.
func (js *Jobs) ConsolidationDue(e *Entry, after time.Duration) (bool, *plan.Blocker) {
	if !js.reached(e, e.Job.WaitingSince().Add(after)) {
		return false, nil
	}
	if !js.Due(e, &e.consolidation.Backoff) {
		return false, e.consolidation.blocker
	}
	like, failed := js.noMoves[e.Memory.Signature()]
	if failed && e.Job.Reservation == nil && !js.Due(e, &like.Backoff) {
		return false, like.blocker
	}
	if js.called == e || len(js.line) == 0 && js.mayCall() {
		js.called = e
		return true, nil
	}
	if !e.linedUp {
		e.linedUp, js.line = true, append(js.line, e)
	}
	return false, cmp.Or(e.consolidation.blocker, like.blocker)
}

// ConsolidationFailed backs off the job's search, and that of the jobs like it.
func (js *Jobs) ConsolidationFailed(e *Entry, search *plan.Search, blocker *plan.Blocker) {
	js.BackOff(e, &e.consolidation.Backoff, search, blocker.Until)
	js.pause(search.Steps())
	e.consolidation.blocker = blocker
	signature := e.Memory.Signature()
	if signature == (plan.Signature{}) || !search.ConsolidationFailsAlike() {
		return
	}
	if js.noMoves == nil {
		js.noMoves = map[plan.Signature]failedConsolidation{}
	}
	js.noMoves[signature] = e.consolidation
	// The like jobs in the line have their answer too, and take a turn to hear it.
	js.line = slices.DeleteFunc(js.line, func(other *Entry) bool {
		if other.status != parked || other.Job.Reservation != nil || other.Memory.Signature() != signature {
			return false
		}
		other.linedUp = false
		js.activate(other)
		js.pause(4 * TurnSteps)
		return true
	})
}

func (js *Jobs) pause(steps int64) {
	if js.paidAt.Before(js.cluster.Now) {
		js.paidAt = js.cluster.Now
	}
	js.paidAt = js.paidAt.Add(time.Duration(steps) * movePausePerStep)
}

func (js *Jobs) mayCall() bool {
	return js.called == nil && !js.cluster.Now.Before(js.paidAt.Add(-moveBurst))
}

// nextConsolidation returns when a job can next be called from the line, or zero.
func (js *Jobs) nextConsolidation() time.Time {
	if len(js.line) == 0 || js.called != nil {
		return time.Time{}
	}
	return slices.MaxFunc([]time.Time{js.paidAt.Add(-moveBurst), js.cluster.Now}, time.Time.Compare)
}

// callFromLine wakes the next job, if it may search now. Queues take turns, so that one with many does not keep the others waiting.
func (js *Jobs) callFromLine() {
	if len(js.line) == 0 || !js.mayCall() {
		return
	}
	js.pause(int64(len(js.line)) / 4)
	e := slices.MinFunc(js.line, func(x, y *Entry) int { return cmp.Compare(x.queue.calledIn, y.queue.calledIn) })
	js.leaveLine(e)
	if js.called, e.queue.calledIn = e, js.round; e.status == parked {
		js.activate(e)
	}
}

// leaveLine takes the job out of the line, and ends its turn to search if it has that.
func (js *Jobs) leaveLine(e *Entry) {
	if js.called == e {
		js.called = nil
	}
	if e.linedUp {
		e.linedUp, js.line = false, slices.DeleteFunc(js.line, func(other *Entry) bool { return other == e })
	}
}
