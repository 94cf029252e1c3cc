package loop

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/autoscalers"
)

// warnOfUnknownCordons records an Event if the node's cordon names a card that it does not have.
func (l *Loop) warnOfUnknownCordons(node *corev1.Node) {
	var unknown []string
	if len(api.CordonEntries(node)) > 0 {
		// Until the device plugin has published the cards, no entry can be judged.
		if inventory, err := api.InventoryOf(node); err == nil && len(inventory.AllCards()) > 0 {
			_, unknown = api.CordonsOf(node, inventory)
		}
	}
	if len(unknown) == 0 {
		delete(l.unknownCordons, node.Name)
		return
	}
	if slices.Equal(unknown, l.unknownCordons[node.Name]) {
		return
	}
	l.unknownCordons[node.Name] = unknown
	l.recordLater(corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID}, corev1.EventTypeWarning, "UnknownCard",
		fmt.Sprintf("entries of %s are neither the index nor the UUID of a card here, and cordon nothing: %.64q", api.AnnotationCordonedCards, unknown[:min(len(unknown), 8)]))
}

// checkCordons fails if one of the grant's cards has been cordoned since it was chosen, or the node is being removed. Any goroutine may call it.
func (o *objects) checkCordons(grant api.Grant) error {
	node := cached[corev1.Node](o, nodeKind, grant.Node)
	if node != nil && len(grant.Containers) > 0 && autoscalers.Removing(node) {
		return fmt.Errorf("node %s is being removed", node.Name)
	}
	if node == nil || len(api.CordonEntries(node)) == 0 {
		return nil
	}
	inventory, _ := api.InventoryOf(node) // One that cannot be read has no card to match.
	cordoned, _ := api.CordonsOf(node, inventory)
	for _, shares := range grant.Containers {
		for _, share := range shares {
			if slices.Contains(cordoned, share.UUID) {
				return fmt.Errorf("card %s has been cordoned", share.UUID)
			}
		}
	}
	return nil
}
