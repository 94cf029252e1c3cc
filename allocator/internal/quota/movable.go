package quota

// Movable reports whether the pods of the queue, which may be nil, can be moved.
func (q *Queue) Movable() bool { return inherited(q, func(s *Spec) *bool { return s.Movable }) }

// AnyMovable reports whether some queue is movable, as of the last Rebuild.
func (t *Tree) AnyMovable() bool { return t.anyMovable }

func (t *Tree) findMovable() {
	t.anyMovable = false
	for _, q := range t.byName {
		t.anyMovable = t.anyMovable || q.Spec.Movable != nil && *q.Spec.Movable
	}
}
