package cluster

import (
	"cmp"
	"context"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
)

// A Snapshot is the cluster at one moment. Its lists are sorted by namespace and name, and must not be changed.
type Snapshot struct {
	// Name is what the user calls the cluster.
	Name string
	// Namespace is the current one.
	Namespace string
	Nodes     []*corev1.Node
	// Pods are those of every scheduler, finished ones included.
	Pods       []*corev1.Pod
	Groups     []*v1alpha1.PodGroup
	Queues     []*v1alpha1.Queue
	Reports    []*v1alpha1.QueueReport
	Namespaces []*corev1.Namespace
	// Evictions are the Events that tell of them. Only a Watch reads these.
	Evictions []*corev1.Event
	// Usage holds, by node, what the monitors that answered have measured.
	Usage map[string]api.NodeUsage
	Gaps  []Gap
}

// Report returns what the scheduler has told the namespace, or nil.
func (s *Snapshot) Report(namespace string) *v1alpha1.QueueReportStatus {
	if report := Find(s.Reports, namespace, v1alpha1.QueueReportName); report != nil {
		return &report.Status
	}
	return nil
}

// DefaultQueue returns the queue of the namespace's pods that name none, or "" if that cannot be known.
func (s *Snapshot) DefaultQueue(namespace string) string {
	implicit := api.ImplicitQueuePrefix + namespace
	switch object, report := Find(s.Namespaces, "", namespace), s.Report(namespace); {
	case object != nil:
		return cmp.Or(object.Labels[api.LabelQueue], implicit)
	case !s.Lacks(Namespaces):
		return implicit
	case report != nil:
		return report.DefaultQueue
	}
	return ""
}

// Read takes a snapshot with real use. It fails only if the cluster cannot be reached.
func (c *Client) Read(ctx context.Context) (*Snapshot, error) {
	snapshot, err := c.ReadObjects(ctx)
	if err != nil {
		return nil, err
	}
	measured := c.measure(ctx, snapshot)
	snapshot.Usage, snapshot.Gaps = measured.usage, append(snapshot.Gaps, measured.gaps...)
	return snapshot, ctx.Err()
}

// ReadObjects is Read without asking the monitors.
func (c *Client) ReadObjects(ctx context.Context) (*Snapshot, error) {
	if err := c.Ping(ctx); err != nil {
		return nil, err
	}
	sources := c.sources(ctx)
	objects, failures := make([][]runtime.Object, len(sources)), make([]error, len(sources))
	var lists sync.WaitGroup
	for i, source := range sources {
		lists.Go(func() { objects[i], failures[i] = source.list(ctx) })
	}
	lists.Wait()
	snapshot := &Snapshot{Name: c.Name, Namespace: c.Namespace}
	for i, source := range sources {
		snapshot.Gaps = append(snapshot.Gaps, source.gaps(failures[i])...)
		for _, object := range objects[i] {
			snapshot.add(object)
		}
	}
	snapshot.Sort()
	return snapshot, ctx.Err()
}

func (s *Snapshot) add(object any) {
	switch object := object.(type) {
	case *corev1.Node:
		s.Nodes = append(s.Nodes, object)
	case *corev1.Pod:
		s.Pods = append(s.Pods, object)
	case *v1alpha1.PodGroup:
		s.Groups = append(s.Groups, object)
	case *v1alpha1.Queue:
		s.Queues = append(s.Queues, object)
	case *v1alpha1.QueueReport:
		s.Reports = append(s.Reports, object)
	case *corev1.Namespace:
		s.Namespaces = append(s.Namespaces, object)
	case *corev1.Event:
		s.Evictions = append(s.Evictions, object)
	}
}

// Sort puts the lists in their order.
func (s *Snapshot) Sort() {
	sortByName(s.Nodes)
	sortByName(s.Pods)
	sortByName(s.Groups)
	sortByName(s.Queues)
	sortByName(s.Reports)
	sortByName(s.Namespaces)
	sortByName(s.Evictions)
}

func sortByName[T metav1.Object](objects []T) {
	slices.SortFunc(objects, func(a, b T) int { return compareName(a, b.GetNamespace(), b.GetName()) })
}

func compareName(object metav1.Object, namespace, name string) int {
	if order := cmp.Compare(object.GetNamespace(), namespace); order != 0 {
		return order
	}
	return cmp.Compare(object.GetName(), name)
}

// Find returns the named object from one of a Snapshot's lists, or nil.
func Find[T metav1.Object](objects []T, namespace, name string) (found T) {
	if i, ok := slices.BinarySearchFunc(objects, name, func(object T, name string) int { return compareName(object, namespace, name) }); ok {
		return objects[i]
	}
	return found
}
