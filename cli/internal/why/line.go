package why

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/cli/internal/overview"
	"github.com/kerf-sh/kerf/internal/units"
)

// A Place is where a pod or group stands among the pods that wait in its queue. The first is 1.
type Place struct {
	// First and Last are equal where the place is known exactly.
	First int32 `json:"first"`
	Last  int32 `json:"last"`
	Of    int32 `json:"of"`
}

func (p Place) String() string {
	waiting := units.Count(int(p.Of), "waiting pod")
	if p.First == p.Last {
		return fmt.Sprintf("place %d of %s", p.First, waiting)
	}
	return fmt.Sprintf("between places %d and %d of %s", p.First, p.Last, waiting)
}

// findPlace reads the scheduler's report, since the line holds pods that the user may not see.
func (q *inquiry) findPlace(g group) {
	if report := q.snapshot.Report(g.waiting[0].Namespace); report != nil {
		if i := slices.IndexFunc(report.Queues, func(queue v1alpha1.ReportedQueue) bool { return queue.Name == q.Queue }); i >= 0 && report.Queues[i].Line != nil {
			q.Place = q.placeIn(report.Queues[i].Line, g.waiting)
		}
	}
}

// placeIn returns the place of the first of the pods, or nil if the scheduler has yet to count them.
func (q *inquiry) placeIn(line *v1alpha1.Line, pods []*corev1.Pod) *Place {
	listed, names := slices.Concat(line.Places, line.Samples), map[string]bool{}
	for _, pod := range pods {
		names[pod.Name] = true
	}
	if i := slices.IndexFunc(listed, func(place v1alpha1.Place) bool { return names[place.Pod] }); i >= 0 {
		return &Place{listed[i].Ahead + 1, listed[i].Ahead + 1, line.Length}
	}
	lead := slices.MinFunc(pods, func(x, y *corev1.Pod) int {
		return cmp.Or(cmp.Compare(ptr.Deref(y.Spec.Priority, 0), ptr.Deref(x.Spec.Priority, 0)), x.CreationTimestamp.Compare(y.CreationTimestamp.Time))
	})
	if len(line.Samples) == 0 || len(line.Places) == 0 || lead.CreationTimestamp.After(line.Newest.Time) {
		return nil
	}
	// The report does not list the pod, so it is somewhere between the last place and the last sample.
	// A sample of equal rank narrows that range, since age alone orders the two.
	place := &Place{line.Places[len(line.Places)-1].Ahead + 2, listed[len(listed)-1].Ahead, line.Length}
	rankOf := q.ranksIn(lead.Namespace)
	own, ranked := rankOf(lead)
	for _, sample := range line.Samples {
		pod := cluster.Find(q.snapshot.Pods, lead.Namespace, sample.Pod)
		if pod == nil {
			continue
		}
		switch other, ok := rankOf(pod); {
		case !ranked || !ok || other != own:
		case pod.CreationTimestamp.Before(&lead.CreationTimestamp):
			place.First = max(place.First, sample.Ahead+2)
		case lead.CreationTimestamp.Before(&pod.CreationTimestamp):
			place.Last = min(place.Last, sample.Ahead)
		}
	}
	if place.First > place.Last {
		return nil // It has changed since it was counted.
	}
	return place
}

// A rank is all that orders jobs which have not started, apart from their age.
type rank struct {
	priority   int32
	groupClass string
}

// ranksIn returns a function that reports false for a pod whose place depends on more.
func (q *inquiry) ranksIn(namespace string) func(*corev1.Pod) (rank, bool) {
	started := map[string]bool{}
	for _, pod := range q.snapshot.Pods {
		if pod.Namespace == namespace && (pod.Spec.NodeName != "" || pod.Status.NominatedNodeName != "") {
			started[overview.GroupName(pod)] = true
		}
	}
	return func(pod *corev1.Pod) (rank, bool) {
		r, name := rank{priority: ptr.Deref(pod.Spec.Priority, 0)}, overview.GroupName(pod)
		object := cluster.Find(q.snapshot.Groups, namespace, name)
		if object != nil {
			r.groupClass = object.Spec.PriorityClassName
		}
		described := object != nil || pod.Annotations[api.AnnotationMinMember] != "" && !q.snapshot.LacksIn(namespace, cluster.Groups)
		return r, overview.IsWaiting(pod) && pod.Status.NominatedNodeName == "" && (name == "" || described && !started[name])
	}
}
