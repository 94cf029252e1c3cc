package allocator

import "github.com/kerf-sh/kerf/allocator/internal/ledger"

// HasRoom reports whether some node has room for a waiting pod now, whatever its queue, its group and Rules say.
// It lets a caller that will not wait withdraw the pod, without the cost of reserving, preempting and explaining.
func (a *Allocator) HasRoom(id string) bool {
	a.ledger.Learn()
	p := a.pods[id]
	return p != nil && p.state == waiting && a.ledger.Best(way{}.query(p)) != nil
}

// observe lets the policies learn from a pod that is seen for the first time.
func (a *Allocator) observe(p *pod) {
	if p.shape != nil {
		a.ledger.Observe(p.shape)
	} else if len(p.Shares) > 0 && !p.Permanent {
		a.ledger.Observe(ledger.NewShape(Demand{Host: p.Host, Asks: ledger.AsksFor(p.Shares)}))
	}
}
