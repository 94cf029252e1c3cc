package allocator

import (
	"fmt"

	"github.com/kerf-sh/kerf/allocator/internal/ledger"
)

// failed decides what a job that found no place does about it.
func (a *Allocator) failed(j *job, m *miss) {
	// The closure must see j as it is by then, perhaps with a line of its own.
	reason, explain := Unschedulable, func() string { return a.explain(j) }
	if m.limit != nil {
		reason = QueueLimit
	}
	if j.gang != nil && j.patience().Attempts > 0 {
		a.countAttempt(j, reason)
		return
	}
	if j.blockedAt == 0 {
		j.blockedAt = a.events
	}
	if m.limit != nil {
		a.heldByLimit(j, m.limit)
		return
	}
	if m.byRules {
		j = a.alone(j)
	}
	needs := []need{forRoom}
	if m.byRules {
		needs = []need{forRules}
		if j.gang != nil || j.hold != nil {
			needs = append(needs, forRoom)
		}
	} else if !a.possible(j) {
		a.dropHold(j.waiter)
		a.wait(j, reason, explain, forNodes)
		return
	}
	j, heldBack := a.preempt(j)
	if heldBack {
		needs = append(needs, forRules)
	}
	if j.promised() {
		a.wait(j, Preempting, j.hold.explain, forRoom)
		return
	}
	j = a.reserve(j)
	a.wait(j, reason, explain, needs...)
}

// alone returns the job with a line of its own, which a gang already has.
func (a *Allocator) alone(j *job) *job {
	if j.gang != nil {
		return j
	}
	return jobOf(a.separate(j.lead))
}

func (a *Allocator) countAttempt(j *job, reason Reason) {
	g, patience, message := j.gang, j.patience(), a.explain(j)
	a.unreported[g] = struct{}{}
	if g.attempts++; g.attempts >= patience.Attempts {
		g.fail(fmt.Sprintf("group %s gave up after attempt %d: %s", g.name(), g.attempts, message))
		a.wait(j, GroupFailed, func() string { return g.failure })
		return
	}
	g.nextAttempt = a.now.Add(patience.RetryAfter)
	a.wait(j, reason, func() string { return message })
	a.retryAt(j, g.nextAttempt)
}

// possible reports whether the job would fit if every pod that can end had ended.
func (a *Allocator) possible(j *job) bool {
	if j.possibleIn == a.nodesEpoch {
		return true
	}
	t := &trial{Allocator: a}
	defer t.rollback(0)
	t.lift(func(*hold) bool { return true })
	m := t.assemble(j, way{ledger.BestFit, ledger.Ever, true})
	// What Rules or a limit keep out today may be let in tomorrow, with no change to the nodes.
	if m != nil && !m.byRules && m.limit == nil && (j.gang == nil || j.gang.placed == 0) && (!j.hasChoices(m) || !t.arrange(j, ledger.Ever)) {
		return false
	}
	j.possibleIn = a.nodesEpoch
	return true
}
