package plan

import (
	"math"
	"slices"

	"github.com/kerf-sh/kerf/allocator/internal/device"
	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/quota"
	"github.com/kerf-sh/kerf/allocator/internal/state"
)

// maxClearedPods bounds evictAll.
const maxClearedPods = 128

// A preemption is the search for a job's victims, by priority and by reclaim alike.
type preemption struct {
	search *Search
	// evictions are what the transaction has taken away, in order.
	evictions []*eviction
	scans     map[*state.Class]*scan
	// harms holds, for each domain that has been tried, what evictions there would do, or nil if they would not be enough.
	harms map[string]*harm
	// misfit is the member for which evict last found no room, or nil.
	misfit *state.Pod
	// epoch grows whenever what a node would cost may have changed.
	epoch int
	// checkBudgets is set once a disruption budget has refused some victims. Until then they are asked only about the chosen.
	checkBudgets bool
	mayReclaim   bool
	nearLimit    bool
	// owed is Search.Owed, as it was before any member was placed.
	owed []*quota.Queue
	cost jobCost
	// blocker gathers what stood in the way.
	blocker Blocker
	// volatile says that some pod was spared for a reason that can pass while its node stays the same.
	volatile bool
}

// An eviction is one pod, with its whole gang if that cannot go on without it.
type eviction struct {
	target *state.Pod
	pods   []*state.Pod
	// whole says that the target breaks its gang, and needed that the job has been found not to fit without the eviction.
	whole, needed bool
}

// MayEvictFor reports whether the job may evict to clear a blocker. If that is a limit, it evicts only the pods of its own queue
// that yield, but may reclaim from others that share the limit.
func (s *Search) MayEvictFor(b *Blocker) bool {
	return b.Kind == NoRoom || b.Kind == RulesReject ||
		b.Kind == OverLimit && b.Excess.Other == "" && (b.Excess.Shared(s.job.Lead.Queue) || s.ownQueueYields())
}

// HasPossibleVictims is a quick test of whether the job may evict any pod at all.
func (s *Search) HasPossibleVictims() bool {
	return s.couldPreempt() || s.couldReclaim() || s.couldTakeYielding()
}

func (s *Search) couldPreempt() bool {
	lead := s.job.Lead
	if lead.Eviction < state.MayPreempt || lead.Queue.Protection().NeverEvict {
		return false
	}
	lowest := s.cluster.LowestPreemptible(lead.Queue)
	return lowest < lead.Priority || lowest == lead.Priority && lead.Group != nil && s.cluster.AnyElastic()
}

func (s *Search) couldReclaim() bool {
	lead := s.job.Lead
	return lead.Eviction >= state.MayReclaim &&
		(s.job.Nominated() || lead.Queue.CouldReclaim(s.cluster.Cost(s.job), s.cluster.Generation) || len(s.guarantors()) > 0)
}

// NominationStands reports whether the job will fit its nomination once the pods that are leaving have gone.
func (s *Search) NominationStands() bool {
	defer s.txn.Rollback(0)
	if s.lift(); s.nearLimit() {
		s.drain(s.cluster.LeavingPods())
	}
	for _, a := range s.job.Reservation.Assignments {
		s.drain(s.cluster.PodsOn(s.ledger.Node(a.Node)))
	}
	return s.moveIntoReservation()
}

// awaits reports whether the pod is leaving, and worth waiting for. One that is stuck, on a dead node say, is not.
func (s *Search) awaits(p *state.Pod) bool {
	return p.Phase == state.Leaving && s.cluster.Now.Sub(p.LeavingSince)-p.Spec.GracePeriod < s.job.Patience().Timeout
}

// drain takes away those of the pods that the job awaits.
func (s *Search) drain(pods []*state.Pod) {
	defer s.ledger.Budget.Refund(s.ledger.Budget.Spent())
	for _, p := range pods {
		if s.awaits(p) {
			s.txn.Remove(p)
		}
	}
}

// Preempt finds the job the room of pods that are leaving, and victims where that is not enough.
func (s *Search) Preempt() (Plan, *Blocker) {
	if s.preemption == nil {
		s.preemption = &preemption{blocker: Blocker{Kind: NoVictims}}
	}
	p := s.preemption
	p.search, p.mayReclaim = s, s.couldReclaim()
	plan, blocker := p.planOnce()
	s.txn.Rollback(0)
	if blocker.Is(Unfinished) {
		return Plan{}, blocker
	}
	if s.memory.noVictims, s.memory.scanned = nil, p.scanned(); blocker != nil {
		p.blocker.ByRules = s.metRules
		s.memory.noVictims = new(p.blocker)
	}
	return plan, s.memory.noVictims
}

