package plan

import (
	"cmp"
	"math"
	"slices"

	"github.com/kerf-sh/kerf/allocator/internal/device"
	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/quota"
	"github.com/kerf-sh/kerf/allocator/internal/state"
)

// A member's node is chosen from at most maxCandidates where eviction would work. A gang's classes divide those,
// down to minCandidates each. Only minCandidates are compared if Rules apply, which make each far costlier.
const maxCandidates, minCandidates = 100, 10

// A candidate is a node where evictions would let a pod in.
type candidate struct {
	node      *ledger.Node
	evictions []*eviction
	harm      harm
	// epoch is the preemption's when the evictions were chosen.
	epoch int
}

// A scan is the search for candidates, which the members of a class share. So a gang looks at each node about once.
type scan struct {
	unseen []*ledger.Node
	// candidates are sorted, least harmful first, and there are to be at most want of them.
	candidates []*candidate
	want       int
}

// scanned records a search that found no victims for one pod, and would find none on the same nodes until they change.
type scanned struct {
	// version is the job's, and is zero if there was no such search. The others are the ledger's and the cluster's.
	version, changes, priorityGeneration uint64
}

func (p *preemption) scanned() scanned {
	s := p.search
	if s.job.Gang != nil || len(s.confinements) > 0 || p.nearLimit || s.generation != s.cluster.Generation || len(p.evictions) > 0 ||
		p.volatile || p.mayReclaim || s.metRules || p.blocker.ByBudgets || !p.blocker.Until.IsZero() {
		return scanned{}
	}
	return scanned{s.job.Version, s.ledger.Changes(), s.cluster.PriorityGeneration}
}

func (p *preemption) scanFor(pod *state.Pod) *scan {
	s := p.search
	if known := p.scans[pod.Class]; known != nil {
		return known
	}
	fresh := &scan{want: max(maxCandidates/len(s.job.Classes), minCandidates)}
	if s.cluster.RulesFor(pod) != nil {
		fresh.want = minCandidates
	}
	if last := s.memory.scanned; s.confinementOf(pod.TaskGroup) != nil {
		fresh.unseen = s.nodesFor(pod.TaskGroup)
	} else if last.version == s.job.Version && last.priorityGeneration == s.cluster.PriorityGeneration &&
		!p.mayReclaim && !s.job.Nominated() {
		fresh.unseen = slices.Collect(s.ledger.ChangedSince(last.changes))
	} else {
		fresh.unseen = p.nodesByIdleness()
	}
	p.scans[pod.Class] = fresh
	return fresh
}

// withPossibleVictims leaves out the nodes with no pod of a queue that the job may take from. Among many queues, that is most.
func (p *preemption) withPossibleVictims(nodes []*ledger.Node) []*ledger.Node {
	s := p.search
	p.cost.on = nil
	transfer, preempts := quota.Transfer{Taker: s.job.Lead.Queue, Gained: p.remainingCost()}, s.couldPreempt()
	transfer.Guarantor = p.cost.guarantors.any()
	names := s.cluster.NodesOfQueues(func(leaf *quota.Queue) bool {
		transfer.Giver = leaf
		return !leaf.Protection().NeverEvict &&
			(preempts && quota.PriorityDecides(transfer.Taker, leaf) || p.mayReclaim && transfer.Grounds() != quota.NoGrounds)
	})
	if names == nil {
		return nodes
	}
	return slices.DeleteFunc(slices.Clone(nodes), func(node *ledger.Node) bool { return !names[node.Name] })
}

// cheapestNode returns the least harmful evictions that let the pod in, or nil. It leaves no trace.
func (p *preemption) cheapestNode(pod *state.Pod) (best *candidate, finished bool) {
	scan, ideal := p.scanFor(pod), p.leastHarm()
	for !p.search.ledger.Budget.Exhausted() {
		var node *ledger.Node
		switch found := scan.candidates; {
		case len(found) == 1 && p.runsIntoBudget(found[0]):
			// To learn of it from the first candidate saves finding a hundred that a budget protects.
			continue
		case len(scan.unseen) > 0 && len(found) < scan.want && (len(found) == 0 || ideal.compare(found[0].harm) < 0):
			node, scan.unseen = scan.unseen[0], scan.unseen[1:]
		case len(found) == 0:
			return nil, true
		case found[0].epoch != p.epoch:
			node, scan.candidates = found[0].node, found[1:]
		case p.runsIntoBudget(found[0]):
			continue
		default:
			return found[0], true
		}
		if c := p.evaluate(pod, node); c != nil {
			at, _ := slices.BinarySearchFunc(scan.candidates, c, func(x, y *candidate) int {
				return cmp.Or(x.harm.compare(y.harm), x.node.Position()-y.node.Position())
			})
			scan.candidates = slices.Insert(scan.candidates, at, c)
		}
	}
	return nil, false
}

// runsIntoBudget reports whether the candidate is the first that a disruption budget refuses. All are then to be evaluated again.
func (p *preemption) runsIntoBudget(c *candidate) bool {
	if p.checkBudgets || c.epoch != p.epoch || p.withinBudgets(victimsOf(c.evictions)) {
		return false
	}
	p.checkBudgets, p.epoch = true, p.epoch+1
	return true
}

