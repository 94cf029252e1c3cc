package allocator

import (
	"fmt"
	"slices"
)

// maxReprieveWork bounds the second look at a gang's victims, in members times victims.
const maxReprieveWork = 10000

// preempt promises the job the room of pods that are leaving, and evicts others where that is not enough.
// It returns the job, which then has a line of its own, and whether disruption budgets stood in its way.
func (a *Allocator) preempt(j *job) (_ *job, heldBack bool) {
	promised := j.promised()
	if promised && a.promiseStands(j) {
		return j, false
	}
	nominated := slices.ContainsFunc(j.candidates, func(p *pod) bool { return p.Nominated })
	if !promised && !nominated && (!a.hasPrey(j) || !a.due(j, &j.victims)) {
		return j, false
	}
	for _, p := range j.candidates {
		p.Nominated = false
	}
	s := &raid{trial: &trial{Allocator: a}, job: j}
	spots, victims := s.plan()
	if spots == nil {
		if promised {
			a.dropHold(j.waiter)
		}
		if a.backOff(&j.victims); s.sparedAny {
			// The end of a reprieve is news too.
			j.victims.news = 0
			a.retryAt(j, a.now.Add(spareFor))
		}
		return j, s.heldBack
	}
	j = a.alone(j)
	a.setHold(j, spots, true)
	for _, v := range victims {
		if sameRealm(j.lead.queue, v.queue) {
			a.evict(v, Preemption, "preempted by "+j.name())
		} else {
			a.evict(v, Reclaim, fmt.Sprintf("reclaimed by queue %s, for %s", j.lead.queue.name, j.name()))
		}
	}
	return j, false
}

// promiseStands reports whether the job will fit its hold once the pods that are leaving those nodes have gone.
func (a *Allocator) promiseStands(j *job) bool {
	t := &trial{Allocator: a}
	defer t.rollback(0)
	t.lift(a.yieldsTo(j))
	for _, s := range j.hold.spots {
		if node := a.ledger.Node(s.claim.Node); node != nil {
			for _, claim := range slices.Clone(node.Claims()) {
				if p, ok := claim.Owner.(*pod); ok && p.state == leaving {
					t.remove(p)
				}
			}
		}
	}
	return t.moveIntoHold(j)
}

// hasPrey is a quick test of whether the job may evict any pod at all.
func (a *Allocator) hasPrey(j *job) bool {
	l := j.lead
	if l.eviction == MayPreempt {
		for priority := range a.placedByPriority {
			if priority < l.priority || priority == l.priority && l.group != nil {
				return true
			}
		}
	}
	if l.eviction == MayNotEvict || a.queues.defined == 0 {
		return false
	}
	cost := j.leastCost(a.smallestCard())
	for _, q := range a.queues.byName {
		if q.leaf.placed > 0 && a.mayReclaim(l.queue, cost, q.leaf, Totals{}) {
			return true
		}
	}
	return false
}

// A raid is a trial that makes room for a job by taking pods away.
type raid struct {
	*trial
	job *job
	// victims are the pods that have been taken away, in order.
	victims []*pod
	// cardMiB is the size of card that the job's percentages are reckoned on.
	cardMiB int64
	// heldBack and sparedAny record that a budget, or a reprieve that will end, protected some pod.
	heldBack, sparedAny bool
}

// plan returns where the job would go and whom that costs, or nil. It leaves no trace.
func (r *raid) plan() ([]spot, []*pod) {
	defer r.rollback(0)
	r.lift(r.yieldsTo(r.job))
	var goners []*pod
	for p := range r.leaving {
		// One that is stuck, on a dead node say, is not waited for.
		if r.now.Sub(p.since) < r.job.patience().Timeout {
			goners = append(goners, p)
		}
	}
	for _, p := range goners {
		r.remove(p)
	}
	if r.assemble(r.job, way{}) == nil {
		return r.spots(), nil
	}

	start := r.checkpoint()
	targets, enough := r.reclaimQuota()
	if !enough {
		return nil, nil
	}
	forQuota := len(targets) > 0
	m := r.fill(r.job, r.job.candidates, func(p *pod) *miss {
		m := r.place(p, way{})
		if m == nil || m.limit != nil {
			return m
		}
		chosen := r.cheapestRoom(p)
		if chosen == nil {
			return m
		}
		r.cardMiB = chosen.cardMiB
		r.takeAll(chosen.targets)
		targets = append(targets, chosen.targets...)
		return r.place(p, way{})
	})
	if m != nil {
		return nil, nil
	}
	spots, victims := r.spots(), slices.Clone(r.victims)

	// What was freed for one member, or for a limit, may have made other victims needless.
	if (len(spots) > 1 || forQuota) && len(spots)*len(targets) <= maxReprieveWork {
		slices.SortStableFunc(targets, r.leastImportantFirst)
		for i := range slices.Backward(targets) {
			r.rollback(start)
			fewer := slices.Delete(slices.Clone(targets), i, i+1)
			if r.takeAll(fewer) && len(r.victims) < len(victims) && r.assemble(r.job, way{}) == nil {
				targets, spots, victims = fewer, r.spots(), slices.Clone(r.victims)
			}
		}
	}
	return spots, victims
}

