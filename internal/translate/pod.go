package translate

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/compat"
)

// Waiting describes an unbound pod in plain form, or says why Kerf cannot schedule it.
// Its queue is that of its own label until ResolveQueue has been called.
func Waiting(pod *corev1.Pod) (allocator.Pod, error) {
	spec := common(pod)
	requests, err := api.ParseRequests(pod)
	if err != nil {
		return spec, err
	}
	options, err := api.ParseOptions(pod.Annotations)
	if err = errors.Join(err, api.CheckPlain(pod, requests), checkSupported(pod)); err != nil {
		return spec, err
	}
	spec.Asks = asks(requests)
	spec.Policy, spec.MinMember, spec.Nominated = options.Policy, options.MinMember, pod.Status.NominatedNodeName != ""
	spec.Selector = Selector(options)
	spec.Eviction = evictionRight(pod.Spec.PriorityClassName, pod.Spec.PreemptionPolicy)
	spec.Topology = topology(options)
	if spec.MinResources, err = MinResources(pod.Annotations); err != nil {
		return spec, err
	}
	if readLabels(&spec, pod); spec.Topology != (allocator.Topology{}) && spec.Group == "" {
		return spec, fmt.Errorf("a topology keeps a group together, but the pod is in none: add %s or %s", api.AnnotationMinMember, api.LabelPodGroup)
	}
	if spec.MinMember > 1 && spec.Group == "" {
		return spec, fmt.Errorf("annotation %s needs the label %s, or a controller, to tell which pods belong together",
			api.AnnotationMinMember, api.LabelPodGroup)
	}
	return spec, nil
}

func asks(requests []api.Request) (asks []allocator.Ask) {
	for _, request := range requests {
		asks = append(asks, allocator.Ask(request))
	}
	return asks
}

// Selector describes the cards that a pod's options let it have.
func Selector(options api.Options) allocator.Selector {
	return allocator.Selector{Models: options.Models, AvoidModels: options.AvoidModels, UUIDs: options.UUIDs, AvoidUUIDs: options.AvoidUUIDs}
}

func topology(options api.Options) allocator.Topology {
	return allocator.Topology{Required: options.TopologyRequired, Preferred: options.TopologyPreferred}
}

func checkSupported(pod *corev1.Pod) error {
	if pod.Spec.SchedulingGroup != nil && pod.Labels[api.LabelPodGroup] == "" {
		return fmt.Errorf("spec.schedulingGroup is read only with --compat=coscheduling; or use the label %s", api.LabelPodGroup)
	}
	return nil
}

// Bound describes a pod that has a node. It reports whether the pod is charged to a queue, which
// ResolveQueue must then settle; a pod of another scheduler only takes up room.
func Bound(pod *corev1.Pod, dialects compat.Options) (spec allocator.Pod, queued bool) {
	spec = common(pod)
	spec.Node, spec.Terminating = pod.Spec.NodeName, pod.DeletionTimestamp != nil
	spec.Started = started(pod)
	// A pod that exits cleanly when it is evicted has not done its work.
	spec.Succeeded = pod.Status.Phase == corev1.PodSucceeded && !spec.Terminating
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		spec.Permanent = owner.Kind == "DaemonSet" || owner.Kind == "Node"
	}
	grant, err := api.GrantOf(pod)
	if errors.Is(err, api.ErrUnknownVersion) && takesSlots(pod) {
		spec.CardsUnknown = true
		return spec, false
	}
	// Any other invalid grant gets no card from the device plugin, so it holds none.
	if spec.Adopted = err != nil; spec.Adopted {
		grant, queued, err = dialects.Adopt(pod)
		if spec.CardsUnknown = err != nil; !queued {
			// Kerf can neither evict another scheduler's service nor expect it to end, so it holds no room for its sake.
			spec.Permanent = spec.Permanent || pod.Spec.RestartPolicy == corev1.RestartPolicyAlways
			return spec, false
		}
	}
	spec.Shares = sharesOf(pod, grant)
	if options, err := api.ParseOptions(pod.Annotations); err == nil {
		spec.MinMember, spec.Topology = options.MinMember, topology(options)
		spec.MinResources, _ = MinResources(pod.Annotations) // It was sound when the pod was placed.
	}
	if spec.MIG && grant.Group != "" {
		requests, _ := api.ParseRequests(pod) // They were sound when the pod was placed.
		spec.Asks = asks(requests)
	}
	spec.NonPreemptible = spec.NonPreemptible || dialects.NonPreemptible(pod)
	if spec.Queue = grant.Queue; grant.Queue == "" {
		readLabels(&spec, pod)
	}
	if grant.Group != "" {
		spec.Group, spec.Role, spec.Affinity = GroupID(pod.Namespace, grantedGroup(pod, grant.Group, spec.MinMember)), grant.TaskGroup, selfAffinity(pod)
	}
	// What became of the rest of an adopted pod's gang happened out of Kerf's sight.
	spec.Survivor = spec.Adopted || IsSurvivor(pod)
	return spec, true
}

