package plan

import (
	"iter"
	"slices"

	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/state"
)

// otherOrders yields the orders, beside that of importance, in which a node's pods are worth taking for a shape.
// For one instance, those are the pods that hold each of its places.
func otherOrders(pods []*state.Pod, node *ledger.Node, shape *ledger.Shape) iter.Seq[[]*state.Pod] {
	if !shape.MIG || !shape.Simple() {
		return byEachCard(pods, node)
	}
	return func(yield func([]*state.Pod) bool) {
		for i := range shape.UsableCards(node).All() {
			card := &node.Cards[i]
			for place := range card.PlacesFor(&shape.Asks[0]) {
				holders := slices.DeleteFunc(slices.Clone(pods), func(p *state.Pod) bool { return !p.Claim.Holds(card.Spec.UUID, place.Slices) })
				if len(holders) > 0 && !yield(holders) {
					return
				}
			}
		}
	}
}
