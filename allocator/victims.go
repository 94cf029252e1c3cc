package allocator

import (
	"cmp"
	"math"
	"slices"

	"github.com/kerf-sh/kerf/allocator/internal/ledger"
)

// The search for victims stops after this many nodes where eviction would work. Rules make each far costlier.
const (
	maxRaidedNodes          = 100
	maxRaidedNodesWithRules = 10
)

// A room is a way to make space for one pod on one node.
type room struct {
	targets []*pod
	cardMiB int64
	harm    harm
}

// A harm is compared field by field, and less is better.
type harm struct {
	highestPriority int32
	gangs           int
	pods            int
	// inelastic counts the victims that are not a group's surplus.
	inelastic   int
	prioritySum int64
}

func (h harm) less(other harm) bool {
	return cmp.Or(cmp.Compare(h.highestPriority, other.highestPriority), h.gangs-other.gangs, h.pods-other.pods,
		h.inelastic-other.inelastic, cmp.Compare(h.prioritySum, other.prioritySum)) < 0
}

// cheapestRoom finds the least harmful evictions that let the pod in, or nil. It leaves no trace.
func (r *raid) cheapestRoom(p *pod) *room {
	budget := maxRaidedNodes
	if r.judge(p).podRules() != nil {
		budget = maxRaidedNodesWithRules
	}
	ideal := r.leastHarm()
	var best *room
	nodes, _ := r.ledger.Fitting(way{policy: ledger.FirstFit, horizon: ledger.Ever}.query(p))
	for _, node := range nodes {
		found := r.roomOn(p, node)
		if found == nil {
			continue
		}
		if best == nil || found.harm.less(best.harm) {
			best = found
		}
		if budget--; budget == 0 || !ideal.less(best.harm) {
			break
		}
	}
	return best
}

// leastHarm is a harm that cannot be beaten.
func (r *raid) leastHarm() harm {
	least := harm{highestPriority: math.MaxInt32, pods: 1, inelastic: 1}
	for priority := range r.placedByPriority {
		least.highestPriority = min(least.highestPriority, priority)
	}
	least.prioritySum = int64(least.highestPriority)
	for _, g := range r.groups {
		if g.placed > 0 && g.present() > g.minimum() {
			least.inelastic = 0
			break
		}
	}
	return least
}

// roomOn tries the node's pods in order of importance, and then again starting from each card.
func (r *raid) roomOn(p *pod, node *ledger.Node) *room {
	_, r.cardMiB = node.CardSizes()
	var prey []*pod
	for _, claim := range node.Claims() {
		if v, ok := claim.Owner.(*pod); ok && v.state == placed && r.mayEvict(v, claim.Totals()) {
			prey = append(prey, v)
		}
	}
	if len(prey) == 0 {
		return nil
	}
	slices.SortFunc(prey, r.leastImportantFirst)
	best := r.minimalRoom(p, node, prey)
	if len(p.Asks) == 0 {
		return best
	}
	emptiestFirst := slices.Clone(node.Cards)
	slices.SortStableFunc(emptiestFirst, func(x, y ledger.Card) int { return cmp.Compare(x.Taken().Slots, y.Taken().Slots) })
	for _, first := range emptiestFirst {
		place := func(v *pod) int {
			if v.claim.Uses(first.Spec.UUID) {
				return -1
			}
			if i := slices.IndexFunc(emptiestFirst, func(card ledger.Card) bool { return v.claim.Uses(card.Spec.UUID) }); i >= 0 {
				return i
			}
			return len(emptiestFirst)
		}
		order := slices.SortedStableFunc(slices.Values(prey), func(x, y *pod) int { return place(x) - place(y) })
		if place(order[0]) >= 0 {
			continue
		}
		if found := r.minimalRoom(p, node, order); found != nil && (best == nil || found.harm.less(best.harm)) {
			best = found
		}
	}
	return best
}

// minimalRoom takes pods in order until p fits, and then gives back each that it can do without.
func (r *raid) minimalRoom(p *pod, node *ledger.Node, order []*pod) *room {
	start := r.checkpoint()
	defer r.rollback(start)
	fits := func() bool {
		return r.ledger.Fits(way{policy: ledger.FirstFit}.query(p), node) && r.judge(p).reject(node) == ""
	}
	var targets []*pod
	enough := false
	for _, v := range order {
		if v.state == placed && r.take(v) {
			targets = append(targets, v)
			if enough = fits(); enough {
				break
			}
		}
	}
	if !enough {
		return nil
	}
	// The last was needed beside all the others, and so beside fewer.
	for i := len(targets) - 2; i >= 0; i-- {
		r.rollback(start)
		if fewer := slices.Delete(slices.Clone(targets), i, i+1); r.takeAll(fewer) && fits() {
			targets = fewer
		}
	}
	r.rollback(start)
	return &room{targets, r.cardMiB, r.harmOf(targets)}
}

// harmOf takes the targets, and weighs what that did.
func (r *raid) harmOf(targets []*pod) harm {
	h := harm{highestPriority: math.MinInt32}
	for _, target := range targets {
		if target.state != placed {
			continue
		}
		before, whole := len(r.victims), breaksGang(target)
		r.take(target)
		unit := r.victims[before:]
		if whole && len(unit) > 1 {
			h.gangs++
		}
		if h.pods += len(unit); whole || target.group == nil {
			h.inelastic += len(unit)
		}
		for _, v := range unit {
			h.highestPriority, h.prioritySum = max(h.highestPriority, v.priority()), h.prioritySum+int64(v.priority())
		}
	}
	return h
}

// leastImportantFirst orders by priority; then elastic members, pods on their own and gangs; then the
// largest, since fewer of them are needed; then the youngest, which has the least work to lose.
func (r *raid) leastImportantFirst(x, y *pod) int {
	class := func(p *pod) int {
		switch {
		case p.group == nil:
			return 1
		case breaksGang(p):
			return 2
		}
		return 0
	}
	return cmp.Or(cmp.Compare(x.priority(), y.priority()), class(x)-class(y),
		cmp.Compare(r.share(y.claim.Totals()), r.share(x.claim.Totals())), byAge(y, x))
}
