package ledger

// historyLength is how many pods are remembered. It bounds memory, and lets a mix that has passed be forgotten.
const historyLength = 8192

// history is a ring of the shapes of the latest pods that wanted cards, instances aside.
type history struct {
	shapes []*Shape
	// seen counts every such pod so far.
	seen int
}

// Observe tells the policy that learns of one more pod. Call it once for each, when it is first seen.
func (l *Ledger) Observe(shape *Shape) {
	h := &l.history
	if len(shape.Asks) == 0 || shape.MIG {
		return
	}
	if len(h.shapes) < historyLength {
		h.shapes = append(h.shapes, shape)
	} else {
		h.shapes[h.seen%historyLength] = shape
	}
	h.seen++
}
