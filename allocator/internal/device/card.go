// Package device knows one node's cards: which of them a request can use, and how.
// Every rule on what may share a card is here.
package device

import "slices"

// MaxCards is the most cards that a node may have, so that a Set of them fits in one word.
const MaxCards = 64

// A Spec describes a card.
type Spec struct {
	UUID  string
	Index int
	Model string
	// MemoryMiB, Cores and Slots may be granted. PhysicalMiB is less than MemoryMiB under overcommit.
	MemoryMiB, PhysicalMiB, Cores, Slots int64
	NUMA                                 int
	Healthy                              bool
	// Cordoned cards take no new shares, by an operator's choice.
	Cordoned bool
	// NVLinkPeers and SwitchPeers hold the Index of other cards.
	NVLinkPeers, SwitchPeers []int
	// MIG is set for a card in MIG mode, whose shares are instances.
	MIG *MIGSpec `json:",omitempty"`
}

// A Horizon is how far ahead one looks. The further it is, the fewer pods are still there.
type Horizon uint8

const (
	// Now counts every pod.
	Now Horizon = iota
	// Drained leaves out the pods that are leaving.
	Drained
	// Soon also leaves out those that may end at any time.
	Soon
	// Ever counts only the pods that never end, such as a DaemonSet's.
	Ever
	// Horizons is their number.
	Horizons
)

// A Load is an amount of one card.
type Load struct {
	MemoryMiB, Cores, Slots int64
	// Alone counts the shares that admit no neighbour.
	Alone int64
}

// WholeCard is the cores of a share that takes its card alone, even under overcommit.
const WholeCard = 100

// ShareLoad returns the load of one share.
func ShareLoad(memoryMiB, cores int64) Load {
	return Load{MemoryMiB: memoryMiB, Cores: cores, Slots: 1, Alone: cores / WholeCard}
}

// Plus returns the sum.
func (a Load) Plus(b Load) Load {
	return Load{a.MemoryMiB + b.MemoryMiB, a.Cores + b.Cores, a.Slots + b.Slots, a.Alone + b.Alone}
}

// Times returns the product.
func (a Load) Times(n int64) Load {
	return Load{a.MemoryMiB * n, a.Cores * n, a.Slots * n, a.Alone * n}
}

func (a Load) atLeast(b Load) Load {
	return Load{max(a.MemoryMiB, b.MemoryMiB), max(a.Cores, b.Cores), max(a.Slots, b.Slots), max(a.Alone, b.Alone)}
}

// A Card is a Spec with what is taken of it.
type Card struct {
	Capacity    Load
	PhysicalMiB int64
	// ModelID is the same for all cards of a model.
	ModelID int
	Spec    *Spec
	// Layout is nil unless the card is in MIG mode.
	Layout *Layout
	// Taken is what is granted or reserved.
	Taken [Horizons]Load
}

// Admits reports whether the card can take a share on top of so much.
func (c *Card) Admits(taken, share Load) bool {
	return taken.MemoryMiB+share.MemoryMiB <= c.Capacity.MemoryMiB &&
		// A share of no cores runs on what is spare, so some must be.
		taken.Cores+max(share.Cores, 1) <= c.Capacity.Cores &&
		taken.Slots < c.Capacity.Slots &&
		share.MemoryMiB <= c.PhysicalMiB &&
		taken.Alone == 0 && (share.Alone == 0 || taken.Slots == 0)
}

// Left returns the memory and cores that would still be free with a share on top of so much.
func (c *Card) Left(taken, share Load) (memoryMiB, cores int64) {
	return c.Capacity.MemoryMiB - taken.MemoryMiB - share.MemoryMiB, c.Capacity.Cores - taken.Cores - share.Cores
}

// Free returns what is neither granted nor reserved now.
func (c *Card) Free() Load { return c.FreeAt(Now) }

// FreeAt is Free at a horizon.
func (c *Card) FreeAt(horizon Horizon) Load {
	if c.Layout != nil {
		return c.Layout.free(c.Layout.Unavailable(horizon))
	}
	return c.Capacity.Plus(c.Taken[horizon].Times(-1)).atLeast(Load{})
}

// SameMake reports whether two cards would take the same shares if they were empty.
func SameMake(a, b *Card) bool {
	return a.Capacity == b.Capacity && a.PhysicalMiB == b.PhysicalMiB && a.ModelID == b.ModelID
}

// An Inventory is the cards of one node, in order of index.
type Inventory struct {
	Cards []Card
	// Open holds those that take new shares, and MIG those in MIG mode.
	Open, MIG Set
	distances distances
}

// NewInventory returns empty cards. If closed is set, none is open.
func NewInventory(specs []Spec, closed bool, modelID func(string) int) Inventory {
	specs = slices.Clone(specs[:min(len(specs), MaxCards)])
	slices.SortStableFunc(specs, func(a, b Spec) int { return a.Index - b.Index })
	inventory := Inventory{Cards: make([]Card, len(specs)), distances: measureDistances(specs)}
	for i := range specs {
		spec := &specs[i]
		inventory.Cards[i] = Card{
			Capacity: Load{MemoryMiB: spec.MemoryMiB, Cores: spec.Cores, Slots: spec.Slots}, PhysicalMiB: spec.PhysicalMiB, ModelID: modelID(spec.Model), Spec: spec,
		}
		if spec.PhysicalMiB == 0 {
			inventory.Cards[i].PhysicalMiB = spec.MemoryMiB
		}
		if spec.MIG != nil {
			inventory.Cards[i].Layout, inventory.MIG = newLayout(spec.MIG), inventory.MIG.With(i)
		}
		if spec.Healthy && !spec.Cordoned && !closed {
			inventory.Open = inventory.Open.With(i)
		}
	}
	return inventory
}

// Apply adds a pod's charges up to a horizon, or with a sign of -1 takes them back. Cards that are not there are passed over.
func (v *Inventory) Apply(charges []Charge, until Horizon, sign int64) {
	for _, charge := range charges {
		for i := range v.Cards {
			if card := &v.Cards[i]; card.Spec.UUID == charge.UUID {
				for horizon := Now; horizon <= until; horizon++ {
					card.Taken[horizon] = card.Taken[horizon].Plus(charge.Times(sign))
				}
				if card.Layout != nil {
					card.Layout.apply(charge.Slices, until, sign)
				}
				break
			}
		}
	}
}

// Detach is for a copy of an inventory that is to be changed. It moves the cards into a slice that the caller can spare.
func (v *Inventory) Detach(spare []Card) {
	v.Cards = append(spare[:0], v.Cards...)
	for i := range v.MIG.All() {
		v.Cards[i].Layout = new(*v.Cards[i].Layout)
	}
}

// OpenTo returns the open cards that are in MIG mode, or those that are not.
func (v *Inventory) OpenTo(mig bool) Set {
	if mig {
		return v.Open & v.MIG
	}
	return v.Open &^ v.MIG
}

// LargestCard returns the physical memory of the largest open card, or 0.
func (v *Inventory) LargestCard() (largest int64) {
	for i := range v.Open.All() {
		largest = max(largest, v.Cards[i].PhysicalMiB)
	}
	return largest
}
