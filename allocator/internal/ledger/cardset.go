package ledger

import (
	"iter"
	"math/bits"
)

// A cardSet holds positions in Node.Cards.
type cardSet uint64

const everyCard = ^cardSet(0)

func (s cardSet) with(i int) cardSet    { return s | 1<<i }
func (s cardSet) without(i int) cardSet { return s &^ (1 << i) }
func (s cardSet) has(i int) bool        { return s&(1<<i) != 0 }
func (s cardSet) count() int            { return bits.OnesCount64(uint64(s)) }
func (s cardSet) first() int            { return bits.TrailingZeros64(uint64(s)) }

func (s cardSet) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := s; rest != 0; rest &= rest - 1 {
			if !yield(rest.first()) {
				return
			}
		}
	}
}

// lowest returns the first n cards.
func (s cardSet) lowest(n int) cardSet {
	rest := s
	for range n {
		rest &= rest - 1
	}
	return s &^ rest
}

// split divides the set into groups of cards that are the same.
func (s cardSet) split(same func(i, j int) bool) []cardSet {
	var groups []cardSet
	for s != 0 {
		var group cardSet
		for i := range s.all() {
			if same(s.first(), i) {
				group = group.with(i)
			}
		}
		groups, s = append(groups, group), s&^group
	}
	return groups
}

// subsets yields every way to add n of the cards in s to chosen, and reports whether it got to the end.
func (s cardSet) subsets(n int, chosen cardSet, yield func(cardSet) bool) bool {
	if n == 0 {
		return yield(chosen)
	}
	for rest := s; rest.count() >= n; {
		i := rest.first()
		if rest = rest.without(i); !rest.subsets(n-1, chosen.with(i), yield) {
			return false
		}
	}
	return true
}
