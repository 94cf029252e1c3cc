package ledger

// maxDetours bounds the search for a pod whose containers do not all fit on their first choices.
const maxDetours = 2048

// A fit is the working state of choosing one pod's cards on one node.
type fit struct {
	node    *Node
	shape   *Shape
	policy  Policy
	horizon Horizon
	usable  cardSet
	// picks holds the cards of each ask so far.
	picks   []cardSet
	detours int
	// costs is scratch space for the ask in hand.
	costs [MaxCards]Cost
}

// run chooses cards into f.picks, from those within the given set, and rates the choice.
func (f *fit) run(node *Node, within cardSet) (Cost, bool) {
	if node.lacks(&f.shape.Host, f.horizon) != "" {
		return Cost{}, false
	}
	f.node, f.usable = node, f.shape.usableCards(node)&within
	var found bool
	if narrower, ok := f.policy.(narrower); ok && len(f.shape.Asks) > 0 {
		found = narrower.narrow(f)
	} else {
		found = f.search()
	}
	if !found || f.shape.rejection(node) != "" {
		return Cost{}, false
	}
	return f.cost(), true
}

func (f *fit) search() bool {
	f.picks, f.detours = f.picks[:0], maxDetours
	return f.pickRest()
}

func (f *fit) cost() Cost {
	cost := f.policy.nodeCost(f)
	for _, pick := range f.picks {
		if pick.count() > 1 {
			cost.Apart += f.node.distances.within(pick)
		}
	}
	return cost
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
	try := func(pick cardSet) bool {
		f.picks = append(f.picks[:done], pick)
		return f.pickRest()
	}
	favourite := f.favourite(candidates, ask.Cards)
	if try(favourite) {
		return true
	}
	found := false
	candidates.subsets(ask.Cards, 0, func(pick cardSet) bool {
		f.detours--
		found = pick != favourite && try(pick)
		return !found && f.detours > 0
	})
	return found
}

// rateCandidates returns the cards that can take the ask, with their costs in f.costs.
func (f *fit) rateCandidates(ask *Ask) cardSet {
	var candidates cardSet
	picked := f.picked()
	for i := range f.usable.all() {
		card := &f.node.Cards[i]
		taken, share := card.taken[f.horizon], ask.loadOn(card)
		reused := false
		if picked.has(i) {
			running, peak := f.ownLoad(i)
			taken, reused = taken.plus(running), peak.Slots > running.Slots
		}
		if !card.admits(taken, share) {
			continue
		}
		candidates = candidates.with(i)
		f.costs[i] = f.policy.cardCost(f, i, taken, share)
		if reused {
			// The room that an init container needs is charged anyway.
			f.costs[i].Apart--
		}
	}
	return candidates
}

// favourite returns the n candidates that are closest together, and then cheapest.
func (f *fit) favourite(candidates cardSet, n int) cardSet {
	if candidates.count() == n {
		return candidates
	}
	if n == 1 || f.node.distances.pairs == nil {
		pick, _ := f.grow(0, candidates, n)
		return pick
	}
	var best cardSet
	var least Cost
	for seed := range candidates.all() {
		pick, cost := f.grow(cardSet(0).with(seed), candidates, n-1)
		if cost = cost.plus(f.costs[seed]); best == 0 || cost.Less(least) {
			best, least = pick, cost
		}
	}
	return best
}

// grow adds n cards to pick, each the nearest to those before it and then the cheapest.
func (f *fit) grow(pick, candidates cardSet, n int) (cardSet, Cost) {
	var total Cost
	for range n {
		best, least := -1, Cost{}
		for i := range (candidates &^ pick).all() {
			cost := f.costs[i]
			if pick != 0 {
				cost.Apart += f.node.distances.from(i, pick)
			}
			if best < 0 || cost.Less(least) {
				best, least = i, cost
			}
		}
		pick, total = pick.with(best), total.plus(least)
	}
	return pick, total
}

func (f *fit) picked() cardSet {
	var picked cardSet
	for _, pick := range f.picks {
		picked |= pick
	}
	return picked
}

// ownLoad returns what the pod's picks so far still hold of a card, and the most that they ever held.
func (f *fit) ownLoad(card int) (running, peak Load) {
	for k, pick := range f.picks {
		if ask := &f.shape.Asks[k]; pick.has(card) {
			now := running.plus(ask.loadOn(&f.node.Cards[card]))
			if peak = peak.atLeast(now); !ask.RunsAlone {
				running = now
			}
		}
	}
	return running, peak
}

// cardCosts sums the policy's costs of the picked cards.
func (f *fit) cardCosts() Cost {
	var sum Cost
	for i := range f.picked().all() {
		_, peak := f.ownLoad(i)
		sum = sum.plus(f.policy.cardCost(f, i, f.node.Cards[i].taken[f.horizon], peak))
	}
	return sum
}

func (f *fit) shares() []Share {
	var shares []Share
	for k, pick := range f.picks {
		ask := &f.shape.Asks[k]
		for i := range pick.all() {
			card := &f.node.Cards[i]
			shares = append(shares, Share{ask.Container, ask.RunsAlone, card.Spec.UUID, ask.loadOn(card).MemoryMiB, ask.Cores})
		}
	}
	return shares
}
