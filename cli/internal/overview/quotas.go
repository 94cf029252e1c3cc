package overview

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
)

// ResourceCards is the Resource of a quota by model.
const ResourceCards corev1.ResourceName = "cards"

// A Quota is a queue's guarantee and limit of one resource. Either is nil where none is set.
type Quota struct {
	Resource corev1.ResourceName `json:"resource"`
	Models   []string            `json:"models,omitempty"`
	// Granted is nil until the scheduler has counted it.
	Granted   *resource.Quantity `json:"granted,omitempty"`
	Guarantee *resource.Quantity `json:"guarantee,omitempty"`
	Limit     *resource.Quantity `json:"limit,omitempty"`
}

// quotasOf lists GPU memory first, then the rest by name, then the quotas by model.
func quotasOf(spec *v1alpha1.QueueSpec, status *v1alpha1.QueueStatus) (quotas []Quota) {
	entry := func(list corev1.ResourceList, name corev1.ResourceName) *resource.Quantity {
		if amount, ok := list[name]; ok {
			return &amount
		}
		return nil
	}
	bounded := corev1.ResourceList{}
	maps.Copy(bounded, spec.Guarantee)
	maps.Copy(bounded, spec.Limit)
	for _, name := range slices.Sorted(maps.Keys(bounded)) {
		quota, at := Quota{name, nil, entry(status.Granted, name), entry(spec.Guarantee, name), entry(spec.Limit, name)}, len(quotas)
		if name == api.ResourceMemory {
			at = 0
		}
		quotas = slices.Insert(quotas, at, quota)
	}
	for _, cards := range spec.Cards {
		quota := Quota{Resource: ResourceCards, Models: cards.Models}
		if i := slices.IndexFunc(status.Cards, func(s v1alpha1.CardQuotaStatus) bool { return slices.Equal(s.Models, cards.Models) }); i >= 0 {
			quota.Granted = new(status.Cards[i].Granted)
		}
		if cards.Guarantee > 0 {
			quota.Guarantee = resource.NewQuantity(int64(cards.Guarantee), resource.DecimalSI)
		}
		if cards.Limit != nil {
			quota.Limit = resource.NewQuantity(int64(*cards.Limit), resource.DecimalSI)
		}
		quotas = append(quotas, quota)
	}
	return quotas
}

// recountQuotas prefers the count of the pods at hand to the scheduler's, which may be a moment behind it.
func (q *Queue) recountQuotas() {
	counted := map[corev1.ResourceName]*resource.Quantity{
		api.ResourceMemory: resource.NewQuantity(q.Granted.MemoryMiB*api.MiB, resource.BinarySI),
		api.ResourceCores:  resource.NewQuantity(q.Granted.Cores, resource.DecimalSI),
	}
	for i := range q.Quotas {
		q.Quotas[i].Granted = cmp.Or(counted[q.Quotas[i].Resource], q.Quotas[i].Granted)
	}
}
