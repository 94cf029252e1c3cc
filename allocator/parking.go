package allocator

import "time"

// A need is the kind of change that a parked line waits for. Every line is woken by a change to its own
// group or to the queues.
type need uint8

const (
	// forRoom is met when a pod leaves, or a hold ends.
	forRoom need = iota
	// forNodes is for what would not fit even in an empty cluster.
	forNodes
	// forRules is met by any pod that comes or goes, so those wakes are spaced out.
	forRules
	needCount
)

// rulesWakeGap is the time between two wakes forRules, for each line that they wake.
const rulesWakeGap = 10 * time.Millisecond

// parking holds the lines that have been tried, so that they cost nothing until a change could help them.
type parking struct {
	parked [needCount]map[*line]struct{}
	met    [needCount]bool
	// nodesEpoch counts the wakes forNodes.
	nodesEpoch uint64
	// news counts all that could change a job's outcome. Work that was put off is owed only if it has grown.
	news          uint64
	nextRulesWake time.Time

	lineAlarms  map[*line]time.Time
	groupAlarms map[*group]time.Time
	// nextAlarm is no later than the earliest alarm.
	nextAlarm time.Time
	untold    map[*line]struct{}
}

func newParking() parking {
	p := parking{nodesEpoch: 1, news: 1, lineAlarms: map[*line]time.Time{}, groupAlarms: map[*group]time.Time{}, untold: map[*line]struct{}{}}
	for n := range p.parked {
		p.parked[n] = map[*line]struct{}{}
	}
	return p
}

// notify records a change from outside.
func (a *Allocator) notify(needs ...need) {
	a.events++
	for _, n := range needs {
		a.met[n] = true
	}
}

func (a *Allocator) park(j *job, needs ...need) {
	for _, l := range j.lines {
		a.unready(l)
		for _, n := range needs {
			a.parked[n][l] = struct{}{}
		}
	}
}

func (p *parking) unpark(l *line) {
	if l.position != notReady {
		return
	}
	for _, lines := range p.parked {
		delete(lines, l)
	}
	delete(p.lineAlarms, l)
}

// retryAt wakes a job that is parked, or is about to be, no later than the given time.
func (a *Allocator) retryAt(j *job, at time.Time) {
	for _, l := range j.lines {
		a.lineAlarms[l] = earliest(a.lineAlarms[l], at)
	}
	a.nextAlarm = earliest(a.nextAlarm, at)
}

func (a *Allocator) reviewAt(g *group, at time.Time) {
	a.groupAlarms[g] = earliest(a.groupAlarms[g], at)
	a.nextAlarm = earliest(a.nextAlarm, at)
}

// earliest takes the zero time as never.
func earliest(x, y time.Time) time.Time {
	if x.IsZero() || !y.IsZero() && y.Before(x) {
		return y
	}
	return x
}

// wake makes ready the lines whose need has been met.
func (a *Allocator) wake() {
	if a.met[forNodes] {
		a.nodesEpoch++
	}
	for n, lines := range a.parked {
		if !a.met[n] {
			continue
		}
		if need(n) == forRules && len(lines) > 0 {
			if a.now.Before(a.nextRulesWake) {
				continue
			}
			a.nextRulesWake = a.now.Add(time.Duration(len(lines)) * rulesWakeGap)
		}
		a.met[n] = false
		a.news++
		for l := range lines {
			a.ready(l)
		}
	}
}

func (a *Allocator) ringAlarms() {
	if a.nextAlarm.IsZero() || a.now.Before(a.nextAlarm) {
		return
	}
	a.nextAlarm = time.Time{}
	for l, at := range a.lineAlarms {
		if a.now.Before(at) {
			a.nextAlarm = earliest(a.nextAlarm, at)
			continue
		}
		delete(a.lineAlarms, l)
		a.ready(l)
	}
	for g, at := range a.groupAlarms {
		if a.now.Before(at) {
			a.nextAlarm = earliest(a.nextAlarm, at)
			continue
		}
		delete(a.groupAlarms, g)
		a.groupChanged(g)
	}
}

func (a *Allocator) nextDeadline() time.Time {
	if a.met[forRules] && len(a.parked[forRules]) > 0 {
		return earliest(a.nextAlarm, a.nextRulesWake)
	}
	return a.nextAlarm
}
