package ledger

import "slices"

// A Horizon is how far ahead one looks. The further it is, the fewer claims still stand.
type Horizon uint8

const (
	// Now counts every claim.
	Now Horizon = iota
	// Soon leaves out the claims that may end at any time.
	Soon
	// Ever counts only the claims that never end, such as a DaemonSet's.
	Ever
	horizonCount
)

// A Claim is what one pod takes from one node, or what is held there for it.
// It must not be changed while it is in a ledger.
type Claim struct {
	Node    string
	Host    Host
	Charges []Charge
	// Until is the furthest horizon at which the claim still stands.
	Until Horizon
	// CardsUnknown marks a pod that may be using any card of the node, which is then closed to new shares.
	CardsUnknown bool
	// Owner is for the ledger's caller.
	Owner    any
	position int
}

// A Charge is the most that a pod holds of one card at any one time.
type Charge struct {
	UUID string
	Load
}

// A Share is one container's memory and cores on one card.
type Share struct {
	Container string
	// RunsAlone marks a plain init container, which ends before the next container starts.
	RunsAlone        bool
	UUID             string
	MemoryMiB, Cores int64
}

// ChargesFor adds up shares, which come in the order that their containers start.
func ChargesFor(shares []Share) []Charge {
	var charges []Charge
	running := make([]Load, 0, 8)
	for _, share := range shares {
		i := slices.IndexFunc(charges, func(charge Charge) bool { return charge.UUID == share.UUID })
		if i < 0 {
			i, charges, running = len(charges), append(charges, Charge{UUID: share.UUID}), append(running, Load{})
		}
		now := running[i].plus(shareLoad(share.MemoryMiB, share.Cores))
		charges[i].Load = charges[i].atLeast(now)
		if !share.RunsAlone {
			running[i] = now
		}
	}
	return charges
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
	return slices.ContainsFunc(c.Charges, func(charge Charge) bool { return charge.UUID == uuid })
}
