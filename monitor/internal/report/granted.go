package report

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/attribution"
)

// New reports what is granted on the node. The cards of a container come from its pod's grant, never
// from the kubelet, whose device IDs are slots and say nothing of cards.
// With an inventory that cannot be read, it returns the error beside a node with no cards.
func New(node *corev1.Node, pods []*corev1.Pod) (*Node, error) {
	inventory, err := api.InventoryOf(node)
	report := &Node{Name: node.Name, UID: node.UID, Labels: node.Labels, Simulated: inventory.Simulated, Pods: pods}
	cards := map[string]*Card{}
	cordoned, _ := api.CordonsOf(node, inventory)
	for _, card := range inventory.AllCards() {
		cards[card.UUID] = &Card{Card: card, Cordoned: slices.Contains(cordoned, card.UUID)}
		if inMIGMode, found := inventory.MIGCard(card.UUID); found {
			cards[card.UUID].MIG = &inMIGMode
		}
		report.Cards = append(report.Cards, cards[card.UUID])
	}
	for _, pod := range pods {
		// A grant that does not count gives no share, and any use by its pod shows as ungranted.
		if grant, err := api.GrantOf(pod); err == nil && !api.Finished(pod) {
			charge(cards, pod, grant)
			listShares(cards, pod, grant)
		}
	}
	return report, err
}

func charge(cards map[string]*Card, pod *corev1.Pod, grant api.Grant) {
	for uuid, charge := range grant.Charges(pod) {
		if card, ok := cards[uuid]; ok {
			card.Granted.MemoryMiB += charge.MemoryMiB
			card.Granted.Cores += charge.Cores
			card.Granted.Slots += charge.Slots
		}
	}
	for _, shares := range grant.Containers {
		for _, share := range shares {
			if card, ok := cards[share.UUID]; ok && !share.MIG.IsZero() {
				card.GrantedInstances = append(card.GrantedInstances, share.MIG)
			}
		}
	}
}

func listShares(cards map[string]*Card, pod *corev1.Pod, grant api.Grant) {
	for container, runsAlone := range api.Containers(pod) {
		status := statusOf(pod, container.Name)
		state := status.State
		_, id, _ := strings.Cut(status.ContainerID, "://")
		if runsAlone && state.Terminated != nil && state.Terminated.ExitCode == 0 {
			continue
		}
		for _, share := range grant.Containers[container.Name] {
			if card, ok := cards[share.UUID]; ok {
				card.Containers = append(card.Containers, &Container{
					Owner:   attribution.Owner{PodUID: pod.UID, Namespace: pod.Namespace, Pod: pod.Name, Container: container.Name},
					Queue:   grant.Queue,
					Share:   share,
					Running: state.Running != nil,
					ID:      id,
				})
			}
		}
	}
}

func statusOf(pod *corev1.Pod, container string) corev1.ContainerStatus {
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if status.Name == container {
			return status
		}
	}
	return corev1.ContainerStatus{}
}
