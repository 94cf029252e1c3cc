package device

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"iter"
	"math/bits"
	"slices"
)

// MaxSlices is the most memory slices that a card in MIG mode may have.
const MaxSlices = 16

// A MIGSpec says how a card in MIG mode can be cut into instances.
type MIGSpec struct {
	Profiles []Profile
	// Fixed marks a card that someone else has cut. Only its Instances can be granted.
	Fixed     bool       `json:",omitempty"`
	Instances []Instance `json:",omitempty"`
	// Closed lists the slices that no new instance may have.
	Closed []int `json:",omitempty"`
}

// A Profile is a size of instance.
type Profile struct {
	Name             string
	MemoryMiB, Cores int64
	// Size and Starts are in memory slices.
	Size   int
	Starts []int
}

// An Instance is a profile at a place on a card. The zero value stands for none.
type Instance struct {
	Profile     string
	Start, Size int
}

// Slices has a bit for each of some memory slices of a card.
type Slices uint16

// Count returns how many there are.
func (s Slices) Count() int { return bits.OnesCount16(uint16(s)) }

// slices returns none for an instance that no card has room for.
func (i Instance) slices() Slices {
	if i.Start < 0 || i.Size < 1 || i.Start > MaxSlices-i.Size {
		return 0
	}
	return (1<<i.Size - 1) << i.Start
}

// A Place is where an instance of a profile can be.
type Place struct {
	*Profile
	Start  int
	Slices Slices
}

func (p *Place) instance() Instance { return Instance{p.Name, p.Start, p.Size} }

func (p *Profile) load() Load { return Load{MemoryMiB: p.MemoryMiB, Cores: p.Cores, Slots: 1} }

// A Layout is the places of a card in MIG mode, with the slices that are held.
// The slices are no part of Load, as a fifth field would keep a Load out of registers, and slow every other card.
type Layout struct {
	// places are by profile, smallest first, and then by start. byStart has the same, by start alone.
	places, byStart []Place
	fixed           bool
	// all is the card's slices.
	all, closed Slices
	// id is a hash of all the above.
	id uint64
	// holders counts the claims on each slice, as a reservation stands on top of the pods that it waits for.
	holders [Horizons][MaxSlices]int32
	held    [Horizons]Slices
}

func newLayout(spec *MIGSpec) *Layout {
	l := &Layout{fixed: spec.Fixed}
	for i := range spec.Profiles {
		profile := &spec.Profiles[i]
		for _, start := range profile.Starts {
			place := Place{Profile: profile, Start: start}
			place.Slices = place.instance().slices()
			if l.all |= place.Slices; place.Slices != 0 && (!spec.Fixed || slices.Contains(spec.Instances, place.instance())) {
				l.places = append(l.places, place)
			}
		}
	}
	slices.SortFunc(l.places, func(a, b Place) int {
		return cmp.Or(a.Size-b.Size, cmp.Compare(a.Cores, b.Cores), cmp.Compare(a.MemoryMiB, b.MemoryMiB), cmp.Compare(a.Name, b.Name), a.Start-b.Start)
	})
	l.byStart = slices.SortedFunc(slices.Values(l.places), func(a, b Place) int { return a.Start - b.Start })
	for _, slice := range spec.Closed {
		l.closed |= Instance{Start: slice, Size: 1}.slices()
	}
	hash := fnv.New64a()
	fmt.Fprintln(hash, l.fixed, l.all, l.closed)
	for _, place := range l.places {
		fmt.Fprintln(hash, place.instance(), place.MemoryMiB, place.Cores)
	}
	l.id = hash.Sum64()
	return l
}

// apply counts a charge that is no instance as all of the card, since nothing says where it is.
func (l *Layout) apply(held Slices, until Horizon, sign int64) {
	held = cmp.Or(held, l.all)
	for horizon := Now; horizon <= until; horizon++ {
		for rest := held; rest != 0; rest &= rest - 1 {
			slice := bits.TrailingZeros16(uint16(rest))
			l.held[horizon] &^= 1 << slice
			if l.holders[horizon][slice] += int32(sign); l.holders[horizon][slice] > 0 {
				l.held[horizon] |= 1 << slice
			}
		}
	}
}

// Held returns the slices that are granted or reserved now.
func (l *Layout) Held() Slices { return l.held[Now] }

// Unavailable returns the slices that are held at a horizon, or closed.
func (l *Layout) Unavailable(horizon Horizon) Slices { return l.held[horizon] | l.closed }

