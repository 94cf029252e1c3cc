package ledger

import (
	"iter"
	"maps"
	"slices"

	"github.com/kerf-sh/kerf/allocator/internal/device"
)

// A Query asks where a shape fits, at a horizon, and how a policy rates each place.
type Query struct {
	Shape   *Shape
	Policy  Policy
	Horizon device.Horizon
}

func (l *Ledger) prepare(q Query) *fit {
	if l.forecast.due && learns(q.Policy) {
		l.makeForecast()
	}
	f := &l.scratch
	f.narrower, _ = q.Policy.(narrower)
	f.shape, f.Asks, f.policy, f.Horizon = q.Shape, q.Shape.Asks, q.Policy, q.Horizon
	return f
}

// Fits reports whether the shape fits on the node.
func (l *Ledger) Fits(q Query, node *Node) bool {
	_, ok := l.prepare(q).run(node, device.EveryCard)
	return ok
}

// Choose returns the shares that the policy gives the shape on the node.
func (l *Ledger) Choose(q Query, node *Node) ([]device.Share, bool) {
	f := l.prepare(q)
	if _, ok := f.run(node, device.EveryCard); !ok {
		return nil, false
	}
	return f.Shares(), true
}

// Alternatives returns the policy's choice on the node and then, for a search that must try everything,
// what it would choose as each card that it liked is ruled out. Cards in the same state count as one.
func (l *Ledger) Alternatives(q Query, node *Node) [][]device.Share {
	var alternatives [][]device.Share
	f := l.prepare(q)
	for within := device.EveryCard; ; {
		if _, ok := f.run(node, within); !ok {
			return alternatives
		}
		alternatives = append(alternatives, f.Shares())
		if len(f.Picks) == 0 {
			return alternatives
		}
		liked := &node.Cards[f.Picks[0].First()]
		within = within.Without(f.Picks[0].First())
		for i := range node.Cards {
			if card := &node.Cards[i]; q.Shape.Simple() && card.Taken == liked.Taken && device.SameMake(card, liked) && device.SameLayout(card, liked) {
				within = within.Without(i)
			}
		}
	}
}

// maxSkips is how many nodes that lack CPU or memory are passed over before a shape gets a ranking of its own.
const maxSkips = 16

// Ranked yields the nodes where the shape fits, best first. The ledger must not change meanwhile.
func (l *Ledger) Ranked(q Query) iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		var yielded, skips int
		// Where a policy looks only at cards, shapes that differ only in CPU and memory share one ranking.
		if len(q.Shape.Asks) > 0 && !readsHost(q.Policy) {
			l.ranking(Query{q.Shape.withoutHost(), q.Policy, q.Horizon}).walk(func(position int32) bool {
				node := l.present[position]
				if node.Lacks(&q.Shape.Host, q.Horizon) != "" {
					skips++
					return skips < maxSkips
				}
				yielded++
				return yield(node)
			})
			if skips < maxSkips {
				return
			}
		}
		l.ranking(q).walk(func(position int32) bool {
			yielded--
			return yielded >= 0 || yield(l.present[position])
		})
	}
}

// Best returns the first of Ranked, or nil.
func (l *Ledger) Best(q Query) *Node {
	for node := range l.Ranked(q) {
		return node
	}
	return nil
}

// Fitting returns those of the nodes where the shape fits, in their order, and how the policy rates each.
// For a caller that needs them all, it is quicker than Ranked.
func (l *Ledger) Fitting(q Query, among []*Node) ([]*Node, []device.Cost) {
	r := l.ranking(q)
	var nodes []*Node
	var costs []device.Cost
	l.Budget.Spend(len(among) / 4)
	for i, node := range among {
		if node.position < len(r.costs) && r.fits(node.position) {
			if nodes == nil {
				nodes, costs = slices.Grow(nodes, len(among)-i), slices.Grow(costs, len(among)-i)
			}
			nodes, costs = append(nodes, node), append(costs, r.costs[node.position])
		}
	}
	return nodes, costs
}

