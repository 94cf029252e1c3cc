package ledger

import "slices"

// maxDetours bounds the search for a pod whose containers do not all fit on their first choices.
const maxDetours = 2048

// search fills f.picks. For several containers it may give up, and where it does depends on the order
// in which it tries cards. So that a pod fits under every policy or none, two fixed orders decide that.
func (f *fit) search() bool {
	if len(f.shape.Asks) <= 1 {
		return f.searchAs(f.policy)
	}
	if !f.searchAs(BestFit) && (f.detours > 0 || !f.searchAs(WorstFit)) {
		return false
	}
	if f.policy != BestFit {
		if fallback := slices.Clone(f.picks); !f.searchAs(f.policy) {
			f.picks = fallback
		}
	}
	return true
}

func (f *fit) searchAs(policy Policy) bool {
	own := f.policy
	f.policy, f.picks, f.detours = policy, f.picks[:0], maxDetours
	found := f.pickRest()
	f.policy = own
	return found
}

// pickRest gives each remaining ask the policy's choice, and tries the others only when a later ask is left without.
func (f *fit) pickRest() bool {
	done := len(f.picks)
	if done == len(f.shape.Asks) {
		return true
	}
	ask := &f.shape.Asks[done]
	candidates := f.rateCandidates(ask)
	if candidates.count() < ask.Cards {
		return false
	}
	favourite := f.favourite(candidates, ask.Cards)
	if f.picks = append(f.picks, favourite); f.pickRest() {
		return true
	}
	f.picks = f.picks[:done]
	return f.detours > 0 && f.detour(f.interchangeable(candidates), ask.Cards, 0, favourite)
}

// detour tries each way of adding n cards from the groups to pick, other than the one that is like the pick already tried.
func (f *fit) detour(groups []cardSet, n int, pick, tried cardSet) bool {
	if n == 0 {
		if tried != 0 {
			return false
		}
		f.detours--
		done := len(f.picks)
		if f.picks = append(f.picks, pick); f.pickRest() {
			return true
		}
		f.picks = f.picks[:done]
		return false
	}
	var later cardSet
	for _, group := range groups[1:] {
		later |= group
	}
	for take := min(n, groups[0].count()); take >= max(n-later.count(), 0) && f.detours > 0; take-- {
		like := tried
		if take != (tried & groups[0]).count() {
			like = 0
		}
		if f.detour(groups[1:], n-take, pick|groups[0].lowest(take), like) {
			return true
		}
	}
	return false
}

// interchangeable groups the cards that leave the remaining asks the same room, whichever is taken.
func (f *fit) interchangeable(cards cardSet) []cardSet {
	return cards.split(func(i, j int) bool {
		a, b := &f.node.Cards[i], &f.node.Cards[j]
		ownA, _ := f.ownLoad(i)
		ownB, _ := f.ownLoad(j)
		return sameMake(a, b) && a.taken[f.horizon].plus(ownA) == b.taken[f.horizon].plus(ownB)
	})
}
