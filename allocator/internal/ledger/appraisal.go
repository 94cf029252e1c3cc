package ledger

import "github.com/kerf-sh/kerf/allocator/internal/device"

// An appraisal is what a node's free room is good for, by the forecast.
type appraisal struct {
	// holdings has an entry for each want that the cards could take.
	holdings []holding
	worth    float64
}

// A holding is how many of a want's shares a node's cards could take, and how many cards could take one.
type holding struct {
	shares      float64
	cards, want int32
}

// A spare is what is free on one card. It is zero for a card that can take nothing more.
type spare struct {
	// memory is in MiB, and in percent of the card.
	memory       [2]float64
	cores, slots float64
	physicalMiB  int64
	selections   uint64
	empty        bool
}

// A change is what a placement would do to one card.
type change struct{ before, after spare }

// A need is an Ask made quick to measure against a spare.
type need struct {
	// unit indexes spare.memory.
	unit                        uint8
	alone                       bool
	cards                       int32
	memoryMiB                   int64
	perMemory, perCore, perCard float64
}

func needOf(ask *device.Ask) need {
	n := need{
		alone: ask.Cores == device.WholeCard, cards: int32(ask.Cards), memoryMiB: ask.MemoryMiB,
		perMemory: per(float64(ask.MemoryMiB)), perCore: per(float64(ask.Cores)), perCard: per(float64(ask.Cards)),
	}
	if ask.MemoryPercent > 0 {
		n.unit, n.perMemory = 1, per(float64(ask.MemoryPercent))
	}
	return n
}

// per returns 1/amount, finite for none, and a hair more so that an exact fit is not lost to rounding.
func per(amount float64) float64 { return (1 + 1e-9) / max(amount, 1e-9) }

// least is min without its care for NaN, which is slow.
func least(a, b float64) float64 {
	if a < b {
		return a
	}
	return b
}

func (n *Node) spareOf(i int, taken device.Load) spare {
	card := &n.Cards[i]
	if !card.Admits(taken, device.ShareLoad(1, 0)) {
		return spare{}
	}
	memory := float64(card.Capacity.MemoryMiB - taken.MemoryMiB)
	return spare{
		memory: [2]float64{memory, 100 * memory / float64(card.PhysicalMiB)},
		cores:  float64(card.Capacity.Cores - taken.Cores), slots: float64(card.Capacity.Slots - taken.Slots),
		physicalMiB: card.PhysicalMiB, selections: n.notes[i].selections, empty: taken.Slots == 0,
	}
}

// holds returns how many of a want's shares the card could take. It counts the fraction too, since what
// is left over serves smaller ones, but is 0 for a card that cannot take a whole share.
func (s *spare) holds(w *want) float64 {
	n := least(s.memory[w.need.unit&1]*w.need.perMemory, least(s.cores*w.need.perCore, s.slots))
	switch {
	case n < 1 || s.selections&w.selection == 0 || w.need.memoryMiB > s.physicalMiB:
		return 0
	case !w.need.alone:
		return n
	case s.empty:
		return 1
	}
	return 0
}

// A freeHost is the CPU and memory that a node has free.
type freeHost struct{ milliCPU, bytes float64 }

func freeHostOf(node *Node, less *Host) freeHost {
	// A node that is overspent still takes pods that ask for none, so it counts as having a trifle.
	const trifle = 1e-3
	return freeHost{
		max(float64(node.allocatable.MilliCPU-node.taken[device.Now].MilliCPU-less.MilliCPU), trifle),
		max(float64(node.allocatable.MemoryBytes-node.taken[device.Now].MemoryBytes-less.MemoryBytes), trifle),
	}
}

// serves returns how many containers of a kind a node is good for, when its cards hold the given number.
// Room that its CPU or memory cannot feed counts half, since lighter pods may yet use it.
func (f freeHost) serves(k *kind, held float64) float64 {
	fed := least(f.milliCPU*k.perMilliCPU, f.bytes*k.perByte)
	if fed < 1 {
		return 0
	}
	return (held + least(held, fed)) / 2
}

// appraise needs the node to have been surveyed.
func (f *forecast) appraise(node *Node) {
	var all [maxKinds]holding
	for i := range (node.distinct &^ node.MIG).All() {
		spare, cards := node.spareOf(i, node.Cards[i].Taken[device.Now]), node.notes[i].alike.Count()
		for w := range f.wants {
			if n := spare.holds(&f.wants[w]); n > 0 {
				all[w] = holding{all[w].shares + n*float64(cards), all[w].cards + int32(cards), int32(w)}
			}
		}
	}
	node.holdings = node.holdings[:0]
	for w := range f.wants {
		if all[w].cards >= f.wants[w].need.cards {
			node.holdings = append(node.holdings, all[w])
		}
	}
	node.worth, node.appraised = f.worthAfter(node, &Host{}, nil), true
}

// worthAfter prices all that the node would be good for, with so much more of it taken and its cards so changed.
func (f *forecast) worthAfter(node *Node, taken *Host, changes []change) (sum float64) {
	host := freeHostOf(node, taken)
	for _, h := range node.holdings {
		w := &f.wants[h.want]
		for i := range changes {
			if before := changes[i].before.holds(w); before > 0 {
				after := changes[i].after.holds(w)
				if h.shares += after - before; after == 0 {
					h.cards--
				}
			}
		}
		if h.cards >= w.need.cards {
			held := h.shares * w.need.perCard
			for k := range w.kinds {
				sum += w.kinds[k].price * host.serves(&w.kinds[k], held)
			}
		}
	}
	return sum
}
