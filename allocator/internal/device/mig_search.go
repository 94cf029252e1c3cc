package device

import (
	"iter"
	"slices"
)

// maxCutDetours bounds the search for a pod whose instances do not all fit on their first choices.
const maxCutDetours = 256

// A Cut is one instance that a search might make.
type Cut struct {
	Card int
	// Taken is what the card holds without it, and Share is its own size.
	Taken, Share Load
	// RoomLost rates the instances that could be made before it and no longer can, large ones the most.
	RoomLost int64
	// Busy is the percentage of the card's slices that it must wait for, being held now.
	Busy int64

	bundle int
	place  *Place
}

// Tightest is the cost of a cut to one who wants to keep the most room for large instances, and then to fill cards.
func (c *Cut) Tightest(card *Card) Cost {
	memory, _ := card.Left(c.Taken, c.Share)
	return Cost{Major: c.RoomLost, Minor: memory}
}

// cutting is the part of a Search that is for instances.
type cutting struct {
	// bundles are those of bundled, and are kept while Asks is that very slice.
	bundles []bundle
	bundled []Ask
	// cuts are those so far, in order of bundle.
	cuts []Cut
}

func (s *Search) resetCuts(rater Rater, detours int) {
	if len(s.bundled) != len(s.Asks) || &s.bundled[0] != &s.Asks[0] {
		s.bundles, s.bundled = bundlesOf(s.Asks), s.Asks
	}
	s.cuts, s.rater, s.detours = s.cuts[:0], rater, detours
}

// cut is Run for instances. As there, a fixed order decides whether a pod of several containers fits.
func (s *Search) cut(rater Rater, detours int) bool {
	run := func(rater Rater, detours int) bool {
		s.resetCuts(rater, detours)
		return s.cutRest(0, 0)
	}
	if s.resetCuts(nil, 0); len(s.bundles) > 1 && !run(nil, 0) && (s.totalsRuleOut() || !run(nil, detours)) {
		return false
	}
	if !run(rater, 0) && (len(s.bundles) == 1 || !run(nil, detours)) {
		return false
	}
	s.Picks = s.Picks[:0]
	for k := range s.Asks {
		var pick Set
		for cut := range s.cutsOf(&s.Asks[k]) {
			pick = pick.With(cut.Card)
		}
		s.Picks = append(s.Picks, pick)
	}
	return true
}

// totalsRuleOut reports whether the free places would be too few or too small even if they could be combined at will.
func (s *Search) totalsRuleOut() bool {
	var free Load
	sizes := NewSizes(s.Asks)
	for i := range s.Usable.All() {
		sizes.Add(&s.Inventory.Cards[i])
		free = free.Plus(s.Inventory.Cards[i].FreeAt(s.Horizon))
	}
	s.Steps += 2 * s.Usable.Count()
	least, _ := sizes.Range()
	return least.MemoryMiB > free.MemoryMiB || least.Cores > free.Cores || least.Slots > free.Slots
}

// cutRest goes on with a bundle that has instances on some cards, and then with the later bundles.
func (s *Search) cutRest(b int, has Set) bool {
	if has.Count() == s.bundles[b].cards {
		return b+1 == len(s.bundles) || s.cutRest(b+1, 0)
	}
	try := func(cut Cut) bool {
		if s.cuts = append(s.cuts, cut); s.cutRest(b, has.With(cut.Card)) {
			return true
		}
		s.cuts = s.cuts[:len(s.cuts)-1]
		return false
	}
	best, found := s.bestCut(b, s.Usable&^has)
	if !found || try(best) {
		return found
	}
	if s.detours <= 0 {
		return false
	}
	for _, alike := range (s.Usable &^ has).Split(s.interchangeableForCuts) {
		for cut := range s.freeCuts(b, alike.First()) {
			if alike.Has(best.Card) && cut.place.Slices == best.place.Slices {
				continue
			}
			if s.detours--; s.detours < 0 {
				return false
			}
			if try(cut) {
				return true
			}
		}
	}
	return false
}

func (s *Search) interchangeableForCuts(i, j int) bool {
	a, b := &s.Inventory.Cards[i], &s.Inventory.Cards[j]
	mine, _ := s.own(i)
	theirs, _ := s.own(j)
	return mine == theirs && SameLayout(a, b)
}

