package compat

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
)

type kaiTopology struct{ RequiredTopologyLevel, PreferredTopologyLevel string }

func (t kaiTopology) topology() *v1alpha1.Topology {
	if t == (kaiTopology{}) {
		return nil
	}
	return &v1alpha1.Topology{Required: t.RequiredTopologyLevel, Preferred: t.PreferredTopologyLevel}
}

func (g *Group) readKAI(object *unstructured.Unstructured) error {
	var spec struct {
		MinMember                                int32
		Queue, PriorityClassName, Preemptibility string
		TopologyConstraint                       kaiTopology
		SubGroups                                []struct {
			Name, Parent       string
			MinMember          int32
			TopologyConstraint kaiTopology
		}
	}
	// The last five steer only what KAI reports, and when it tries again.
	if err := g.readSpec(object, &spec, "minMember", "queue", "priorityClassName", "preemptibility", "topologyConstraint", "subGroups",
		"parallelism", "completions", "backoffLimit", "markUnschedulable", "schedulingBackoff"); err != nil {
		return err
	}
	if len(spec.SubGroups) > maxRoles {
		return fmt.Errorf("spec.subGroups has %d; the limit is %d", len(spec.SubGroups), maxRoles)
	}
	g.Spec = v1alpha1.PodGroupSpec{Queue: Name(spec.Queue), PriorityClassName: spec.PriorityClassName, Topology: spec.TopologyConstraint.topology()}
	if !g.readPreemptible("spec.preemptibility", spec.Preemptibility) {
		g.Spec.Preemptible = new(false)
	}
	for _, sub := range spec.SubGroups {
		if sub.Parent != "" || sub.Name == "" || sub.MinMember < 0 {
			return errors.New("spec.subGroups cannot be honoured unless each has a name and no parent: Kerf's task groups do not nest")
		}
		g.Spec.TaskGroups = append(g.Spec.TaskGroups, v1alpha1.TaskGroup{GroupName: roleName(sub.Name), MinMember: sub.MinMember, Topology: sub.TopologyConstraint.topology()})
	}
	g.Spec.MinMember = max(spec.MinMember, int32(min(g.Spec.Minimum(), math.MaxInt32)))
	return nil
}

// A kaiAmount is unlimited where it is negative. A limit that is not given is zero.
type kaiAmount struct{ Quota, Limit, OverQuotaWeight float64 }

func (o Options) kaiQueue(object *unstructured.Unstructured) (Queue, error) {
	var spec struct {
		ParentQueue string
		Resources   struct{ GPU, CPU, Memory kaiAmount }
		kaiProtection
	}
	queue := Queue{Name: Name(object.GetName())}
	if err := queue.readSpec(object, &spec, "displayName", "parentQueue", "resources", "priority", "preemptMinRuntime", "reclaimMinRuntime"); err != nil {
		return Queue{}, err
	}
	gpu := spec.Resources.GPU
	queue.Spec = v1alpha1.QueueSpec{
		Parent: Name(spec.ParentQueue), Weight: int32(min(max(math.Round(gpu.OverQuotaWeight), 1), math.MaxInt32)), Reclaimable: new(gpu.Quota >= 0),
	}
	if err := queue.protect(spec.kaiProtection); err != nil {
		return Queue{}, err
	}
	if gpu.OverQuotaWeight != 0 && gpu.OverQuotaWeight != float64(queue.Spec.Weight) {
		queue.warn("spec.resources.gpu.overQuotaWeight becomes %d, since a weight is a whole number", queue.Spec.Weight)
	}
	queue.bound(api.ResourceCores, gpu, func(cards float64) *resource.Quantity {
		return resource.NewQuantity(whole(100*cards), resource.DecimalSI)
	})
	queue.bound(corev1.ResourceCPU, spec.Resources.CPU, func(milli float64) *resource.Quantity {
		return resource.NewMilliQuantity(whole(milli), resource.DecimalSI)
	})
	queue.bound(corev1.ResourceMemory, spec.Resources.Memory, func(mb float64) *resource.Quantity { return resource.NewQuantity(whole(1e6*mb), resource.DecimalSI) })
	switch {
	case o.KAICardMemoryMiB > 0 || gpu.Limit == 0:
		queue.bound(api.ResourceMemory, gpu, func(cards float64) *resource.Quantity {
			return resource.NewQuantity(whole(cards*float64(o.KAICardMemoryMiB)*api.MiB), resource.BinarySI)
		})
	case gpu.Limit > 0 || gpu.Quota > 0:
		queue.warn("spec.resources.gpu does not count the pods that ask by %s: give the size of a card in --compat-kai-card-memory", kaiMemory)
	}
	return queue, queue.Spec.Validate()
}

// kaiDefaultPriority is what Kerf calls 0.
const kaiDefaultPriority = 100

type kaiProtection struct {
	Priority                             *int32
	PreemptMinRuntime, ReclaimMinRuntime string
}

func (q *Queue) protect(p kaiProtection) error {
	if p.Priority != nil && *p.Priority != kaiDefaultPriority {
		if q.Spec.Priority = new(max(*p.Priority, math.MinInt32+kaiDefaultPriority) - kaiDefaultPriority); q.Spec.Parent != "" {
			q.warn("spec.priority ranks the queue against all others, and not only against its siblings")
		}
	}
	var times []time.Duration
	for _, text := range []string{p.PreemptMinRuntime, p.ReclaimMinRuntime} {
		if duration, err := time.ParseDuration(text); err == nil && duration >= 0 {
			times = append(times, duration)
		} else if text != "" {
			return fmt.Errorf("a minimum run time is %.40q: write a duration like 10m", text)
		}
	}
	if len(times) > 0 {
		longest := slices.Max(times)
		if q.Spec.MinRunSeconds = new(int32(min(math.Ceil(longest.Seconds()), math.MaxInt32))); longest > 0 && (len(times) == 1 || times[0] != times[1]) {
			q.warn("a minimum run time of %s holds against preemption and reclaim alike", longest)
		}
	}
	return nil
}

// whole rounds, and caps what no cluster has.
func whole(amount float64) int64 { return int64(min(math.Round(amount), 1<<60)) }

func (q *Queue) bound(name corev1.ResourceName, amount kaiAmount, quantity func(float64) *resource.Quantity) {
	set := func(list *corev1.ResourceList, value float64) {
		if *list == nil {
			*list = corev1.ResourceList{}
		}
		(*list)[name] = *quantity(value)
	}
	if amount.Limit >= 0 {
		set(&q.Spec.Limit, amount.Limit)
		amount.Quota = min(amount.Quota, amount.Limit)
	}
	if amount.Quota > 0 {
		set(&q.Spec.Guarantee, amount.Quota)
	}
}
