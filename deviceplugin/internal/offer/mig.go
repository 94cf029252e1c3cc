package offer

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/deviceplugin/internal/cards"
	"github.com/kerf-sh/kerf/internal/gpu"
	"github.com/kerf-sh/kerf/internal/pools"
)

// AwaitsMIG reports whether the pool's settings have Kerf turn the card's MIG mode on.
func AwaitsMIG(settings pools.Settings, card cards.Card) bool {
	return settings.EnableMIG && card.MIGCapable && !card.MIG && !card.Gone && !settings.Excludes(card.Index, card.UUID)
}

// whyNotYetMIG returns the notice of a card that awaits MIG mode. It takes no new pods, or it might never be idle.
func (in Inputs) whyNotYetMIG(card cards.Card) notice {
	switch err := in.Enabling(card.UUID); {
	case err == nil:
		return notice{reasonAwaitsMIG, "MIG mode will be turned on once it is idle"}
	case errors.Is(err, gpu.ErrResetNeeded):
		return notice{reasonNeedsReset, fmt.Sprintf("MIG mode will be on after a reset: reboot the node, or stop all that has the driver open, "+
			"Kerf's device plugin and monitor too, and run `nvidia-smi --gpu-reset --id %d`", card.Index)}
	default:
		return notice{reasonUnhealthy, "MIG mode could not be turned on: " + err.Error()}
	}
}

// addMIG passes over a card whose layout is yet to be read.
func (o *Offer) addMIG(in Inputs, card cards.Card, fault string) {
	layout, known := in.Layout(card.UUID)
	if !known {
		return
	}
	published := api.MIGCard{
		UUID: card.UUID, Index: card.Index, Model: card.Model, MemoryMiB: card.MemoryBytes / api.MiB, NUMA: card.NUMA, Healthy: fault == "", Fault: fault,
		Profiles: layout.Profiles, Fixed: layout.Fixed, Instances: layout.Instances, Closed: layout.Closed,
	}
	// What the driver reserves of a whole card and of its largest instance need not be the same.
	for _, profile := range layout.Profiles {
		published.MemoryMiB = max(published.MemoryMiB, profile.MemoryMiB)
	}
	// One such card would make the node's whole inventory unreadable.
	if _, err := api.DecodeInventory(api.Inventory{MIGCards: []api.MIGCard{published}}.Encode()); err != nil {
		o.notices[card.UUID] = notice{reasonLeftOut, about(card) + "is left out: " + err.Error()}
		return
	}
	for _, place := range layout.Closed {
		subject := placeSubject(card, place)
		o.notices[subject] = notice{reasonPlaceClosed, cmp.Or(o.notices[subject].message, subject+" is closed to new pods") + ": " + place.Reason}
	}
	o.MIGCards = append(o.MIGCards, published)
}

func (in Inputs) layoutFault(card cards.Card) string {
	if layout, _ := in.Layout(card.UUID); card.MIG && in.NoDriver == "" {
		return layout.Fault
	}
	return ""
}

func placeSubject(card cards.Card, place api.ClosedPlace) string {
	slices := fmt.Sprintf("slices %d to %d", place.Start, place.Start+place.Size-1)
	if place.Size == 1 {
		slices = fmt.Sprint("slice ", place.Start)
	}
	return fmt.Sprintf("the place at %s of card %d (%s)", slices, card.Index, card.UUID)
}