// started returns when the kubelet took the pod, or else when it was bound, or zero.
func started(pod *corev1.Pod) time.Time {
	if pod.Status.StartTime != nil {
		return pod.Status.StartTime.Time
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionTrue {
			return condition.LastTransitionTime.Time
		}
	}
	return time.Time{}
}

// sharesOf returns the grant's shares in the order that their containers start.
func sharesOf(pod *corev1.Pod, grant api.Grant) (shares []allocator.Share) {
	for container, runsAlone := range api.Containers(pod) {
		for _, share := range grant.Containers[container.Name] {
			shares = append(shares, allocator.Share{
				Container: container.Name, RunsAlone: runsAlone, UUID: share.UUID, MemoryMiB: share.MemoryMiB, Cores: share.Cores,
				MIG: allocator.Instance(share.MIG),
			})
		}
	}
	return shares
}

// Nominated describes a pod for which another scheduler is making room, as if it were on that node.
func Nominated(pod *corev1.Pod) allocator.Pod {
	spec := common(pod)
	spec.Node = pod.Status.NominatedNodeName
	return spec
}

// IsSurvivor reports whether the pod has outlived a member of its gang that succeeded and was deleted.
func IsSurvivor(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == api.ConditionSurvivor })
}

// takesSlots is false of a pod that the device plugin is never asked about, whatever its author put in its annotations.
func takesSlots(pod *corev1.Pod) bool {
	for container := range api.Containers(pod) {
		if slots := container.Resources.Limits[api.ResourceNumber]; !slots.IsZero() {
			return true
		}
	}
	return false
}

func common(pod *corev1.Pod) allocator.Pod {
	spec := allocator.Pod{ID: string(pod.UID), Namespace: pod.Namespace, Name: pod.Name, Created: pod.CreationTimestamp.Time}
	// Until the kubelet has applied a resize, the larger of spec and status counts.
	bound := pod.Spec.NodeName != ""
	spec.Host = host(resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{
		UseStatusResources: bound, InPlacePodLevelResourcesVerticalScalingEnabled: bound,
	}))
	spec.Host.Pods = 1
	preemptible, _ := api.Preemptible(pod.Annotations) // ParseOptions reports a wrong value.
	spec.NonPreemptible = !preemptible
	spec.MIG, _ = api.WantsMIG(pod.Annotations) // ParseRequests reports a wrong value.
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		spec.Run = string(owner.UID)
	}
	if seconds := cmp.Or(pod.DeletionGracePeriodSeconds, pod.Spec.TerminationGracePeriodSeconds); seconds != nil {
		spec.GracePeriod = time.Duration(min(*seconds, math.MaxInt32)) * time.Second
	}
	if pod.Spec.Priority != nil {
		spec.Priority = *pod.Spec.Priority
	}
	return spec
}

func readLabels(spec *allocator.Pod, pod *corev1.Pod) {
	spec.Queue = pod.Labels[api.LabelQueue]
	group := pod.Labels[api.LabelPodGroup]
	if group == "" {
		group = controllersGroup(pod, spec.MinMember)
	}
	if group != "" {
		spec.Group, spec.Role, spec.Affinity = GroupID(pod.Namespace, group), pod.Labels[api.LabelTaskGroup], selfAffinity(pod)
	}
}

// ResolveQueue gives a pod that names no queue its namespace's.
func ResolveQueue(spec *allocator.Pod, namespaceLabels map[string]string) {
	if spec.Queue == "" {
		spec.Queue = namespaceLabels[api.LabelQueue]
	}
	if spec.Queue == "" {
		spec.Queue = api.ImplicitQueuePrefix + spec.Namespace
	}
	spec.ImplicitQueue = strings.HasPrefix(spec.Queue, api.ImplicitQueuePrefix)
}

func evictionRight(priorityClass string, policy *corev1.PreemptionPolicy) allocator.EvictionRight {
	switch {
	case policy != nil && *policy == corev1.PreemptNever:
		return allocator.MayNotEvict
	case priorityClass != "":
		return allocator.MayPreempt
	}
	return allocator.MayReclaim
}
