package device

import (
	"iter"
	"math/bits"
)

// A Set holds positions in Inventory.Cards.
type Set uint64

// EveryCard holds them all.
const EveryCard = ^Set(0)

// With adds a card.
func (s Set) With(i int) Set { return s | 1<<i }

// Without removes a card.
func (s Set) Without(i int) Set { return s &^ (1 << i) }

// Has reports whether the card is in the set.
func (s Set) Has(i int) bool { return s&(1<<i) != 0 }

// Count returns how many cards are in the set.
func (s Set) Count() int { return bits.OnesCount64(uint64(s)) }

// First returns the lowest position.
func (s Set) First() int { return bits.TrailingZeros64(uint64(s)) }

// All yields the positions in order.
func (s Set) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := s; rest != 0; rest &= rest - 1 {
			if !yield(rest.First()) {
				return
			}
		}
	}
}

// lowest returns the first n cards.
func (s Set) lowest(n int) Set {
	rest := s
	for range n {
		rest &= rest - 1
	}
	return s &^ rest
}

// Split divides the set into groups of cards that are the same.
func (s Set) Split(same func(i, j int) bool) []Set {
	var groups []Set
	for s != 0 {
		var group Set
		for i := range s.All() {
			if same(s.First(), i) {
				group = group.With(i)
			}
		}
		groups, s = append(groups, group), s&^group
	}
	return groups
}

// Subsets visits every way to add n of the positions in s to chosen.
func (s Set) Subsets(n int, chosen Set, visit func(Set)) {
	if n == 0 {
		visit(chosen)
		return
	}
	for rest := s; rest.Count() >= n; {
		i := rest.First()
		rest = rest.Without(i)
		rest.Subsets(n-1, chosen.With(i), visit)
	}
}
