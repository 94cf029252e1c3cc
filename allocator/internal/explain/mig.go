package explain

import (
	"fmt"

	"github.com/kerf-sh/kerf/allocator/internal/device"
	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/internal/units"
)

// instanceShortage is the part of a cardShortage that is for a shape that asks for instances.
type instanceShortage struct {
	// covered says that some card has a profile for the ask, and largest is the largest profile of any.
	covered bool
	largest *device.Profile
	// largestFree is the largest that has a free place, and where that is.
	largestFree *device.Profile
	node        *ledger.Node
	card        *device.Card
}

// add reports whether the card has a free place for the ask. If not, it may say what is in the way, worded to follow "1 card".
func (s *instanceShortage) add(node *ledger.Node, card *device.Card, ask *device.Ask) (able bool, reason string) {
	layout := card.Layout
	if largest := layout.Largest(0); larger(largest, s.largest) {
		s.largest = largest
	}
	if free := layout.Largest(layout.Unavailable(device.Now)); larger(free, s.largestFree) {
		s.largestFree, s.node, s.card = free, node, card
	}
	for place := range card.PlacesFor(ask) {
		switch s.covered = true; {
		case place.Slices&layout.Unavailable(device.Now) == 0:
			return true, ""
		case place.Slices&layout.Held() == 0:
			reason = "has a place for it only on slices that are closed"
		case reason == "" && !layout.Fixed() && layout.Spare() >= place.Size:
			reason = fmt.Sprintf("has enough free slices, but not where a %s can be", place.Name)
		}
	}
	return false, reason
}

func larger(a, b *device.Profile) bool {
	return a != nil && (b == nil || a.MemoryMiB > b.MemoryMiB || a.MemoryMiB == b.MemoryMiB && a.Cores > b.Cores)
}

// clause is for an ask that no card could take.
func (s *instanceShortage) clause() string {
	switch {
	case s.largest == nil:
		return "the cards in MIG mode offer no instance"
	case !s.covered:
		return fmt.Sprintf("the largest on offer is a %s, with %s and %s", s.largest.Name, units.MiB(s.largest.MemoryMiB), units.Count(s.largest.Cores, "core"))
	case s.largestFree == nil:
		return "no card has a free place"
	}
	return fmt.Sprintf("the largest free is a %s, on %s card %d", s.largestFree.Name, s.node.Name, s.card.Spec.Index)
}

// wrongMode says that none of a node's cards is in the mode that the shape needs, or returns "".
func wrongMode(shape *ledger.Shape, node *ledger.Node) string {
	switch {
	case shape.MIG && node.MIG == 0:
		return "has no card in MIG mode"
	case !shape.MIG && node.MIG.Count() == len(node.Cards):
		return "has only cards in MIG mode, which are for pods with kerf.sh/isolation: mig"
	}
	return ""
}
