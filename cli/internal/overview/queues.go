package overview

import (
	"maps"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/internal/spelling"
)

// A Queue counts its own pods and those of the queues below it.
type Queue struct {
	Name   string `json:"name"`
	Parent string `json:"parent,omitempty"`
	Depth  int    `json:"depth"`
	Weight int32  `json:"weight"`
	// Missing says that labels name it, and there is no such Queue.
	Missing bool `json:"missing,omitempty"`
	Holding
	// GuaranteeMiB and LimitMiB are of GPU memory, and nil where none is set.
	GuaranteeMiB *int64 `json:"guaranteeMemoryMiB,omitempty"`
	LimitMiB     *int64 `json:"limitMemoryMiB,omitempty"`
	// Quotas has every resource with a guarantee or a limit.
	Quotas []Quota `json:"quotas,omitempty"`
	// SharePercent is the queue's largest share of any one resource, and FairSharePercent what its weight earns it.
	SharePercent     int32  `json:"sharePercent"`
	FairSharePercent int32  `json:"fairSharePercent"`
	Placed           int    `json:"placed"`
	Waiting          int    `json:"waiting"`
	Message          string `json:"message,omitempty"`
	// These are as in a Queue's status, so the first three may be inherited.
	Priority         int32  `json:"priority,omitempty"`
	NeverEvict       bool   `json:"neverEvict,omitempty"`
	MinRunSeconds    int32  `json:"minRunSeconds,omitempty"`
	PastSharePercent int32  `json:"pastSharePercent,omitempty"`
	Warning          string `json:"warning,omitempty"`

	// contends says that it has waiting pods which it does not refuse, and so a fair share.
	contends bool
	// host is what its pods request of CPU and memory. It is kept only for queues that have no object.
	host hostAmount
}

type hostAmount struct{ milliCPU, bytes int64 }

func (h *hostAmount) add(list corev1.ResourceList) {
	h.milliCPU += list.Cpu().MilliValue()
	h.bytes += list.Memory().Value()
}

func (q *Queue) implicit() bool { return strings.HasPrefix(q.Name, api.ImplicitQueuePrefix) }

type queueTree map[string]*Queue

// countedQueues is for a snapshot that has all of the QueueParts.
func countedQueues(snapshot *cluster.Snapshot, grants []heldGrant, o *Overview) queueTree {
	tree := queueTree{}
	for _, object := range snapshot.Queues {
		tree[object.Name] = queueOf(object.Name, &object.Spec, &object.Status)
	}
	for _, namespace := range snapshot.Namespaces {
		if name := namespace.Labels[api.LabelQueue]; name != "" {
			tree.upFrom(name, func(*Queue) {})
		}
	}
	for _, held := range grants {
		tree.upFrom(held.queue, func(queue *Queue) {
			if queue.Placed++; cluster.Find(snapshot.Queues, "", queue.Name) == nil {
				queue.host.add(resourcehelper.PodRequests(held.pod, resourcehelper.PodResourcesOptions{}))
			}
		})
	}
	for _, pod := range o.Pods {
		tree.upFrom(pod.Queue, func(queue *Queue) { queue.Add(pod.Holding) })
	}
	for _, wait := range o.Waiting {
		tree.upFrom(wait.Queue, func(queue *Queue) {
			queue.Waiting, queue.contends = queue.Waiting+wait.Waiting, queue.contends || wait.Reason != api.ReasonQueueUnavailable
		})
	}
	for name, queue := range tree {
		if queue.recountQuotas(); !queue.implicit() && cluster.Find(snapshot.Queues, "", name) == nil {
			queue.markMissing(snapshot)
		}
	}
	tree.rateImplicit(snapshot, o.Nodes)
	return tree
}

func (q *Queue) markMissing(snapshot *cluster.Snapshot) {
	q.Missing, q.Weight, q.FairSharePercent, q.Message = true, 0, 0, "there is no such Queue"
	if near, ok := NearQueue(snapshot, q.Name); ok {
		q.Message += ": did you mean " + near + "?"
	}
}

