package quota

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// Protection is a queue's standing against eviction. Each part is its own, or else that of the nearest queue above that sets it.
type Protection struct {
	Priority   int32
	NeverEvict bool
	MinRun     time.Duration
}

// A level counts the placed pods, of the leaves with one priority, that some other queue might evict.
type level struct {
	priority int32
	placed   int
}

// Protection returns a leaf's, as of the last Rebuild.
func (q *Queue) Protection() *Protection { return &q.protection }

// findProtection is for a leaf that has nothing counted.
func (q *Queue) findProtection() {
	q.protection = Protection{
		Priority:   inherited(q, func(s *Spec) *int32 { return s.Priority }),
		NeverEvict: inherited(q, func(s *Spec) *bool { return s.NeverEvict }),
		MinRun:     inherited(q, func(s *Spec) *time.Duration { return s.MinRun }),
	}
	if q.level = nil; q.protection.NeverEvict {
		return
	}
	t, priority := q.tree, q.protection.Priority
	i, found := slices.BinarySearchFunc(t.levels, priority, func(l *level, priority int32) int { return cmp.Compare(l.priority, priority) })
	if !found {
		t.levels = slices.Insert(t.levels, i, &level{priority: priority})
	}
	q.level = t.levels[i]
}

// LowestPriority returns the lowest priority of any leaf with a pod that might be evicted.
func (t *Tree) LowestPriority() int32 {
	for _, l := range t.levels {
		if l.placed > 0 {
			return l.priority
		}
	}
	return math.MaxInt32
}

// OutranksAny reports whether some leaf with such a pod has a lower priority than this one.
func (q *Queue) OutranksAny() bool { return q.protection.Priority > q.tree.LowestPriority() }
