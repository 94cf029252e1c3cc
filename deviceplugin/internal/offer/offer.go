// Package offer works out what a node offers, from its cards and its pool's settings, and keeps that on the Node.
package offer

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/deviceplugin/internal/cards"
	"github.com/kerf-sh/kerf/deviceplugin/internal/handover"
	"github.com/kerf-sh/kerf/deviceplugin/internal/instances"
	"github.com/kerf-sh/kerf/internal/pools"
	"github.com/kerf-sh/kerf/internal/units"
)

// An Offer is a node's inventory, with the way in which its cards reach a container.
type Offer struct {
	api.Inventory
	HandOver handover.Plan
	Settings pools.Settings
	// Surveyed is false while the cards are only those remembered from the last run.
	Surveyed bool
	// notices holds what the operator should hear of, by subject.
	notices map[string]notice
}

// Inputs are what an offer is made from.
type Inputs struct {
	cards.State
	Settings  pools.Settings
	Simulated bool
	// InUse reports whether a pod holds a share of the card.
	InUse func(uuid string) bool
	// Cordons says, by UUID, why the operator closed a card to new pods.
	Cordons  map[string]string
	HandOver handover.Plan
	// Layout returns what is known of a card in MIG mode, and Enabling how the last try at turning that mode on ended.
	Layout   func(uuid string) (instances.Layout, bool)
	Enabling func(uuid string) error
}

// Make works out the offer. A card that is left out stays listed, closed to new pods, while any pod uses it.
func Make(in Inputs) Offer {
	offer := Offer{
		Inventory: api.Inventory{Simulated: in.Simulated}, HandOver: in.HandOver, Settings: in.Settings, Surveyed: in.Surveyed, notices: map[string]notice{},
	}
	if in.NoDriver != "" {
		offer.notices[driverSubject] = notice{reasonNoDriver, in.NoDriver + "; trying again"}
	}
	if in.Unidentified != "" {
		offer.notices[unidentifiedSubject] = notice{reasonUnidentified, in.Unidentified}
	}
	for _, card := range in.Cards {
		offer.add(in, card)
		offer.CutsMIG = offer.CutsMIG || card.MIGCapable && in.Settings.MIG == pools.OnDemand
	}
	offer.dropAbsentPeers()
	all := offer.AllCards()
	if i := slices.IndexFunc(all, func(card api.Card) bool { return card.Healthy }); i >= 0 && !in.Simulated {
		offer.notices[handOverSubject] = notice{reasonHandOver, in.HandOver.Describe(all[i].UUID)}
	}
	return offer
}

func about(card cards.Card) string { return fmt.Sprintf("card %d (%s) ", card.Index, card.UUID) }

func (o *Offer) add(in Inputs, card cards.Card) {
	if card.NoMemory {
		o.Unsupported = append(o.Unsupported, api.UnsupportedCard{UUID: card.UUID, Index: card.Index, Model: card.Model, Reason: noMemory})
		o.notices[card.UUID] = notice{reasonUnsupported, about(card) + "is not supported: " + noMemory}
		return
	}
	fault := cmp.Or(card.Fault(), modeFault(card), in.layoutFault(card), in.HandOver.Fault(card.UUID), in.Cordons[card.UUID])
	switch leftOut := in.leftOut(card, len(o.Cards)+len(o.MIGCards)); {
	case leftOut != "":
		o.notices[card.UUID] = notice{reasonLeftOut, about(card) + "is left out: " + leftOut}
		if !in.InUse(card.UUID) {
			return
		}
		fault = "left out: " + leftOut
	case fault != "":
		o.notices[card.UUID] = notice{reasonUnhealthy, about(card) + "takes no new pods: " + fault}
	case in.NoDriver != "":
		fault = in.NoDriver
	case AwaitsMIG(in.Settings, card):
		why := in.whyNotYetMIG(card)
		fault, o.notices[card.UUID] = why.message, notice{why.reason, about(card) + "takes no new pods: " + why.message}
	}
	if card.MIG {
		o.addMIG(in, card, fault)
	} else {
		o.Cards = append(o.Cards, in.publish(card, fault))
	}
}

func (in Inputs) leftOut(card cards.Card, offered int) string {
	switch mib := card.MemoryBytes / api.MiB; {
	case card.MIG && in.Settings.MIG == pools.LeaveOut:
		return fmt.Sprintf("MIG is enabled on it: to use it, set its pool's mig to %s or %s", pools.OnDemand, pools.Existing)
	case in.Settings.Excludes(card.Index, card.UUID):
		return "it is listed in excludeCards"
	case mib < 1 && !card.MIG || mib > api.MaxMemoryMiB:
		return "it reports " + units.MiB(mib) + " of memory"
	case offered >= api.MaxCards:
		return fmt.Sprintf("a node may offer at most %d cards", api.MaxCards)
	}
	return ""
}

func (in Inputs) publish(card cards.Card, fault string) api.Card {
	// The margin keeps 100 × 1.15 from being rounded down to 114.
	scale := func(amount int64, factor float64) int64 { return int64(math.Floor(float64(amount)*factor + 1e-6)) }
	physical := card.MemoryBytes / api.MiB
	published := api.Card{
		UUID: card.UUID, Index: card.Index, Model: card.Model, NUMA: card.NUMA,
		MemoryMiB: scale(physical, in.Settings.MemoryOvercommit),
		Cores:     scale(100, in.Settings.CoresOvercommit),
		Slots:     in.slotsOf(card),
		Healthy:   fault == "", Fault: fault,
		NVLinkPeers: slices.Clone(card.NVLinkPeers), SwitchPeers: slices.Clone(card.SwitchPeers),
	}
	if published.MemoryMiB != physical {
		published.PhysicalMemoryMiB = physical
	}
	return published
}

func (o *Offer) dropAbsentPeers() {
	absent := func(index int) bool {
		return !slices.ContainsFunc(o.Cards, func(card api.Card) bool { return card.Index == index })
	}
	for i := range o.Cards {
		card := &o.Cards[i]
		card.NVLinkPeers, card.SwitchPeers = slices.DeleteFunc(card.NVLinkPeers, absent), slices.DeleteFunc(card.SwitchPeers, absent)
	}
}

// Card returns the card with this UUID, in MIG mode or not.
func (o *Offer) Card(uuid string) (api.Card, bool) {
	all := o.AllCards()
	if i := slices.IndexFunc(all, func(card api.Card) bool { return card.UUID == uuid }); i >= 0 {
		return all[i], true
	}
	return api.Card{}, false
}

// SlotIDs names the slots. They are interchangeable, and say nothing of which card a container has.
func (o *Offer) SlotIDs() []string {
	var ids []string
	for _, card := range o.AllCards() {
		for range card.Slots {
			ids = append(ids, fmt.Sprintf("slot-%d", len(ids)))
		}
	}
	return ids
}
