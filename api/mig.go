package api

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

const (
	// MaxSlices is the most memory slices that a card in MIG mode may have.
	MaxSlices = 16
	// maxProfiles bounds the profiles of one card.
	maxProfiles = 64
)

// ClosedByAnotherOwner is the Reason of a place that holds someone else's instance, on a card that Kerf cuts.
const ClosedByAnotherOwner = "an instance that Kerf did not make is there"

// A MIGCard is a card in MIG mode. Its shares are instances.
type MIGCard struct {
	UUID      string `json:"uuid"`
	Index     int    `json:"index"`
	Model     string `json:"model"`
	MemoryMiB int64  `json:"memoryMiB"`
	// NUMA is -1 where it is unknown.
	NUMA    int  `json:"numa"`
	Healthy bool `json:"healthy"`
	// Fault says why the card is not healthy.
	Fault    string       `json:"fault,omitempty"`
	Profiles []MIGProfile `json:"profiles"`
	// Fixed marks a card that someone else has cut. Only its Instances can be granted.
	Fixed     bool          `json:"fixed,omitempty"`
	Instances []MIGInstance `json:"instances,omitempty"`
	// Closed lists the places that take no new pods.
	Closed []ClosedPlace `json:"closed,omitempty"`
}

// A MIGProfile is a size of instance, as the driver reports it.
type MIGProfile struct {
	Name      string `json:"name"`
	MemoryMiB int64  `json:"memoryMiB"`
	// Cores is the percentage of the card's SMs, rounded down.
	Cores int64 `json:"cores"`
	// Size and Starts are in memory slices.
	Size   int   `json:"size"`
	Starts []int `json:"starts"`
}

// A MIGInstance is a profile at a place on a card. The zero value stands for none.
type MIGInstance struct {
	Profile string `json:"profile"`
	Start   int    `json:"start"`
	Size    int    `json:"size"`
}

// A ClosedPlace is a run of memory slices that no new instance may overlap.
type ClosedPlace struct {
	Start  int    `json:"start"`
	Size   int    `json:"size"`
	Reason string `json:"reason"`
}

// IsZero reports whether there is no instance.
func (i MIGInstance) IsZero() bool { return i == MIGInstance{} }

// Overlaps reports whether the instance has any slice of a place.
func (i MIGInstance) Overlaps(start, size int) bool {
	return i.Start < start+size && start < i.Start+i.Size
}

// String reads "2g.10gb at slice 2".
func (i MIGInstance) String() string { return fmt.Sprintf("%s at slice %d", i.Profile, i.Start) }

// Profile returns the card's profile of that name.
func (c MIGCard) Profile(name string) (profile MIGProfile, found bool) {
	if i := slices.IndexFunc(c.Profiles, func(p MIGProfile) bool { return p.Name == name }); i >= 0 {
		return c.Profiles[i], true
	}
	return MIGProfile{}, false
}

// Offers reports whether the card has a place for the instance, be that taken, closed or free.
func (c MIGCard) Offers(instance MIGInstance) bool {
	profile, found := c.Profile(instance.Profile)
	return found && profile.Size == instance.Size && slices.Contains(profile.Starts, instance.Start) &&
		(!c.Fixed || slices.Contains(c.Instances, instance))
}

// Closes says why a slice of the instance is closed, or returns "".
func (c MIGCard) Closes(instance MIGInstance) string {
	for _, place := range c.Closed {
		if instance.Overlaps(place.Start, place.Size) {
			return cmp.Or(place.Reason, "no reason is given")
		}
	}
	return ""
}

// Slices returns how many memory slices the card has.
func (c MIGCard) Slices() (count int) {
	for _, profile := range c.Profiles {
		for _, start := range profile.Starts {
			count = max(count, start+profile.Size)
		}
	}
	return count
}

// Card returns what the card adds to its node's allocatable: its memory, 100 cores, and a slot for each slice
// at which an instance can start. No layout needs more, and none changes it.
func (c MIGCard) Card() Card {
	var starts []int
	for _, profile := range c.Profiles {
		starts = append(starts, profile.Starts...)
	}
	slices.Sort(starts)
	return Card{
		UUID: c.UUID, Index: c.Index, Model: c.Model, NUMA: c.NUMA, Healthy: c.Healthy, Fault: c.Fault,
		MemoryMiB: c.MemoryMiB, Cores: 100, Slots: int64(len(slices.Compact(starts))),
	}
}

// AllCards returns Cards, and then the Card of each of MIGCards. The caller must not change the slice.
func (inv Inventory) AllCards() []Card {
	all := slices.Clip(inv.Cards)
	for _, card := range inv.MIGCards {
		all = append(all, card.Card())
	}
	return all
}

// MIGCard returns the card with this UUID, if it is in MIG mode.
func (inv Inventory) MIGCard(uuid string) (card MIGCard, found bool) {
	if i := slices.IndexFunc(inv.MIGCards, func(c MIGCard) bool { return c.UUID == uuid }); i >= 0 {
		return inv.MIGCards[i], true
	}
	return MIGCard{}, false
}

func (c MIGCard) check() error {
	if len(c.Profiles) > maxProfiles {
		return fmt.Errorf("has %d profiles; the limit is %d", len(c.Profiles), maxProfiles)
	}
	for i, profile := range c.Profiles {
		if slices.ContainsFunc(c.Profiles[:i], func(p MIGProfile) bool { return p.Name == profile.Name }) {
			return fmt.Errorf("repeats the profile %q", profile.Name)
		}
		if profile.Name == "" || profile.MemoryMiB < 1 || profile.MemoryMiB > c.MemoryMiB || profile.Cores < 0 || profile.Cores > 100 {
			return fmt.Errorf("has the impossible profile %q, of %d MiB and %d cores", profile.Name, profile.MemoryMiB, profile.Cores)
		}
		for _, start := range profile.Starts {
			if err := checkPlace(start, profile.Size); err != nil {
				return fmt.Errorf("has profile %q at %w", profile.Name, err)
			}
		}
	}
	for _, place := range c.Closed {
		if err := checkPlace(place.Start, place.Size); err != nil {
			return fmt.Errorf("closes %w", err)
		}
	}
	if len(c.Instances) > 0 && !c.Fixed {
		return errors.New("lists instances, but is not fixed")
	}
	for _, instance := range c.Instances {
		if !c.Offers(instance) {
			return fmt.Errorf("has the instance %s, for which its profiles have no place", instance)
		}
	}
	return nil
}

func checkPlace(start, size int) error {
	if start < 0 || size < 1 || size > MaxSlices || start > MaxSlices-size {
		return fmt.Errorf("an impossible place: start %d and size %d, where a card has at most %d slices", start, size, MaxSlices)
	}
	return nil
}