// enter prepares to take pods from a node.
func (p *preemption) enter(node *ledger.Node) {
	p.reckonOn(node)
	p.search.drain(p.search.cluster.PodsOn(node))
}

// evaluate tries the node's pods in order of importance, and then again starting from each card or place. It leaves no trace.
func (p *preemption) evaluate(pod *state.Pod, node *ledger.Node) *candidate {
	s, evictable := p.search, p.evictableOn(node, pod)
	if evictable == nil {
		return nil
	}
	defer s.txn.Rollback(s.txn.Checkpoint())
	p.enter(node)
	slices.SortFunc(evictable, p.leastImportantFirst)
	s.ledger.Budget.Spend(4 * len(evictable))
	best := p.fewestIn(evictable, pod, node)
	if asks := pod.Shape.Asks; len(asks) == 0 || asks[0].Cards == len(node.Cards) && !pod.Shape.MIG ||
		best != nil && p.unbeatable(best, evictable) {
		return best
	}
	for order := range otherOrders(evictable, node, pod.Shape) {
		if best != nil && s.ledger.Budget.Exhausted() {
			break
		}
		s.ledger.Budget.Spend(len(evictable))
		if other := p.fewestIn(order, pod, node); other != nil && (best == nil || other.harm.compare(best.harm) < 0) {
			best = other
		}
	}
	return best
}

// unbeatable reports whether no other choice among a node's pods, least important first, could do less harm.
func (p *preemption) unbeatable(c *candidate, evictable []*state.Pod) bool {
	if c.harm.pods != 1 || c.evictions[0].target != evictable[0] {
		return c.harm.pods == 0
	}
	return !slices.ContainsFunc(evictable, func(other *state.Pod) bool { return p.search.workOf(other) < c.harm.lost })
}

// evictableOn returns the node's pods that the job may evict, or nil if the pod would not fit even with them all gone.
// It rules out most nodes without touching the ledger.
func (p *preemption) evictableOn(node *ledger.Node, pod *state.Pod) []*state.Pod {
	s := p.search
	if s.ledger.Budget.Spend(1 + 3*len(node.Claims())/2); !node.Present() || !pod.Shape.Suits(node) {
		return nil
	}
	p.reckonOn(node)
	evictable, gone := make([]*state.Pod, 0, 32), make([]*ledger.Claim, 0, 32)
	// Fetching all first lets the processor overlap its cache misses, which are most of a scan's cost.
	others := make([]*state.Pod, 0, 32)
	for _, claim := range node.Claims() {
		others = append(others, state.PodOf(claim))
	}
	for i, other := range others {
		switch claim := node.Claims()[i]; {
		case other == nil:
		case p.mayEvict(other, nil) && (!p.checkBudgets || p.budgetsAllow([]*state.Pod{other})):
			evictable, gone = append(evictable, other), append(gone, claim)
		case s.awaits(other):
			gone = append(gone, claim)
		}
	}
	if len(gone) == 0 {
		return nil
	}
	// A model at its limit opens only if pods under that limit go.
	shape, closedBy := s.OpenShape(pod)
	if closedBy != nil && slices.ContainsFunc(evictable, func(other *state.Pod) bool { return other.Queue.Under(pod.Queue.TopLimit()) }) {
		shape = pod.Shape
	}
	if !s.ledger.FitsWithout(shape, node, gone) {
		return nil
	}
	return append([]*state.Pod{}, evictable...)
}

// byEachCard yields, for each card that the pods use, those on that card first, and then the rest from the emptiest card on.
func byEachCard(pods []*state.Pod, node *ledger.Node) func(func([]*state.Pod) bool) {
	cards := make([]*device.Card, len(node.Cards))
	for i := range cards {
		cards[i] = &node.Cards[i]
	}
	slices.SortStableFunc(cards, func(x, y *device.Card) int { return cmp.Compare(x.Taken[device.Now].Slots, y.Taken[device.Now].Slots) })
	order := slices.Clone(pods)
	for _, card := range slices.Backward(cards) {
		order, _ = usersFirst(order, card)
	}
	return func(yield func([]*state.Pod) bool) {
		for _, card := range cards {
			if first, users := usersFirst(order, card); users > 0 && !yield(first) {
				return
			}
		}
	}
}

func usersFirst(pods []*state.Pod, card *device.Card) (order []*state.Pod, users int) {
	order = make([]*state.Pod, 0, len(pods))
	for _, p := range pods {
		if p.Claim.Uses(card.Spec.UUID) {
			order, users = slices.Insert(order, users, p), users+1
		} else {
			order = append(order, p)
		}
	}
	return order, users
}

