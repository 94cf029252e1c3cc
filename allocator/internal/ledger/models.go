package ledger

import (
	"slices"

	"github.com/kerf-sh/kerf/allocator/internal/device"
)

// OneCard is all of a card's memory, or all of its cores, where cards of different sizes are counted together.
const OneCard = 1e12

// ByModel is an amount of each model of card. Its Totals have only CardMemoryMiB and CardCores, both in parts of OneCard.
type ByModel map[string]Totals

// Plus adds the other to m, which may be nil, and returns the sum.
func (m ByModel) Plus(other ByModel) ByModel {
	if m == nil && len(other) > 0 {
		m = ByModel{}
	}
	for model, amount := range other {
		m[model] = m[model].Plus(amount)
	}
	return m
}

// partOf counts a share that admits no neighbour as all of its card's memory.
func partOf(card *device.Card, load device.Load) Totals {
	memory := max(float64(load.MemoryMiB)/float64(max(card.PhysicalMiB, 1)), float64(load.Alone))
	return Totals{CardMemoryMiB: int64(memory * OneCard), CardCores: load.Cores * (OneCard / device.WholeCard)}
}

// ByModel returns what a claim takes of each model. Cards that its node does not list are passed over.
func (l *Ledger) ByModel(claim *Claim) (amounts ByModel) {
	node := l.byName[claim.Node]
	if node == nil || len(claim.Charges) == 0 {
		return nil
	}
	amounts = ByModel{}
	for i := range node.Cards {
		card := &node.Cards[i]
		for _, charge := range claim.Charges {
			if charge.UUID == card.Spec.UUID {
				amounts[card.Spec.Model] = amounts[card.Spec.Model].Plus(partOf(card, charge.Load))
			}
		}
	}
	l.Budget.Spend(2 + len(claim.Charges))
	return amounts
}

// CardsByModel counts the open cards.
func (l *Ledger) CardsByModel() map[string]int64 {
	counts := map[string]int64{}
	for _, node := range l.present {
		for i := range node.Open.All() {
			counts[node.Cards[i].Spec.Model]++
		}
	}
	return counts
}

// A ModelCost is what a shape would take of a model.
type ModelCost struct {
	Model string
	// Whole is with all of its shares on that model, and Least with as few as the nodes allow.
	Whole, Least Totals
}

// A cardKind is the cards of one make that a selection may use, and the most that any node with one offers.
type cardKind struct {
	card *device.Card
	host Totals
	// cards counts those of any make. mixed says that some node has another model too.
	cards int
	mixed bool
}

// ModelCosts returns the models on which the shape might fit an empty node. If no card is of the models that it names,
// it returns those names, so that their limits hold before an autoscaler has added the first node.
func (l *Ledger) ModelCosts(shape *Shape) (costs []ModelCost) {
	if len(shape.Asks) == 0 {
		return nil
	}
	add := func(model string, card *device.Card, mixed bool) {
		cost := ModelCost{Model: model, Whole: partOf(card, leastOn(card, shape.Asks))}
		if cost.Least = cost.Whole; mixed {
			for k := range shape.Asks {
				cost.Least = cost.Least.AtMost(partOf(card, oneShareOn(card, shape.Asks[k])))
			}
		}
		if i := slices.IndexFunc(costs, func(other ModelCost) bool { return other.Model == model }); i >= 0 {
			costs[i].Whole, costs[i].Least = costs[i].Whole.AtMost(cost.Whole), costs[i].Least.AtMost(cost.Least)
		} else {
			costs = append(costs, cost)
		}
	}
	kinds := l.cardKinds(shape)
	for _, kind := range kinds {
		if kind.couldHold(shape) {
			add(kind.card.Spec.Model, kind.card, kind.mixed)
		}
	}
	if len(kinds) == 0 {
		for _, model := range shape.Selector.Models {
			add(model, &device.Card{PhysicalMiB: largestConceivableMiB}, false)
		}
	}
	return costs
}

// leastOn sums the asks as if all their cards were like this one.
func leastOn(card *device.Card, asks []device.Ask) device.Load {
	if card.Layout == nil {
		return device.LeastLoad(asks, card.PhysicalMiB)
	}
	sizes := device.NewSizes(asks)
	sizes.Add(card)
	least, _ := sizes.Range()
	return least
}

func oneShareOn(card *device.Card, ask device.Ask) device.Load {
	ask.Cards = 1
	return leastOn(card, []device.Ask{ask})
}

// largestConceivableMiB stands for the size of a card that has not been seen.
const largestConceivableMiB = 1 << 20

func (k *cardKind) couldHold(shape *Shape) bool {
	fits := 0
	for i := range shape.Asks {
		if ask := shape.Asks[i]; ask.Cards <= k.cards && k.card.CouldTake(&ask) {
			fits++
		}
	}
	need := shape.Host.totals()
	return (fits == len(shape.Asks) || fits > 0 && k.mixed) && need.AtMost(k.host) == need
}

type kindsKey struct {
	selection selectionKey
	mig       bool
}

func sameKind(a, b *device.Card) bool {
	return device.SameMake(a, b) && (a.Layout == nil || device.SamePlaces(a, b))
}

func (l *Ledger) cardKinds(shape *Shape) []*cardKind {
	key := kindsKey{shape.selection, shape.MIG}
	kinds, known := l.kinds[key]
	if known {
		return kinds
	}
	for _, node := range l.present {
		cards := shape.selectedCards(node)
		if cards == 0 || shape.Rejection(node) != "" {
			continue
		}
		makes := cards.Split(func(i, j int) bool { return sameKind(&node.Cards[i], &node.Cards[j]) })
		for _, alike := range makes {
			card := &node.Cards[alike.First()]
			i := slices.IndexFunc(kinds, func(kind *cardKind) bool { return sameKind(kind.card, card) })
			if i < 0 {
				i, kinds = len(kinds), append(kinds, &cardKind{card: card})
			}
			kind := kinds[i]
			kind.host, kind.cards = kind.host.atLeast(node.allocatable.totals()), max(kind.cards, cards.Count())
			kind.mixed = kind.mixed || len(makes) > 1
		}
	}
	if l.Budget.Spend(4 * len(l.present)); l.kinds == nil || len(l.kinds) == maxRankings {
		l.kinds = map[kindsKey][]*cardKind{}
	}
	l.kinds[key] = kinds
	return kinds
}

// Without returns a shape that keeps off the cards of exactly these models.
func (l *Ledger) Without(shape *Shape, models []string) *Shape {
	demand := shape.Demand
	demand.closedModels = models
	return l.ShapeOf(&demand)
}

// Closes reports whether Without has taken from the shape some of the node's cards.
func (s *Shape) Closes(node *Node) bool {
	return slices.ContainsFunc(node.Cards, func(card device.Card) bool {
		return slices.Contains(s.closedModels, card.Spec.Model)
	})
}