// takeAll takes each target that is still there, and reports whether it was allowed to.
func (r *raid) takeAll(targets []*pod) bool {
	for _, target := range targets {
		if target.state == placed && !r.take(target) {
			return false
		}
	}
	return true
}

// take removes a pod if the job may evict it, with its whole gang if that cannot spare it.
func (r *raid) take(target *pod) bool {
	unit := []*pod{target}
	if breaksGang(target) {
		unit = target.group.placedMembers()
	}
	lost := map[*queue]Totals{}
	for _, p := range unit {
		lost[p.queue] = lost[p.queue].Plus(p.claim.Totals())
	}
	for _, p := range unit {
		if !r.mayEvict(p, lost[p.queue]) {
			return false
		}
	}
	if !r.withinBudgets(unit) {
		r.heldBack = true
		return false
	}
	before := len(r.victims)
	r.steps = append(r.steps, step{undo: func() { r.victims = r.victims[:before] }})
	for _, p := range unit {
		r.remove(p)
	}
	r.victims = append(r.victims, unit...)
	return true
}

func breaksGang(p *pod) bool { return p.group != nil && p.group.minimum() > 0 && !p.group.spares(p) }

// criticalPriority is where Kubernetes's system priority classes begin.
const criticalPriority = 2_000_000_000

// mayEvict judges one pod, whose queue stands to lose so much with it.
func (r *raid) mayEvict(p *pod, lost Totals) bool {
	l := r.job.lead
	// A pod that still has a line was placed by this very trial.
	if p.queue == nil || p.Permanent || p.priority() >= criticalPriority || p.line != nil || p.group != nil && p.group == l.group {
		return false
	}
	if r.now.Sub(p.since) < spareFor {
		r.sparedAny = true
		return false
	}
	if !sameRealm(l.queue, p.queue) {
		cost := r.job.leastCost(r.cardMiB)
		if l.eviction < MayReclaim || !r.mayReclaim(l.queue, cost, p.queue, lost) {
			return false
		}
		// Or the small pods that a large job has just outwaited would evict it at once.
		graced := r.now.Before(p.graceUntil) && r.overshoots(l.queue, cost, p.queue, lost)
		r.sparedAny = r.sparedAny || graced
		return !graced
	}
	if l.eviction < MayPreempt || p.priority() != l.priority {
		return l.eviction == MayPreempt && p.priority() < l.priority
	}
	// Between equals, only a group's surplus moves, and only to a group that stays smaller.
	return l.group != nil && p.queue == l.queue && p.group != nil && !breaksGang(p) &&
		r.share(l.group.used.Plus(r.promisedTo(l.group)).Plus(r.job.leastCost(r.cardMiB)))+tolerance < r.share(p.group.used)
}

func (a *Allocator) promisedTo(g *group) Totals {
	var promised Totals
	for _, l := range g.lines {
		if h := l.hold; h != nil && h.promised && h.charged {
			promised = promised.Plus(h.totals)
		}
	}
	return promised
}

func (r *raid) withinBudgets(unit []*pod) bool {
	if r.config.Budgets == nil {
		return true
	}
	all := make([]*Pod, 0, len(r.out.Evictions)+len(r.victims)+len(unit))
	for _, earlier := range r.out.Evictions {
		all = append(all, earlier.Pod)
	}
	for _, p := range slices.Concat(r.victims, unit) {
		all = append(all, &p.Pod)
	}
	return r.config.Budgets.Allow(all)
}
