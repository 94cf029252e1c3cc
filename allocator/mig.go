package allocator

import "github.com/kerf-sh/kerf/allocator/internal/device"

// What describes a card in MIG mode.
type (
	// MIGSpec says how it can be cut into instances.
	MIGSpec = device.MIGSpec
	// Profile is a size of instance.
	Profile = device.Profile
	// Instance is a profile at a place on a card.
	Instance = device.Instance
)

// InstancesFor returns each instance that an ask could be granted on a card in MIG mode, were none taken or closed.
func InstancesFor(ask Ask, card Card) (shares []Share) {
	inventory := device.NewInventory([]Card{card}, false, func(string) int { return 0 })
	if inventory.MIG == 0 {
		return nil
	}
	for place := range inventory.Cards[0].PlacesFor(&ask) {
		shares = append(shares, ask.InstanceAt(&inventory.Cards[0], place))
	}
	return shares
}
