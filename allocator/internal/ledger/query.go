package ledger

import (
	"iter"
	"slices"
)

// A Query asks where a shape fits, at a horizon, and how a policy rates each place.
type Query struct {
	Shape   *Shape
	Policy  Policy
	Horizon Horizon
}

func (l *Ledger) prepare(q Query) *fit {
	if l.forecast.due && learns(q.Policy) {
		l.foresee()
	}
	f := &l.scratch
	f.narrower, _ = q.Policy.(narrower)
	f.shape, f.policy, f.horizon = q.Shape, q.Policy, q.Horizon
	return f
}

// Fits reports whether the shape fits on the node.
func (l *Ledger) Fits(q Query, node *Node) bool {
	_, ok := l.prepare(q).run(node, everyCard)
	return ok
}

// Choose returns the shares that the policy gives the shape on the node.
func (l *Ledger) Choose(q Query, node *Node) ([]Share, bool) {
	f := l.prepare(q)
	if _, ok := f.run(node, everyCard); !ok {
		return nil, false
	}
	return f.shares(), true
}

// Alternatives returns the policy's choice on the node and then, for a search that must try everything,
// what it would choose as each card that it liked is ruled out. Cards in the same state count as one.
func (l *Ledger) Alternatives(q Query, node *Node) [][]Share {
	var alternatives [][]Share
	f := l.prepare(q)
	for within := everyCard; ; {
		if _, ok := f.run(node, within); !ok {
			return alternatives
		}
		alternatives = append(alternatives, f.shares())
		if len(f.picks) == 0 {
			return alternatives
		}
		liked := &node.Cards[f.picks[0].first()]
		within = within.without(f.picks[0].first())
		for i := range node.Cards {
			if card := &node.Cards[i]; q.Shape.Simple() && card.taken == liked.taken && sameMake(card, liked) {
				within = within.without(i)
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
				if node.lacks(&q.Shape.Host, q.Horizon) != "" {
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

// Fitting returns the nodes where the shape fits, in order of name, and how the policy rates each.
// For a caller that needs them all, it is quicker than Ranked.
func (l *Ledger) Fitting(q Query) ([]*Node, []Cost) {
	r := l.ranking(q)
	var nodes []*Node
	var costs []Cost
	for position, node := range l.present {
		if r.fits(position) {
			if nodes == nil {
				nodes, costs = slices.Grow(nodes, len(l.present)-position), slices.Grow(costs, len(l.present)-position)
			}
			nodes, costs = append(nodes, node), append(costs, r.costs[position])
		}
	}
	return nodes, costs
}

// Changes counts the ledger's changes, for FitsSince.
func (l *Ledger) Changes() uint64 { return l.changes }

// FitsSince reports whether the shape fits on a node that has changed since the given count.
// It lets a shape that fitted nowhere be tried again without a ranking.
func (l *Ledger) FitsSince(q Query, changes uint64) bool {
	for node := l.newest; node != nil && node.changed > changes; node = node.older {
		if l.Fits(q, node) {
			return true
		}
	}
	return false
}

// Suits reports whether the node is of a kind that the shape can use, however full it is.
func (s *Shape) Suits(node *Node) bool {
	return (len(s.Asks) == 0 || s.usableCards(node) != 0) && s.rejection(node) == ""
}

// Admits reports whether the shape fits on the node with exactly these shares.
func (l *Ledger) Admits(shape *Shape, node *Node, shares []Share) bool {
	f := l.prepare(Query{Shape: shape, Policy: FirstFit})
	f.node, f.usable, f.picks = node, shape.usableCards(node), f.picks[:0]
	for k := range shape.Asks {
		ask := &shape.Asks[k]
		var pick cardSet
		for i := range f.rateCandidates(ask).all() {
			card := &node.Cards[i]
			if slices.Contains(shares, Share{ask.Container, ask.RunsAlone, card.Spec.UUID, ask.loadOn(card).MemoryMiB, ask.Cores}) {
				pick = pick.with(i)
			}
		}
		if f.picks = append(f.picks, pick); pick.count() != ask.Cards {
			return false
		}
	}
	return node.lacks(&shape.Host, Now) == "" && shape.rejection(node) == ""
}
