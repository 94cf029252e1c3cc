package translate

import (
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/utils/ptr"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/internal/compat"
)

// GroupID is the allocator's name for a group.
func GroupID(namespace, name string) string { return namespace + "/" + name }

// Revision changes when a PodGroup is edited or made again.
func Revision(object *v1alpha1.PodGroup) string {
	return fmt.Sprintf("%s/%d", object.UID, object.Generation)
}

// Group describes a PodGroup. class is the PriorityClass that it names, or nil.
func Group(object *v1alpha1.PodGroup, class *schedulingv1.PriorityClass) allocator.Group {
	spec := object.Spec
	group := allocator.Group{
		ID: GroupID(object.Namespace, object.Name), Name: object.Name, Revision: Revision(object), Created: object.CreationTimestamp.Time,
	}
	if err := spec.Validate(); err != nil {
		group.Problem = err.Error()
		return group
	}
	group.MinMember, group.Queue, group.NonPreemptible = spec.Minimum(), spec.Queue, !ptr.Deref(spec.Preemptible, true)
	group.Topology = allocator.Topology(ptr.Deref(spec.Topology, v1alpha1.Topology{}))
	group.MinResources = Resources(spec.MinResources)
	group.Patience.MaxPending = time.Duration(spec.MaxPendingSeconds) * time.Second
	for _, task := range spec.TaskGroups {
		placement := ptr.Deref(task.Placement, v1alpha1.Placement{})
		group.Roles = append(group.Roles, allocator.Role{
			Name: task.GroupName, MinMember: int(task.MinMember), Spread: placement.Spread, Near: placement.Near,
			Topology: allocator.Topology(ptr.Deref(task.Topology, v1alpha1.Topology{})),
		})
	}
	if class != nil {
		group.Priority, group.Eviction = &class.Value, new(evictionRight(class.Name, class.PreemptionPolicy))
	} else if spec.PriorityClassName != "" {
		group.Problem = fmt.Sprintf("PriorityClass %s does not exist", spec.PriorityClassName)
	}
	if spec.SchedulingPolicy != nil {
		applyPolicy(&group, *spec.SchedulingPolicy)
	}
	if status := object.Status; status.ObservedGeneration == object.Generation {
		if group.Attempts = int(status.Attempts); status.Phase == v1alpha1.PhaseFailed {
			group.Failure = status.Message
		}
	}
	return group
}

// Resources describes a minResources.
func Resources(list corev1.ResourceList) allocator.Resources {
	return allocator.Resources{
		Host: host(list), Shares: total(allocator.Shares, list[api.ResourceNumber]),
		MemoryMiB: total(allocator.CardMemoryMiB, list[api.ResourceMemory]), Cores: total(allocator.CardCores, list[api.ResourceCores]),
	}
}

// maxMinResourcesBytes keeps an amount of a million digits from the parser.
const maxMinResourcesBytes = 4096

// MinResources reads a pod's annotation of that name, and returns nil if it has none.
func MinResources(annotations map[string]string) (*allocator.Resources, error) {
	text := []byte(annotations[api.AnnotationMinResources])
	if len(text) == 0 {
		return nil, nil
	}
	// As strings, since a bare number could have any exponent.
	var list corev1.ResourceList
	if len(text) > maxMinResourcesBytes || json.Unmarshal(text, &map[string]string{}) != nil || compat.CheckAmounts(text) != nil || json.Unmarshal(text, &list) != nil {
		return nil, fmt.Errorf(`annotation %s is %.80q: write it like {"cpu": "64", "%s": "8"}`, api.AnnotationMinResources, text, api.ResourceNumber)
	}
	if err := (v1alpha1.PodGroupSpec{MinResources: list}).Validate(); err != nil {
		return nil, fmt.Errorf("annotation %s: %w", api.AnnotationMinResources, err)
	}
	return new(Resources(list)), nil
}

func applyPolicy(group *allocator.Group, policy v1alpha1.SchedulingPolicy) {
	values, _ := policy.Values() // Validate has checked them.
	group.Patience.Timeout = time.Duration(values[v1alpha1.ParameterTimeoutSeconds]) * time.Second
	group.Patience.RetryAfter = time.Duration(values[v1alpha1.ParameterRetrySeconds]) * time.Second
	switch policy.Name {
	case v1alpha1.TryOnce, v1alpha1.MaxRetry:
		group.Patience.Attempts, group.Eviction = max(values[v1alpha1.ParameterMaxRetries], 1), new(allocator.MayNotEvict)
	case v1alpha1.TryReserve:
		if group.Eviction == nil || *group.Eviction != allocator.MayNotEvict {
			group.Eviction = new(allocator.MayReclaim)
		}
	case v1alpha1.TryPreempt:
		group.Eviction = new(allocator.MayPreempt)
	}
}

// GroupStatus is what a PodGroup of the given generation shows.
func GroupStatus(status allocator.GroupStatus, generation int64) v1alpha1.PodGroupStatus {
	phase := v1alpha1.PhasePending
	switch {
	case status.Reason == allocator.GroupUnavailable:
		phase = v1alpha1.PhaseInvalid
	case status.Reason == allocator.GroupFailed:
		phase = v1alpha1.PhaseFailed
	case status.Complete && status.Placed+status.Waiting == 0:
		phase = v1alpha1.PhaseSucceeded
	case status.Complete:
		phase = v1alpha1.PhaseScheduled
	}
	return v1alpha1.PodGroupStatus{
		ObservedGeneration: generation, Phase: phase, Reason: string(status.Reason), Message: status.Message, Queue: status.Queue,
		Placed: int32(status.Placed), Waiting: int32(status.Waiting), Succeeded: int32(status.Succeeded), Attempts: int32(status.Attempts),
	}
}
