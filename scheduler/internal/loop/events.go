package loop

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/units"
)

// maxNoticeBacklog is where Events that only repeat a grant begin to be dropped, so a burst costs one write a pod.
const maxNoticeBacklog = 32

func podReference(pod *corev1.Pod) corev1.ObjectReference {
	return corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID}
}

// newEvent makes one Event for each object and reason, across restarts too, by deriving its name from them.
func newEvent(about corev1.ObjectReference, kind, reason, message string) *corev1.Event {
	hash := fnv.New64a()
	hash.Write([]byte(string(about.UID) + reason))
	now, namespace := metav1.Now(), about.Namespace
	if namespace == "" {
		namespace = metav1.NamespaceDefault
	}
	return &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprintf("%s.%x", strings.TrimRight(fmt.Sprintf("%.200s", about.Name), "-."), hash.Sum64())},
		InvolvedObject: about, Type: kind, Reason: reason, Message: message, FirstTimestamp: now, LastTimestamp: now, Count: 1,
		Source: corev1.EventSource{Component: api.SchedulerName}, ReportingController: api.Prefix + "scheduler",
	}
}

func (l *Loop) record(ctx context.Context, about corev1.ObjectReference, kind, reason, message string) error {
	return l.writeEvent(ctx, newEvent(about, kind, reason, message))
}

func (l *Loop) writeEvent(ctx context.Context, event *corev1.Event) error {
	events := l.Client.CoreV1().Events(event.Namespace)
	_, err := events.Create(ctx, event, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		patch, _ := json.Marshal(map[string]any{"message": event.Message, "lastTimestamp": event.LastTimestamp}) // A string and a time always encode.
		_, err = events.Patch(ctx, event.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	}
	// A namespace that is being deleted takes no Events.
	if apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	}
	return err
}

func (l *Loop) recordLater(about corev1.ObjectReference, kind, reason, message string) {
	l.writer.Put("event/"+string(about.UID)+reason, 0, func(ctx context.Context) error { return l.record(ctx, about, kind, reason, message) })
}

// recordEviction also says, in a form that programs can read, why the pod was evicted and what that cost.
func (l *Loop) recordEviction(pod *corev1.Pod, queue, reason string, eviction allocator.Eviction) {
	event := newEvent(podReference(pod), corev1.EventTypeWarning, reason, eviction.Message)
	event.Labels = map[string]string{api.LabelEvictionCause: string(eviction.Cause)}
	event.Annotations = map[string]string{
		api.AnnotationLostCardSeconds: fmt.Sprintf("%.0f", eviction.CardSeconds), api.AnnotationEvictedFrom: pod.Spec.NodeName, api.AnnotationEvictedQueue: queue,
	}
	l.writer.Put("event/"+string(pod.UID)+reason, 0, func(ctx context.Context) error { return l.writeEvent(ctx, event) })
}

// recordScheduled says which cards a pod got.
func (l *Loop) recordScheduled(job *binding) {
	if l.writer.Backlog() >= maxNoticeBacklog {
		return
	}
	clauses := []string{"assigned to " + job.grant.Node}
	for _, container := range slices.Sorted(maps.Keys(job.grant.Containers)) {
		for _, share := range job.grant.Containers[container] {
			clauses = append(clauses, fmt.Sprintf("%s has %s and %s of %s", container, units.MiB(share.MemoryMiB), units.Count(share.Cores, "core"), share.UUID))
		}
	}
	l.recordLater(podReference(job.pod), corev1.EventTypeNormal, "Scheduled", strings.Join(clauses, "; "))
}
