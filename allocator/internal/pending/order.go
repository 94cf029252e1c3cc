package pending

import (
	"time"

	"github.com/kerf-sh/kerf/allocator/internal/heap"
	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/quota"
	"github.com/kerf-sh/kerf/allocator/internal/state"
)

// A rank is a job's place within its queue. It is a copy, so that the heap stays sound while dominant shares change.
type rank struct {
	// lag goes before all else. See Jobs.lag.
	lag      uint64
	priority int32
	// urgent jobs are half started, and put their queue before others.
	urgent bool
	// first and second are the job's standing and its group's dominant share, or with Jobs.drfFirst the other way round.
	first, second float64
	// created and sequence are the head's, which settle nearly every tie without a look at it.
	created  time.Time
	sequence uint64
	head     *state.Pod
}

// A job's standing.
const (
	halfStarted = iota
	belowMinimum
	elastic
)

// lag is for when rounds run out of budget before every active job has had its turn. Jobs and queues that have
// failed since then go after those that have not, the latest last, so that all are reached whatever wakes the others.
func (js *Jobs) lag(failedIn uint64) uint64 {
	if js.behindSince == 0 || failedIn < js.behindSince {
		return 0
	}
	return failedIn
}

func (js *Jobs) rankOf(e *Entry) rank {
	r := js.rankAs(e.Job.Lead, e.Job.Lead.Head(), e.Job.Gang != nil)
	r.lag = js.lag(e.failedIn)
	return r
}

// rankAs ranks the job that a pod of the class leads, lag aside.
func (js *Jobs) rankAs(lead *state.Class, head *state.Pod, gang bool) rank {
	standing, share := belowMinimum, 0.0
	if g := lead.Group; g != nil {
		if share = js.cluster.Queues.DominantShare(g.Used); !gang {
			standing = elastic
		} else if g.Placed > 0 {
			standing = halfStarted
		}
	}
	if head.Spec.Nominated {
		standing = halfStarted
	}
	r := rank{0, lead.Priority, standing == halfStarted, float64(standing), share, head.Spec.Created, head.Spec.Sequence, head}
	if js.drfFirst && !head.Spec.Nominated {
		r.first, r.second = r.second, r.first
	}
	return r
}

// Before implements heap.Item.
func (e *Entry) Before(other *Entry) bool {
	if e.lag != other.lag {
		return e.lag < other.lag
	}
	return e.before(&other.rank)
}

// before leaves lag aside.
func (r *rank) before(other *rank) bool {
	switch {
	case r.priority != other.priority:
		return r.priority > other.priority
	case r.first != other.first:
		return r.first < other.first
	case r.second != other.second:
		return r.second < other.second
	case !r.created.Equal(other.created):
		return r.created.Before(other.created)
	case r.sequence != other.sequence:
		return r.sequence < other.sequence
	}
	return r.head.Before(other.head)
}

// HeapPosition implements heap.Item.
func (e *Entry) HeapPosition() *int { return &e.position }

// A branch is a queue's place in the fair order. It is among its parent's children while it has an active job.
type branch struct {
	// lag and key are its place among its siblings, lowest first.
	lag uint64
	key fairKey
	// keyedIn is the cluster's NodeGeneration when the key was set, or zero if its queue has changed since.
	keyedIn  uint64
	position int
	queue    *quota.Queue
	parent   *branch
	children heap.Heap[*branch]
	entries  heap.Heap[*Entry]
	// urgent counts the urgent jobs that are active in it and below.
	urgent int
	// failedIn, resumedIn and calledIn are the last rounds in which one of its jobs failed, was resumed, and was called to search for moves.
	failedIn, resumedIn, calledIn uint64
}

func (b *branch) Before(other *branch) bool { return b.before(other, b.key, other.key) }

func (b *branch) before(other *branch, key, otherKey fairKey) bool {
	if b.lag != other.lag {
		return b.lag < other.lag
	}
	return key.before(otherKey)
}

func (b *branch) HeapPosition() *int { return &b.position }

func (js *Jobs) branchOf(q *quota.Queue) *branch {
	if q.Parent == nil {
		return &js.root
	}
	if q.Data == nil {
		q.Data = &branch{queue: q}
	}
	return q.Data.(*branch)
}

// A fairKey puts first the queues with an urgent job, then those below their guarantee, and within each
// the highest priority and then the lowest weighted share.
type fairKey struct {
	tier int
	// priority is that of the leaf whose job is the branch's next.
	priority int32
	share    float64
	name     string
}

func keyOfQueue(q, leaf *quota.Queue, urgent bool) fairKey {
	return fairKey{2*count(!urgent) + count(!q.BelowGuarantee()), leaf.Protection().Priority, q.Standing(ledger.Totals{}), q.Name}
}

func (k fairKey) before(other fairKey) bool {
	switch {
	case k.tier != other.tier:
		return k.tier < other.tier
	case k.priority != other.priority:
		return k.priority > other.priority
	case k.share != other.share:
		return k.share < other.share
	}
	return k.name < other.name
}

