package ledger

// A fit is the working state of choosing one pod's cards on one node.
type fit struct {
	ledger   *Ledger
	node     *Node
	shape    *Shape
	policy   Policy
	narrower narrower
	horizon  Horizon
	usable   cardSet
	// picks holds the cards of each ask so far.
	picks   []cardSet
	detours int
	// runs numbers the fits, for a policy that keeps notes during one.
	runs uint64
	// costs is scratch space for the ask in hand.
	costs [MaxCards]Cost
}

// run chooses cards into f.picks, from those within the given set, and rates the choice.
func (f *fit) run(node *Node, within cardSet) (Cost, bool) {
	if f.hopeless(node) {
		return Cost{}, false
	}
	cost, found := f.choose(node, within)
	return cost, found && f.shape.rejection(node) == ""
}

// hopeless surveys the node, and rules out most of a full cluster without looking at a card.
func (f *fit) hopeless(node *Node) bool {
	f.ledger.survey(node)
	return f.horizon == Now && f.shape.largestMiB > node.mostFreeMiB || node.lacks(&f.shape.Host, f.horizon) != ""
}

// choose is the part of run that twins share.
func (f *fit) choose(node *Node, within cardSet) (Cost, bool) {
	f.runs++
	if within == everyCard && f.horizon == Now && f.shape.Simple() && !f.shape.Selector.namesCards() {
		within = node.distinct
	}
	f.node, f.usable = node, f.shape.usableCards(node)&within
	var found bool
	if f.narrower != nil && len(f.shape.Asks) > 0 {
		found = f.narrower.narrow(f)
	} else {
		found = f.search()
	}
	if !found {
		return Cost{}, false
	}
	return f.cost(), true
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

// rateCandidates returns the cards that can take the ask, with their costs in f.costs.
func (f *fit) rateCandidates(ask *Ask) cardSet {
	var candidates cardSet
	var picked, beside cardSet
	for k, pick := range f.picks {
		if picked |= pick; !f.shape.Asks[k].RunsAlone {
			beside |= pick
		}
	}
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
		} else if beside != 0 && !beside.has(i) {
			f.costs[i].Apart += f.node.distances.detour(i, beside)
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
	if len(f.picks) == 1 && len(f.shape.Asks) == 1 && f.narrower == nil {
		// The costs of the only ask are still at hand.
		for i := range f.picks[0].all() {
			sum = sum.plus(f.costs[i])
		}
		return sum
	}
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
