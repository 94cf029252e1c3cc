package device

import "slices"

// maxDetours bounds the search for a pod whose containers do not all fit on their first choices.
const maxDetours = 2048

// A Cost is compared field by field, and less is better.
type Cost struct {
	// Apart is how badly a pod's cards are linked, which outranks how well they pack.
	Apart        int64
	Major, Minor int64
}

// Less reports whether c is the better.
func (c Cost) Less(other Cost) bool {
	if c.Apart != other.Apart {
		return c.Apart < other.Apart
	}
	if c.Major != other.Major {
		return c.Major < other.Major
	}
	return c.Minor < other.Minor
}

// Plus returns the sum.
func (c Cost) Plus(other Cost) Cost {
	return Cost{c.Apart + other.Apart, c.Major + other.Major, c.Minor + other.Minor}
}

// A Rater says which cards a Search should prefer.
type Rater interface {
	// CardCost rates putting a share on a card, on top of what is taken.
	CardCost(card int, taken, share Load) Cost
	// CutCost rates an instance.
	CutCost(cut Cut) Cost
}

// A Search chooses one pod's cards on one node. It may be used again and again.
type Search struct {
	Inventory *Inventory
	Asks      []Ask
	Horizon   Horizon
	Usable    Set
	// Picks holds the cards of each ask, and Costs the ratings of the last ask's candidates.
	Picks []Set
	Costs [MaxCards]Cost
	// Steps counts how often the cards have been rated for an ask.
	Steps int

	// rater is nil to prefer the card that is left with the least free, times sign.
	rater   Rater
	sign    int64
	detours int
	// running is what the picks so far still hold of each card.
	running [MaxCards]Load
	cutting
}

// Run fills Picks, and reports whether it could. For several containers it may give up, and where it does depends on the
// order in which it tries cards. So that a pod fits under every rater or none, two fixed orders decide that.
func (s *Search) Run(rater Rater) bool {
	if WantMIG(s.Asks) {
		return s.cut(rater, maxCutDetours)
	}
	if len(s.Asks) <= 1 {
		return s.run(rater, 1, 0)
	}
	if !s.run(nil, 1, 0) && (s.memoryRulesOut() || !s.run(nil, 1, maxDetours) && (s.detours > 0 || !s.run(nil, -1, maxDetours))) {
		return false
	}
	if fallback := slices.Clone(s.Picks); !s.run(rater, 1, maxDetours) {
		s.Picks = fallback
	}
	return true
}

// RunGreedily is Run for a caller that needs a quick answer more than a sure one. It may miss a fit of several containers.
func (s *Search) RunGreedily() bool {
	if WantMIG(s.Asks) {
		return s.cut(nil, 0)
	}
	return s.run(nil, 1, 0) || len(s.Asks) > 1 && s.run(nil, -1, 0)
}

func (s *Search) run(rater Rater, sign int64, detours int) bool {
	s.reset()
	s.rater, s.sign, s.detours = rater, sign, detours
	return s.pickRest()
}

func (s *Search) reset() {
	if s.Picks, s.rater = s.Picks[:0], nil; len(s.Asks) > 1 {
		clear(s.running[:len(s.Inventory.Cards)])
	}
}

// pickRest gives each remaining ask the rater's choice, and tries the others only when a later ask is left without.
func (s *Search) pickRest() bool {
	if len(s.Picks) == len(s.Asks) {
		return true
	}
	ask := &s.Asks[len(s.Picks)]
	candidates := s.rateCandidates(ask)
	if candidates.Count() < ask.Cards {
		return false
	}
	favourite := s.favourite(candidates, ask.Cards)
	return s.try(favourite) || s.detours > 0 && s.detour(s.interchangeable(candidates), ask.Cards, 0, favourite)
}

// try gives the next ask these cards, and keeps them if the rest then fit.
func (s *Search) try(pick Set) bool {
	done := len(s.Picks)
	if s.push(pick); s.pickRest() {
		return true
	}
	s.hold(done, -1)
	s.Picks = s.Picks[:done]
	return false
}

