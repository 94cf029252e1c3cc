package ledger

// A room is what a node has free, in the form that a forecast values.
type room struct {
	milliCPU, bytes float64
	spares          []spare
}

// A spare is what is free on each of some cards that are alike.
type spare struct {
	// memory is in MiB, and in percent of the card.
	memory       [2]float64
	cores, slots float64
	physicalMiB  int64
	cards        float64
	audiences    uint64
	empty        bool
}

// A need is an Ask made quick to measure against a spare.
type need struct {
	// unit indexes spare.memory.
	unit                        uint8
	alone                       bool
	memoryMiB                   int64
	perMemory, perCore, perCard float64
}

func needOf(ask *Ask) need {
	n := need{
		alone: ask.Cores == wholeCard, memoryMiB: ask.MemoryMiB,
		perMemory: per(float64(ask.MemoryMiB)), perCore: per(float64(ask.Cores)), perCard: per(float64(ask.Cards)),
	}
	if ask.MemoryPercent > 0 {
		n.unit, n.perMemory = 1, per(float64(ask.MemoryPercent))
	}
	return n
}

// per returns 1/amount, finite for none, and a hair more so that an exact fit is not lost to rounding.
func per(amount float64) float64 { return (1 + 1e-9) / max(amount, 1e-9) }

// add counts cards like the given one, with so much taken of each, unless they can take nothing more.
func (r *room) add(card *Card, taken Load, cards int) {
	if cards == 0 || !card.admits(taken, shareLoad(1, 0)) {
		return
	}
	memory := float64(card.capacity.MemoryMiB - taken.MemoryMiB)
	r.spares = append(r.spares, spare{
		memory: [2]float64{memory, 100 * memory / float64(card.physical)},
		cores:  float64(card.capacity.Cores - taken.Cores), slots: float64(card.capacity.Slots - taken.Slots),
		physicalMiB: card.physical, cards: float64(cards), audiences: card.audiences, empty: taken.Slots == 0,
	})
}

// reset describes the node with the given host resources taken as well, and without the given cards.
func (r *room) reset(node *Node, host *Host, without cardSet) {
	// A node that is overspent still takes pods that ask for none, so it counts as having a trifle.
	r.milliCPU = max(float64(node.allocatable.MilliCPU-node.taken[Now].MilliCPU-host.MilliCPU), 1e-3)
	r.bytes = max(float64(node.allocatable.MemoryBytes-node.taken[Now].MemoryBytes-host.MemoryBytes), 1e-3)
	r.spares = r.spares[:0]
	for i := range node.distinct.all() {
		card := &node.Cards[i]
		r.add(card, card.taken[Now], (card.alike &^ without).count())
	}
}

// holds returns how many of a want's containers the cards could take. It counts fractions too, since what
// is left over serves smaller ones, but nothing of a card that cannot take a whole share.
func (r *room) holds(w *want) float64 {
	var shares, cards float64
	for i := range r.spares {
		s := &r.spares[i]
		n := s.memory[w.need.unit&1] * w.need.perMemory
		if n < 1 || s.audiences&w.audience == 0 || w.need.memoryMiB > s.physicalMiB {
			continue
		}
		if n = least(n, least(s.cores*w.need.perCore, s.slots)); n < 1 || w.need.alone && !s.empty {
			continue
		}
		if w.need.alone {
			n = 1
		}
		shares, cards = shares+n*s.cards, cards+s.cards
	}
	if cards*w.need.perCard < 1 {
		return 0
	}
	return shares * w.need.perCard
}

// feeds returns how many containers of a kind the room is good for, when its cards hold the given number.
// Room that the node's CPU or memory cannot feed counts half, since lighter pods may yet use it.
func (r *room) feeds(k *kind, held float64) float64 {
	fed := least(r.milliCPU*k.perMilliCPU, r.bytes*k.perByte)
	if fed < 1 {
		return 0
	}
	return (held + least(held, fed)) / 2
}

// least is min without its care for NaN, which costs a third of a valuation.
func least(a, b float64) float64 {
	if a < b {
		return a
	}
	return b
}
