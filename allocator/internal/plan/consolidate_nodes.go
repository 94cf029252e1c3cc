package plan

import (
	"cmp"
	"math"
	"slices"

	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/state"
)

const (
	// maxMoveOptions is how many nodes where moves would work are compared for a member.
	maxMoveOptions = 100
	// maxSubsetTrials bounds the search through the choices among some pods, which is exact for up to six.
	maxSubsetTrials = 64
)

// A moveOption is a node where moves would let a member in.
type moveOption struct {
	node  *ledger.Node
	moved []*state.Pod
	// epoch is the consolidation's when the pods were chosen.
	epoch int
}

// A moveScan is the search for options, which the members of a class share.
type moveScan struct {
	unseen []*ledger.Node
	// possible holds the nodes that have been glanced at, the lowest bound first once all have been.
	possible []possibleNode
	// options are sorted, cheapest first.
	options []*moveOption
}

// A possibleNode might do, and would lose at least so much work.
type possibleNode struct {
	node  *ledger.Node
	bound float64
}

func (c *consolidation) scanFor(member *state.Pod) *moveScan {
	if c.scans[member.Class] == nil {
		c.scans[member.Class] = &moveScan{unseen: slices.Clone(c.search.nodesFor(member.TaskGroup))}
	}
	return c.scans[member.Class]
}

// cheapestOption returns the first of the scan's options once that is up to date and no node can beat it, or nil if there is none.
func (c *consolidation) cheapestOption(scan *moveScan, member *state.Pod) (_ *moveOption, finished bool) {
	for !c.search.ledger.Budget.Exhausted() {
		var node *ledger.Node
		switch found := scan.options; {
		case len(scan.unseen) > 0:
			c.glance(scan, member)
			continue
		case len(found) > 0 && found[0].epoch != c.epoch:
			node, scan.options = found[0].node, found[1:]
		case len(scan.possible) > 0 && (len(found) == 0 || len(found) < maxMoveOptions && cheaper(scan.possible[0].bound, c.workOf(found[0].moved...))):
			node, scan.possible = scan.possible[0].node, scan.possible[1:]
		case len(found) == 0:
			return nil, true
		default:
			return found[0], true
		}
		if o := c.evaluate(node, member); o != nil {
			at, _ := slices.BinarySearchFunc(scan.options, o, func(x, y *moveOption) int {
				return cmp.Or(c.compare(x.moved, y.moved), x.node.Position()-y.node.Position())
			})
			scan.options = slices.Insert(scan.options, at, o)
		}
	}
	return nil, false
}

// glance rules out the next node if the member would not fit there with every movable pod gone.
func (c *consolidation) glance(scan *moveScan, member *state.Pod) {
	node := scan.unseen[0]
	if movable, leaving := c.podsOn(node, member); len(movable)+len(leaving) > 0 && c.fitsWithout(member, node, movable, leaving) {
		bound := 0.0
		if len(leaving) == 0 {
			bound = c.leastWork(node, member, movable)
		}
		scan.possible = append(scan.possible, possibleNode{node, bound})
	}
	if scan.unseen = scan.unseen[1:]; len(scan.unseen) == 0 {
		slices.SortStableFunc(scan.possible, func(x, y possibleNode) int { return cmp.Compare(x.bound, y.bound) })
	}
}

// leastWork is a lower bound on the work that moves from the node would lose: that of its cheapest pod,
// or if it is more, the card memory that the member lacks times the least work per MiB of any pod.
func (c *consolidation) leastWork(node *ledger.Node, member *state.Pod, movable []*state.Pod) float64 {
	c.search.ledger.Budget.Spend(2*len(movable) + len(node.Cards))
	cheapest, perMiB := math.Inf(1), math.Inf(1)
	for _, p := range movable {
		work := c.workOf(p)
		cheapest, perMiB = min(cheapest, work), min(perMiB, work/float64(max(p.Cost[ledger.CardMemoryMiB], 1)))
	}
	if len(member.Shape.Asks) == 0 {
		return cheapest
	}
	ask, lacking := &member.Shape.Asks[0], make([]int64, 0, 16)
	for i := range member.Shape.UsableCards(node).All() {
		card := &node.Cards[i]
		lacking = append(lacking, max(ask.LoadOn(card).MemoryMiB-card.Free().MemoryMiB, 0))
	}
	slices.Sort(lacking)
	var mib int64
	for _, each := range lacking[:min(ask.Cards, len(lacking))] {
		mib += each
	}
	return max(cheapest, float64(mib)*perMiB)
}