func (s *Search) push(pick Set) {
	s.Picks = append(s.Picks, pick)
	s.hold(len(s.Picks)-1, 1)
}

// hold adds the k-th pick to running, if a later ask runs beside it.
func (s *Search) hold(k int, sign int64) {
	if ask := &s.Asks[k]; !ask.RunsAlone && k+1 < len(s.Asks) {
		for i := range s.Picks[k].All() {
			s.running[i] = s.running[i].Plus(ask.LoadOn(&s.Inventory.Cards[i]).Times(sign))
		}
	}
}

// detour tries each way of adding n cards from the groups to pick, other than the one that is like the pick already tried.
func (s *Search) detour(groups []Set, n int, pick, tried Set) bool {
	if n == 0 {
		if tried != 0 {
			return false
		}
		s.detours--
		return s.try(pick)
	}
	var later Set
	for _, group := range groups[1:] {
		later |= group
	}
	for take := min(n, groups[0].Count()); take >= max(n-later.Count(), 0) && s.detours > 0; take-- {
		like := tried
		if take != (tried & groups[0]).Count() {
			like = 0
		}
		if s.detour(groups[1:], n-take, pick|groups[0].lowest(take), like) {
			return true
		}
	}
	return false
}

// interchangeable groups the cards that leave the remaining asks the same room, whichever is taken.
func (s *Search) interchangeable(cards Set) []Set {
	return cards.Split(func(i, j int) bool {
		a, b := &s.Inventory.Cards[i], &s.Inventory.Cards[j]
		return a.Taken[s.Horizon].Plus(s.running[i]) == b.Taken[s.Horizon].Plus(s.running[j]) && SameMake(a, b)
	})
}

// rateCandidates returns the cards that can take the ask, with their ratings in Costs.
func (s *Search) rateCandidates(ask *Ask) (candidates Set) {
	s.Steps++
	var ended, beside Set
	for k, pick := range s.Picks {
		if s.Asks[k].RunsAlone {
			ended |= pick
		} else {
			beside |= pick
		}
	}
	for i := range s.Usable.All() {
		card := &s.Inventory.Cards[i]
		taken, share := card.Taken[s.Horizon], ask.LoadOn(card)
		if beside.Has(i) {
			taken = taken.Plus(s.running[i])
		}
		if !card.Admits(taken, share) {
			continue
		}
		if candidates = candidates.With(i); s.rater != nil {
			s.Costs[i] = s.rater.CardCost(i, taken, share)
		} else {
			memory, cores := card.Left(taken, share)
			s.Costs[i] = Cost{Major: s.sign * memory, Minor: s.sign * cores}
		}
		if ended.Has(i) && s.Peak(i).Slots > s.running[i].Slots {
			// The room that an init container needs is charged anyway.
			s.Costs[i].Apart--
		} else if beside != 0 && !beside.Has(i) {
			s.Costs[i].Apart += s.Inventory.distances.detour(i, beside)
		}
	}
	return candidates
}

// favourite returns the n candidates that are closest together, and then cheapest.
func (s *Search) favourite(candidates Set, n int) Set {
	if candidates.Count() == n {
		return candidates
	}
	if n == 1 || s.Inventory.distances.pairs == nil {
		pick, _ := s.grow(0, candidates, n)
		return pick
	}
	var best Set
	var least Cost
	for seed := range candidates.All() {
		pick, cost := s.grow(Set(0).With(seed), candidates, n-1)
		if cost = cost.Plus(s.Costs[seed]); best == 0 || cost.Less(least) {
			best, least = pick, cost
		}
	}
	return best
}

// grow adds n cards to pick, each the nearest to those before it and then the cheapest.
func (s *Search) grow(pick, candidates Set, n int) (Set, Cost) {
	var total Cost
	for range n {
		best, least := -1, Cost{}
		for i := range (candidates &^ pick).All() {
			cost := s.Costs[i]
			if pick != 0 {
				cost.Apart += s.Inventory.distances.from(i, pick)
			}
			if best < 0 || cost.Less(least) {
				best, least = i, cost
			}
		}
		pick, total = pick.With(best), total.Plus(least)
	}
	return pick, total
}
