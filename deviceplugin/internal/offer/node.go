package offer

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/kerf-sh/kerf/api"
)

// Publish puts the inventory and the memory and core capacity on the node, unless they are there already.
// A node that never had a card is left alone.
func Publish(ctx context.Context, nodes corev1client.NodeInterface, node *corev1.Node, pods []*corev1.Pod, offer Offer) error {
	published, annotated := node.Annotations[api.AnnotationCards]
	if !annotated && len(offer.AllCards())+len(offer.Unsupported) == 0 {
		return nil
	}
	inventory, amounts := offer.Encode(), capacity(offer, pods)
	current := published == inventory
	for name, amount := range amounts {
		for _, list := range []corev1.ResourceList{node.Status.Capacity, node.Status.Allocatable} {
			has, ok := list[name]
			current = current && ok && has.Equal(amount)
		}
	}
	if current {
		return nil
	}
	return patch(ctx, nodes, node.Name, inventory, amounts)
}

// capacity is never less than what running pods request: a restarted kubelet admits them again against it.
func capacity(offer Offer, pods []*corev1.Pod) corev1.ResourceList {
	offered, requested := map[corev1.ResourceName]int64{api.ResourceMemory: 0, api.ResourceCores: 0}, map[corev1.ResourceName]int64{}
	for _, card := range offer.AllCards() {
		offered[api.ResourceMemory] += card.MemoryMiB
		offered[api.ResourceCores] += card.Cores
	}
	for _, pod := range pods {
		if _, err := api.GrantOf(pod); err != nil {
			continue
		}
		for name, amount := range resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}) {
			requested[name] += amount.Value()
		}
	}
	amounts := corev1.ResourceList{}
	for name, amount := range offered {
		amounts[name] = *resource.NewQuantity(max(amount, requested[name]), resource.DecimalSI)
	}
	return amounts
}

// CloseSlots says that no slot is allocatable, which keeps the scheduler away. The kubelet says the same
// of a plugin that has stopped, and the opposite of one that is back, but only at its next report.
func CloseSlots(ctx context.Context, nodes corev1client.NodeInterface, name string) error {
	return patchStatus(ctx, nodes, name, object{"status": object{"allocatable": object{string(api.ResourceNumber): "0"}}})
}

// Withdraw removes what Publish wrote, and reports whether there was any.
func Withdraw(ctx context.Context, nodes corev1client.NodeInterface, node *corev1.Node) (bool, error) {
	_, found := node.Annotations[api.AnnotationCards]
	nothing := map[corev1.ResourceName]any{api.ResourceMemory: nil, api.ResourceCores: nil}
	for name := range nothing {
		_, inCapacity := node.Status.Capacity[name]
		_, inAllocatable := node.Status.Allocatable[name]
		found = found || inCapacity || inAllocatable
	}
	if !found {
		return false, nil
	}
	return true, patch(ctx, nodes, node.Name, nil, nothing)
}

// patch is one write to the status subresource, which takes annotations too. The kubelet would copy
// capacity to allocatable by itself, but only at its next report.
func patch(ctx context.Context, nodes corev1client.NodeInterface, name string, inventory, amounts any) error {
	return patchStatus(ctx, nodes, name, object{
		"metadata": object{"annotations": object{api.AnnotationCards: inventory}},
		"status":   object{"capacity": amounts, "allocatable": amounts},
	})
}

type object = map[string]any

func patchStatus(ctx context.Context, nodes corev1client.NodeInterface, name string, changes object) error {
	body, err := json.Marshal(changes)
	if err != nil {
		return err
	}
	if _, err := nodes.Patch(ctx, name, types.MergePatchType, body, metav1.PatchOptions{}, "status"); err != nil {
		return fmt.Errorf("patching node %s: %w", name, err)
	}
	return nil
}
