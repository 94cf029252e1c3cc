// Package queuereport keeps a QueueReport in each namespace that uses Kerf, so that a tenant can learn its queues'
// limits and use, and its pods' places in line, with no right outside that namespace.
package queuereport

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/internal/translate"
)

// These bound the size of a report, whatever the backlog. Its lines have equal parts of maxPlaces, and as many samples.
const (
	maxQueues = 25
	maxPlaces = 100
)

// A Use says that a namespace has pods in a queue. An empty Queue is its default.
type Use struct{ Namespace, Queue string }

// A State is the scheduler's at one moment.
type State struct {
	Queues []allocator.QueueStatus
	Lines  map[string][]allocator.Place
	Rooms  []allocator.Room
	// Bound are the uses by pods that have a node.
	Bound      map[Use]struct{}
	Namespaces []*corev1.Namespace
	// Pods counts all that were looked at.
	Pods int
	// Object returns the named Queue, or nil.
	Object func(name string) *v1alpha1.Queue
}

// A builder makes the reports of one State.
type builder struct {
	specs map[string]allocator.Queue
	// queues are as a namespace that may use them sees them, less their lines.
	queues map[string]v1alpha1.ReportedQueue
	// lines holds every place, by namespace and queue. A queue that is used, and has no line, has an entry of nil.
	lines map[string]map[string]*v1alpha1.Line
}

// build returns the reports by namespace.
func build(state State) map[*corev1.Namespace]v1alpha1.QueueReportStatus {
	b := builder{map[string]allocator.Queue{}, map[string]v1alpha1.ReportedQueue{}, map[string]map[string]*v1alpha1.Line{}}
	for use := range state.Bound {
		b.linesOf(use.Namespace)[use.Queue] = nil
	}
	for _, status := range state.Queues {
		b.addQueue(status, state.Object(status.Name))
	}
	for queue, line := range state.Lines {
		b.addLine(queue, line)
	}
	reports, reserved := map[*corev1.Namespace]v1alpha1.QueueReportStatus{}, reservedByNamespace(state.Rooms)
	for _, namespace := range state.Namespaces {
		if namespace.DeletionTimestamp == nil && (b.lines[namespace.Name] != nil || reserved[namespace.Name] != nil || namespace.Labels[api.LabelQueue] != "") {
			report := b.report(namespace)
			report.Reserved = reserved[namespace.Name]
			reports[namespace] = report
		}
	}
	return reports
}

func (b builder) linesOf(namespace string) map[string]*v1alpha1.Line {
	if b.lines[namespace] == nil {
		b.lines[namespace] = map[string]*v1alpha1.Line{}
	}
	return b.lines[namespace]
}

func (b builder) addQueue(status allocator.QueueStatus, object *v1alpha1.Queue) {
	queue := unset(status.Name)
	var generation int64
	if status.Spec != nil && object != nil {
		b.specs[status.Name], generation = *status.Spec, object.Generation
		queue.Missing, queue.Spec = false, new(object.Spec)
		for _, namespace := range queue.Spec.Namespaces {
			b.linesOf(namespace)[status.Name] = nil
		}
		queue.Spec.Namespaces = nil
	}
	queue.Status = new(translate.QueueStatus(status, generation))
	b.queues[status.Name] = queue
}

// unset describes a queue that has no Queue, and no pods.
func unset(name string) v1alpha1.ReportedQueue {
	return v1alpha1.ReportedQueue{
		Name: name, Missing: !strings.HasPrefix(name, api.ImplicitQueuePrefix), Status: new(translate.QueueStatus(allocator.QueueStatus{}, 0)),
	}
}

func (b builder) addLine(queue string, places []allocator.Place) {
	var length, ahead int32
	for _, place := range places {
		length += int32(place.Pods)
	}
	for _, place := range places {
		lines := b.linesOf(place.Namespace)
		if lines[queue] == nil {
			lines[queue] = &v1alpha1.Line{Length: length}
		}
		line := lines[queue]
		if line.Places = append(line.Places, v1alpha1.Place{Pod: place.Name, Ahead: ahead}); place.Newest.After(line.Newest.Time) {
			line.Newest = metav1.NewTime(place.Newest)
		}
		ahead += int32(place.Pods)
	}
}

func (b builder) report(namespace *corev1.Namespace) v1alpha1.QueueReportStatus {
	unlabelled := allocator.Pod{Namespace: namespace.Name}
	translate.ResolveQueue(&unlabelled, namespace.Labels)
	report, lines := v1alpha1.QueueReportStatus{DefaultQueue: unlabelled.Queue}, b.linesOf(namespace.Name)
	delete(lines, "")
	// Queues that exist go first, since labels can name any number that do not.
	names := slices.SortedFunc(maps.Keys(lines), func(x, y string) int {
		return cmp.Or(b.rank(x)-b.rank(y), strings.Compare(x, y))
	})
	names = slices.Insert(slices.DeleteFunc(names, func(name string) bool { return name == report.DefaultQueue }), 0, report.DefaultQueue)
	if len(names) > maxQueues {
		names, report.Omitted = names[:maxQueues], int32(len(names)-maxQueues)
	}
	waitedIn := len(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return lines[name] == nil }))
	for i := 0; i < len(names); i++ {
		queue, known := b.queues[names[i]]
		switch {
		case !known:
			queue = unset(names[i])
		case translate.Closed(b.specs, queue.Name, namespace.Name):
			queue = v1alpha1.ReportedQueue{Name: queue.Name, Closed: true}
		case lines[queue.Name] != nil:
			queue.Line = shorten(*lines[queue.Name], maxPlaces/max(waitedIn, 1))
		}
		if report.Queues = append(report.Queues, queue); queue.Spec != nil && queue.Spec.Parent != "" && !slices.Contains(names, queue.Spec.Parent) {
			names = append(names, queue.Spec.Parent)
		}
	}
	return report
}

func (b builder) rank(queue string) int {
	if b.queues[queue].Missing {
		return 1
	}
	return 0
}

// shorten keeps the first so many places, and at most as many samples of the rest, of which the last is one.
func shorten(line v1alpha1.Line, most int) *v1alpha1.Line {
	first, rest := line.Places[:min(most, len(line.Places))], line.Places[min(most, len(line.Places)):]
	line.Places = slices.Clone(first)
	for i, samples := 1, min(most, len(rest)); i <= samples; i++ {
		line.Samples = append(line.Samples, rest[i*len(rest)/samples-1])
	}
	return &line
}
