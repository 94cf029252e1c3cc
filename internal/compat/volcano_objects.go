package compat

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kerf-sh/kerf/api/v1alpha1"
)

// volcanoRootQueue is the top of Volcano's tree. It stands for the cluster, so Kerf has no queue for it.
const volcanoRootQueue = "root"

func (o Options) readVolcanoGroup(g *Group, object *unstructured.Unstructured) error {
	var spec struct {
		MinMember                int32
		MinTaskMember            map[string]int32
		MinResources             corev1.ResourceList
		Queue, PriorityClassName string
		NetworkTopology          *networkTopology
	}
	if err := g.readSpec(object, &spec, "minMember", "minTaskMember", "minResources", "queue", "priorityClassName", "networkTopology"); err != nil {
		return err
	}
	g.Spec = v1alpha1.PodGroupSpec{MinMember: spec.MinMember, Queue: Name(spec.Queue), PriorityClassName: spec.PriorityClassName}
	if spec.NetworkTopology != nil {
		var err error
		if g.Spec.Topology, err = o.topologyFor(&g.notes, *spec.NetworkTopology); err != nil {
			return fmt.Errorf("spec.%w", err)
		}
	}
	var sum int64
	for _, role := range slices.Sorted(maps.Keys(spec.MinTaskMember)) {
		if members := spec.MinTaskMember[role]; members > 0 && role != "" {
			g.Spec.TaskGroups = append(g.Spec.TaskGroups, v1alpha1.TaskGroup{GroupName: roleName(role), MinMember: members})
			sum += int64(members)
		}
	}
	if sum > int64(spec.MinMember) {
		g.warn("spec.minTaskMember is ignored, as under Volcano, since it adds up to more than minMember")
		g.Spec.TaskGroups = nil
	}
	if len(g.Spec.TaskGroups) > maxRoles {
		return fmt.Errorf("spec.minTaskMember has %d roles; the limit is %d", len(g.Spec.TaskGroups), maxRoles)
	}
	o.setMinResources(g, object.GetNamespace(), spec.MinResources)
	if !g.readPreemptible(volcanoPreemptable, firstOf(object.GetAnnotations()[volcanoPreemptable], object.GetLabels()[volcanoPreemptable])) {
		g.Spec.Preemptible = new(false)
	}

	annotations := &translation{pod: &corev1.Pod{}, inherited: object.GetAnnotations()}
	annotations.unhonoured(volcanoUnhonoured())
	g.Warnings = append(g.Warnings, annotations.Warnings...)
	return nil
}

// A Queue is a foreign queue in Kerf's words.
type Queue struct {
	Name string
	Spec v1alpha1.QueueSpec
	notes
}

// IsRoot reports whether a foreign queue stands for the cluster.
func IsRoot(queue *unstructured.Unstructured) bool {
	return queue.GetName() == volcanoRootQueue && queue.GroupVersionKind().Group != KAIAPI
}

