package translate

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
)

// granted lists the five resources that every queue counts, and any others that this one limits.
func granted(status allocator.QueueStatus) corev1.ResourceList {
	list := corev1.ResourceList{}
	for r, amount := range status.Granted {
		list[ResourceName(allocator.Resource(r))] = quantityOf(allocator.Resource(r), amount)
	}
	for name, amount := range status.OtherGranted() {
		list[corev1.ResourceName(name)] = otherQuantity(name, amount)
	}
	return list
}

// quotas lists each guarantee and limit as the allocator applies it.
func quotas(status allocator.QueueStatus) (quotas []v1alpha1.Quota) {
	if status.Spec == nil {
		return nil
	}
	used := granted(status)
	for r := range allocator.Resource(len(status.Granted)) {
		quota := v1alpha1.Quota{Resource: ResourceName(r), Granted: used[ResourceName(r)]}
		if guarantee := status.Spec.Guarantee[r]; guarantee > 0 {
			quota.Guarantee = new(quantityOf(r, guarantee))
		}
		if limit, ok := status.Spec.Limit[r]; ok {
			quota.Limit = new(quantityOf(r, limit))
		}
		if quota.Guarantee != nil || quota.Limit != nil {
			quotas = append(quotas, quota)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(status.Spec.OtherLimits)) {
		quotas = append(quotas, v1alpha1.Quota{
			Resource: corev1.ResourceName(name), Granted: used[corev1.ResourceName(name)], Limit: new(otherQuantity(name, status.Spec.OtherLimits[name])),
		})
	}
	return quotas
}

// quantityOf undoes total.
func quantityOf(r allocator.Resource, amount int64) resource.Quantity {
	switch r {
	case allocator.MilliCPU:
		return *resource.NewMilliQuantity(amount, resource.DecimalSI)
	case allocator.CardMemoryMiB:
		return *resource.NewQuantity(amount*api.MiB, resource.BinarySI)
	case allocator.MemoryBytes:
		return *resource.NewQuantity(amount, resource.BinarySI)
	default:
		return *resource.NewQuantity(amount, resource.DecimalSI)
	}
}

func otherQuantity(name string, amount int64) resource.Quantity {
	if name == string(corev1.ResourceEphemeralStorage) || strings.HasPrefix(name, corev1.ResourceHugePagesPrefix) {
		return *resource.NewQuantity(amount, resource.BinarySI)
	}
	return *resource.NewQuantity(amount, resource.DecimalSI)
}

// Closed reports whether the named queue, or one above it, lists its namespaces and not this one.
func Closed(queues map[string]allocator.Queue, name, namespace string) bool {
	for range v1alpha1.MaxQueueDepth {
		if allowed := queues[name].Namespaces; len(allowed) > 0 && !slices.Contains(allowed, namespace) {
			return true
		}
		name = queues[name].Parent
	}
	return false
}
