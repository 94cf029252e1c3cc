package ledger

import "github.com/kerf-sh/kerf/allocator/internal/device"

// A fit is the working state of choosing and rating one pod's cards on one node.
type fit struct {
	ledger   *Ledger
	node     *Node
	shape    *Shape
	policy   Policy
	narrower narrower
	// runs numbers the fits, for a policy that keeps notes during one.
	runs uint64
	device.Search
}

// CardCost implements device.Rater.
func (f *fit) CardCost(card int, taken, share device.Load) device.Cost {
	return f.policy.cardCost(f, card, taken, share)
}

// on points the search at those of the node's cards that the shape may use.
func (f *fit) on(node *Node) *fit {
	f.node, f.Inventory, f.Usable = node, &node.Inventory, f.shape.UsableCards(node)
	return f
}

// run chooses cards into f.Picks, from those within the given set, and rates the choice.
func (f *fit) run(node *Node, within device.Set) (device.Cost, bool) {
	if f.hopeless(node) {
		return device.Cost{}, false
	}
	cost, found := f.choose(node, within)
	return cost, found && f.shape.Rejection(node) == ""
}

// hopeless surveys the node, and rules out most of a full cluster without looking at a card.
func (f *fit) hopeless(node *Node) bool {
	f.ledger.survey(node)
	f.ledger.Budget.Spend(1)
	return f.Horizon == device.Now && f.shape.largestMiB > node.mostFreeMiB || node.Lacks(&f.shape.Host, f.Horizon) != ""
}

// choose is the part of run that the nodes of a class share.
func (f *fit) choose(node *Node, within device.Set) (cost device.Cost, found bool) {
	if within == device.EveryCard && f.Horizon == device.Now && f.shape.Simple() && !f.shape.Matcher.NamesCards() {
		within = node.distinct
	}
	f.on(node).Usable &= within
	if f.runs, f.Steps = f.runs+1, 0; f.narrower != nil && len(f.shape.Asks) > 0 {
		found = f.narrower.narrow(f)
	} else {
		found = f.Run(f)
	}
	if f.ledger.Budget.Spend(3 * f.Steps); found {
		cost = f.cost()
	}
	return cost, found
}

func (f *fit) cost() device.Cost {
	cost := f.policy.nodeCost(f)
	cost.Apart += f.Apart()
	return cost
}

// cardCosts sums the policy's costs of the picked cards.
func (f *fit) cardCosts() (sum device.Cost) {
	if f.shape.MIG {
		return f.CutCosts(f)
	}
	for i := range f.Picked().All() {
		if len(f.Asks) == 1 && f.narrower == nil {
			// The costs of the only ask are still at hand.
			sum = sum.Plus(f.Costs[i])
		} else {
			sum = sum.Plus(f.CardCost(i, f.node.Cards[i].Taken[f.Horizon], f.Peak(i)))
		}
	}
	return sum
}
