package device

import (
	"fmt"
	"slices"

	"github.com/kerf-sh/kerf/internal/units"
)

// An Ask is one container's request. Exactly one of MemoryMiB and MemoryPercent is set.
type Ask struct {
	Container string
	// RunsAlone marks a plain init container, which ends before the next container starts.
	RunsAlone                       bool
	Cards                           int
	MemoryMiB, MemoryPercent, Cores int64
	// MIG asks for an instance on each card.
	MIG bool `json:",omitempty"`
}

// String words the ask as its user would.
func (a *Ask) String() string {
	whole := a.MemoryPercent == 100 && a.Cores == WholeCard
	if whole && !a.MIG {
		return units.Count(a.Cards, "whole card")
	}
	text := units.MiB(a.MemoryMiB) + " of GPU memory"
	if a.MemoryPercent > 0 {
		text = fmt.Sprintf("%d%% of the GPU memory", a.MemoryPercent)
	}
	if a.Cores > 0 {
		text += " and " + units.Count(a.Cores, "core")
	}
	switch {
	case a.MIG && whole:
		text = "a MIG instance of full size"
	case a.MIG:
		text = "a MIG instance with " + text
	}
	if a.Cards > 1 {
		return fmt.Sprintf("%s on each of %d cards", text, a.Cards)
	}
	return text + " on one card"
}

// LoadOn returns the load of one of the ask's shares on a card. An instance may be larger.
func (a *Ask) LoadOn(card *Card) Load {
	if a.MemoryPercent > 0 {
		return ShareLoad(max(card.PhysicalMiB*a.MemoryPercent/100, 1), a.Cores)
	}
	return ShareLoad(a.MemoryMiB, a.Cores)
}

func (a *Ask) shareOf(card *Card) Share {
	return Share{Container: a.Container, RunsAlone: a.RunsAlone, UUID: card.Spec.UUID, MemoryMiB: a.LoadOn(card).MemoryMiB, Cores: a.Cores}
}

// LeastLoad sums the asks over their cards, if percentages are of cards of the given size and init containers reuse the room of the others.
func LeastLoad(asks []Ask, physicalMiB int64) (peak Load) {
	card := Card{PhysicalMiB: physicalMiB}
	var running Load
	for i := range asks {
		now := running.Plus(asks[i].LoadOn(&card).Times(int64(asks[i].Cards)))
		if peak = peak.atLeast(now); !asks[i].RunsAlone {
			running = now
		}
	}
	return peak
}

// A Charge is the most that a pod holds of one card at any one time.
type Charge struct {
	UUID string
	Load
	// Slices are those of its instances.
	Slices Slices
}

// A Share is one container's memory and cores on one card.
type Share struct {
	Container string
	// RunsAlone marks a plain init container, which ends before the next container starts.
	RunsAlone        bool
	UUID             string
	MemoryMiB, Cores int64
	// MIG is the instance that the share is, on a card in MIG mode.
	MIG Instance `json:",omitzero"`
}

// ChargesFor adds up shares, which come in the order that their containers start.
// An instance is held for as long as the pod lives, and counts once however many containers have it.
func ChargesFor(shares []Share) []Charge {
	var charges []Charge
	running := make([]Load, 0, 8)
	for _, share := range shares {
		i := slices.IndexFunc(charges, func(charge Charge) bool { return charge.UUID == share.UUID })
		if i < 0 {
			i, charges, running = len(charges), append(charges, Charge{UUID: share.UUID}), append(running, Load{})
		}
		held := share.MIG.slices()
		if held != 0 && held&^charges[i].Slices == 0 {
			continue
		}
		now := running[i].Plus(ShareLoad(share.MemoryMiB, share.Cores))
		charges[i].Load, charges[i].Slices = charges[i].atLeast(now), charges[i].Slices|held
		if !share.RunsAlone || held != 0 {
			running[i] = now
		}
	}
	return charges
}

// AsksFor returns what a bound pod must have asked for, as far as its shares tell.
func AsksFor(shares []Share) []Ask {
	var asks []Ask
	for _, share := range shares {
		i := slices.IndexFunc(asks, func(ask Ask) bool { return ask.Container == share.Container })
		if i < 0 {
			i, asks = len(asks), append(asks, Ask{
				Container: share.Container, RunsAlone: share.RunsAlone, MemoryMiB: share.MemoryMiB, Cores: share.Cores, MIG: share.MIG != Instance{},
			})
		}
		asks[i].Cards++
	}
	return asks
}