// Changes counts the ledger's changes, for ChangedSince.
func (l *Ledger) Changes() uint64 { return l.changes }

// ChangedSince yields the nodes that have changed since the given count, in the order that they last did.
// The ledger must not change meanwhile.
func (l *Ledger) ChangedSince(changes uint64) iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		var first *Node
		for node := l.newest; node != nil && node.changed > changes; node = node.older {
			first = node
		}
		for first != nil && yield(first) {
			first = first.newer
		}
	}
}

// FitsWithout reports whether the shape would fit on the node now, were some of its claims gone. It changes nothing.
func (l *Ledger) FitsWithout(shape *Shape, node *Node, gone []*Claim) bool {
	l.survey(node)
	draft, cards, notes := &l.draft, l.draft.Cards[:0], l.draft.notes[:0]
	*draft = *node
	notes = append(notes, node.notes...)
	draft.notes = notes
	draft.Detach(cards)
	for h := range draft.taken {
		draft.taken[h].Other = maps.Clone(draft.taken[h].Other)
	}
	for _, claim := range gone {
		draft.apply(claim, -1)
	}
	l.Budget.Spend(4 + len(gone))
	return l.Fits(Query{Shape: shape, Policy: FirstFit}, draft)
}

// SmallestCard returns the least memory that the shape's percentages can be of. It is 0 for a shape that has none,
// or can use no card.
func (l *Ledger) SmallestCard(shape *Shape) int64 {
	if !slices.ContainsFunc(shape.Asks, func(ask device.Ask) bool { return ask.MemoryPercent > 0 }) {
		return 0
	}
	smallest, known := l.smallest[shape.selection]
	if known {
		return smallest
	}
	for _, node := range l.present {
		for i := range shape.selectedCards(node).All() {
			if size := node.Cards[i].PhysicalMiB; (smallest == 0 || size < smallest) && shape.Rejection(node) == "" {
				smallest = size
			}
		}
	}
	if l.Budget.Spend(len(l.present)); l.smallest == nil || len(l.smallest) == maxRankings {
		l.smallest = map[selectionKey]int64{}
	}
	l.smallest[shape.selection] = smallest
	return smallest
}

// Suits reports whether the node is of a kind that the shape can use, however full it is.
func (s *Shape) Suits(node *Node) bool {
	return (len(s.Asks) == 0 || s.UsableCards(node) != 0) && s.Rejection(node) == ""
}

// Admits reports whether the shape fits on the node with exactly these shares.
func (l *Ledger) Admits(shape *Shape, horizon device.Horizon, node *Node, shares []device.Share) bool {
	l.Budget.Spend(3 * len(shape.Asks))
	return l.prepare(Query{shape, FirstFit, horizon}).on(node).Admits(shares) && node.Lacks(&shape.Host, horizon) == "" && shape.Rejection(node) == ""
}

// CardsFit reports whether the node's cards could take the shape now. It is quick, and may miss a tight fit of several containers.
func (l *Ledger) CardsFit(shape *Shape, node *Node) bool {
	return l.prepare(Query{Shape: shape, Policy: FirstFit}).on(node).RunGreedily()
}

// Stranded returns the free memory of the cards that can take no share of any of the shapes, on the nodes that any suits.
func (l *Ledger) Stranded(shapes []*Shape) (memoryMiB int64) {
	for _, node := range l.present {
		// wanted holds the cards in a mode that some shape needs.
		stranded, wanted := node.Open, device.Set(0)
		for _, shape := range shapes {
			if stranded == 0 || !shape.Suits(node) {
				continue
			}
			if wanted |= node.OpenTo(shape.MIG); !l.prepare(Query{Shape: shape, Policy: FirstFit}).hopeless(node) && l.CardsFit(shape, node) {
				stranded &^= l.scratch.Candidates()
			}
		}
		for i := range (stranded & wanted).All() {
			memoryMiB += node.Cards[i].Free().MemoryMiB
		}
	}
	return memoryMiB
}