func (p *preemption) plan() (Plan, *Blocker) {
	s := p.search
	// For one pod, only the nodes that it might use are drained, since thousands of preemptors may have victims leaving.
	s.lift()
	if p.owed, p.nearLimit = s.Owed(), s.nearLimit(); s.job.Gang != nil || p.nearLimit {
		s.drain(s.cluster.LeavingPods())
		if blocker := s.assemble(awaitingDepartures, strategy{}); blocker == nil || blocker.Kind == Unfinished {
			return Plan{Assignments: s.txn.Assignments()}, blocker
		}
	}
	if c := s.open(); c != nil {
		return p.evictInOneDomain(c)
	}
	return p.evict()
}

// evict tries each order of the members, and leaves the first that succeeds in the transaction.
func (p *preemption) evict() (Plan, *Blocker) {
	s := p.search
	orders, start := s.orders(), s.txn.Checkpoint()
	if p.misfit = nil; len(orders) > 1 {
		orders = append(orders, everyOrder)
	}
	for _, order := range orders {
		a := s.attempt(evicting, order, strategy{})
		blocker := s.once(a, func() *Blocker { return p.attempt(a, start) })
		if blocker == nil || blocker.Kind == Unfinished {
			return Plan{Assignments: s.txn.Assignments(), Victims: victimsOf(p.evictions)}, blocker
		}
		if s.txn.Rollback(start); p.misfit == nil && blocker.Misfit != nil {
			p.misfit = blocker.Misfit.Pod
		}
	}
	return Plan{}, &p.blocker
}

// attempt makes room for the members in one order, gives back the victims that they turn out not to need,
// and leaves the outcome in the transaction.
func (p *preemption) attempt(a attempt, start state.Checkpoint) *Blocker {
	s, members := p.search, p.search.job.Members
	if a.order != everyOrder {
		if members = s.membersIn(a.order, device.Ever); members == nil {
			return unfinished
		}
	}
	p.resume(a)
	var blocker *Blocker
	if a.order == everyOrder {
		blocker = p.evictAll()
	} else if blocker = p.reclaimQuota(); blocker == nil {
		blocker = s.fill(members, p.placeOne)
	}
	if blocker == nil {
		blocker = p.reprieveAcrossNodes()
	}
	if blocker.Is(Unfinished) {
		s.stop(a)
	}
	if blocker == nil && !p.confirm(start) {
		p.volatile, blocker = true, &p.blocker
	}
	return blocker
}

// resume makes again the evictions and assignments of an unfinished attempt, or else starts afresh.
func (p *preemption) resume(a attempt) {
	s, earlier := p.search, p.evictions
	if p.evictions, p.cost, p.epoch = nil, (jobCost{}), p.epoch+1; a != s.stoppedIn {
		p.scans = map[*state.Class]*scan{}
		return
	}
	spent := s.ledger.Budget.Spent()
	for _, e := range earlier {
		if p.take(e.target, false) {
			p.evictions[len(p.evictions)-1].needed = e.needed
		}
	}
	s.ledger.Budget.Refund(spent)
	// What was needed for the plan as it stood may not be, if any of that has been lost.
	if s.resume(a); len(p.evictions) < len(earlier) || !s.job.Done() {
		for _, e := range p.evictions {
			e.needed = false
		}
	}
}

// placeOne places a member where that does the least harm.
func (p *preemption) placeOne(pod *state.Pod) *Blocker {
	s := p.search
	blocker := s.placeOne(pod, strategy{})
	// The first node is nearly always enough.
	for _, most := range []int{1, len(s.ledger.Nodes())} {
		if (blocker.Is(NoRoom) || blocker.Is(RulesReject)) && p.drainNodesFor(pod, most) {
			blocker = s.placeOne(pod, strategy{})
		}
	}
	if !blocker.Is(NoRoom) && !blocker.Is(RulesReject) {
		return blocker
	}
	best, finished := p.cheapestNode(pod)
	switch {
	case !finished:
		return unfinished
	case best == nil:
		return blocker
	}
	p.enter(best.node)
	for _, e := range best.evictions {
		p.take(e.target, false)
	}
	p.epoch++
	return s.placeOne(pod, strategy{})
}

