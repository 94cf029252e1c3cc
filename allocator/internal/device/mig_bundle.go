package device

import (
	"cmp"
	"slices"
)

// WantMIG reports whether a pod's asks are for instances. Either all of them are, or none.
func WantMIG(asks []Ask) bool { return len(asks) > 0 && asks[0].MIG }

// A bundle is the asks that have the same instances, one after another. All of a pod's instances are made before it starts,
// so a plain init container can reuse the room of a later container only by having the very same instance.
type bundle struct {
	asks []*Ask
	// cards is the most that any of them asks for.
	cards int
}

// bundlesOf puts each plain init container with the largest container that starts after it. The largest bundle comes first.
func bundlesOf(asks []Ask) (bundles []bundle) {
	for k := range slices.Backward(asks) {
		ask, joins := &asks[k], 0
		for i := range bundles {
			if compareSizes(bundles[i].asks[0], bundles[joins].asks[0]) > 0 {
				joins = i
			}
		}
		if !ask.RunsAlone || len(bundles) == 0 {
			joins, bundles = len(bundles), append(bundles, bundle{})
		}
		b := &bundles[joins]
		b.asks, b.cards = append(b.asks, ask), max(b.cards, ask.Cards)
	}
	slices.Reverse(bundles)
	slices.SortStableFunc(bundles, func(a, b bundle) int {
		return compareSizes(slices.MaxFunc(b.asks, compareSizes), slices.MaxFunc(a.asks, compareSizes))
	})
	return bundles
}

func compareSizes(a, b *Ask) int {
	return cmp.Or(cmp.Compare(a.MemoryPercent, b.MemoryPercent), cmp.Compare(a.MemoryMiB, b.MemoryMiB), cmp.Compare(a.Cores, b.Cores))
}

// Sizes finds the least and the most that a pod's instances can add up to, on any of some cards.
type Sizes struct {
	bundles []bundle
	// least and most are of one instance of each bundle, and are zero until a card has one.
	least, most []Load
}

// NewSizes returns the Sizes of the asks, with no card counted yet.
func NewSizes(asks []Ask) *Sizes {
	bundles := bundlesOf(asks)
	return &Sizes{bundles, make([]Load, len(bundles)), make([]Load, len(bundles))}
}

// Add counts one more card in MIG mode.
func (s *Sizes) Add(card *Card) {
	for i, b := range s.bundles {
		for place := range card.PlacesFor(b.asks...) {
			load, least := place.load(), cmp.Or(s.least[i], place.load())
			s.least[i] = Load{MemoryMiB: min(least.MemoryMiB, load.MemoryMiB), Cores: min(least.Cores, load.Cores), Slots: 1}
			s.most[i] = s.most[i].atLeast(load)
		}
	}
}

// Range returns the sums. Where no card has an instance for some asks, they count as they are.
func (s *Sizes) Range() (least, most Load) {
	for i, b := range s.bundles {
		asked := slices.MaxFunc(b.asks, compareSizes).LoadOn(&Card{})
		least, most = least.Plus(cmp.Or(s.least[i], asked).Times(int64(b.cards))), most.Plus(cmp.Or(s.most[i], asked).Times(int64(b.cards)))
	}
	return least, most
}
