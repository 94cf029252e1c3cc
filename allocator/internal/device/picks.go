package device

import "slices"

// Picked returns the cards of all the picks.
func (s *Search) Picked() (picked Set) {
	for _, pick := range s.Picks {
		picked |= pick
	}
	return picked
}

// Peak returns the most that the picks hold of a card at any one time. It is not for instances.
func (s *Search) Peak(card int) (peak Load) {
	var running Load
	for k, pick := range s.Picks {
		if ask := &s.Asks[k]; pick.Has(card) {
			now := running.Plus(ask.LoadOn(&s.Inventory.Cards[card]))
			if peak = peak.atLeast(now); !ask.RunsAlone {
				running = now
			}
		}
	}
	return peak
}

// Apart sums the distances between the cards of each pick.
func (s *Search) Apart() (sum int64) {
	for _, pick := range s.Picks {
		if pick.Count() > 1 {
			sum += s.Inventory.distances.within(pick)
		}
	}
	return sum
}

// Shares returns the picks as shares.
func (s *Search) Shares() (shares []Share) {
	if WantMIG(s.Asks) {
		return s.cutShares()
	}
	for k, pick := range s.Picks {
		for i := range pick.All() {
			shares = append(shares, s.Asks[k].shareOf(&s.Inventory.Cards[i]))
		}
	}
	return shares
}

// Admits reports whether the asks can have exactly these shares.
func (s *Search) Admits(shares []Share) bool {
	if WantMIG(s.Asks) {
		return s.admitsCuts(shares)
	}
	s.reset()
	for k := range s.Asks {
		var pick Set
		for i := range s.rateCandidates(&s.Asks[k]).All() {
			if slices.Contains(shares, s.Asks[k].shareOf(&s.Inventory.Cards[i])) {
				pick = pick.With(i)
			}
		}
		if s.push(pick); pick.Count() != s.Asks[k].Cards {
			return false
		}
	}
	return true
}

// Candidates returns the cards that could take a share of any one of the asks.
func (s *Search) Candidates() (candidates Set) {
	if WantMIG(s.Asks) {
		return s.cutCandidates()
	}
	s.reset()
	for k := range s.Asks {
		candidates |= s.rateCandidates(&s.Asks[k])
	}
	return candidates
}
