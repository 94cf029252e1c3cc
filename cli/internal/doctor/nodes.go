package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/cli/internal/overview"
	"github.com/kerf-sh/kerf/internal/units"
)

func (e *examination) checkDevicePlugin(context.Context) string {
	e.recordDaemonSets(devicePlugin)
	e.recordUnready(devicePlugin)
	if e.daemonSetsErr == nil && len(e.overview.Nodes)+len(e.daemonSetsOf(devicePlugin))+len(e.podsOf(devicePlugin)) == 0 {
		e.record(Problem, "the device plugin has no DaemonSet and no pod", "Install Kerf's chart.")
	}
	var unreadable, down, unregistered, short []string
	for _, node := range e.overview.Nodes {
		object := cluster.Find(e.snapshot.Nodes, "", node.Name)
		var healthy overview.Amount
		for _, card := range node.Cards {
			if card.Healthy {
				healthy = overview.Amount{MemoryMiB: healthy.MemoryMiB + card.Capacity.MemoryMiB, Cores: healthy.Cores + card.Capacity.Cores}
			}
		}
		offered := object.Status.Allocatable
		switch _, err := api.InventoryOf(object); {
		case err != nil:
			unreadable = append(unreadable, fmt.Sprintf("%s (%v)", node.Name, err))
		case len(node.Cards) == 0:
		case node.Trouble == overview.NotReady:
			down = append(down, node.Name)
		case offered.Name(api.ResourceNumber, "").IsZero():
			unregistered = append(unregistered, node.Name)
		case offered.Name(api.ResourceMemory, "").Value() < healthy.MemoryMiB || offered.Name(api.ResourceCores, "").Value() < healthy.Cores:
			short = append(short, node.Name)
		}
	}
	logs := e.logsOf(devicePlugin)
	e.recordAll(Problem, unreadable, "inventories cannot be read", "Run one release of Kerf throughout, and restart the device plugin there.")
	e.recordAll(Warning, down, "nodes with cards are not ready", "`kubectl describe node` says why.")
	e.recordAll(Problem, unregistered, "nodes have cards but no slots, so the plugin is not registered with the kubelet", "Check that it runs there, with the right kubelet directory: "+logs+".")
	e.recordAll(Problem, short, "nodes offer less memory or fewer cores than their cards have", "The device plugin keeps these figures; see why it cannot: "+logs+".")
	return "every node offers the slots, memory and cores of its inventory"
}

func (e *examination) checkCards(context.Context) string {
	var faulty []string
	for _, node := range e.overview.Nodes {
		for _, card := range node.Cards {
			if !card.Healthy {
				faulty = append(faulty, fmt.Sprintf("%s (%s)", nameCard(card), cmp.Or(card.Fault, "no cause given")))
			}
		}
	}
	e.recordAll(Problem, faulty, "cards are unhealthy, and take no new pods", "Move their pods with `kerf drain NODE CARD`, then reset or replace them. `kerf uncordon` puts a card back.")
	return units.Count(e.overview.Totals.Cards, "card") + ", none unhealthy"
}

func (e *examination) checkCompetitors(context.Context) string {
	// Kerf's own plugin serves an old name for as long as pods that it took over still need it.
	adopting := map[string]bool{}
	for _, pod := range e.livePods() {
		_, err := overview.GrantOf(pod)
		adopting[pod.Spec.NodeName] = adopting[pod.Spec.NodeName] || err == nil && pod.Annotations[api.AnnotationGrant] == ""
	}
	var contested, inherited []string
	for _, node := range e.overview.Nodes {
		var names []string
		object := cluster.Find(e.snapshot.Nodes, "", node.Name)
		for name, quantity := range object.Status.Allocatable {
			if (competes(name) || competesForInstances(name, object)) && !quantity.IsZero() && len(node.Cards) > 0 {
				names = append(names, string(name))
			}
		}
		slices.Sort(names)
		if subject := fmt.Sprintf("%s (%s)", node.Name, strings.Join(names, ", ")); len(names) > 0 && adopting[node.Name] {
			inherited = append(inherited, subject)
		} else if len(names) > 0 {
			contested = append(contested, subject)
		}
	}
	const fix = "Keep the other device plugin off these nodes. With the GPU Operator, " + operatorFix
	e.recordAll(Problem, contested, "another device plugin offers the same cards, so they can be given out twice", fix)
	e.recordAll(Warning, inherited, "an old resource is still offered, as it must be while pods of Volcano or HAMi run", "Make sure that their device plugin is off these nodes.")
	return "no other device plugin offers Kerf's cards"
}

func competes(name corev1.ResourceName) bool {
	return name == "nvidia.com/gpu" || name == "nvidia.com/gpu.shared" || name == "volcano.sh/vgpu-number" || name == "volcano.sh/gpu-number"
}
