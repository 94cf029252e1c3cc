package api

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/internal/commalist"
)

// AnnotationCordonedCards lists, on a node, the cards that get no new grants: indices or UUIDs, joined by commas.
const AnnotationCordonedCards = Prefix + "cordoned-cards"

// Find returns the card that a user names by its index, or by its UUID in any letter case.
func (inv Inventory) Find(name string) (card Card, found bool) {
	index, err := strconv.Atoi(name)
	all := inv.AllCards()
	i := slices.IndexFunc(all, func(c Card) bool { return strings.EqualFold(c.UUID, name) || err == nil && c.Index == index })
	if i < 0 {
		return Card{}, false
	}
	return all[i], true
}

// CordonEntries returns the entries of the node's AnnotationCordonedCards, as they were written.
func CordonEntries(node *corev1.Node) []string {
	return commalist.Split(node.Annotations[AnnotationCordonedCards])
}

// CordonsOf returns the UUIDs of the node's cordoned cards, and the entries that name no card of its inventory.
func CordonsOf(node *corev1.Node, inv Inventory) (uuids, unknown []string) {
	for _, entry := range CordonEntries(node) {
		if card, found := inv.Find(entry); !found {
			unknown = append(unknown, entry)
		} else if !slices.Contains(uuids, card.UUID) {
			uuids = append(uuids, card.UUID)
		}
	}
	return uuids, unknown
}