// rekey needs the branch's children to be in order.
func (js *Jobs) rekey(b *branch) {
	if b.key = keyOfQueue(b.queue, b.queue, b.urgent > 0); len(b.children) > 0 {
		b.key.priority = b.children[0].key.priority
	}
	b.lag, b.keyedIn = js.lag(b.failedIn), js.cluster.NodeGeneration
}

// Next returns the job to try, or nil: down the tree by weighted dominant share, and then by rank.
func (js *Jobs) Next() *Entry {
	for {
		if js.pick(); len(js.root.children) == 0 {
			js.scheduleRetries()
			js.callFromLine()
		}
		b := &js.root
		for len(b.children) > 0 {
			b = b.children[0]
		}
		if len(b.entries) == 0 {
			return nil
		}
		// If its queue has gained since it was woken, another of its waitlist may be the first by now.
		if e := b.entries[0]; e.waitlist != nil && len(e.waitlist.entries) > 0 && b.keys() > e.queueKeys {
			js.leave(e)
		} else if !js.postpone(e) {
			return e
		}
	}
}

// keys grows when the branch, or one above it, falls behind in the fair order.
func (b *branch) keys() (sum float64) {
	for ; b.parent != nil; b = b.parent {
		// A dominant share can pass 1 when nodes have gone, so it is squeezed below 1.
		sum += float64(b.key.tier) + b.key.share/(1+b.key.share)
	}
	return sum
}

// first returns the parked job that would go first if all were active.
func (js *Jobs) first(entries []*Entry) *Entry {
	js.noteChangedQueues()
	best := entries[0]
	for _, e := range entries[1:] {
		if e.queue == best.queue && e.Before(best) || e.queue != best.queue && js.before(e.queue, best.queue) {
			best = e
		}
	}
	return best
}

func (js *Jobs) noteChangedQueues() {
	js.cluster.Queues.TakeChanged(func(q *quota.Queue) {
		if b, _ := q.Data.(*branch); b != nil {
			b.keyedIn = 0
		}
	})
}

// before compares two leaves.
func (js *Jobs) before(a, b *branch) bool {
	first, second := a.queue.Protection().Priority, b.queue.Protection().Priority
	// Most trees are flat, and this spares a waitlist of thousands a look at each one's queue.
	if a.parent != b.parent && a.parent.parent == b.parent.parent {
		a, b = a.parent, b.parent
	} else {
		x, y := quota.Siblings(a.queue, b.queue)
		a, b = js.branchOf(x), js.branchOf(y)
	}
	// A branch that is in a heap has its key already.
	for _, each := range [...]*branch{a, b} {
		if each.position == 0 && (each.keyedIn != js.cluster.NodeGeneration || each.lag != js.lag(each.failedIn)) {
			js.rekey(each)
		}
	}
	key, otherKey := a.key, b.key
	key.priority, otherKey.priority = first, second
	return a.before(b, key, otherKey)
}

// Reorder is for when the usage of any queue may have changed. That of a job that is placed is followed without it.
func (js *Jobs) Reorder() { js.reorder(&js.root) }

func (js *Jobs) reorder(b *branch) {
	for _, child := range b.children {
		js.reorder(child)
		js.rekey(child)
	}
	if js.cluster.Ledger.Budget.Spend(len(b.children) / 2); len(b.children) > 1 {
		b.children.Reorder()
	}
}

// activate makes the job active, or brings its rank up to date.
func (js *Jobs) activate(e *Entry) {
	leaf, wasUrgent := js.branchOf(e.Job.Lead.Queue), e.urgent
	if e.status != active || e.queue != leaf {
		js.unlist(e)
		wasUrgent = false
	}
	e.status, e.queue, e.rank = active, leaf, js.rankOf(e)
	leaf.entries.Set(e)
	js.update(leaf, count(e.urgent)-count(wasUrgent), 0)
	e.queueKeys = leaf.keys()
}

func (js *Jobs) deactivate(e *Entry) {
	e.queue.entries.Delete(e)
	js.update(e.queue, -count(e.urgent), e.failedIn)
}

// update brings the branches from a leaf up into step with its jobs.
func (js *Jobs) update(b *branch, urgent int, failedIn uint64) {
	for ; b != &js.root; b = b.parent {
		if b.urgent, b.failedIn = b.urgent+urgent, max(b.failedIn, failedIn); b.position == 0 {
			b.parent = js.branchOf(b.queue.Parent)
		}
		if len(b.entries)+len(b.children) == 0 {
			b.parent.children.Delete(b)
			b.keyedIn = 0
		} else {
			js.rekey(b)
			b.parent.children.Set(b)
		}
	}
}

func (b *branch) appendEntries(entries []*Entry) []*Entry {
	for _, child := range b.children {
		entries = child.appendEntries(entries)
	}
	return append(entries, b.entries...)
}

func count(is bool) int {
	if is {
		return 1
	}
	return 0
}
