package allocator

import "time"

// PastUse is what each queue's own pods have held, as a mean in which older use counts for less.
type PastUse struct {
	At     time.Time
	Queues map[string]Totals
}

// PastUse returns it as of now. Nothing else can tell a later allocator, so store it.
// It has no queues without Config.FairShareHalfLife.
func (a *Allocator) PastUse() PastUse {
	now := a.config.Now()
	return PastUse{now, a.cluster.Queues.PastUse(now)}
}

// RestorePastUse takes up where an earlier allocator left off.
func (a *Allocator) RestorePastUse(past PastUse) {
	a.cluster.Queues.RestorePastUse(past.At, past.Queues)
}
