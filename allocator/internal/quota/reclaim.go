package quota

import "github.com/kerf-sh/kerf/allocator/internal/ledger"

// PriorityDecides reports whether pods of two leaves may preempt each other. Between namespaces without a Queue
// they may, as in Kubernetes. Between Queues only their own standing decides, or they could evict each other in turn.
func PriorityDecides(x, y *Queue) bool { return x == y || x.Implicit && y.Implicit }

// A Transfer is a reclaim between two leaves: the taker gains so much, and the giver loses so much.
type Transfer struct {
	Taker, Giver *Queue
	Gained, Lost ledger.Totals
	LostCards    ledger.ByModel
	// NonPreemptible says that the victim has that mark.
	NonPreemptible bool
	// Guarantor is the queue, from the taker up, that is guaranteed the model at stake, or nil.
	Guarantor *Queue
}

// Grounds are what entitles a queue to reclaim.
type Grounds uint8

// Each is stronger than those before it.
const (
	NoGrounds Grounds = iota
	ForFairShare
	ForPriority
	ForGuarantee
)

// Grounds returns what allows the transfer, if anything. Reclaims cannot go round in circles: what is within a guarantee
// is never taken, priority acts only downward, and between equals a transfer lowers a dominant share that is above the taker's new one.
func (t *Transfer) Grounds() Grounds {
	if PriorityDecides(t.Taker, t.Giver) {
		return NoGrounds
	}
	taker, giver := Siblings(t.Taker, t.Giver)
	lends, outranks := true, int64(t.Taker.protection.Priority)-int64(t.Giver.protection.Priority)
	for q := t.Giver.Parent; q != giver.Parent; q = q.Parent {
		if !q.reclaimable() || q.protects(t) {
			return NoGrounds
		}
		lends = lends && !q.Spec.OnlyForGuarantees
	}
	switch {
	case t.Taker.guaranteedUpTo(taker, t.Gained) || t.Guarantor.Under(taker):
		return ForGuarantee
	case !lends || outranks < 0:
	case outranks > 0:
		return ForPriority
	case t.Giver.Implicit || !giver.aboveFairShare():
	// Past use can only spare a victim. Were it grounds, queues would evict each other in turn as it decays.
	case taker.WeightedShare(t.Gained)+Tolerance < giver.WeightedShare(ledger.Totals{}) && taker.Standing(t.Gained)+Tolerance < giver.Standing(ledger.Totals{}):
		return ForFairShare
	}
	return NoGrounds
}

// Overshoots reports whether the transfer would leave the giver the poorer of the two.
func (t *Transfer) Overshoots() bool {
	taker, giver := Siblings(t.Taker, t.Giver)
	return giver.WeightedShare(ledger.Totals{}.Minus(t.Lost))+Tolerance < taker.WeightedShare(t.Gained)
}

// CouldReclaim is a quick test of whether any transfer to the leaf has grounds, guarantees by model aside. It may err toward true.
// Its work is shared among calls with the same generation, so that must grow whenever usage changes.
func (q *Queue) CouldReclaim(gained ledger.Totals, generation uint64) bool {
	if q.OutranksAny() {
		return true
	}
	for ; q.Parent != nil; q = q.Parent {
		if q.guarantees(gained) {
			return true
		}
		if highest := q.Parent.highestLender(generation); highest > 0 && q.WeightedShare(gained)+Tolerance < highest {
			return true
		}
	}
	return false
}

func (q *Queue) highestLender(generation uint64) float64 {
	if len(q.lenders) > 0 && q.highestIn == generation {
		return q.highestShare
	}
	q.highestShare, q.highestIn = 0, generation
	for _, lender := range q.lenders {
		if lender.aboveFairShare() {
			q.highestShare = max(q.highestShare, lender.WeightedShare(ledger.Totals{}))
		}
	}
	return q.highestShare
}
