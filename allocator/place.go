package allocator

import "github.com/kerf-sh/kerf/allocator/internal/ledger"

// A way is how a trial chooses places.
type way struct {
	// policy overrides the pods' own.
	policy  ledger.Policy
	horizon ledger.Horizon
	// indifferent ignores what the pods prefer.
	indifferent bool
}

func (w way) query(p *pod) ledger.Query {
	q := ledger.Query{Shape: p.shape, Policy: w.policy, Horizon: w.horizon}
	if q.Policy == nil {
		q.Policy = p.line.policy
	}
	return q
}

// A miss says why a pod found no place.
type miss struct {
	pod   *pod
	limit *excess
	// byRules says that Rules kept it off a node that had room.
	byRules bool
}

// place puts a pod in the best place for it, or says why there is none.
func (t *trial) place(p *pod, w way) *miss {
	if limit := p.queue.exceeds(p.shape.Totals(t.smallestCard())); limit != nil {
		return &miss{pod: p, limit: limit}
	}
	q, judge := w.query(p), t.judge(p)
	var limit *excess
	var node *ledger.Node
	var shares []Share
	for candidate := range judge.candidates(q, w.indifferent) {
		if shares, limit = t.affordable(p, q, candidate); limit == nil {
			node = candidate
			break
		}
	}
	if node == nil {
		return &miss{pod: p, limit: limit, byRules: judge.rejected}
	}
	t.put(p, node, shares, w.horizon)
	return nil
}

// affordable chooses shares on a node where the pod fits. What a percentage costs depends on the card,
// so the queue's limit may rule out the policy's choice.
func (t *trial) affordable(p *pod, q ledger.Query, node *ledger.Node) ([]Share, *excess) {
	shares, _ := t.ledger.Choose(q, node)
	limit := p.exceeds(shares)
	if limit != nil {
		for _, other := range t.ledger.Alternatives(q, node) {
			if p.exceeds(other) == nil {
				return other, nil
			}
		}
	}
	return shares, limit
}

func (p *pod) exceeds(shares []Share) *excess {
	if !p.queue.limited() {
		return nil
	}
	claim := ledger.Claim{Host: p.Host, Charges: ledger.ChargesFor(shares)}
	return p.queue.exceeds(claim.Totals())
}