// drainNodesFor drains at most so many nodes where the pod then fits, and reports whether there were any.
func (p *preemption) drainNodesFor(pod *state.Pod, most int) bool {
	s := p.search
	if !s.cluster.AnyLeaving() {
		return false
	}
	var awaited []*state.Pod
	q := strategy{horizon: device.Drained}.query(pod)
	q.Shape, _ = s.OpenShape(pod)
	for node := range s.ledger.Ranked(q) {
		leaving := slices.DeleteFunc(s.cluster.PodsOn(node), func(other *state.Pod) bool { return !s.awaits(other) })
		if awaited = append(awaited, leaving...); len(leaving) > 0 {
			if most--; most == 0 {
				break
			}
		}
	}
	s.drain(awaited)
	return len(awaited) > 0
}

// possibleVictims returns the pods on some nodes that match and that the job may evict, least important first.
// It returns nil if there are more than so many.
func (p *preemption) possibleVictims(among []*ledger.Node, most int, matches func(*state.Pod) bool) (pods []*state.Pod) {
	p.cost.on = nil
	for _, node := range among {
		for _, claim := range node.Claims() {
			if pod := state.PodOf(claim); pod != nil && matches(pod) && p.mayEvict(pod, nil) {
				pods = append(pods, pod)
			}
		}
		if len(pods) > most {
			return nil
		}
	}
	p.search.ledger.Budget.Spend(10 * len(pods))
	slices.SortFunc(pods, p.leastImportantFirst)
	return pods
}

// reclaimQuota takes other queues' pods, and any that yield, until the job is within the limits that it shares with them.
func (p *preemption) reclaimQuota() *Blocker {
	s := p.search
	// The test is of the whole job, so it is made before any member is placed.
	if len(s.txn.Assignments()) > 0 {
		return nil
	}
	for excess := s.overLimit(); excess != nil; excess = s.overLimit() {
		if excess.Other != "" {
			return &p.blocker
		}
		spent, nodes := s.ledger.Budget.Spent(), s.ledger.Nodes()
		if !excess.Shared(s.job.Lead.Queue) {
			nodes = s.cluster.YieldingNodesBefore(nil)
		}
		for _, pod := range p.possibleVictims(nodes, math.MaxInt, func(pod *state.Pod) bool {
			return (pod.Queue != s.job.Lead.Queue || pod.Yields) && pod.Queue.Under(excess.Queue) && excess.Counts(pod.Cost, pod.Cards)
		}) {
			if p.take(pod, true) && !excess.Stands() {
				break
			}
		}
		if s.ledger.Budget.Refund(spent); excess.Stands() {
			return &p.blocker
		}
	}
	return nil
}

// evictAll is the last resort for a gang of unlike members, where the cheapest room for one may be the only room
// for another. It takes every pod that it may, if they are few.
func (p *preemption) evictAll() *Blocker {
	if p.search.job.Done() {
		return nil
	}
	for _, pod := range p.possibleVictims(p.search.nodesFor(nil), maxClearedPods, func(*state.Pod) bool { return true }) {
		p.take(pod, true)
	}
	if len(p.evictions) == 0 {
		return &p.blocker
	}
	return p.search.assemble(0, strategy{})
}

// confirm makes the plan again from the start, and reports whether all of it is allowed. So far the job was reckoned
// at its least cost, which dearer members or larger cards may have passed.
func (p *preemption) confirm(start state.Checkpoint) bool {
	s, assignments, evictions := p.search, p.search.txn.Assignments(), p.evictions
	var cost ledger.Totals
	var cards ledger.ByModel
	for _, a := range assignments {
		cost, cards = cost.Plus(a.Pod.Cost), cards.Plus(a.Pod.Cards)
	}
	s.txn.Rollback(start)
	p.evictions, p.cost = nil, jobCost{totals: cost, guarantors: guarantorsOf(s.job.Lead.Queue, cards), exact: true}
	for _, e := range evictions {
		if e.target.Phase == state.Placed && !p.take(e.target, false) {
			return false
		}
	}
	for _, a := range assignments {
		s.drain(s.cluster.PodsOn(s.ledger.Node(a.Node)))
	}
	// A member that was moved to spare a victim may have been placed after one that needs it by affinity.
	for range 2 {
		s.assignAll(assignments, strategy{})
	}
	return s.job.Done() && p.withinBudgets(nil)
}

func victimsOf(evictions []*eviction) (pods []*state.Pod) {
	for _, e := range evictions {
		pods = append(pods, e.pods...)
	}
	return pods
}
