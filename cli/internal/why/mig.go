package why

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/translate"
)

// instances returns those that the request could have on the card, were it empty.
func (s cardUse) instances(request api.Request) []allocator.Share {
	return allocator.InstancesFor(allocator.Ask(request), allocator.Card{MemoryMiB: s.PhysicalMiB, MIG: translate.MIGSpec(s.MIG.Inventory)})
}

// nearestPlace returns the one of the pick's places that lacks the least, and its distance: the part of its slices that is held,
// and more for one that is closed, since no pod's end frees that.
func (p pick) nearestPlace() (nearest api.MIGInstance, least float64) {
	for i, share := range p.places {
		place, distance := api.MIGInstance(share.MIG), 0.0
		for slice := place.Start; slice < place.Start+place.Size; slice++ {
			if slices.ContainsFunc(p.held, func(other api.MIGInstance) bool { return other.Overlaps(slice, 1) }) {
				distance += 1 / float64(place.Size)
			}
		}
		if p.MIG.Inventory.Closes(place) != "" {
			distance += 2
		}
		if i == 0 || distance < least {
			nearest, least = place, distance
		}
	}
	return nearest, least
}

func (p pick) describeInstance() string {
	if p.tooSmall() {
		return nameCard(p.Card) + " offers no instance that large"
	}
	place, distance := p.nearestPlace()
	switch closed := p.MIG.Inventory.Closes(place); {
	case distance == 0:
		return fmt.Sprintf("%s has a free place for a %s", nameCard(p.Card), place.Profile)
	case closed != "":
		return fmt.Sprintf("%s could have a %s, but that place is closed: %s", nameCard(p.Card), place, closed)
	}
	return fmt.Sprintf("%s has no free place for a %s", nameCard(p.Card), place.Profile)
}

// nameInstances is worded to go before their size, and is empty if there are none.
func nameInstances(instances []api.MIGInstance) string {
	if len(instances) == 0 {
		return ""
	}
	var names []string
	for _, instance := range instances {
		names = append(names, "a "+instance.String())
	}
	return strings.Join(names, " and ") + " with "
}

// describeWrongMode is for a pod that has no card in the mode that it needs, and reports whether it is one.
func (q *inquiry) describeWrongMode(rooms []*room, s shape) bool {
	var right, wrong bool
	for _, r := range rooms {
		for _, card := range r.cards {
			right, wrong = right || s.suitsMode(card), wrong || !s.suitsMode(card)
		}
	}
	switch {
	case right || !wrong:
		return false
	case s.wantsMIG():
		say(&q.Nearest, "no node offers a card in MIG mode")
		say(&q.Help, "Set mig to onDemand or existing for a pool whose cards are in MIG mode, or remove %s.", api.AnnotationIsolation)
	default:
		say(&q.Nearest, "every card is in MIG mode, and no pod gets an instance unasked")
		say(&q.Help, "Add the annotation %s: %s.", api.AnnotationIsolation, api.IsolationMIG)
	}
	return true
}

func (s shape) wantsMIG() bool { return len(s.requests) > 0 && s.requests[0].MIG }

func (s shape) suitsMode(card cardUse) bool { return s.wantsMIG() == (card.MIG != nil) }
