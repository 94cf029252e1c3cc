package allocator

// weightedShare is what Dominant Resource Fairness evens out among siblings.
func (a *Allocator) weightedShare(q *queue, more Totals) float64 {
	return a.share(q.settled().Plus(more)) / float64(q.weight())
}

// fairShare is the part of the cluster that the queue's weight earns it among the queues that have pods.
func (q *queue) fairShare() float64 {
	if !q.active() {
		return 0
	}
	share := 1.0
	for ; q.parent != nil; q = q.parent {
		share *= float64(q.weight()) / float64(max(q.parent.activeWeight, q.weight()))
	}
	return share
}

// belowGuarantee reports whether the queue has a guarantee and has reached no part of it.
func (q *queue) belowGuarantee() bool {
	if q.spec.Guarantee == (Totals{}) {
		return false
	}
	held := q.settled()
	for r, guarantee := range q.spec.Guarantee {
		if guarantee > 0 && held[r] >= guarantee {
			return false
		}
	}
	return true
}

// guarantees reports whether so much more is something that the queue is guaranteed, and stays within that.
func (q *queue) guarantees(more Totals) bool {
	held, concerned := q.settled(), false
	for r, guarantee := range q.spec.Guarantee {
		if guarantee > 0 && more[r] > 0 {
			if held[r]+more[r] > guarantee {
				return false
			}
			concerned = true
		}
	}
	return concerned
}

// protects reports whether losing so much would leave the queue below its guarantee.
func (q *queue) protects(lost Totals) bool {
	for r, guarantee := range q.spec.Guarantee {
		if guarantee > 0 && lost[r] > 0 && q.staying[r]-lost[r] < guarantee {
			return true
		}
	}
	return false
}

// fork returns the siblings under which two different leaves hang.
func fork(x, y *queue) (*queue, *queue) {
	for ; x.parent != nil; x = x.parent {
		for other := y; other.parent != nil; other = other.parent {
			if other.parent == x.parent {
				return x, other
			}
		}
	}
	return x, y
}

// sameRealm reports whether priority decides between the pods of two leaves. Namespaces without a Queue
// are one realm, as in Kubernetes; between Queues only shares decide, or they could evict each other in turn.
func sameRealm(x, y *queue) bool { return x == y || x.implicit && y.implicit }

// mayReclaim reports whether the taker's leaf, to gain so much, may make the giver's lose so much.
// Each eviction lowers a share that is above the taker's new one, so they cannot go round in circles.
func (a *Allocator) mayReclaim(taker *queue, gained Totals, giver *queue, lost Totals) bool {
	if sameRealm(taker, giver) {
		return false
	}
	takerSide, giverSide := fork(taker, giver)
	for q := giver.parent; q != giverSide.parent; q = q.parent {
		if q.defined && !q.spec.Reclaimable || q.protects(lost) {
			return false
		}
	}
	return taker.guaranteedUpTo(takerSide, gained) ||
		!giver.implicit && a.share(giverSide.settled()) > giverSide.fairShare()+tolerance &&
			a.weightedShare(takerSide, gained)+tolerance < a.weightedShare(giverSide, Totals{})
}

// guaranteedUpTo reports whether one of the queues from the leaf up to top is guaranteed so much more.
func (q *queue) guaranteedUpTo(top *queue, more Totals) bool {
	for q = q.parent; q != top.parent; q = q.parent {
		if q.guarantees(more) {
			return true
		}
	}
	return false
}

// overshoots reports whether a reclaim that no guarantee calls for would leave the giver the poorer of the two.
func (a *Allocator) overshoots(taker *queue, gained Totals, giver *queue, lost Totals) bool {
	takerSide, giverSide := fork(taker, giver)
	return !taker.guaranteedUpTo(takerSide, gained) &&
		a.weightedShare(giverSide, Totals{}.Minus(lost))+tolerance < a.weightedShare(takerSide, gained)
}

// tolerance keeps rounding from telling equal shares apart.
const tolerance = 1e-12
