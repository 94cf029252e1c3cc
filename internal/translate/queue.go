package translate

import (
	"cmp"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
)

// ResourceName is Kubernetes's name for something that queues count.
func ResourceName(r allocator.Resource) corev1.ResourceName {
	return [...]corev1.ResourceName{
		allocator.MilliCPU: corev1.ResourceCPU, allocator.MemoryBytes: corev1.ResourceMemory,
		allocator.CardMemoryMiB: api.ResourceMemory, allocator.CardCores: api.ResourceCores, allocator.Shares: api.ResourceNumber,
	}[r]
}

// Queue describes a Queue.
func Queue(object *v1alpha1.Queue) allocator.Queue {
	spec := object.Spec
	queue := allocator.Queue{
		Name: object.Name, Parent: spec.Parent, Weight: int(spec.Weight), Namespaces: spec.Namespaces,
		Reclaimable: ptr.Deref(spec.Reclaimable, true), OnlyForGuarantees: spec.ReclaimableFor == v1alpha1.ForGuarantee,
		Limit: map[allocator.Resource]int64{}, Priority: spec.Priority, NeverEvict: spec.NeverEvict, Movable: spec.Movable,
	}
	if spec.MinRunSeconds != nil {
		queue.MinRun = new(time.Duration(*spec.MinRunSeconds) * time.Second)
	}
	if err := spec.Validate(); err != nil {
		queue.Problem = err.Error()
		return queue
	}
	for r := range allocator.Resource(len(queue.Guarantee)) {
		queue.Guarantee[r] = total(r, spec.Guarantee[ResourceName(r)])
		if limit, ok := spec.Limit[ResourceName(r)]; ok {
			queue.Limit[r] = total(r, limit)
		}
	}
	for name, limit := range spec.Limit {
		if !slices.Contains(v1alpha1.QueueResources(), name) {
			if queue.OtherLimits == nil {
				queue.OtherLimits = map[string]int64{}
			}
			queue.OtherLimits[string(name)] = scaled(limit, 0)
		}
	}
	for _, cards := range spec.Cards {
		quota := allocator.CardQuota{Models: cards.Models, Guarantee: int64(cards.Guarantee)}
		if cards.Limit != nil {
			quota.Limit = new(int64(*cards.Limit))
		}
		queue.Cards = append(queue.Cards, quota)
	}
	queue.Idle = idlePolicy(spec.Idle)
	for _, requirement := range spec.Nodes() {
		queue.Nodes = append(queue.Nodes, allocator.NodeRequirement{
			Label: requirement.Key, Values: requirement.Values, Not: requirement.Operator == corev1.NodeSelectorOpNotIn,
		})
	}
	return queue
}

func total(r allocator.Resource, quantity resource.Quantity) int64 {
	switch r {
	case allocator.MilliCPU:
		return scaled(quantity, resource.Milli)
	case allocator.CardMemoryMiB:
		// Up, as for a pod, so that a limit of 4G admits a pod that asks for 4G.
		return (scaled(quantity, 0) + api.MiB - 1) / api.MiB
	default:
		return scaled(quantity, 0)
	}
}

// QueueStatus is what a Queue of the given generation shows.
func QueueStatus(status allocator.QueueStatus, generation int64) v1alpha1.QueueStatus {
	return v1alpha1.QueueStatus{
		ObservedGeneration: generation, Message: status.Message, Placed: int32(status.Placed), Waiting: int32(status.Waiting),
		SharePercent: int32(math.Round(100 * status.Share)), FairSharePercent: int32(math.Round(100 * status.FairShare)),
		PastSharePercent: int32(math.Round(100 * status.PastShare)), Warning: status.Warning, Cards: cardStatuses(status.Cards()),
		Priority: status.Protection.Priority, NeverEvict: status.Protection.NeverEvict, MinRunSeconds: int32(status.Protection.MinRun / time.Second),
		Granted: granted(status), Quotas: quotas(status),
	}
}

func cardStatuses(all []allocator.CardStatus) (statuses []v1alpha1.CardQuotaStatus) {
	for _, cards := range all {
		status := v1alpha1.CardQuotaStatus{
			Models: cards.Models, Guarantee: int32(cards.Guarantee), Granted: *resource.NewMilliQuantity(int64(math.Round(1000*cards.Granted)), resource.DecimalSI),
		}
		if cards.Limit != nil {
			status.Limit = new(int32(*cards.Limit))
		}
		statuses = append(statuses, status)
	}
	return statuses
}

// ReclaimPatience turns the value of the flag of that name into the allocator's, for which zero is the default.
func ReclaimPatience(flag time.Duration) time.Duration {
	return cmp.Or(flag, allocator.NoReclaimPatience)
}