// podsOn returns those that may be moved for the member, and those that are leaving anyway.
func (c *consolidation) podsOn(node *ledger.Node, member *state.Pod) (movable, leaving []*state.Pod) {
	s := c.search
	if s.ledger.Budget.Spend(1 + 2*len(node.Claims())); !node.Present() || !member.Shape.Suits(node) {
		return nil, nil
	}
	for _, claim := range node.Claims() {
		switch p := state.PodOf(claim); {
		case p == nil:
		case s.awaits(p):
			leaving = append(leaving, p)
		case c.mayMove(p) && !c.stuck[p] && (p.Group == nil || p.Group != member.Group):
			movable = append(movable, p)
		}
	}
	return movable, leaving
}

func (c *consolidation) fitsWithout(member *state.Pod, node *ledger.Node, moved, leaving []*state.Pod) bool {
	gone := make([]*ledger.Claim, 0, 32)
	for _, pods := range [...][]*state.Pod{moved, leaving} {
		for _, p := range pods {
			gone = append(gone, &p.Claim)
		}
	}
	return c.search.ledger.FitsWithout(member.Shape, node, gone)
}

// fitsSomewhere is a quick test of whether the pod's replacement has anywhere to go.
func (c *consolidation) fitsSomewhere(p *state.Pod) bool {
	l, shape := c.search.ledger, c.cluster.ShapeOfReplacement(p)
	fits, known := c.hasRoom[shape.Key]
	if !known {
		// A ranking that the budget has cut short proves nothing.
		if fits = l.Best(ledger.Query{Shape: shape, Policy: ledger.BestFit}) != nil; !fits && l.Budget.Exhausted() {
			return true
		}
		c.hasRoom[shape.Key] = fits
	}
	return fits
}

// evaluate chooses the pods to move from a node: among them all, and then among those that each card puts first.
func (c *consolidation) evaluate(node *ledger.Node, member *state.Pod) *moveOption {
	movable, leaving := c.podsOn(node, member)
	movable = c.costliestFirst(slices.DeleteFunc(movable, func(p *state.Pod) bool { return !c.fitsSomewhere(p) }))
	choice := subset{consolidation: c, fits: func(moved []*state.Pod) bool { return c.fitsWithout(member, node, moved, leaving) }}
	if !node.Present() || !choice.fits(movable) {
		return nil
	}
	choice.among(movable)
	if asks := member.Shape.Asks; len(asks) > 0 && asks[0].Cards < len(node.Cards) && 1<<min(len(movable), 16) > maxSubsetTrials {
		slices.Reverse(movable)
		for order := range byEachCard(movable, node) {
			enough := 1
			for enough < len(order) && (!choice.fits(order[:enough]) || shareCard(order[0], order[enough])) {
				enough++
			}
			choice.among(c.costliestFirst(order[:enough]))
		}
	}
	if !choice.found {
		return nil
	}
	return &moveOption{node, choice.best, c.epoch}
}

func shareCard(x, y *state.Pod) bool {
	for _, charge := range x.Claim.Charges {
		if y.Claim.Uses(charge.UUID) {
			return true
		}
	}
	return false
}

// A subset is the search for the cheapest pods of one node that are enough to move.
type subset struct {
	*consolidation
	fits   func(moved []*state.Pod) bool
	best   []*state.Pod
	found  bool
	trials int
}

// among looks for a better choice among pods that are enough together, the costliest first.
func (s *subset) among(pods []*state.Pod) {
	s.trials = max(maxSubsetTrials, len(pods))
	s.decide(nil, pods)
}

// decide has the first of the open pods stay, if the others are enough, and then has it move.
func (s *subset) decide(chosen, open []*state.Pod) {
	if len(s.moved)+len(chosen) > maxMovesForJob || s.found && s.compare(chosen, s.best) >= 0 {
		return
	}
	if len(open) == 0 {
		s.best, s.found = chosen, true
		return
	}
	if s.trials--; s.trials < 0 {
		return
	}
	if s.fits(slices.Concat(chosen, open[1:])) {
		s.decide(chosen, open[1:])
	}
	s.decide(append(slices.Clip(chosen), open[0]), open[1:])
}
