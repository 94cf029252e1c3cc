// Package translate puts Kubernetes objects into the allocator's words, and placements back into grants.
package translate

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/autoscalers"
	"github.com/kerf-sh/kerf/internal/gpuoperator"
)

// DefaultLocalityLabels are the node labels by which "near" measures distance, smallest place first.
func DefaultLocalityLabels() []string {
	const gke, eks = "cloud.google.com/gce-topology-", "topology.k8s.aws/network-node-layer-"
	return []string{
		gke + "host", "nvidia.com/gpu.clique", "topology.kubernetes.io/rack", gke + "subblock", gke + "block",
		eks + "4", eks + "3", eks + "2", eks + "1", corev1.LabelTopologyZone, corev1.LabelTopologyRegion,
	}
}

// Node describes a node. One whose cards cannot be granted still takes pods that want none.
func Node(node *corev1.Node, localityLabels []string) allocator.Node {
	spec := allocator.Node{Name: node.Name, Allocatable: host(node.Status.Allocatable), Labels: node.Labels}
	for _, label := range localityLabels {
		spec.Locality = append(spec.Locality, node.Labels[label])
	}
	inventory, err := api.InventoryOf(node)
	if err != nil {
		spec.Closed = "has an unreadable inventory (" + err.Error() + ")"
		return spec
	}
	cordoned, _ := api.CordonsOf(node, inventory)
	for _, card := range inventory.AllCards() {
		spec.Cards = append(spec.Cards, allocator.Card{
			UUID: card.UUID, Index: card.Index, Model: card.Model, NUMA: card.NUMA, Healthy: card.Healthy,
			MemoryMiB: card.MemoryMiB, PhysicalMiB: card.Physical(), Cores: card.Cores, Slots: card.Slots,
			NVLinkPeers: card.NVLinkPeers, SwitchPeers: card.SwitchPeers, Cordoned: slices.Contains(cordoned, card.UUID),
		})
	}
	for i, card := range inventory.MIGCards {
		spec.Cards[len(inventory.Cards)+i].MIG = MIGSpec(card)
	}
	if len(spec.Cards) > 0 {
		spec.Closed = whyClosed(node)
	}
	return spec
}

// MIGSpec describes how a card can be cut.
func MIGSpec(card api.MIGCard) *allocator.MIGSpec {
	spec := &allocator.MIGSpec{Fixed: card.Fixed}
	for _, profile := range card.Profiles {
		spec.Profiles = append(spec.Profiles, allocator.Profile(profile))
	}
	for _, instance := range card.Instances {
		spec.Instances = append(spec.Instances, allocator.Instance(instance))
	}
	for _, place := range card.Closed {
		for slice := range place.Size {
			spec.Closed = append(spec.Closed, place.Start+slice)
		}
	}
	return spec
}

// whyClosed says why the kubelet would not admit a pod that has a grant, or it would soon be evicted, or returns "".
func whyClosed(node *corev1.Node) string {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady && condition.Status != corev1.ConditionTrue {
			return "is not ready"
		}
	}
	if autoscalers.Removing(node) {
		return "is being removed"
	}
	if gpuoperator.Upgrading(node) {
		return "is having its driver upgraded"
	}
	for _, name := range autoscalers.Resources() {
		// The kubelet ignores a resource that is absent, but then it would not call Allocate for slots.
		if amount, ok := node.Status.Allocatable[name]; amount.IsZero() && (ok || name == api.ResourceNumber) {
			return "has no allocatable " + string(name) + " (is the device plugin running?)"
		}
	}
	return ""
}

func host(list corev1.ResourceList) allocator.Host {
	var amounts allocator.Host
	for name, quantity := range list {
		switch {
		case name == corev1.ResourceCPU:
			amounts.MilliCPU = scaled(quantity, resource.Milli)
		case name == corev1.ResourceMemory:
			amounts.MemoryBytes = scaled(quantity, 0)
		case name == corev1.ResourcePods:
			amounts.Pods = scaled(quantity, 0)
		case !strings.HasPrefix(string(name), api.Prefix) && !quantity.IsZero():
			if amounts.Other == nil {
				amounts.Other = map[string]int64{}
			}
			amounts.Other[string(name)] = scaled(quantity, 0)
		}
	}
	return amounts
}

// scaled caps absurd quantities, which would otherwise wrap round to small ones or overflow a sum.
func scaled(quantity resource.Quantity, scale resource.Scale) int64 {
	const largest = 1 << 50
	if quantity.Cmp(*resource.NewScaledQuantity(largest, scale)) > 0 {
		return largest
	}
	return quantity.ScaledValue(scale)
}