// Spare counts the slices that are not unavailable now.
func (l *Layout) Spare() int { return (l.all &^ l.Unavailable(Now)).Count() }

// Fixed reports whether someone else has cut the card.
func (l *Layout) Fixed() bool { return l.fixed }

// Largest returns the largest profile that has a place outside some slices, or nil.
func (l *Layout) Largest(outside Slices) *Profile {
	for _, place := range slices.Backward(l.places) {
		if place.Slices&outside == 0 {
			return place.Profile
		}
	}
	return nil
}

// SamePlaces reports whether two cards in MIG mode would take the same instances if they were empty.
func SamePlaces(a, b *Card) bool { return a.Layout.id == b.Layout.id && SameMake(a, b) }

// SameLayout reports whether neither card is in MIG mode, or both have the same places and the same of them free.
func SameLayout(a, b *Card) bool {
	return a.Layout == b.Layout || a.Layout != nil && b.Layout != nil && SamePlaces(a, b) && a.Layout.held == b.Layout.held
}

// Key is equal for layouts that have the same places, and the same of them free now.
func (l *Layout) Key() int64 { return int64(l.id<<MaxSlices) | int64(l.held[Now]) }

// covers reports whether an instance at a place has all that an ask wants of a card.
// The driver keeps some of every card, so the profile that spans it counts as all of its memory and cores.
func (c *Card) covers(place *Place, ask *Ask) bool {
	whole, wanted := place.Slices == c.Layout.all, ask.LoadOn(c)
	return (wanted.MemoryMiB <= place.MemoryMiB || whole && ask.MemoryPercent > 0) &&
		(wanted.Cores <= place.Cores || whole && ask.Cores == WholeCard)
}

// PlacesFor yields the places, free or not, of the smallest profile that covers all the asks.
// A fixed card cannot make more of those, so its larger instances follow.
func (c *Card) PlacesFor(asks ...*Ask) iter.Seq[*Place] {
	return func(yield func(*Place) bool) {
		var smallest, tooSmall *Profile
		for i := range c.Layout.places {
			place := &c.Layout.places[i]
			if place.Profile != smallest {
				if smallest != nil && !c.Layout.fixed {
					return
				}
				if place.Profile == tooSmall || slices.ContainsFunc(asks, func(ask *Ask) bool { return !c.covers(place, ask) }) {
					tooSmall = place.Profile
					continue
				}
				smallest = place.Profile
			}
			if !yield(place) {
				return
			}
		}
	}
}

// CouldTake reports whether the card, were it empty, could take one share of the ask.
func (c *Card) CouldTake(ask *Ask) bool {
	if c.Layout == nil {
		return c.Admits(Load{}, ask.LoadOn(c))
	}
	return slices.ContainsFunc(c.Layout.places, func(place Place) bool { return c.covers(&place, ask) })
}

// InstanceAt returns the ask's share at one of a card's places.
func (a *Ask) InstanceAt(card *Card, place *Place) Share {
	return Share{a.Container, a.RunsAlone, card.Spec.UUID, place.MemoryMiB, place.Cores, place.instance()}
}

// EveryPlace returns an instance's share at each place of its profile that is free on its card at a horizon.
func (v *Inventory) EveryPlace(share Share, horizon Horizon) (all []Share) {
	layout := v.Cards[slices.IndexFunc(v.Cards, func(card Card) bool { return card.Spec.UUID == share.UUID })].Layout
	for _, place := range layout.places {
		if place.Name == share.MIG.Profile && place.Slices&layout.Unavailable(horizon) == 0 {
			share.MIG = place.instance()
			all = append(all, share)
		}
	}
	return all
}

// room rates what could still be cut outside some slices: each free place counts by the square of its memory.
// So room for one large instance outweighs the same room in small ones.
func (l *Layout) room(outside Slices) (sum int64) {
	for i := range l.places {
		if place := &l.places[i]; place.Slices&outside == 0 {
			sum += place.MemoryMiB * place.MemoryMiB >> 16
		}
	}
	return sum
}

// free returns the most memory, the most cores and the most instances that could still be cut outside some slices.
func (l *Layout) free(outside Slices) Load {
	// from holds the answer for the slices from each on, down to known.
	var from [MaxSlices + 1]Load
	known := bits.Len16(uint16(l.all))
	for i := range slices.Backward(l.byStart) {
		if place := &l.byStart[i]; place.Slices&outside == 0 {
			for ; known > place.Start; known-- {
				from[known-1] = from[known]
			}
			from[known] = from[known].atLeast(from[known+place.Size].Plus(place.load()))
		}
	}
	return from[known]
}
