package quota

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kerf-sh/kerf/allocator/internal/ledger"
)

// maxDepth is admission's limit too, but that cannot see a tree that is made from the bottom up.
const maxDepth = 16

// A Tree holds the queues that have been set or have pods.
type Tree struct {
	Root *Queue
	// Capacity is what dominant shares are fractions of.
	Capacity ledger.Totals
	// ForbidImplicit has the implicit queues refuse their pods.
	ForbidImplicit bool
	byName         map[string]*Queue
	stale          bool
	anyMovable     bool
	// levels is sorted, lowest first.
	levels []*level
	// past is nil unless past use counts.
	past *pastUse
	// changed holds the queues whose usage may have changed since TakeChanged.
	changed []*Queue
}

// NewTree returns a tree with no queues.
func NewTree() *Tree {
	t := &Tree{byName: map[string]*Queue{}}
	t.Root = &Queue{tree: t}
	return t
}

// Set adds a queue, or updates it. The tree keeps its shape until Rebuild.
func (t *Tree) Set(spec Spec) {
	q := t.branch(spec.Name, false)
	q.Spec, q.Defined, t.stale = spec, true, true
}

// Remove forgets a queue's spec. The tree keeps its shape until Rebuild.
func (t *Tree) Remove(name string) {
	if q := t.byName[name]; q != nil {
		q.Spec, q.Defined, t.stale = Spec{}, false, true
	}
}

// All returns the named queues, in order of name.
func (t *Tree) All() []*Queue {
	return slices.SortedFunc(maps.Values(t.byName), func(x, y *Queue) int { return cmp.Compare(x.Name, y.Name) })
}

// Closed reports whether the named queue is closed to the namespace.
func (t *Tree) Closed(name, namespace string) bool { return t.byName[name].closedTo(namespace) != nil }

// Acquire returns the leaf of the named queue, which exists at least until Release.
func (t *Tree) Acquire(name string, implicit bool) *Queue {
	leaf := t.branch(name, implicit).leaf
	leaf.users++
	return leaf
}

// Release undoes Acquire. The leaf may be nil.
func (t *Tree) Release(leaf *Queue) {
	if leaf == nil {
		return
	}
	if leaf.users--; leaf.users == 0 && !leaf.Parent.Defined && !t.stale {
		if delete(t.byName, leaf.Name); !leaf.Implicit {
			t.Root.lenders = slices.DeleteFunc(t.Root.lenders, func(q *Queue) bool { return q == leaf.Parent })
		}
	}
}

func (t *Tree) branch(name string, implicit bool) *Queue {
	q := t.byName[name]
	if q == nil {
		q = &Queue{Name: name, Implicit: implicit, Parent: t.Root, tree: t}
		q.leaf = &Queue{Name: name, Implicit: implicit, Parent: q, tree: t, problem: t.problem(q)}
		q.leaf.findProtection()
		q.leaf.recallPast()
		if t.byName[name] = q; !implicit {
			// A queue that is never set causes no Rebuild, and its pods can be reclaimed all the same.
			t.Root.lenders = append(t.Root.lenders, q)
		}
	}
	return q
}

// Stale reports whether any spec has changed since Rebuild.
func (t *Tree) Stale() bool { return t.stale }

// Rebuild links the queues as their specs now say, and sums their usage again. It leaves their accounts by model empty.
func (t *Tree) Rebuild() {
	maps.DeleteFunc(t.byName, func(_ string, q *Queue) bool { return !q.Defined && q.leaf.users == 0 })
	t.findMovable()
	t.Root.Usage, t.Root.activeWeight, t.Root.lenders, t.levels, t.stale = Usage{}, 0, nil, nil, false
	if t.past != nil {
		t.past.due = time.Time{}
	}
	for _, q := range t.byName {
		q.Usage, q.host, q.activeWeight, q.lenders, q.Parent = Usage{}, ledger.Host{}, 0, []*Queue{q.leaf}, t.Root
		q.openCardAccounts()
		if parent := t.byName[q.Spec.Parent]; parent != nil && parent.Defined && !t.inCycle(q) {
			q.Parent = parent
		}
	}
	for _, q := range t.byName {
		own := q.leaf.Usage
		q.leaf.Usage, q.leaf.problem = Usage{}, t.problem(q)
		q.AddHost(&q.leaf.host, 1)
		q.leaf.findNodeRule()
		q.leaf.findCardQuotas()
		q.leaf.findProtection()
		if q.leaf.Add(&own, 1); !q.Implicit && q.reclaimable() && !q.Spec.OnlyForGuarantees {
			q.Parent.lenders = append(q.Parent.lenders, q)
		}
	}
}

func (t *Tree) inCycle(q *Queue) bool {
	above := t.byName[q.Spec.Parent]
	for range len(t.byName) {
		if above == nil || above == q {
			break
		}
		above = t.byName[above.Spec.Parent]
	}
	return above == q
}

func (t *Tree) problem(q *Queue) string {
	if !q.Defined && !q.Implicit {
		return fmt.Sprintf("queue %s does not exist", q.Name)
	}
	name := q.Name
	for depth := 1; q != t.Root; q, depth = q.Parent, depth+1 {
		if depth > maxDepth {
			return fmt.Sprintf("queue %s cannot be used: it is more than %d levels deep", name, maxDepth)
		}
		problem := q.Spec.Problem
		if q.Spec.Parent != "" && q.Parent == t.Root {
			if t.inCycle(q) {
				problem = cmp.Or(problem, "its parents form a cycle")
			}
			problem = cmp.Or(problem, "its parent "+q.Spec.Parent+" does not exist")
		}
		if problem != "" {
			return fmt.Sprintf("queue %s cannot be used: %s", q.Name, problem)
		}
	}
	return ""
}

// TakeChanged passes on each queue whose usage may have changed since the last call.
func (t *Tree) TakeChanged(take func(*Queue)) {
	for _, q := range t.changed {
		q.changed = false
		take(q)
	}
	clear(t.changed)
	t.changed = t.changed[:0]
}
