package ledger

import "slices"

// historyLength is how many pods are remembered. It bounds memory, and lets a mix that has passed be forgotten.
const historyLength = 8192

// history is a ring of the shapes of the latest pods that wanted cards.
type history struct {
	shapes []*Shape
	// seen counts every such pod so far.
	seen int
}

// Observe tells the policy that learns of one more pod. Call it once for each, when it is first seen.
func (l *Ledger) Observe(shape *Shape) {
	h := &l.history
	if len(shape.Asks) == 0 {
		return
	}
	if len(h.shapes) < historyLength {
		h.shapes = append(h.shapes, shape)
	} else {
		h.shapes[h.seen%historyLength] = shape
	}
	h.seen++
}

// AsksFor returns what a bound pod must have asked for, as far as its shares tell.
func AsksFor(shares []Share) []Ask {
	var asks []Ask
	for _, share := range shares {
		i := slices.IndexFunc(asks, func(ask Ask) bool { return ask.Container == share.Container })
		if i < 0 {
			i, asks = len(asks), append(asks, Ask{Container: share.Container, RunsAlone: share.RunsAlone, MemoryMiB: share.MemoryMiB, Cores: share.Cores})
		}
		asks[i].Cards++
	}
	return asks
}
