package ledger

import (
	"math"

	"github.com/kerf-sh/kerf/allocator/internal/device"
)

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
	alike device.Set
	taken device.Load
	loss  int64
}

// blind reports whether the forecast cannot judge the fit. It knows nothing of instances, so it would also
// take the CPU beside them to be worthless, and send every pod with no card there.
func (p *leastWaste) blind(f *fit) bool {
	return len(p.forecast.wants) == 0 || f.Horizon != device.Now || f.shape.MIG || len(f.Asks) == 0 && f.ledger.hasMIG()
}

func (p *leastWaste) cardCost(f *fit, card int, taken, share device.Load) device.Cost {
	tight := p.bestFit.cardCost(f, card, taken, share)
	if p.blind(f) {
		return tight
	}
	return thenBy(p.cardLoss(f, card, taken.Plus(share)), tight)
}

func (p *leastWaste) nodeCost(f *fit) device.Cost {
	picked := f.Picked()
	if p.blind(f) || picked.Count() == 1 {
		return p.bestFit.nodeCost(f)
	}
	var tight device.Cost
	if picked == 0 {
		tight = p.bestFit.nodeCost(f)
	}
	p.changes = p.changes[:0]
	for i := range picked.All() {
		card := &f.node.Cards[i]
		peak := f.Peak(i)
		p.changes = append(p.changes, f.node.changeTo(i, card.Taken[device.Now].Plus(peak)))
		tight = tight.Plus(p.bestFit.cardCost(f, i, card.Taken[device.Now], peak))
	}
	return thenBy(p.loss(f), tight)
}

// cardLoss is the loss if the pod leaves one card with so much taken, and touches no other.
func (p *leastWaste) cardLoss(f *fit, i int, taken device.Load) int64 {
	if p.run != f.runs {
		p.run, p.known = f.runs, p.known[:0]
	}
	alike := f.node.notes[i].alike
	for _, known := range p.known {
		if known.alike == alike && known.taken == taken {
			return known.loss
		}
	}
	p.changes = append(p.changes[:0], f.node.changeTo(i, taken))
	loss := p.loss(f)
	p.known = append(p.known, cardLoss{alike, taken, loss})
	return loss
}

func (n *Node) changeTo(i int, taken device.Load) change {
	return change{n.spareOf(i, n.Cards[i].Taken[device.Now]), n.spareOf(i, taken)}
}

// loss is how much less the node is worth with the pod on it, and p.changes made.
func (p *leastWaste) loss(f *fit) int64 {
	if !f.node.appraised {
		p.forecast.appraise(f.node)
	}
	f.ledger.Budget.Spend(len(f.node.holdings) / 4)
	return int64(math.Round(f.node.worth - p.forecast.worthAfter(f.node, &f.shape.Host, p.changes)))
}

// thenBy orders by loss, and then by both parts of best-fit's cost.
func thenBy(loss int64, tight device.Cost) device.Cost {
	return device.Cost{Major: loss, Minor: tight.Major<<24 + tight.Minor}
}