// bestCut takes the card that the rater prefers. Of its places that rate the same, it takes the one that loses the least room.
func (s *Search) bestCut(b int, cards Set) (best Cut, found bool) {
	var least Cost
	for i := range cards.All() {
		for cut := range s.freeCuts(b, i) {
			cost := s.costOf(cut, s.rater)
			if !found || cost.Less(least) || cost == least && i == best.Card && cut.RoomLost < best.RoomLost {
				best, least, found = cut, cost, true
			}
		}
	}
	return best, found
}

func (s *Search) costOf(cut Cut, rater Rater) Cost {
	if rater == nil {
		return cut.Tightest(&s.Inventory.Cards[cut.Card])
	}
	return rater.CutCost(cut)
}

// freeCuts yields the instances that a bundle could have on a card, beside the cuts so far.
func (s *Search) freeCuts(b, i int) iter.Seq[Cut] {
	return func(yield func(Cut) bool) {
		s.Steps++
		card := &s.Inventory.Cards[i]
		layout := card.Layout
		outside, load := s.own(i)
		outside |= layout.Unavailable(s.Horizon)
		if layout.all&^outside == 0 {
			return
		}
		var room int64
		for place := range card.PlacesFor(s.bundles[b].asks...) {
			if place.Slices&outside != 0 {
				continue
			}
			if room == 0 {
				room = layout.room(outside)
			}
			if !yield(Cut{
				Card: i, Taken: card.Taken[s.Horizon].Plus(load), Share: place.load(), RoomLost: room - layout.room(outside|place.Slices),
				Busy: int64(100 * (place.Slices & layout.held[Now]).Count() / layout.all.Count()), bundle: b, place: place,
			}) {
				return
			}
		}
	}
}

// own returns what the cuts so far hold of a card.
func (s *Search) own(card int) (held Slices, load Load) {
	for i := range s.cuts {
		if cut := &s.cuts[i]; cut.Card == card {
			held, load = held|cut.place.Slices, load.Plus(cut.Share)
		}
	}
	return held, load
}

// cutsOf yields as many of its bundle's cuts as an ask wants cards, in order of card.
func (s *Search) cutsOf(ask *Ask) iter.Seq[*Cut] {
	return func(yield func(*Cut) bool) {
		left := ask.Cards
		for card := range s.Usable.All() {
			for i := range s.cuts {
				if cut := &s.cuts[i]; cut.Card == card && slices.Contains(s.bundles[cut.bundle].asks, ask) {
					if left--; left < 0 || !yield(cut) {
						return
					}
				}
			}
		}
	}
}

// CutCosts sums a rater's costs of the instances that Run chose.
func (s *Search) CutCosts(rater Rater) (sum Cost) {
	for _, cut := range s.cuts {
		sum = sum.Plus(rater.CutCost(cut))
	}
	return sum
}

func (s *Search) cutShare(ask *Ask, cut *Cut) Share {
	return ask.InstanceAt(&s.Inventory.Cards[cut.Card], cut.place)
}

func (s *Search) cutShares() (shares []Share) {
	for k := range s.Asks {
		for cut := range s.cutsOf(&s.Asks[k]) {
			shares = append(shares, s.cutShare(&s.Asks[k], cut))
		}
	}
	return shares
}

func (s *Search) admitsCuts(shares []Share) bool {
	s.resetCuts(nil, 0)
	for b, each := range s.bundles {
		for i := range s.Usable.All() {
			for cut := range s.freeCuts(b, i) {
				if slices.ContainsFunc(each.asks, func(ask *Ask) bool { return slices.Contains(shares, s.cutShare(ask, &cut)) }) {
					s.cuts = append(s.cuts, cut)
					break
				}
			}
		}
	}
	wanted := 0
	for k := range s.Asks {
		wanted += s.Asks[k].Cards
	}
	return len(shares) == wanted && slices.Equal(shares, s.cutShares())
}

func (s *Search) cutCandidates() (candidates Set) {
	s.resetCuts(nil, 0)
	for b := range s.bundles {
		for i := range s.Usable.All() {
			if _, found := s.bestCut(b, Set(0).With(i)); found {
				candidates = candidates.With(i)
			}
		}
	}
	return candidates
}
