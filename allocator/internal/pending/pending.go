// Package pending decides which job goes next, and when one that is blocked is tried again.
// It owns every timer and back-off of the allocator.
//
// A job is active, parked or suspended. Active jobs are taken in the fair order. A parked job costs nothing until an
// event that its blocker names, or its timer, makes it active. A suspended job has a search that is unfinished.
package pending

import (
	"slices"
	"time"

	"github.com/kerf-sh/kerf/allocator/internal/heap"
	"github.com/kerf-sh/kerf/allocator/internal/plan"
	"github.com/kerf-sh/kerf/allocator/internal/state"
)

// Jobs holds the jobs that wait.
type Jobs struct {
	cluster  *state.Cluster
	drfFirst bool
	root     branch
	// parked is indexed by the events that the jobs wait for.
	parked    [state.AnyEvent + 1][]*Entry
	suspended []*Entry
	postponed []*Entry
	waitlists map[waitlistKey]*waitlist
	toPick    []*waitlist
	timers    heap.Heap[*timer]
	reviews   map[*state.Group]*timer
	// raised holds the events that have yet to lead to retries, and raisedIn is the generation of the last.
	raised   state.Event
	raisedIn uint64
	// spread is where in its span of time the last retry was put, from 0 to 1.
	spread float64
	// retrying holds the steps of the parked jobs' last turns. backingOff counts the jobs of which a costly search has failed.
	retrying, backingOff load
	// spare is an entry to use again, as most live for only one turn.
	spare *Entry
	// round counts the rounds. behindSince is the first that ran out of budget since one was productive or left no job active, or zero.
	round, behindSince uint64
	// NextRetryAll is when every parked job is next tried, in case an event was never raised.
	NextRetryAll time.Time
	consolidations
	surveys
}

// An Entry is a job with what is kept between its turns.
type Entry struct {
	Job *state.Job
	rank
	status status
	// position is in the heap of its queue while it is active, and in its list while it is parked.
	position int
	queue    *branch
	awaits   state.Event
	// waitlist is the one that it is in, or has been woken from.
	waitlist         *waitlist
	waitlistPosition int
	// queueKeys is branch.keys when it was made active.
	queueKeys float64
	// triedIn is the cluster's generation, failedIn the round and triedAt the time, when it was last blocked.
	triedIn, failedIn uint64
	triedAt           time.Time
	// parkedLoad and backoffLoad are its parts of Jobs.retrying and Jobs.backingOff.
	parkedLoad, backoffLoad loadPart
	// retryAt gathers, during a turn, when the timer is to be set for.
	retryAt time.Time
	timer   timer
	// searched is the steps of its suspended search, and mayFit says that this may yet find it a place without victims.
	searched int64
	mayFit   bool
	// postponedSince is the ledger's count of steps when it fell behind a suspended gang, or zero.
	postponedSince int64

	// The costly searches each back off while they fail.
	Arrangement, Preemption, Reservation Backoff
	consolidation                        failedConsolidation
	// linedUp says that it is among consolidations.line.
	linedUp bool
	// restUntil keeps a job whose reservation ran out from making another at once.
	restUntil time.Time
	Memory    plan.Memory
}

type status uint8

const (
	unlisted status = iota
	active
	parked
	suspended
	// postponed lasts only until the end of the round. See Jobs.postpone.
	postponed
)

// New returns an empty set. drfFirst orders a queue's jobs by dominant share before asking which are below their minimum.
func New(cluster *state.Cluster, drfFirst bool) *Jobs {
	return &Jobs{
		cluster: cluster, drfFirst: drfFirst, reviews: map[*state.Group]*timer{},
		waitlists: map[waitlistKey]*waitlist{},
	}
}

// BeginRound wakes the jobs whose time has come, or all of them if the queues have changed.
func (js *Jobs) BeginRound(queuesChanged bool) {
	js.round++
	js.noteChangedQueues()
	js.takeChanges()
	if queuesChanged {
		js.wakeAll()
	}
	js.ringTimers()
	js.Wake()
	js.scheduleRetries()
	js.Reorder()
}

// EndRound is told whether the round ran out of budget, and whether it placed pods without spending much on jobs that failed.
// After that the fair order holds again, or a queue with one job that does not fit would wait for all the others' jobs.
func (js *Jobs) EndRound(exhausted, productive bool) {
	if js.release(); productive || !js.Busy() {
		js.behindSince = 0
	} else if exhausted && js.behindSince == 0 {
		js.behindSince = js.round
	}
}

