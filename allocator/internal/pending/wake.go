package pending

import (
	"math"
	"slices"
	"time"

	"github.com/kerf-sh/kerf/allocator/internal/state"
)

// Parked jobs are woken in two ways. When room is freed, the first of each waitlist is woken at once. Then every job that
// an event may have helped gets a retry, which is the later the more such retries cost. So what a departure costs does not
// grow with the backlog, and what the first way passes over is only late.

const (
	// retryAllEvery bounds the cost of an event that was never raised.
	retryAllEvery = 5 * time.Minute
	// maxRetryDelay bounds the mean wait for a retry. The longest is twice that.
	maxRetryDelay = time.Minute
	// maxUnspread is how many retries may fall due together. More are spread out in time.
	maxUnspread = 16
	// TurnSteps is about what a turn costs beside its search.
	TurnSteps = 100
	// retryEvents are those that lead to a retry.
	retryEvents = state.RulesChanged | state.UsageChanged
)

// Wake makes active the jobs that have changed, and those that are first to be helped by the events since the last call.
func (js *Jobs) Wake() {
	js.takeChanges()
	events := js.cluster.TakeEvents()
	if events&state.RoomFreed != 0 {
		events |= state.UsageChanged
		for _, w := range js.waitlists {
			if w.woken == 0 && js.mayHaveGained(w) {
				js.wakeFirst(w)
			}
		}
	}
	if events&state.NodesChanged != 0 {
		for _, e := range js.awaiting(state.NodesChanged) {
			js.activate(e)
		}
	}
	if events&retryEvents != 0 {
		js.raised, js.raisedIn = js.raised|events&retryEvents, js.cluster.Generation
	}
}

// awaiting returns the jobs that are parked until an event, or all that are parked if that is zero.
func (js *Jobs) awaiting(event state.Event) (entries []*Entry) {
	for awaits, list := range js.parked {
		if event == 0 || state.Event(awaits)&event != 0 {
			entries = append(entries, list...)
		}
	}
	return entries
}

// scheduleRetries is for the events since the last call, and for the periodic retry.
func (js *Jobs) scheduleRetries() {
	var entries []*Entry
	if now := js.cluster.Now; !now.Before(js.NextRetryAll) {
		entries, js.NextRetryAll = js.awaiting(0), now.Add(retryAllEvery)
		for _, e := range entries {
			e.Arrangement.failedIn, e.Preemption.failedIn, e.Reservation.failedIn, e.consolidation.failedIn = 0, 0, 0, 0
		}
		js.noMoves = nil
	} else if js.raised != 0 {
		entries = slices.DeleteFunc(js.awaiting(js.raised), func(e *Entry) bool { return e.triedIn >= js.raisedIn })
	}
	js.raised = 0
	// The lists' order owes something to that of a map, and the outcome must not.
	slices.SortFunc(entries, func(x, y *Entry) int { return state.ByAge(x.head, y.head) })
	// All are timed before any is woken, which takes it out of the load.
	for _, e := range entries {
		e.RetryAt(js.retryTime(e, len(entries) > maxUnspread))
	}
	for _, e := range entries {
		at := e.retryAt
		if e.retryAt = (time.Time{}); !at.After(js.cluster.Now) {
			js.activate(e)
			continue
		}
		if e.timer.position != 0 {
			at = earliest(at, e.timer.at)
		}
		js.setTimer(&e.timer, at)
		// Further events of these kinds add nothing until it has had its turn.
		js.unfile(e)
		js.file(e, e.awaits&^retryEvents)
	}
}

// retryTime keeps retries to their share of a core. That is at once for a small backlog, or after a pause.
func (js *Jobs) retryTime(e *Entry, oneOfMany bool) time.Time {
	delay := min(time.Duration(js.retrying.share(e.parkedLoad.key))*pausePerStep, maxRetryDelay)
	if delay < time.Second {
		return e.triedAt.Add(delay.Truncate(10 * time.Millisecond))
	}
	at := e.triedAt.Add(delay)
	if oneOfMany {
		// Multiples of the golden ratio fall evenly, with no randomness to make two simulations differ.
		_, js.spread = math.Modf(js.spread + math.Phi)
		at = js.cluster.Now.Add(time.Duration(2 * js.spread * float64(delay)))
	}
	// Retries that are close together share a round.
	return at.Truncate(minBackoff)
}
