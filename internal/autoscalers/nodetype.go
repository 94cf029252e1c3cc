package autoscalers

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
)

// Blank returns a node of the type as it will be once its cards are published, or says why there can be none.
func Blank(spec *v1alpha1.NodeTypeSpec) (*corev1.Node, error) {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: labels.Merge(spec.Labels, spec.NodeSelector)}}
	if err := metav1validation.ValidateLabels(node.Labels, field.NewPath("labels")).ToAggregate(); err != nil {
		return nil, err
	}
	for _, taint := range spec.Taints {
		if effects := []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}; !slices.Contains(effects, taint.Effect) {
			return nil, fmt.Errorf("taint %s has the effect %q: write one of %v", taint.Key, taint.Effect, effects)
		}
		if !Passes(taint) {
			node.Spec.Taints = append(node.Spec.Taints, taint)
		}
	}
	node.Annotations = map[string]string{api.AnnotationCards: inventoryOf(spec.Cards).Encode()}
	inventory, err := api.InventoryOf(node)
	if err != nil {
		return nil, fmt.Errorf("no node could publish these cards: %w", err)
	}
	node.Status.Allocatable = corev1.ResourceList{corev1.ResourcePods: resource.MustParse("110"), corev1.ResourceEphemeralStorage: resource.MustParse("1Pi")}
	maps.Copy(node.Status.Allocatable, spec.Allocatable)
	maps.Copy(node.Status.Allocatable, capacity(inventory))
	return node, nil
}

// Resources lists those that cards add to their node, of which an autoscaler must be told.
func Resources() []corev1.ResourceName {
	return []corev1.ResourceName{api.ResourceNumber, api.ResourceMemory, api.ResourceCores}
}

func capacity(inventory api.Inventory) corev1.ResourceList {
	var sum api.Card
	for _, card := range inventory.AllCards() {
		sum.Slots, sum.MemoryMiB, sum.Cores = sum.Slots+card.Slots, sum.MemoryMiB+card.MemoryMiB, sum.Cores+card.Cores
	}
	amount := func(value int64) resource.Quantity { return *resource.NewQuantity(value, resource.DecimalSI) }
	return corev1.ResourceList{api.ResourceNumber: amount(sum.Slots), api.ResourceMemory: amount(sum.MemoryMiB), api.ResourceCores: amount(sum.Cores)}
}

// IsOfType reports whether the node has the labels that select the type.
func IsOfType(node *corev1.Node, spec *v1alpha1.NodeTypeSpec) bool {
	return labels.ValidatedSetSelector(spec.NodeSelector).Matches(labels.Set(node.Labels))
}

func inventoryOf(all []v1alpha1.NodeTypeCards) (inventory api.Inventory) {
	for _, like := range all {
		for range like.Count {
			index := len(inventory.Cards) + len(inventory.MIGCards)
			uuid := fmt.Sprint("blank-", index)
			if len(like.MIGProfiles) == 0 {
				inventory.Cards = append(inventory.Cards, api.Card{
					UUID: uuid, Index: index, Model: like.Model, Healthy: true,
					MemoryMiB: like.MemoryMiB, PhysicalMemoryMiB: like.PhysicalMemoryMiB, Cores: cmp.Or(like.Cores, 100), Slots: cmp.Or(like.Slots, 10),
				})
				continue
			}
			card := api.MIGCard{UUID: uuid, Index: index, Model: like.Model, Healthy: true, MemoryMiB: like.MemoryMiB, Fixed: len(like.MIGInstances) > 0}
			for _, profile := range like.MIGProfiles {
				card.Profiles = append(card.Profiles, api.MIGProfile(profile))
			}
			for _, instance := range like.MIGInstances {
				card.Instances = append(card.Instances, api.MIGInstance(instance))
			}
			inventory.MIGCards = append(inventory.MIGCards, card)
		}
	}
	return inventory
}

// CardsOf describes a live node's cards as a NodeType does.
func CardsOf(inventory api.Inventory) (all []v1alpha1.NodeTypeCards) {
	add := func(card v1alpha1.NodeTypeCards) {
		for i := range all {
			if card.Count = all[i].Count; reflect.DeepEqual(all[i], card) {
				all[i].Count++
				return
			}
		}
		card.Count = 1
		all = append(all, card)
	}
	for _, card := range inventory.Cards {
		add(v1alpha1.NodeTypeCards{Model: card.Model, MemoryMiB: card.MemoryMiB, PhysicalMemoryMiB: card.PhysicalMemoryMiB, Cores: card.Cores, Slots: card.Slots})
	}
	for _, card := range inventory.MIGCards {
		like := v1alpha1.NodeTypeCards{Model: card.Model, MemoryMiB: card.MemoryMiB}
		for _, profile := range card.Profiles {
			like.MIGProfiles = append(like.MIGProfiles, v1alpha1.MIGProfile(profile))
		}
		for _, instance := range card.Instances {
			like.MIGInstances = append(like.MIGInstances, v1alpha1.MIGInstance(instance))
		}
		add(like)
	}
	return all
}
