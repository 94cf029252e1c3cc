package ledger

import (
	"slices"

	"github.com/kerf-sh/kerf/allocator/internal/device"
)

// A Claim is what one pod takes from one node, or what is reserved there for it.
// It must not be changed while it is in a ledger.
type Claim struct {
	// Owner is for the ledger's caller.
	Owner   any
	Node    string
	Host    Host
	Charges []device.Charge
	// Until is the furthest horizon at which the claim still stands.
	Until device.Horizon
	// CardsUnknown marks a pod that may be using any card of the node, which is then closed to new shares.
	CardsUnknown bool
	position     int
}

// Totals is what the claim costs its queue.
func (c *Claim) Totals() Totals {
	totals := c.Host.totals()
	for _, charge := range c.Charges {
		totals = totals.plusCard(charge.Load)
	}
	return totals
}

// Uses reports whether the claim has a share of the card.
func (c *Claim) Uses(uuid string) bool {
	return slices.ContainsFunc(c.Charges, func(charge device.Charge) bool { return charge.UUID == uuid })
}

// Holds reports whether the claim has any of some slices of the card.
func (c *Claim) Holds(uuid string, some device.Slices) bool {
	return slices.ContainsFunc(c.Charges, func(charge device.Charge) bool { return charge.UUID == uuid && charge.Slices&some != 0 })
}

// CardsOf returns how many cards a claim in the ledger takes, counting of each the larger of its memory and its cores.
func (l *Ledger) CardsOf(claim *Claim) (cards float64) {
	for _, card := range l.byName[claim.Node].Cards {
		for _, charge := range claim.Charges {
			if charge.UUID == card.Spec.UUID {
				cards += max(float64(charge.MemoryMiB)/float64(max(card.PhysicalMiB, 1)), float64(charge.Cores)/device.WholeCard)
			}
		}
	}
	return cards
}