// fewestIn takes pods in order until the pod fits on the node, and then gives back each that it can do without.
// It returns nil if they are not enough, and leaves no trace.
func (p *preemption) fewestIn(order []*state.Pod, pod *state.Pod, node *ledger.Node) *candidate {
	s, earlier := p.search, len(p.evictions)
	defer func() { p.evictions = p.evictions[:earlier] }()
	defer s.txn.Rollback(s.txn.Checkpoint())
	fits := func() bool {
		shape, _ := s.OpenShape(pod)
		return s.ledger.Fits(ledger.Query{Shape: shape, Policy: ledger.FirstFit}, node) && s.filterFor(pod, strategy{}).reject(node) == ""
	}
	enough := fits()
	for ; !enough && len(order) > 0; order = order[1:] {
		enough = p.take(order[0], p.checkBudgets) && fits()
	}
	if !enough {
		return nil
	}
	// The last was needed beside all the others, and so beside fewer.
	for i := len(p.evictions) - 2; i >= earlier; i-- {
		p.reprieve(p.evictions[i], fits)
	}
	evictions := slices.Clone(p.evictions[earlier:])
	return &candidate{node, evictions, s.harmOf(evictions, pod), p.epoch}
}

// A harm is compared field by field, and less is better.
type harm struct {
	// The highest priorities leave out the victims that yield.
	highestQueuePriority, highestPriority int32
	// lost is the work that the victims have done, for each member that it makes room for.
	lost        float64
	gangs, pods int
	// inelastic counts the victims that are not elastic members, and busy those that are not idle.
	inelastic, busy int
	prioritySum     int64
}

func (h harm) compare(other harm) int {
	return cmp.Or(cmp.Compare(h.highestQueuePriority, other.highestQueuePriority), cmp.Compare(h.highestPriority, other.highestPriority),
		cmp.Compare(h.lost, other.lost), h.gangs-other.gangs, h.pods-other.pods,
		h.inelastic-other.inelastic, h.busy-other.busy, cmp.Compare(h.prioritySum, other.prioritySum))
}

func (s *Search) harmOf(evictions []*eviction, member *state.Pod) harm {
	h := harm{highestQueuePriority: math.MinInt32, highestPriority: math.MinInt32}
	for _, e := range evictions {
		if len(e.pods) > 1 {
			h.gangs++
		}
		if h.pods += len(e.pods); e.whole || e.target.Group == nil {
			h.inelastic += len(e.pods)
		}
		served := float64(s.membersServed(e, member))
		for _, pod := range e.pods {
			h.lost += s.workOf(pod) / served
			if h.prioritySum += int64(pod.Priority); !pod.Yields {
				h.highestQueuePriority = max(h.highestQueuePriority, pod.Queue.Protection().Priority)
				h.highestPriority = max(h.highestPriority, pod.Priority)
			}
			if !pod.Idle {
				h.busy++
			}
		}
	}
	return h
}

// membersServed returns for how many members like this one an eviction makes room, and at least 1. Without that,
// a gang would end four jobs of one node each, where one job of four nodes has less to lose than they together.
func (s *Search) membersServed(e *eviction, member *state.Pod) (served int) {
	if s.job.Gang == nil || len(e.pods) == 1 {
		return 1
	}
	for _, pod := range e.pods {
		if spare := pod.Cost.Minus(s.cluster.CostOf(member.Class)); spare[ledger.CardMemoryMiB] >= 0 && spare[ledger.Shares] >= 0 {
			served++
		}
	}
	missing, _ := s.job.Gang.Shortfall()
	return max(min(served, missing, len(member.Class.Pods)), 1)
}

// leastHarm is one that no eviction can beat.
func (p *preemption) leastHarm() harm {
	c, queue := p.search.cluster, p.search.job.Lead.Queue
	least := harm{highestQueuePriority: queue.Protection().Priority, highestPriority: c.LowestPreemptible(queue), pods: 1, inelastic: 1}
	if p.mayReclaim {
		least.highestQueuePriority, least.highestPriority = c.Queues.LowestPriority(), c.LowestPriority()
	}
	if least.prioritySum = int64(least.highestPriority); c.AnyElastic() {
		least.inelastic = 0
	}
	if !c.AnyIdle() {
		least.busy = 1
	}
	if p.search.couldTakeYielding() {
		least.highestQueuePriority, least.highestPriority, least.prioritySum = math.MinInt32, math.MinInt32, int64(c.LowestPriority())
	}
	return least
}

// leastImportantFirst puts first the pods that yield. It then orders by their queues' priority and their own; then elastic members, pods on
// their own and gangs; then idle pods, and those with the least work to lose; then the largest, since fewer are needed; then the youngest.
func (p *preemption) leastImportantFirst(x, y *state.Pod) int {
	rank := func(pod *state.Pod) int {
		switch {
		case pod.Group == nil:
			return 1
		case pod.BreaksGang():
			return 2
		}
		return 0
	}
	c := cmp.Or(trueFirst(x.Yields, y.Yields), cmp.Compare(x.Queue.Protection().Priority, y.Queue.Protection().Priority),
		cmp.Compare(x.Priority, y.Priority), rank(x)-rank(y), trueFirst(x.Idle, y.Idle), cmp.Compare(p.search.minutesRun(x), p.search.minutesRun(y)))
	if queues := p.search.cluster.Queues; c == 0 && x.Cost != y.Cost {
		c = cmp.Compare(queues.DominantShare(y.Cost), queues.DominantShare(x.Cost))
	}
	if c != 0 {
		return c
	}
	return state.ByAge(y, x)
}
