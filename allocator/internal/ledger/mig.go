package ledger

import "github.com/kerf-sh/kerf/allocator/internal/device"

// CutCost implements device.Rater. The policies that pack all keep the most room for large instances.
func (f *fit) CutCost(cut device.Cut) device.Cost {
	switch {
	case packs(f.policy):
		return cut.Tightest(&f.node.Cards[cut.Card])
	case f.policy == Soonest:
		return device.Cost{Major: 10 * cut.Busy, Minor: cut.RoomLost}
	}
	return f.CardCost(cut.Card, cut.Taken, cut.Share)
}

// costRange is the least and the most that a shape can cost its queue.
type costRange struct{ least, most Totals }

// instanceCosts is for a shape that asks for instances, which cost their real size.
func (s *Shape) instanceCosts(nodes ...*Node) costRange {
	sizes := device.NewSizes(s.Asks)
	var last *device.Card
	for _, node := range nodes {
		for i := range s.selectedCards(node).All() {
			if card := &node.Cards[i]; (last == nil || !device.SamePlaces(card, last)) && s.Rejection(node) == "" {
				sizes.Add(card)
				last = card
			}
		}
	}
	least, most := sizes.Range()
	return costRange{s.Host.totals().plusCard(least), s.Host.totals().plusCard(most)}
}

func (l *Ledger) instanceCosts(shape *Shape) costRange {
	costs, known := l.costRanges[shape.Key]
	if !known {
		if l.Budget.Spend(len(l.present)); l.costRanges == nil || len(l.costRanges) == maxShapes {
			l.costRanges = map[ShapeKey]costRange{}
		}
		costs = shape.instanceCosts(l.present...)
		l.costRanges[shape.Key] = costs
	}
	return costs
}

// LeastCost returns the least that the shape can cost its queue, on any card that it may use.
func (l *Ledger) LeastCost(shape *Shape) Totals {
	if shape.MIG {
		return l.instanceCosts(shape).least
	}
	return shape.Totals(l.SmallestCard(shape))
}

// MostCost returns the most that the shape can cost its queue.
func (l *Ledger) MostCost(shape *Shape) Totals {
	if shape.MIG {
		return l.instanceCosts(shape).most
	}
	return shape.Totals(l.largestCard)
}

// MostCostOn is MostCost on one node.
func (s *Shape) MostCostOn(node *Node) Totals {
	if s.MIG {
		return s.instanceCosts(node).most
	}
	return s.Totals(node.LargestCard())
}

// CostKind is equal for nodes on which MostCostOn is, and is never 0.
func (n *Node) CostKind() int64 {
	if n.MIG != 0 {
		return -1 - int64(n.position)
	}
	return 1 + n.LargestCard()
}

// surveyMIG adds the open cards in MIG mode to a node's survey.
func (n *Node) surveyMIG() {
	for _, alike := range (n.Open & n.MIG).Split(func(i, j int) bool { return n.sameNow(i, j) && device.SameLayout(&n.Cards[i], &n.Cards[j]) }) {
		layout := n.Cards[alike.First()].Layout
		if layout.Largest(layout.Unavailable(device.Now)) != nil {
			n.distinct = n.distinct.With(alike.First())
			n.mostFreeMiB = max(n.mostFreeMiB, n.Cards[alike.First()].Free().MemoryMiB)
		}
	}
}

// countCards adds a node's open cards to the ledger's counts, or with a sign of -1 takes them back.
func (l *Ledger) countCards(node *Node, sign int) {
	l.capacity, l.cards = l.capacity.Plus(node.capacity().Times(sign)), l.cards+sign*node.OpenTo(false).Count()
	for i := range node.OpenTo(true).All() {
		l.migCapacity = l.migCapacity.plusCard(node.Cards[i].Capacity.Times(int64(sign)))
	}
}

func (l *Ledger) hasMIG() bool { return l.migCapacity != Totals{} }
