package ledger

import (
	"math"

	"github.com/kerf-sh/kerf/allocator/internal/device"
)

const (
	// minHistory is the fewest pods from which anything is concluded.
	minHistory = 8
	// A new forecast has every node rated again, so one is made only after a pod has come or gone for
	// every cardsPerChange cards. That keeps its cost for each pod the same in a cluster of any size.
	cardsPerChange = 4
	minChanges     = 256
	// supplyFloor is added to each kind's supply, as a part of what the empty cluster could hold, so that
	// the last room for a rare kind does not outweigh everything else.
	supplyFloor = 1.0 / 32
	// worthOfCard is about the worth of a free card, and sets how small a difference is a tie.
	worthOfCard = 1e6
)

// A forecast puts a price on room for each kind of container that is likely to come: the commoner the kind,
// and the less room the cluster has left for it, the higher.
type forecast struct {
	mix
	// epoch counts the forecasts so far.
	epoch uint64
	basis basis
	due   bool
}

// A basis is what a forecast was made from, as far as it tells when the next is due.
type basis struct{ seen, claims, cards int }

func (l *Ledger) basis() basis { return basis{l.history.seen, l.cardClaims, l.cards} }

// Learn lets what has changed since the last call bear on the policy that learns. Between calls it rates every place
// the same, so call it before a round of decisions.
func (l *Ledger) Learn() {
	then, now := l.forecast.basis, l.basis()
	changes := max(now.seen-then.seen, now.claims-then.claims, then.claims-now.claims)
	resized := max(now.cards-then.cards, then.cards-now.cards) > then.cards/cardsPerChange
	// A history that has doubled calls for one in a cluster of any size.
	enough := min(then.seen, max(now.cards/cardsPerChange, minChanges))
	if now.seen >= minHistory && (changes >= enough || resized) {
		l.forecast.due, l.forecast.basis = true, now
	}
}

// makeForecast is put off until a forecast is needed, so that other policies never pay for it.
func (l *Ledger) makeForecast() {
	f := &l.forecast
	f.mix, f.due = mixOf(l.history.shapes), false
	f.epoch++
	for _, node := range l.present {
		l.survey(node)
		f.appraise(node)
		host := freeHostOf(node, &Host{})
		for _, h := range node.holdings {
			w := &f.wants[h.want]
			for k := range w.kinds {
				w.kinds[k].supply += host.serves(&w.kinds[k], h.shares*w.need.perCard)
			}
		}
	}
	for i := range f.wants {
		l.price(&f.wants[i])
	}
	for _, node := range l.present {
		node.worth = f.worthAfter(node, &Host{}, nil)
	}
}

// price sets the worth of room for one more container of each of a want's kinds.
func (l *Ledger) price(w *want) {
	pooled := l.pooled(&w.ask)
	// size is in cards. A small share fits where nothing else does, so room for it is worth more than in proportion.
	size := float64(l.cards) / pooled
	weight := float64(w.ask.Cards) * math.Sqrt(size/float64(w.ask.Cards))
	for i := range w.kinds {
		k := &w.kinds[i]
		scarcity := 1 / (k.supply/pooled + supplyFloor)
		k.price = worthOfCard * weight * k.count / float64(len(l.history.shapes)) * scarcity * scarcity
	}
}

// pooled returns how many of an ask the cluster's cards would hold if they were empty, and all in one piece.
func (l *Ledger) pooled(ask *device.Ask) float64 {
	capacity := l.capacity.Minus(l.migCapacity)
	load := ask.LoadOn(&device.Card{PhysicalMiB: capacity[CardMemoryMiB] / int64(max(l.cards, 1))})
	shares := min(float64(capacity[CardMemoryMiB])*per(float64(load.MemoryMiB)),
		float64(capacity[CardCores])*per(float64(load.Cores)), float64(capacity[Shares]))
	return max(shares/float64(ask.Cards), 1)
}

// markSelections marks each of the node's cards with the selections that may use it.
func (f *forecast) markSelections(node *Node) {
	for i := range node.Cards {
		node.notes[i].selections = 0
	}
	for selection, shape := range f.selections {
		if cards := shape.selectedCards(node); cards != 0 && shape.Rejection(node) == "" {
			for i := range cards.All() {
				node.notes[i].selections |= 1 << selection
			}
		}
	}
}
