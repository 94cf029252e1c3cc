package quota

import (
	"slices"

	"github.com/kerf-sh/kerf/allocator/internal/ledger"
)

// Tolerance keeps rounding from telling equal dominant shares apart.
const Tolerance = 1e-12

// DominantShare returns the largest fraction that the totals are of any one resource of the cluster.
func (t *Tree) DominantShare(totals ledger.Totals) float64 { return totals.DominantShare(t.Capacity) }

// WeightedShare is what Dominant Resource Fairness evens out among siblings, were the queue to gain so much more.
func (q *Queue) WeightedShare(more ledger.Totals) float64 {
	return q.tree.DominantShare(q.settled().Plus(more)) / float64(q.weight())
}

// pastWeight has past use count for more than present use, so that most of what a queue has lacked is made up to it before
// it is forgotten. On the Philly trace, a weight of 1 left tenants further from their fair shares.
const pastWeight = 4

// Standing is WeightedShare with past use added, where that counts. The lower goes first.
func (q *Queue) Standing(more ledger.Totals) float64 {
	if q.tree.past == nil {
		return q.WeightedShare(more)
	}
	return q.WeightedShare(more) + pastWeight*q.PastShare()/float64(q.weight())
}

// FairShare is the part of the cluster that the queue's weight earns it among the queues that have pods.
func (q *Queue) FairShare() float64 {
	if !q.Active() {
		return 0
	}
	share := 1.0
	for ; q.Parent != nil; q = q.Parent {
		share *= float64(q.weight()) / float64(max(q.Parent.activeWeight, q.weight()))
	}
	return share
}

func (q *Queue) aboveFairShare() bool {
	return q.tree.DominantShare(q.settled()) > q.FairShare()+Tolerance
}

// Owed returns those of the queues from the leaf up that are owed so much more: it is within their fair share,
// or they have nothing at all.
func (q *Queue) Owed(more ledger.Totals) (owed []*Queue) {
	for ; q.Parent != nil; q = q.Parent {
		if has := q.settled(); has == (ledger.Totals{}) || q.tree.DominantShare(has.Plus(more)) <= q.FairShare()+Tolerance {
			owed = append(owed, q)
		}
	}
	return owed
}

// HasGuarantee reports whether the queue, or any above it, has one.
func (q *Queue) HasGuarantee() bool {
	return q != nil && (q.Spec.Guarantee != ledger.Totals{} || q.Parent.HasGuarantee() ||
		slices.ContainsFunc(q.cards, func(a *CardAccount) bool { return a.Guarantee > 0 }))
}

// BelowGuarantee reports whether the queue has reached no part of its guarantee of totals, or waits for a model that it is owed.
func (q *Queue) BelowGuarantee() (below bool) {
	if slices.ContainsFunc(q.cards, (*CardAccount).belowGuarantee) {
		return true
	}
	for r, guarantee := range q.Spec.Guarantee {
		if guarantee > 0 && q.Staying[r]+q.Nominated[r] >= guarantee {
			return false
		}
		below = below || guarantee > 0
	}
	return below
}

// guarantees reports whether so much more is something that the queue is guaranteed, and stays within that.
func (q *Queue) guarantees(more ledger.Totals) (guaranteed bool) {
	for r, guarantee := range q.Spec.Guarantee {
		if guarantee > 0 && more[r] > 0 {
			if q.Staying[r]+q.Nominated[r]+more[r] > guarantee {
				return false
			}
			guaranteed = true
		}
	}
	return guaranteed
}

// guaranteedUpTo reports whether one of the queues from the leaf up to top is guaranteed so much more.
func (q *Queue) guaranteedUpTo(top *Queue, more ledger.Totals) bool {
	for q = q.Parent; q != top.Parent; q = q.Parent {
		if q.guarantees(more) {
			return true
		}
	}
	return false
}

// protects reports whether the transfer would leave the queue below its guarantee.
func (q *Queue) protects(t *Transfer) bool {
	held, lost := q.covered(t), t.Lost
	for r, guarantee := range q.Spec.Guarantee {
		if guarantee > 0 && lost[r] > 0 && held[r]-lost[r] < guarantee {
			return true
		}
	}
	return slices.ContainsFunc(q.cards, func(a *CardAccount) bool { return a.protects(a.covered(t), a.partOf(t.LostCards)) })
}

func (q *Queue) reclaimable() bool { return !q.Defined || q.Spec.Reclaimable }

// Siblings returns the two children of one queue under which two different leaves hang. Fairness compares those.
func Siblings(x, y *Queue) (*Queue, *Queue) {
	for ; x.Parent != nil; x = x.Parent {
		for other := y; other.Parent != nil; other = other.Parent {
			if other.Parent == x.Parent {
				return x, other
			}
		}
	}
	return x, y
}

// Poorer reports whether fairness puts one leaf before another.
func Poorer(x, y *Queue) bool {
	x, y = Siblings(x, y)
	return x.Standing(ledger.Totals{}) < y.Standing(ledger.Totals{})
}

// GoesFirst reports whether one leaf has the higher priority, and the other is owed no guarantee.
func GoesFirst(x, y *Queue) bool {
	_, other := Siblings(x, y)
	return x.protection.Priority > y.protection.Priority && !other.BelowGuarantee()
}
