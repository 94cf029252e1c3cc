package pending

import (
	"math/bits"
	"time"

	"github.com/kerf-sh/kerf/allocator/internal/plan"
	"github.com/kerf-sh/kerf/allocator/internal/state"
)

// A timer wakes a job, or has a group reviewed, or else only asks for a round.
type timer struct {
	at       time.Time
	position int
	entry    *Entry
	group    *state.Group
}

func (t *timer) Before(other *timer) bool { return t.at.Before(other.at) }
func (t *timer) HeapPosition() *int       { return &t.position }

// setTimer takes the zero time as never.
func (js *Jobs) setTimer(t *timer, at time.Time) {
	if at.IsZero() {
		js.timers.Delete(t)
	} else if t.position == 0 || !at.Equal(t.at) {
		t.at = at
		js.timers.Set(t)
	}
}

// maxTimersInRound leaves the rest to the next round, since thousands may be set for one time.
const maxTimersInRound = 1024

func (js *Jobs) timerDue() bool { return len(js.timers) > 0 && !js.cluster.Now.Before(js.timers[0].at) }

func (js *Jobs) ringTimers() {
	for n := 0; n < maxTimersInRound && js.timerDue(); n++ {
		t := js.timers[0]
		if js.timers.Delete(t); t.group != nil {
			js.cluster.ReviewAgain(t.group)
		} else if t.entry != nil && t.entry.status == parked {
			js.activate(t.entry)
		}
	}
}

// ReviewAt has the group reviewed at the time, in place of any that was set before. Zero is never.
func (js *Jobs) ReviewAt(g *state.Group, at time.Time) {
	t := js.reviews[g]
	if t == nil && at.IsZero() {
		return
	}
	if t == nil {
		t = &timer{group: g}
		js.reviews[g] = t
	}
	if js.setTimer(t, at); at.IsZero() {
		delete(js.reviews, g)
	}
}

// RetryAt has a job that is about to be parked woken no later than the time, unless that is zero.
func (e *Entry) RetryAt(at time.Time) { e.retryAt = earliest(e.retryAt, at) }

func earliest(x, y time.Time) time.Time {
	if x.IsZero() || !y.IsZero() && y.Before(x) {
		return y
	}
	return x
}

// NextDeadline returns when there is next something to do though nothing changes, or zero.
func (js *Jobs) NextDeadline() time.Time {
	if len(js.timers) == 0 {
		return time.Time{}
	}
	return js.timers[0].at
}

// A Backoff spaces out a costly search while it fails.
type Backoff struct {
	until time.Time
	gap   time.Duration
	// failedIn is the cluster's generation when the search that last failed began.
	failedIn uint64
	// changesAt is when it may succeed though nothing else has changed, or zero.
	changesAt time.Time
}

const (
	minBackoff = 250 * time.Millisecond
	// maxBackoff is passed where so many searches keep failing that they would take more than their share of a core.
	maxBackoff = 8 * time.Second
)

// Due reports whether a search may run now. If it is too soon, the job will be woken when it is not.
func (js *Jobs) Due(e *Entry, b *Backoff) bool {
	if b.failedIn == js.cluster.Generation {
		return !b.changesAt.IsZero() && js.reached(e, b.changesAt)
	}
	return js.reached(e, b.until)
}

// BackOff records a search that has failed. It may succeed at changesAt, if that is set, though nothing else has changed.
func (js *Jobs) BackOff(e *Entry, b *Backoff, search *plan.Search, changesAt time.Time) {
	js.backingOff.set(&e.backoffLoad, e.loadOf(1))
	steps := search.StepsToRepeat() * js.backingOff.share(e.backoffLoad.key)
	longest := max(maxBackoff, time.Duration(min(steps, int64(retryAllEvery/pausePerStep)))*pausePerStep)
	if b.gap = min(max(2*b.gap, minBackoff), longest); longest > maxBackoff {
		b.gap = max(b.gap, longest/2)
	}
	b.until, b.failedIn = js.cluster.Now.Add(b.gap), search.Generation()
	if b.changesAt = changesAt; !changesAt.IsZero() && changesAt.Before(b.until) {
		b.changesAt = b.until
	}
	js.Due(e, b)
}

// reached reports whether the time has come. If not, the job will be woken when it does.
func (js *Jobs) reached(e *Entry, at time.Time) bool {
	if js.cluster.Now.Before(at) {
		e.RetryAt(at)
		return false
	}
	return true
}

// RetrySoon is for a job whose search went on over several rounds, and so may have missed a change.
func (js *Jobs) RetrySoon(e *Entry) { e.RetryAt(js.cluster.Now.Add(minBackoff)) }

// AttemptDue reports whether a gang that makes a set number of attempts may make the next.
func (js *Jobs) AttemptDue(e *Entry) bool {
	return e.Job.Gang == nil || js.reached(e, e.Job.Gang.NextAttempt)
}

// Rest keeps a job whose reservation has run out from making another for as long again.
func (js *Jobs) Rest(e *Entry) { e.restUntil = js.cluster.Now.Add(e.Job.Patience().Timeout) }

// Rested reports whether Rest is over.
func (js *Jobs) Rested(e *Entry) bool { return js.reached(e, e.restUntil) }

// RefreshDue reports whether a job's explanation is to be written again, though its reason is the same. That costs a write for
// every pod and a look at every node, so it is the rarer the more there are. It is on a multiple of the gap, so that like jobs share the work.
func (js *Jobs) RefreshDue(e *Entry) bool {
	told := &e.Job.Told
	if told.Generation == js.cluster.Generation {
		return false
	}
	work := js.cluster.Queues.Root.Waiting * max(len(js.cluster.Ledger.Nodes())/80, 1)
	gap := time.Second << min(bits.Len(uint(work/32)), 8)
	return js.reached(e, told.At.Add(2*gap-1).Truncate(gap))
}
