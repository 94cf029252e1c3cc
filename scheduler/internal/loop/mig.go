package loop

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
)

// checkPlaces fails if the place of one of the grant's instances has been closed, or has gone, since it was chosen.
// The device plugin would fail the pod. Any goroutine may call it.
func (o *objects) checkPlaces(grant api.Grant) error {
	var inventory *api.Inventory
	for _, shares := range grant.Containers {
		for _, share := range shares {
			if share.MIG.IsZero() {
				return nil
			}
			if inventory == nil {
				node := cached[corev1.Node](o, nodeKind, grant.Node)
				if node == nil {
					return nil
				}
				read, _ := api.InventoryOf(node) // One that cannot be read has no place.
				inventory = &read
			}
			if card, _ := inventory.MIGCard(share.UUID); !card.Offers(share.MIG) || card.Closes(share.MIG) != "" {
				return fmt.Errorf("card %s no longer offers %s", share.UUID, share.MIG)
			}
		}
	}
	return nil
}
