package allocator

import (
	"slices"

	"github.com/kerf-sh/kerf/allocator/internal/ledger"
)

// maxReprieveWork bounds the second look at a gang's victims, in members times victims.
const maxReprieveWork = 10000

// maxSweptPods bounds clearAll, whose second look costs the square of it.
const maxSweptPods = 128

// A raid is a trial that makes room for a job by taking pods away.
type raid struct {
	*trial
	job *job
	// victims are the pods that have been taken away, in order.
	victims []*pod
	// cardMiB is the size of card that the job's percentages are reckoned on.
	cardMiB int64
	// knownCost is set once it is settled where the job goes.
	knownCost *Totals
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
	for _, order := range r.orders(r.job, way{policy: ledger.FirstFit, horizon: ledger.Ever}) {
		if targets, ok := r.clearFor(order); ok {
			if spots, victims := r.conclude(start, targets); spots != nil {
				return spots, victims
			}
		}
		r.rollback(start)
	}
	if targets, ok := r.clearAll(); ok {
		return r.conclude(start, targets)
	}
	return nil, nil
}

// clearAll is the last resort for a gang of unlike members, where the cheapest room for one may be the only room
// for another. It takes every pod that it may, if they are few enough for conclude to give back the needless.
func (r *raid) clearAll() (targets []*pod, ok bool) {
	if len(r.job.lines) == 1 {
		return nil, false
	}
	var prey []*pod
	r.cardMiB = r.smallestCard()
	for _, p := range r.pods {
		if p.state == placed && r.mayEvict(p, p.claim.Totals()) {
			if prey = append(prey, p); len(prey) > maxSweptPods || len(prey)*len(r.job.candidates) > maxReprieveWork {
				return nil, false
			}
		}
	}
	slices.SortFunc(prey, r.leastImportantFirst)
	for _, p := range prey {
		if p.state == placed && r.take(p) {
			targets = append(targets, p)
		}
	}
	return targets, len(targets) > 0 && r.assemble(r.job, way{}) == nil
}

// clearFor places the job's members in order, each where that does the least harm, and returns whom it took away.
func (r *raid) clearFor(order []*pod) (targets []*pod, ok bool) {
	if targets, ok = r.reclaimQuota(); !ok {
		return nil, false
	}
	m := r.fill(r.job, order, func(p *pod) *miss {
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
	return targets, m == nil
}

// conclude gives back the targets that the job, now placed, can do without. It returns nil if the others
// may not be evicted after all.
func (r *raid) conclude(start checkpoint, targets []*pod) ([]spot, []*pod) {
	spots, victims := r.spots(), slices.Clone(r.victims)

	// What was freed for one member, or for a limit, may have made other victims needless.
	if len(spots)*len(targets) <= maxReprieveWork && (r.job.gang != nil || r.job.lead.queue.limited()) {
		slices.SortStableFunc(targets, r.leastImportantFirst)
		for i := range slices.Backward(targets) {
			r.rollback(start)
			fewer := slices.Delete(slices.Clone(targets), i, i+1)
			if r.takeAll(fewer) && len(r.victims) < len(victims) && (r.moveInto(r.job, spots) || r.assemble(r.job, way{}) == nil) {
				targets, spots, victims = fewer, r.spots(), slices.Clone(r.victims)
			}
		}
	}

	// So far the job was reckoned at its least cost, which dearer members or larger cards may have passed.
	r.rollback(start)
	var cost Totals
	for i := range spots {
		cost = cost.Plus(spots[i].claim.Totals())
	}
	r.knownCost = &cost
	defer func() { r.knownCost = nil }()
	if cost != r.job.leastCost(r.cardMiB) && !r.takeAll(targets) {
		return nil, nil
	}
	return spots, victims
}

// cost is what the job's missing members will add to its queue and its group.
func (r *raid) cost() Totals {
	if r.knownCost != nil {
		return *r.knownCost
	}
	return r.job.leastCost(r.cardMiB)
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
		cost := r.cost()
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
		r.share(l.group.used.Plus(r.promisedTo(l.group)).Plus(r.cost()))+tolerance < r.share(p.group.used)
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