// NearQueue returns a Queue that the user can see, and may have meant by a name that none has.
func NearQueue(snapshot *cluster.Snapshot, name string) (string, bool) {
	var names []string
	for _, queue := range snapshot.Queues {
		names = append(names, queue.Name)
	}
	if report := snapshot.Report(snapshot.Namespace); report != nil {
		for _, queue := range report.Queues {
			if queue.Spec != nil || queue.Closed {
				names = append(names, queue.Name)
			}
		}
	}
	near, ok := spelling.Near(name, names)
	return near, ok && !slices.Contains(names, name)
}

func queueOf(name string, spec *v1alpha1.QueueSpec, status *v1alpha1.QueueStatus) *Queue {
	memory := func(list corev1.ResourceList) *int64 {
		if bytes, ok := list[api.ResourceMemory]; ok {
			return new(toMiB(bytes.Value()))
		}
		return nil
	}
	return (&Queue{
		Name: name, Parent: spec.Parent, Weight: spec.Weight,
		GuaranteeMiB: memory(spec.Guarantee), LimitMiB: memory(spec.Limit), Quotas: quotasOf(spec, status),
	}).withStatus(status)
}

// withStatus takes what only the scheduler can tell.
func (q *Queue) withStatus(status *v1alpha1.QueueStatus) *Queue {
	q.SharePercent, q.FairSharePercent, q.PastSharePercent = status.SharePercent, status.FairSharePercent, status.PastSharePercent
	q.Priority, q.NeverEvict, q.MinRunSeconds = status.Priority, status.NeverEvict, status.MinRunSeconds
	q.Message, q.Warning = status.Message, status.Warning
	return q
}

// upFrom visits the named queue, which it adds if need be, and those above it. A cycle is gone round once.
func (t queueTree) upFrom(name string, visit func(*Queue)) {
	if t[name] == nil {
		t[name] = &Queue{Name: name, Weight: 1}
	}
	seen := make([]*Queue, 0, 8)
	for queue := t[name]; queue != nil && !slices.Contains(seen, queue); queue = t[queue.Parent] {
		visit(queue)
		seen = append(seen, queue)
	}
}

// rateImplicit works out the shares of the queues that have no object to report them on.
func (t queueTree) rateImplicit(snapshot *cluster.Snapshot, nodes []*Node) {
	var host hostAmount
	for _, node := range snapshot.Nodes {
		host.add(node.Status.Allocatable)
	}
	var cards Amount
	for _, node := range nodes {
		for _, card := range node.Cards {
			if card.Healthy && !card.Cordoned {
				cards.add(card.Capacity)
			}
		}
	}
	var weights int64
	for _, queue := range t {
		if queue.Parent == "" && (queue.Placed > 0 || queue.contends) {
			weights += int64(queue.Weight)
		}
	}
	for _, queue := range t {
		if queue.implicit() || queue.Missing {
			if queue.Placed > 0 || queue.contends {
				queue.FairSharePercent = percent(int64(queue.Weight), weights)
			}
			queue.SharePercent = max(percent(queue.Granted.MemoryMiB, cards.MemoryMiB), percent(queue.Granted.Cores, cards.Cores),
				percent(queue.host.milliCPU, host.milliCPU), percent(queue.host.bytes, host.bytes))
		}
	}
}

func percent(part, whole int64) int32 {
	if whole <= 0 {
		return 0
	}
	return int32(math.Round(100 * float64(part) / float64(whole)))
}

// inOrder lists each queue before those below it, and the implicit queues after the others.
func (t queueTree) inOrder() []*Queue {
	var named, implicit []*Queue
	children := map[string][]*Queue{}
	for _, name := range slices.Sorted(maps.Keys(t)) {
		if queue := t[name]; queue.implicit() {
			implicit = append(implicit, queue)
		} else {
			named, children[queue.Parent] = append(named, queue), append(children[queue.Parent], queue)
		}
	}
	ordered, listed := []*Queue{}, map[*Queue]bool{}
	var list func(queues []*Queue, depth int)
	list = func(queues []*Queue, depth int) {
		for _, queue := range queues {
			if !listed[queue] {
				queue.Depth, listed[queue], ordered = depth, true, append(ordered, queue)
				list(children[queue.Name], depth+1)
			}
		}
	}
	list(children[""], 0)
	list(named, 0) // Those in a cycle, or whose parent is missing.
	return append(ordered, implicit...)
}
