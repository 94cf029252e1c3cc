package pending

import (
	"slices"

	"github.com/kerf-sh/kerf/allocator/internal/quota"
)

// A gang whose search is suspended keeps its turn: the jobs behind it are postponed, or they would take the room that it
// is about to be given. Those of other queues are postponed only while it may yet fit without victims.

// maxDelay and maxDelayInQueue are the steps, about two seconds and twenty, for which a job of another queue and one of the
// gang's own may be postponed. They bound both the delay that one search causes, and what one job waits for a series of searches.
const (
	maxDelay        = 20_000_000
	maxDelayInQueue = 10 * maxDelay
)

// postpone sets an active job aside for the rest of the round, and reports true, if it has to wait for a suspended gang.
func (js *Jobs) postpone(e *Entry) bool {
	now, behind := js.cluster.Ledger.Budget.Spent(), false
	for _, gang := range js.suspended {
		bound := js.delayBound(gang, e)
		if gang.searched >= bound {
			continue
		}
		if behind = true; e.postponedSince == 0 {
			e.postponedSince = now
		}
		if now-e.postponedSince < bound {
			js.unlist(e)
			js.leave(e)
			e.status, js.postponed = postponed, append(js.postponed, e)
			return true
		}
	}
	if !behind {
		e.postponedSince = 0
	}
	return false
}

// delayBound returns for how many steps a suspended job may postpone another, which is none unless it is a gang that goes first.
// Lag does not count, since the gang has not failed.
func (js *Jobs) delayBound(gang, e *Entry) int64 {
	x, y := gang.Job.Lead.Queue, e.Job.Lead.Queue
	switch {
	case gang.Job.Gang == nil:
	case x == y && gang.before(&e.rank):
		return maxDelayInQueue
	case x != y && gang.mayFit:
		if a, b := quota.Siblings(x, y); keyOfQueue(a, x, gang.urgent).before(keyOfQueue(b, y, e.urgent)) {
			return maxDelay
		}
	}
	return 0
}

// release makes the postponed jobs active again.
func (js *Jobs) release() {
	for _, e := range js.postponed {
		if e.status == postponed {
			js.activate(e)
		}
	}
	js.postponed = slices.Delete(js.postponed, 0, len(js.postponed))
}
