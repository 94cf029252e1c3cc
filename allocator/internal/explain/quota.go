package explain

import (
	"fmt"
	"math"

	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/quota"
	"github.com/kerf-sh/kerf/internal/units"
)

func limit(e *quota.Excess) string {
	if e.Other != "" {
		return fmt.Sprintf("queue %s is limited to %d of %s: it holds %d, and this needs %d more",
			e.Queue.Name, e.Queue.Spec.OtherLimits[e.Other], e.Other, e.Queue.ChargedOther(e.Other), e.More)
	}
	words := func(value int64) string { return amount(e.Resource, value) }
	if e.Cards != nil {
		words = func(value int64) string { return fmt.Sprint(math.Round(float64(value)/ledger.OneCard*1000) / 1000) }
	}
	reserved := e.Usage().Reserved[e.Resource] + e.Usage().Nominated[e.Resource]
	charged := words(e.Usage().Charged(e.Resource) - reserved)
	if e.Cards != nil && e.Resource == ledger.CardCores {
		charged = "the cores of " + charged
	}
	if reserved > 0 {
		charged += ", " + words(reserved) + " is being held for a waiting job"
	}
	return fmt.Sprintf("%s: it holds %s, and this needs %s more", limitedTo(e), charged, words(e.More))
}

func limitedTo(e *quota.Excess) string {
	if e.Cards != nil {
		return fmt.Sprintf("queue %s is limited to %s", e.Queue.Name, cardsOf(e.Cards, *e.Cards.Limit))
	}
	return fmt.Sprintf("queue %s is limited to %s", e.Queue.Name, amount(e.Resource, e.Limit()))
}

func cardsOf(account *quota.CardAccount, cards int64) string {
	return units.Count(cards, account.Name()+" card")
}

func amount(r ledger.Resource, value int64) string {
	switch r {
	case ledger.MilliCPU:
		return fmt.Sprintf("%g CPU", float64(value)/1000)
	case ledger.MemoryBytes:
		return units.MiB(value>>20) + " of memory"
	case ledger.CardMemoryMiB:
		return units.MiB(value) + " of GPU memory"
	case ledger.CardCores:
		return units.Count(value, "GPU core")
	default:
		return units.Count(value, "card share")
	}
}

// Overcommit words the warning for a queue.
func Overcommit(o quota.Overcommit) string {
	words := func(value int64) string { return amount(o.Resource, value) }
	if o.Cards != nil {
		words = func(value int64) string { return cardsOf(o.Cards, value) }
	}
	switch {
	case o.Guaranteed == 0:
		return "no usable card is of the model " + o.Cards.Name()
	case o.Under != nil:
		return fmt.Sprintf("the guarantees under queue %s add up to %s, and it is limited to %s", o.Under.Name, words(o.Guaranteed), words(o.Available))
	}
	return fmt.Sprintf("the queues' guarantees add up to %s, and the cluster has %s", words(o.Guaranteed), words(o.Available))
}
