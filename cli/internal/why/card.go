package why

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/overview"
	"github.com/kerf-sh/kerf/internal/units"
)

// allCores takes a card alone.
const allCores = 100

// A cardUse is a card and what is taken of it, which a trial may change.
type cardUse struct {
	*overview.Card
	taken overview.Amount
	slots int64
	// alone counts the tenants that allow no other.
	alone int64
	// held are the instances that are taken. Copies of a cardUse have them in common, so they are never changed in place.
	held []api.MIGInstance
}

func useOf(card *overview.Card) cardUse {
	s := cardUse{Card: card}
	for _, tenant := range card.Tenants {
		s.seat(tenant)
	}
	return s
}

func (s *cardUse) seat(tenant *overview.Tenant) {
	s.add(tenant.Granted, tenant.Slots)
	s.held = slices.Concat(s.held, tenant.Instances)
}

func (s *cardUse) unseat(tenant *overview.Tenant) {
	s.add(tenant.Granted, -tenant.Slots)
	s.held = slices.DeleteFunc(slices.Clone(s.held), func(instance api.MIGInstance) bool { return slices.Contains(tenant.Instances, instance) })
}

// add takes an amount and its slots, or gives them back if slots is negative.
func (s *cardUse) add(amount overview.Amount, slots int64) {
	sign := int64(cmp.Compare(slots, 0))
	s.taken.MemoryMiB += sign * amount.MemoryMiB
	s.taken.Cores += sign * amount.Cores
	s.slots += slots
	if amount.Cores >= allCores {
		s.alone += sign
	}
}

// raiseTo takes the larger of each amount.
func (s *cardUse) raiseTo(other cardUse) {
	s.taken = overview.Amount{MemoryMiB: max(s.taken.MemoryMiB, other.taken.MemoryMiB), Cores: max(s.taken.Cores, other.taken.Cores)}
	s.slots, s.alone = max(s.slots, other.slots), max(s.alone, other.alone)
}

func (s cardUse) freeMiB() int64 {
	return max(0, min(s.Capacity.MemoryMiB-s.taken.MemoryMiB, s.PhysicalMiB))
}

func (s cardUse) freeCores() int64 { return max(0, s.Capacity.Cores-s.taken.Cores) }

// A pick is a card considered for one container.
type pick struct {
	cardUse
	// at is the card's position in its room.
	at   int
	want overview.Amount
	// places are the instances that it could have, on a card in MIG mode.
	places []allocator.Share
}

func (s cardUse) pick(at int, request api.Request) pick {
	want := overview.Amount{MemoryMiB: cmp.Or(request.MemoryMiB, max(1, s.PhysicalMiB*request.MemoryPercent/100)), Cores: request.Cores}
	p := pick{cardUse: s, at: at, want: want}
	if s.MIG != nil {
		p.places = s.instances(request)
	}
	return p
}

// take has the card hold the share that it was picked for.
func (p *pick) take() {
	place, _ := p.nearestPlace()
	p.seat(&overview.Tenant{Holding: overview.Holding{Granted: p.want}, Slots: 1, Instances: []api.MIGInstance{place}})
}

func (p pick) tooSmall() bool {
	return p.want.MemoryMiB > p.PhysicalMiB || p.MIG != nil && len(p.places) == 0
}

func (p pick) shortMiB() int64 { return max(0, p.want.MemoryMiB-p.freeMiB()) }

// shortCores counts a share of no cores as needing one, since it runs on what is spare.
func (p pick) shortCores() int64 { return max(0, max(p.want.Cores, 1)-p.freeCores()) }

// closed says why the card takes no such share, however small.
func (p pick) closed() string {
	switch {
	case p.alone > 0:
		return "is taken whole"
	case p.want.Cores == allCores && p.slots > 0:
		return "is shared, and 100 cores take a card alone"
	case p.slots >= p.Slots:
		return "has no free slot"
	}
	return ""
}

// distance is 0 for a card with room, and about the part of the share that is lacking for others.
func (p pick) distance() float64 {
	distance := float64(p.shortMiB())/float64(p.want.MemoryMiB) + float64(p.shortCores())/float64(max(p.want.Cores, 1))/2
	if p.closed() != "" {
		distance += 0.5
	}
	if len(p.places) > 0 {
		_, distance = p.nearestPlace()
	}
	if p.tooSmall() {
		// No pod's end helps, so any card that is large enough is nearer, and what is free on this one does not matter.
		return api.MaxCards + float64(max(p.want.MemoryMiB-p.PhysicalMiB, 0))/float64(p.want.MemoryMiB)
	}
	return distance
}

func (p pick) String() string {
	if p.MIG != nil {
		return p.describeInstance()
	}
	if p.tooSmall() {
		return fmt.Sprintf("%s has only %s in all", nameCard(p.Card), units.MiB(p.PhysicalMiB))
	}
	if closed := p.closed(); closed != "" {
		return nameCard(p.Card) + " " + closed
	}
	var short []string
	if p.shortMiB() > 0 {
		short = append(short, units.MiB(p.shortMiB()))
	}
	if p.shortCores() > 0 {
		short = append(short, units.Count(p.shortCores(), "core"))
	}
	free := fmt.Sprintf("%s has %s and %s free", nameCard(p.Card), units.MiB(p.freeMiB()), units.Count(p.freeCores(), "core"))
	if len(short) == 0 {
		return free + ", which is enough"
	}
	return free + ", " + strings.Join(short, " and ") + " short"
}

// blockers returns tenants, among those that match, whose end would make room, and no more than it takes, or nil if there are no such.
// The least busy go first.
func (p pick) blockers(matches func(*overview.Tenant) bool) []*overview.Tenant {
	tenants := slices.DeleteFunc(slices.Clone(p.Tenants), func(t *overview.Tenant) bool { return !matches(t) })
	busy := func(t *overview.Tenant) int64 { return cmp.Or(t.Used, &t.Granted).Cores }
	slices.SortStableFunc(tenants, func(a, b *overview.Tenant) int { return cmp.Compare(busy(b), busy(a)) })
	for _, tenant := range tenants {
		p.unseat(tenant)
	}
	if p.distance() > 0 {
		return nil
	}
	return slices.DeleteFunc(tenants, func(tenant *overview.Tenant) bool {
		with := p
		with.seat(tenant)
		stays := with.distance() == 0
		if stays {
			p = with
		}
		return stays
	})
}