// Queue translates a Queue of any of the Kinds.
func (o Options) Queue(object *unstructured.Unstructured) (Queue, error) {
	if object.GroupVersionKind().Group == KAIAPI {
		return o.kaiQueue(object)
	}
	var spec struct {
		Weight, Priority        int32
		Capability, Deserved    corev1.ResourceList
		Guarantee               struct{ Resource corev1.ResourceList }
		Parent, DequeueStrategy string
		Reclaimable             *bool
		Affinity                struct{ NodeGroupAffinity, NodeGroupAntiAffinity nodeGroups }
	}
	queue := Queue{Name: Name(object.GetName())}
	if err := queue.readSpec(object, &spec, "weight", "priority", "capability", "deserved", "guarantee", "parent", "reclaimable", "dequeueStrategy", "affinity"); err != nil {
		return Queue{}, err
	}
	queue.Spec = o.VolcanoDefaultQueueSpec()
	queue.Spec.Weight, queue.Spec.Reclaimable = max(spec.Weight, 1), new(spec.Reclaimable == nil || *spec.Reclaimable)
	queue.Spec.Guarantee, queue.Spec.Limit = o.guarantee(&queue, "spec.guarantee.resource", spec.Guarantee.Resource), o.limit(&queue, "spec.capability", spec.Capability)
	if spec.Priority != 0 {
		queue.Spec.Priority = &spec.Priority
	}
	queue.guaranteeAlso(o.guarantee(&queue, "spec.deserved", spec.Deserved))
	queue.keepTo(spec.Affinity.NodeGroupAffinity, corev1.NodeSelectorOpIn)
	queue.keepTo(spec.Affinity.NodeGroupAntiAffinity, corev1.NodeSelectorOpNotIn)
	for _, key := range []string{"volcano.sh/hierarchy", "volcano.sh/hierarchy-weights"} {
		// A path of one step below the root is what a queue with no parent has anyway.
		if strings.Count(object.GetAnnotations()[key], "/") > 1 {
			queue.warn("%s is not honoured: make a queue for each step, and join them with spec.parent and spec.weight", key)
		}
	}
	if spec.Parent != volcanoRootQueue {
		queue.Spec.Parent = Name(spec.Parent)
	}
	if spec.DequeueStrategy == "fifo" {
		queue.warn("spec.dequeueStrategy: fifo is not honoured: later work may use room that a waiting group cannot")
	}
	if state := VolcanoQueueState(object); state != "" && state != "Open" {
		queue.warn("the state %s becomes a limit of 0 pods", state)
		if queue.Spec.Limit == nil {
			queue.Spec.Limit = corev1.ResourceList{}
		}
		queue.Spec.Limit[corev1.ResourcePods] = resource.Quantity{}
	}
	return queue, queue.Spec.Validate()
}

// VolcanoDefaultQueueSpec is that of a queue that says nothing. Volcano as shipped evicts for no fair share.
func (o Options) VolcanoDefaultQueueSpec() v1alpha1.QueueSpec {
	spec := v1alpha1.QueueSpec{Weight: 1, Reclaimable: new(true)}
	if !o.VolcanoReclaim {
		spec.ReclaimableFor = v1alpha1.ForGuarantee
	}
	return spec
}

// nodeGroups are values of the node label volcano.sh/nodegroup-name.
type nodeGroups struct {
	RequiredDuringSchedulingIgnoredDuringExecution, PreferredDuringSchedulingIgnoredDuringExecution []string
}

func (q *Queue) keepTo(groups nodeGroups, operator corev1.NodeSelectorOperator) {
	const label = "volcano.sh/nodegroup-name"
	if required := groups.RequiredDuringSchedulingIgnoredDuringExecution; len(required) > 0 {
		q.Spec.NodeRequirements = append(q.Spec.NodeRequirements, v1alpha1.NodeRequirement{Key: label, Operator: operator, Values: required})
	}
	if len(groups.PreferredDuringSchedulingIgnoredDuringExecution) > 0 {
		q.warn("spec.affinity: preferred node groups are not honoured: give the pods a preferred node affinity for the label %s", label)
	}
}

// guaranteeAlso is for what a queue deserves, which Volcano lends out and takes back as Kerf does a guarantee.
func (q *Queue) guaranteeAlso(deserved corev1.ResourceList) {
	if err := (v1alpha1.QueueSpec{Guarantee: deserved}).Validate(); err != nil {
		q.warn("spec.deserved is not honoured as a %v", err)
		return
	}
	for name, amount := range deserved {
		if limit, ok := q.Spec.Limit[name]; ok && amount.Cmp(limit) > 0 {
			amount = limit
		}
		if amount.Cmp(q.Spec.Guarantee[name]) > 0 {
			if q.Spec.Guarantee == nil {
				q.Spec.Guarantee = corev1.ResourceList{}
			}
			q.Spec.Guarantee[name] = amount
		}
	}
}

// VolcanoQueueState returns Open, Closing or Closed, or "" for a queue that nobody has looked at.
func VolcanoQueueState(queue *unstructured.Unstructured) string {
	state, _, _ := unstructured.NestedString(queue.Object, "status", "state")
	return state
}
