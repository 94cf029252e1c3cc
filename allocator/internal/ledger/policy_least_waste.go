package ledger

import "math"

// leastWaste takes the place that loses the least worth, by the forecast. Every place loses the share itself;
// a bad one also loses a remainder too small for anyone, cards that its CPU or memory can no longer feed,
// or room that is scarce for others. Best-fit settles ties, and decides alone until there is a forecast.
type leastWaste struct {
	bestFit
	forecast *forecast
	changes  []change
	// known holds the losses of single cards that were worked out in the fit numbered run.
	known []cardLoss
	run   uint64
}

type cardLoss struct {
	alike cardSet
	taken Load
	loss  int64
}

func (p *leastWaste) blind(f *fit) bool { return len(p.forecast.wants) == 0 || f.horizon != Now }

func (p *leastWaste) cardCost(f *fit, card int, taken, share Load) Cost {
	tight := p.bestFit.cardCost(f, card, taken, share)
	if p.blind(f) {
		return tight
	}
	return thenBy(p.cardLoss(f, card, taken.plus(share)), tight)
}

func (p *leastWaste) nodeCost(f *fit) Cost {
	picked := f.picked()
	if p.blind(f) || picked.count() == 1 {
		return p.bestFit.nodeCost(f)
	}
	var tight Cost
	if picked == 0 {
		tight = p.bestFit.nodeCost(f)
	}
	p.changes = p.changes[:0]
	for i := range picked.all() {
		card := &f.node.Cards[i]
		_, peak := f.ownLoad(i)
		p.changes = append(p.changes, changeTo(card, card.taken[Now].plus(peak)))
		tight = tight.plus(p.bestFit.cardCost(f, i, card.taken[Now], peak))
	}
	return thenBy(p.loss(f), tight)
}

// cardLoss is the loss if the pod leaves one card with so much taken, and touches no other.
func (p *leastWaste) cardLoss(f *fit, i int, taken Load) int64 {
	if p.run != f.runs {
		p.run, p.known = f.runs, p.known[:0]
	}
	card := &f.node.Cards[i]
	for _, known := range p.known {
		if known.alike == card.alike && known.taken == taken {
			return known.loss
		}
	}
	p.changes = append(p.changes[:0], changeTo(card, taken))
	loss := p.loss(f)
	p.known = append(p.known, cardLoss{card.alike, taken, loss})
	return loss
}

func changeTo(card *Card, taken Load) change {
	return change{spareOf(card, card.taken[Now]), spareOf(card, taken)}
}

// loss is how much less the node is worth with the pod on it, and p.changes made.
func (p *leastWaste) loss(f *fit) int64 {
	if !f.node.appraised {
		p.forecast.appraise(f.node)
	}
	return int64(math.Round(f.node.worth - p.forecast.worthAfter(f.node, &f.shape.Host, p.changes)))
}

// thenBy orders by loss, and then by both parts of best-fit's cost.
func thenBy(loss int64, tight Cost) Cost {
	return Cost{Major: loss, Minor: tight.Major<<24 + tight.Minor}
}
