package api

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
)

// An Inventory is a node's cards, as its device plugin publishes them.
type Inventory struct {
	Version int    `json:"version"`
	Cards   []Card `json:"cards"`
	// MIGCards are in a list of their own, so that an earlier scheduler never grants a plain share of one.
	MIGCards []MIGCard `json:"migCards,omitempty"`
	// CutsMIG is set if Kerf is to cut the node's cards whenever they are in MIG mode, and some card has that mode.
	CutsMIG bool `json:"cutsMIG,omitempty"`
	// Simulated marks cards that do not exist.
	Simulated bool `json:"simulated,omitempty"`
	// Unsupported lists the cards that Kerf cannot share, though nothing is wrong with them.
	Unsupported []UnsupportedCard `json:"unsupported,omitempty"`
}

// An UnsupportedCard is a GPU of a kind that Kerf cannot share.
type UnsupportedCard struct {
	UUID   string `json:"uuid"`
	Index  int    `json:"index"`
	Model  string `json:"model"`
	Reason string `json:"reason"`
}

// A Card is one physical GPU.
type Card struct {
	UUID  string `json:"uuid"`
	Index int    `json:"index"`
	Model string `json:"model"`
	// MemoryMiB and Cores are what may be granted, overcommit included.
	MemoryMiB int64 `json:"memoryMiB"`
	// PhysicalMemoryMiB is set only under overcommit; read it through Physical.
	PhysicalMemoryMiB int64 `json:"physicalMemoryMiB,omitempty"`
	Cores             int64 `json:"cores"`
	Slots             int64 `json:"slots"`
	// NUMA is -1 where it is unknown.
	NUMA    int  `json:"numa"`
	Healthy bool `json:"healthy"`
	// Fault says why the card is not healthy.
	Fault string `json:"fault,omitempty"`
	// NVLinkPeers and SwitchPeers are the indices of cards reached by NVLink, and through a shared PCIe switch.
	NVLinkPeers []int `json:"nvlinkPeers,omitempty"`
	SwitchPeers []int `json:"switchPeers,omitempty"`
}

// Physical returns the memory, in MiB, on which percentages and the largest share are based.
func (c Card) Physical() int64 {
	if c.PhysicalMemoryMiB > 0 {
		return c.PhysicalMemoryMiB
	}
	return c.MemoryMiB
}

// Encode returns the annotation's value, in the current version.
func (inv Inventory) Encode() string {
	inv.Version = FormatVersion
	if inv.Cards == nil {
		inv.Cards = []Card{}
	}
	return encode(inv)
}

// DecodeInventory reads the annotation's value.
func DecodeInventory(text string) (Inventory, error) {
	var inv Inventory
	if err := decode(AnnotationCards, text, &inv, &inv.Version); err != nil {
		return Inventory{}, err
	}
	all := inv.AllCards()
	if len(all) > MaxCards {
		return Inventory{}, fmt.Errorf("annotation %s lists %d cards; the limit is %d", AnnotationCards, len(all), MaxCards)
	}
	for _, card := range inv.MIGCards {
		if err := card.check(); err != nil {
			return Inventory{}, fmt.Errorf("annotation %s: card %d %w", AnnotationCards, card.Index, err)
		}
	}
	for i, card := range all {
		if err := card.check(all[:i]); err != nil {
			return Inventory{}, fmt.Errorf("annotation %s: card %d %w", AnnotationCards, card.Index, err)
		}
	}
	return inv, nil
}

func (c Card) check(earlier []Card) error {
	// Far above any real card, and low enough that a cluster's sums cannot overflow.
	const largest = 1 << 30
	if c.UUID == "" {
		return fmt.Errorf("has no uuid")
	}
	for _, figure := range []int64{c.MemoryMiB, c.PhysicalMemoryMiB, c.Cores, c.Slots} {
		if figure < 0 || figure > largest {
			return fmt.Errorf("has the impossible figure %d", figure)
		}
	}
	if c.Physical() > MaxMemoryMiB {
		return fmt.Errorf("has %d MiB; the limit is %d", c.Physical(), MaxMemoryMiB)
	}
	for _, other := range earlier {
		if other.UUID == c.UUID {
			return fmt.Errorf("repeats the uuid %s", c.UUID)
		}
	}
	return nil
}

// InventoryOf returns the node's cards. A node without the annotation has none.
func InventoryOf(node *corev1.Node) (Inventory, error) {
	text, ok := node.Annotations[AnnotationCards]
	if !ok {
		return Inventory{}, nil
	}
	return DecodeInventory(text)
}
