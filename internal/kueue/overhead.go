package kueue

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/kerf-sh/kerf/api"
)

// LabelCounted is on each Workload that has been given its Overhead.
const LabelCounted = api.Prefix + "counted"

// Resources that exist only in a Workload's overhead. Kueue's configuration turns them into api.ResourceMemory.
const (
	// ResourceMemoryMultiplier multiplies the memory that the containers name, and is 1 where it is missing.
	ResourceMemoryMultiplier = api.ResourceMemory + "-multiplier"
	// ResourceMemoryTotal is added to that, in bytes.
	ResourceMemoryTotal = api.ResourceMemory + "-total"
)

// Totals returns what a pod with these requests is charged: shares, cores and MiB, each summed over its cards.
// Init containers and sidecars count as they do for CPU. A percentage is taken of cardMiB.
func Totals(pod *corev1.Pod, requests []api.Request, cardMiB int64) corev1.ResourceList {
	sized := &corev1.Pod{}
	for _, request := range requests {
		memory, cards := request.MemoryMiB, int64(request.Cards)
		if request.MemoryPercent > 0 {
			memory = max(cardMiB*request.MemoryPercent/100, 1)
		}
		container := corev1.Container{Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
			api.ResourceNumber: count(cards), api.ResourceCores: count(cards * request.Cores), api.ResourceMemory: count(cards * memory),
		}}}
		if i := slices.IndexFunc(pod.Spec.InitContainers, func(c corev1.Container) bool { return c.Name == request.Container }); i >= 0 {
			container.RestartPolicy = pod.Spec.InitContainers[i].RestartPolicy
			sized.Spec.InitContainers = append(sized.Spec.InitContainers, container)
		} else {
			sized.Spec.Containers = append(sized.Spec.Containers, container)
		}
	}
	return resourcehelper.PodRequests(sized, resourcehelper.PodResourcesOptions{})
}

// Overhead returns what must be added to the requests, as Kueue sums them, to reach the totals.
//
// The containers cannot be corrected, as Kueue replaces a Workload whose containers are not its job's. And memory
// stays in MiB where it can, as topology-aware scheduling compares it with the nodes' before any transformation.
func Overhead(written, totals corev1.ResourceList) corev1.ResourceList {
	overhead := corev1.ResourceList{}
	for name, total := range totals {
		switch lacking := total.Value() - written.Name(name, resource.DecimalSI).Value(); {
		case lacking > 0:
			overhead[name] = count(lacking)
		case lacking < 0 && name == api.ResourceMemory:
			// It was written in bytes, and an overhead may not be negative.
			overhead[ResourceMemoryMultiplier] = count(0)
			overhead[ResourceMemoryTotal] = *resource.NewQuantity(total.Value()*api.MiB, resource.BinarySI)
		}
	}
	return overhead
}

// Counted reports whether the Workload has LabelCounted.
func (w *Workload) Counted() bool { return w.Labels[LabelCounted] != "" }

// Uncount takes any Overhead off the pod set.
func (s *PodSet) Uncount() {
	maps.DeleteFunc(s.Template.Spec.Overhead, func(name corev1.ResourceName, _ resource.Quantity) bool {
		return strings.HasPrefix(string(name), api.Prefix)
	})
}

// Pod returns a copy of the pod set's template, as a pod of the namespace.
func (s *PodSet) Pod(namespace string) *corev1.Pod {
	template := s.Template.DeepCopy()
	template.Namespace = namespace
	return &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
}

func count(n int64) resource.Quantity { return *resource.NewQuantity(n, resource.DecimalSI) }