// Busy reports whether any job is active or suspended, or is due to be.
func (js *Jobs) Busy() bool { return len(js.root.children)+len(js.suspended) > 0 || js.timerDue() }

func (js *Jobs) wakeAll() {
	// All leave the tree before any returns to it, since its shape may be new.
	all := js.root.appendEntries(js.awaiting(0))
	for _, e := range all {
		js.unlist(e)
	}
	for _, e := range all {
		e.Preemption = Backoff{}
		js.activate(e)
	}
}

func (js *Jobs) takeChanges() {
	js.cluster.TakeChangedJobs(func(j *state.Job, waits bool) {
		e, _ := j.Data.(*Entry)
		switch {
		case waits && e == nil:
			if e, js.spare = js.spare, nil; e == nil {
				e = new(Entry)
			}
			*e = Entry{Job: j}
			e.timer.entry, j.Data = e, e
			js.activate(e)
		case waits && e.status == active:
			js.leave(e)
			js.activate(e)
		case waits && e.status == parked:
			js.activate(e)
		case !waits && e != nil:
			js.unlist(e)
			js.leave(e)
			js.timers.Delete(&e.timer)
			js.backingOff.set(&e.backoffLoad, loadPart{})
			js.leaveLine(e)
			j.Data, js.spare = nil, e
		}
	})
}

// Park sets a job aside until something could clear one of the blockers that its turn has met, or its timer rings.
// The first says why it has no place, and the others may be nil. Its next turn is expected to take so many steps.
func (js *Jobs) Park(e *Entry, steps int64, blockers ...*plan.Blocker) {
	e.triedIn, e.failedIn, e.triedAt = js.cluster.Generation, js.round, js.cluster.Now
	if js.unlist(e); js.called == e {
		js.called = nil
	}
	var awaits state.Event
	for _, blocker := range blockers {
		if blocker != nil {
			awaits |= blocker.ClearedBy(e.Job)
		}
	}
	if awaits&state.RoomFreed != 0 {
		js.join(e, keyOf(e, blockers[0]))
	} else {
		js.leave(e)
	}
	if r := e.Job.Reservation; r != nil {
		e.RetryAt(r.Until)
	}
	js.setTimer(&e.timer, e.retryAt)
	e.status, e.retryAt = parked, time.Time{}
	if js.file(e, awaits); awaits != 0 {
		js.retrying.set(&e.parkedLoad, e.loadOf(TurnSteps+steps))
	}
}

// file lists a parked job under the events that it awaits.
func (js *Jobs) file(e *Entry, awaits state.Event) {
	e.awaits, e.position = awaits, len(js.parked[awaits])
	js.parked[awaits] = append(js.parked[awaits], e)
}

func (js *Jobs) unfile(e *Entry) {
	list := js.parked[e.awaits]
	last := list[len(list)-1]
	list[e.position], last.position, list[len(list)-1] = last, e.position, nil
	js.parked[e.awaits], e.position = list[:len(list)-1], 0
}

// Suspend sets aside a job whose search is unfinished after so many steps. mayFit says that it may yet fit without victims.
func (js *Jobs) Suspend(e *Entry, searched int64, mayFit bool) {
	e.failedIn, e.searched, e.mayFit = js.round, searched, mayFit
	js.unlist(e)
	js.leave(e)
	e.status, js.suspended = suspended, append(js.suspended, e)
}

// Resume returns a suspended job, or nil. Queues take turns, so that one with many does not keep the others waiting.
func (js *Jobs) Resume() *Entry {
	if len(js.suspended) == 0 {
		return nil
	}
	resumedIn := func(e *Entry) *uint64 { return &js.branchOf(e.Job.Lead.Queue).resumedIn }
	e := slices.MinFunc(js.suspended, func(x, y *Entry) int { return int(*resumedIn(x)) - int(*resumedIn(y)) })
	*resumedIn(e) = js.round
	js.activate(e)
	return e
}

func (js *Jobs) unlist(e *Entry) {
	switch e.status {
	case active:
		js.deactivate(e)
	case parked:
		js.unfile(e)
		if js.retrying.set(&e.parkedLoad, loadPart{}); e.waitlist != nil {
			e.waitlist.takeOut(e)
		}
	case suspended:
		js.suspended = slices.DeleteFunc(js.suspended, func(other *Entry) bool { return other == e })
	case unlisted, postponed:
	}
	e.status = unlisted
}

// AwaitsOnly reports whether the job was last parked until such an event, and no other.
func AwaitsOnly(j *state.Job, event state.Event) bool {
	e, _ := j.Data.(*Entry)
	return e != nil && e.awaits == event
}
