package loop

import (
	"context"
	"encoding/json"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/internal/translate"
)

// How often, at most, the cluster is summed up, and how long a group's changes are gathered into one write.
const (
	summaryInterval       = time.Second
	fragmentationInterval = 10 * time.Second
	groupStatusDelay      = 250 * time.Millisecond
)

// reports is the state behind the statuses of groups and queues, and the metrics.
type reports struct {
	// stale says that something has happened since the last summary.
	stale       bool
	nextSummary time.Time
	// tenantsStale says the same of the QueueReports, whose publisher sets its own pace.
	tenantsStale bool
	// Fragmentation costs a visit to every card, so it is measured more rarely.
	fragmentationStale bool
	nextFragmentation  time.Time
	fragmentedMiB      int64
	pending            map[string]int
}

// reportCluster returns when it next has something to do, or zero.
func (l *Loop) reportCluster() time.Time {
	r, now := &l.reports, time.Now()
	r.tenantsStale = (r.tenantsStale || r.stale) && !l.reporter.Offer(l.stateForTenants)
	r.fragmentationStale = r.fragmentationStale || r.stale
	if r.fragmentationStale && !now.Before(r.nextFragmentation) {
		r.fragmentedMiB, r.nextFragmentation = l.allocator.FragmentedMiB(), now.Add(fragmentationInterval)
		r.fragmentationStale, r.stale = false, true
	}
	if r.stale && !now.Before(r.nextSummary) {
		summary := l.allocator.Summary()
		l.metrics.cluster.Store(&clusterMetrics{summary, maps.Clone(r.pending), r.fragmentedMiB})
		for _, queue := range summary.Queues {
			if queue.Spec != nil {
				l.reportQueue(queue)
			}
		}
		r.stale, r.nextSummary = false, now.Add(summaryInterval)
	}
	switch {
	case r.stale:
		return r.nextSummary
	case r.fragmentationStale:
		return r.nextFragmentation
	}
	return time.Time{}
}

func (l *Loop) reportQueue(status allocator.QueueStatus) {
	key := "queue/" + status.Name
	// changed returns nil where the Queue has gone, or shows this already.
	changed := func() (*v1alpha1.Queue, v1alpha1.QueueStatus) {
		object, _ := decoded[v1alpha1.Queue](l.objects, queueKind, status.Name)
		if object != nil {
			if next := translate.QueueStatus(status, object.Generation); !equality.Semantic.DeepEqual(next, object.Status) {
				return object, next
			}
		}
		return nil, v1alpha1.QueueStatus{}
	}
	if object, _ := changed(); object == nil {
		l.writer.Cancel(key)
		return
	}
	l.writer.Put(key, 0, func(ctx context.Context) error {
		object, next := changed()
		if object == nil {
			return nil
		}
		if next.Message != "" && next.Message != object.Status.Message {
			l.recordLater(reference("Queue", object), corev1.EventTypeWarning, "PodsHeld", next.Message)
		}
		if next.Warning != "" && object.Status.Warning == "" {
			l.recordLater(reference("Queue", object), corev1.EventTypeWarning, "QuotaNotCovered", next.Warning)
		}
		return l.replaceStatus(ctx, v1alpha1.QueueResource, object, next)
	})
}

func (l *Loop) reportGroups() {
	for _, status := range l.allocator.ChangedGroups() {
		l.writer.Put("group/"+status.ID, groupStatusDelay, func(ctx context.Context) error {
			object, _ := decoded[v1alpha1.PodGroup](l.objects, groupKind, status.ID)
			if object == nil || translate.Revision(object) != status.Revision {
				return nil
			}
			next := translate.GroupStatus(status, object.Generation)
			if next == object.Status {
				return nil
			}
			if next.Message != "" && next.Message != object.Status.Message {
				l.recordLater(reference("PodGroup", object), corev1.EventTypeWarning, next.Reason, next.Message)
			}
			return l.replaceStatus(ctx, v1alpha1.PodGroupResource, object, next)
		})
	}
}

func reference(kind string, object metav1.Object) corev1.ObjectReference {
	return corev1.ObjectReference{
		APIVersion: v1alpha1.GroupVersion.String(), Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID(),
	}
}

// replaceStatus fails if the cached object is out of date, as the comparison with it then was too.
func (l *Loop) replaceStatus(ctx context.Context, resource schema.GroupVersionResource, object metav1.Object, status any) error {
	patch, err := json.Marshal([]map[string]any{
		{"op": "replace", "path": "/metadata/resourceVersion", "value": object.GetResourceVersion()},
		{"op": "add", "path": "/status", "value": status},
	})
	if err != nil || !l.Lease.Held() {
		return err
	}
	_, err = l.Dynamic.Resource(resource).Namespace(object.GetNamespace()).Patch(ctx, object.GetName(), types.JSONPatchType, patch, metav1.PatchOptions{}, "status")
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
