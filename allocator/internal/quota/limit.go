package quota

import (
	"slices"

	"github.com/kerf-sh/kerf/allocator/internal/ledger"
)

// An Excess is a limit that a charge would pass.
type Excess struct {
	Queue    *Queue
	Resource ledger.Resource
	// More is the charge.
	More int64
	// Cards, when set, is the account of the queue that has the limit. The amounts are then in its units.
	Cards *CardAccount
	// Other, when set, names one of the queue's OtherLimits, in place of Resource. No method of the Excess applies then.
	Other string
}

// PodsResource is the key of OtherLimits that counts pods.
const PodsResource = "pods"

// AddHost charges the queue, if there is one, and those above it for the sake of their OtherLimits.
func (q *Queue) AddHost(host *ledger.Host, sign int) {
	for ; q != nil && q.Parent != nil; q = q.Parent {
		q.host.Add(host, int64(sign))
	}
}

// ChargedOther is all that counts against one of the queue's OtherLimits.
func (q *Queue) ChargedOther(name string) int64 { return other(&q.host, name) }

func other(host *ledger.Host, name string) int64 {
	if name == PodsResource {
		return host.Pods
	}
	return host.Other[name]
}

// ExceedsOther is Exceeds for OtherLimits.
func (q *Queue) ExceedsOther(host *ledger.Host) (first *Excess) {
	for ; q != nil && first == nil; q = q.Parent {
		for name, limit := range q.Spec.OtherLimits {
			if more := other(host, name); more > 0 && q.ChargedOther(name)+more > limit && (first == nil || name < first.Other) {
				first = &Excess{Queue: q, More: more, Other: name}
			}
		}
	}
	return first
}

// Limit returns the limit that would be passed.
func (e *Excess) Limit() int64 {
	if e.Cards != nil {
		return e.Cards.limit()
	}
	return e.Queue.Spec.Limit[e.Resource]
}

// Usage returns what counts against it.
func (e *Excess) Usage() *Usage {
	if e.Cards != nil {
		return &e.Cards.Usage
	}
	return &e.Queue.Usage
}

// Stands reports whether the charge would still pass the limit.
func (e *Excess) Stands() bool { return e.Usage().Charged(e.Resource)+e.More > e.Limit() }

// Counts reports whether any of a cost under the queue counts against the limit.
func (e *Excess) Counts(cost ledger.Totals, cards ledger.ByModel) bool {
	if e.Cards != nil {
		cost = e.Cards.partOf(cards)
	}
	return cost[e.Resource] > 0
}

// Shared reports whether any leaf but this one is charged some of what is limited, of whatever model.
func (e *Excess) Shared(leaf *Queue) bool {
	return e.Queue.Charged(e.Resource) > leaf.Charged(e.Resource)
}

// HasLimit reports whether the queue has a limit of its own, OtherLimits aside.
func (q *Queue) HasLimit() bool {
	return len(q.Spec.Limit) > 0 || slices.ContainsFunc(q.cards, func(a *CardAccount) bool { return a.Limit != nil })
}

// LimitedUsages returns all that counts against any limit of the leaf, OtherLimits aside.
func (q *Queue) LimitedUsages() (usages []*Usage) {
	for _, a := range q.cardsAbove {
		usages = append(usages, &a.Usage)
	}
	for ; q.Limited(); q = q.Parent {
		usages = append(usages, &q.Usage)
	}
	return usages
}

// TopLimit returns the highest queue, from this one up, that has a limit, or nil.
// What is charged outside of it cannot bring this queue nearer to any limit.
func (q *Queue) TopLimit() (top *Queue) {
	for ; q != nil; q = q.Parent {
		if q.HasLimit() {
			top = q
		}
	}
	return top
}

// Limited reports whether any limit applies to the queue.
func (q *Queue) Limited() bool { return q.TopLimit() != nil }

// Exceeds returns the first limit, from the queue up, that does not allow so much more, or nil.
func (q *Queue) Exceeds(more ledger.Totals) *Excess {
	if times, limit := q.Admits(more); limit.Queue != nil && times == 0 {
		return new(limit)
	}
	return nil
}

// Admits returns how many times the cost fits within the queue's limits, and the limit that the next would pass.
// That has no Queue if no limit applies.
func (q *Queue) Admits(cost ledger.Totals) (times int64, tightest Excess) {
	for ; q != nil; q = q.Parent {
		for r := ledger.Resource(0); len(q.Spec.Limit) > 0 && int(r) < len(cost); r++ {
			limit, ok := q.Spec.Limit[r]
			if !ok || cost[r] <= 0 {
				continue
			}
			if n := max(limit-q.Charged(r), 0) / cost[r]; tightest.Queue == nil || n < times {
				times, tightest = n, Excess{Queue: q, Resource: r, More: cost[r]}
			}
		}
	}
	return times, tightest
}
