package grants

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/bill"
	"github.com/kerf-sh/kerf/internal/translate"
)

// A holder is a pod as it was first seen with its grant.
type holder struct {
	namespace, name, node, queue, labels string
	charges                              []charge
	// cards is by model. It is nil until settle has succeeded.
	cards map[string]float64
}

type charge struct {
	uuid string
	api.Charge
}

// holderOf returns nil for a pod with no card.
func (h *History) holderOf(pod *corev1.Pod) *holder {
	grant, err := api.GrantOf(pod)
	if err != nil {
		var adopted bool
		if grant, adopted, err = h.config.Dialects.Adopt(pod); err != nil || !adopted {
			return nil
		}
	}
	var charges []charge
	for uuid, each := range grant.Charges(pod) {
		charges = append(charges, charge{uuid, each})
	}
	if len(charges) == 0 {
		return nil
	}
	if grant.Queue == "" {
		grant.Queue = pod.Labels[api.LabelQueue]
	}
	return &holder{
		namespace: pod.Namespace, name: pod.Name, node: pod.Spec.NodeName, queue: grant.Queue,
		labels: joinLabels(pod.Labels, h.config.Labels), charges: charges,
	}
}

// settle looks up the pod's cards and its queue, once. It is left to a scrape, as the pod may be seen before its node.
// It reports false while the node lists no cards.
func (h *History) settle(pod *holder, inventories map[string][]api.Card) bool {
	if pod.cards != nil {
		return true
	}
	inventory, read := inventories[pod.node]
	if node := h.config.Node(pod.node); !read && node != nil {
		whole, _ := api.InventoryOf(node) // The loop reports an unreadable one.
		inventory = whole.AllCards()
		inventories[pod.node] = inventory
	}
	if len(inventory) == 0 {
		return false
	}
	cards := map[string]float64{}
	for _, charge := range pod.charges {
		// A card that has left the inventory is taken to be like the node's first.
		card := inventory[max(0, slices.IndexFunc(inventory, func(c api.Card) bool { return c.UUID == charge.uuid }))]
		cards[card.Model] += bill.Cards(float64(charge.MemoryMiB), card.Physical(), float64(charge.Cores)/100)
	}
	spec := allocator.Pod{Namespace: pod.namespace, Queue: pod.queue}
	var namespaceLabels map[string]string
	if namespace := h.config.Namespace(pod.namespace); namespace != nil {
		namespaceLabels = namespace.Labels
	}
	translate.ResolveQueue(&spec, namespaceLabels)
	pod.queue, pod.cards, pod.charges = spec.Queue, cards, nil
	return true
}
