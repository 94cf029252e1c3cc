package allocator

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// told is the last explanation that a job's pods were given.
type told struct {
	reason  Reason
	message string
	at      time.Time
	news    uint64
	// allowance is set where a limit would hold the younger pods of a line, even if there were room.
	allowance allowance
}

// wait parks a job, and tells its pods why if that is news. Each telling costs a write for every pod,
// so while the reason stays the same the message is refreshed the more rarely, the more pods wait.
func (a *Allocator) wait(j *job, reason Reason, explain func() string, needs ...need) {
	a.park(j, needs...)
	if j.hold != nil {
		a.retryAt(j, j.hold.until)
	}
	if reason == j.told.reason && j.told.news == a.news {
		return
	}
	refresh := j.told.at.Add(min(max(time.Duration(a.waiting)*50*time.Millisecond, time.Second), 5*time.Minute))
	if reason == j.told.reason && a.now.Before(refresh) {
		a.retryAt(j, refresh)
		return
	}
	latest := told{reason: reason, message: explain(), at: a.now, news: a.news}
	if reason == Unschedulable && j.gang == nil {
		latest.allowance = a.allowanceOf(j.lead)
	}
	changed := latest.reason != j.told.reason || latest.message != j.told.message || latest.allowance != j.told.allowance
	if j.told = latest; !changed {
		return
	}
	for _, l := range j.lines {
		a.tell(l, l.pods, latest)
		l.untold = nil
		// Should the gang become complete, its elastic members start from what they last heard.
		l.told = told{reason: latest.reason, message: latest.message}
	}
	j.told = latest
	if g := j.lead.group; g != nil {
		a.unreported[g] = struct{}{}
	}
}

// tell gives the news to pods that are the youngest of their line, or all of it.
func (a *Allocator) tell(l *line, pods []*pod, latest told) {
	admitted := len(pods)
	if limit := latest.allowance; limit.refusal != "" && len(l.pods) > limit.pods {
		pods, admitted = slices.SortedFunc(slices.Values(pods), byAge), len(pods)-(len(l.pods)-limit.pods)
	}
	for i, p := range pods {
		wait := Wait{&p.Pod, latest.reason, latest.message}
		if i >= admitted {
			wait.Reason, wait.Message = QueueLimit, latest.allowance.refusal
		}
		a.out.Waits = append(a.out.Waits, wait)
	}
}

// tellNewcomers passes a parked line's explanation on to the pods that have joined it.
func (a *Allocator) tellNewcomers() {
	for l := range a.untold {
		l.untold = slices.DeleteFunc(l.untold, func(p *pod) bool { return p.line != l })
		if l.position != notReady {
			continue
		}
		if latest := l.waiterInCharge().told; latest.reason != "" {
			a.tell(l, l.untold, latest)
		}
		l.untold = nil
		delete(a.untold, l)
	}
}

// explain runs the job's first attempt again, and describes where it stops.
func (a *Allocator) explain(j *job) string {
	t := &trial{Allocator: a}
	defer t.rollback(0)
	t.lift(a.yieldsTo(j))
	if limit := t.overLimit(j); limit != nil {
		return limit.String()
	}
	m := t.fill(j, j.candidates, func(p *pod) *miss { return t.place(p, way{}) })
	if m == nil {
		return "is about to be tried again"
	}
	var message string
	if m.limit != nil {
		message = m.limit.String()
	} else {
		message = t.ledger.Explain(m.pod.shape, t.judge(m.pod).reject)
	}
	if g := j.gang; g != nil && g.minimum() > 1 {
		member := cmp.Or(m.pod.Role, m.pod.Name)
		if !strings.HasPrefix(message, "needs ") {
			member += ":"
		}
		missing, _ := g.shortfall()
		message = fmt.Sprintf("%d of %d members fit; %s %s", g.minimum()-missing, g.minimum(), member, message)
	}
	if j.hold != nil {
		return message + "; room is being held for it"
	}
	for _, h := range a.holds {
		if h.charged && a.competes(j, h) {
			return message + "; some room is being held for " + h.name
		}
	}
	return message
}
