// Package quota is the tree of queues, as arithmetic: limits, guarantees, fair shares, and who may take from whom.
// It knows nothing of pods, and reads no clock.
package quota

import (
	"fmt"
	"slices"
	"time"

	"github.com/kerf-sh/kerf/allocator/internal/ledger"
)

// A Spec describes a tenant.
type Spec struct {
	Name, Parent string
	Weight       int
	Guarantee    ledger.Totals
	// Limit has an entry for each resource that is limited.
	Limit       map[ledger.Resource]int64
	Reclaimable bool
	// OtherLimits has an entry for each of Host.Other that is limited, and perhaps one for PodsResource.
	// Nothing is reserved or reclaimed under these.
	OtherLimits map[string]int64 `json:",omitempty"`
	// Cards holds guarantees and limits by model, which apply beside the totals.
	Cards []CardQuota `json:",omitempty"`
	// Priority, NeverEvict and MinRun are nil to take the parent's. See Protection.
	Priority   *int32         `json:",omitempty"`
	NeverEvict *bool          `json:",omitempty"`
	MinRun     *time.Duration `json:",omitempty"`
	// OnlyForGuarantees keeps a Reclaimable queue from giving way to another's fair share or priority.
	OnlyForGuarantees bool `json:",omitempty"`
	// Movable is nil to take the parent's.
	Movable *bool `json:",omitempty"`
	// Nodes must all be met by the nodes of its waiting pods, and of those of the queues below it.
	Nodes []NodeRequirement `json:",omitempty"`
	// Idle applies to its pods, and to those of the queues below it that have none of their own.
	Idle IdlePolicy `json:",omitzero"`
	// Namespaces may use the queue and those below it. Empty means all.
	Namespaces []string
	// Problem, when set, keeps the queue's pods waiting and is what they are told.
	Problem string
}

// A Queue is a branch of the tree. Pods are charged only to leaves: each named queue has one, named like itself,
// so that its own pods compete with its children as one more child of weight 1.
type Queue struct {
	Name   string
	Parent *Queue
	// Usage includes that of the queues below.
	Usage
	Spec Spec
	// Defined queues have been set. Implicit ones stand for a namespace, and need not be.
	Defined, Implicit bool
	// Data is for the package that orders the queues.
	Data any

	tree *Tree
	leaf *Queue
	// host is what counts against OtherLimits.
	host     ledger.Host
	nodeRule *NodeRule
	// cards are a named queue's accounts, and cardsAbove those that a leaf counts against.
	cards, cardsAbove []*CardAccount
	// protection and level are a leaf's. The level is nil if its pods are never evicted.
	protection Protection
	level      *level
	// past is its past use, with that of the queues below.
	past ledger.Totals
	// changed says that it is among Tree.changed, and touched among pastUse.touched.
	changed, touched bool
	// problem keeps the pods of a leaf waiting.
	problem string
	// activeWeight sums the weights of the children that have pods.
	activeWeight int
	// users counts the pods and reservations that point at a leaf.
	users int
	// lenders are the children that can be reclaimed from for a fair share.
	lenders []*Queue
	// highestShare is the highest weighted share of a lender above its fair share, as of the tree's generation highestIn.
	highestShare float64
	highestIn    uint64
}

// Usage is what a queue is charged.
type Usage struct {
	// Staying and Leaving are what its pods have on nodes.
	Staying, Leaving ledger.Totals
	// NonPreemptible is the part of Staying that guarantees cover first.
	NonPreemptible ledger.Totals
	// Nominated is for its preemptors, whose victims have yet to go.
	Nominated ledger.Totals
	// Reserved is for its jobs that wait for pods to end. It counts against limits, but toward no dominant share.
	Reserved        ledger.Totals
	Placed, Waiting int
	// Classes counts the classes of waiting pods, but for those that the queue refuses.
	Classes int
}

// Active reports whether the queue has pods that run or may, and so a fair share.
func (u *Usage) Active() bool { return u.Placed+u.Classes > 0 }

// Charged is all that counts against a limit.
func (u *Usage) Charged(r ledger.Resource) int64 {
	return u.Staying[r] + u.Leaving[r] + u.Nominated[r] + u.Reserved[r]
}

func (u *Usage) add(change *Usage, sign int) {
	for r := range u.Staying {
		u.Staying[r] += int64(sign) * change.Staying[r]
		u.NonPreemptible[r] += int64(sign) * change.NonPreemptible[r]
		u.Leaving[r] += int64(sign) * change.Leaving[r]
		u.Nominated[r] += int64(sign) * change.Nominated[r]
		u.Reserved[r] += int64(sign) * change.Reserved[r]
	}
	u.Placed, u.Waiting, u.Classes = u.Placed+sign*change.Placed, u.Waiting+sign*change.Waiting, u.Classes+sign*change.Classes
}

// covered returns what a guarantee is measured against when the transfer takes some of it.
func (u *Usage) covered(t *Transfer) ledger.Totals {
	if t.NonPreemptible {
		return u.NonPreemptible
	}
	return u.Staying
}

// settled is what the queue will have once the evictions under way are over.
func (u *Usage) settled() ledger.Totals { return u.Staying.Plus(u.Nominated) }

// Add charges a leaf, if there is one, and the queues above it. A sign of -1 takes the charge back.
func (q *Queue) Add(change *Usage, sign int) {
	if q == nil {
		return
	}
	if q.level != nil {
		q.level.placed += sign * change.Placed
	}
	if past := q.tree.past; past != nil && !q.touched {
		q.touched, past.touched = true, append(past.touched, q)
	}
	for ; q != nil; q = q.Parent {
		q.markChanged()
		wasActive := q.Active()
		if q.add(change, sign); q.Parent != nil && q.Active() != wasActive {
			q.Parent.activeWeight += sign * q.weight()
		}
	}
}

func (q *Queue) markChanged() {
	if !q.changed {
		q.changed, q.tree.changed = true, append(q.tree.changed, q)
	}
}

func (q *Queue) weight() int { return max(q.Spec.Weight, 1) }

// Under reports whether the queue is the other, or below it.
func (q *Queue) Under(other *Queue) bool { return q != nil && (q == other || q.Parent.Under(other)) }

// Problem says why nobody can use a named queue, or returns "".
func (q *Queue) Problem() string { return q.leaf.problem }

// Refusal says why pods of the namespace cannot use a leaf, or returns "".
func (q *Queue) Refusal(namespace string) string {
	if q.Implicit && q.tree.ForbidImplicit {
		return "this cluster requires a queue: put the label kerf.sh/queue on the pod or on its namespace"
	}
	if closed := q.closedTo(namespace); closed != nil && q.problem == "" {
		return fmt.Sprintf("queue %s is not open to namespace %s", closed.Name, namespace)
	}
	return q.problem
}

// closedTo returns the first queue, from this one up, that the namespace may not use, or nil.
func (q *Queue) closedTo(namespace string) *Queue {
	for ; q != nil; q = q.Parent {
		if allowed := q.Spec.Namespaces; len(allowed) > 0 && !slices.Contains(allowed, namespace) {
			return q
		}
	}
	return nil
}

// Leaf returns the queue below a named one to which its own pods are charged.
func (q *Queue) Leaf() *Queue { return q.leaf }

// inherited returns a setting of the nearest queue, from this one up, that has it, or else zero.
func inherited[T any](q *Queue, setting func(*Spec) *T) (value T) {
	for ; q != nil; q = q.Parent {
		if own := setting(&q.Spec); own != nil {
			return *own
		}
	}
	return value
}
