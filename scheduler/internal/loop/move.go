package loop

import (
	"context"
	"errors"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/cache"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/internal/translate"
	"github.com/kerf-sh/kerf/scheduler/internal/podwatch"
)

// reasonNotMoved is that of the Event on a pod which is marked as movable, and cannot be moved.
const reasonNotMoved = "NotMoved"

// followMovableQueues runs on a standby too, so that a takeover does not have to list the pods again.
func (l *Loop) followMovableQueues() error {
	observe := func(item any) {
		if movable, _, _ := unstructured.NestedBool(item.(*unstructured.Unstructured).Object, "spec", "movable"); movable {
			l.pods.ExpectMovableQueues()
		}
	}
	_, err := l.objects.custom.ForResource(v1alpha1.QueueResource).Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: observe, UpdateFunc: func(_, item any) { observe(item) },
	})
	return err
}

// warnIfNotMovable is given a pod's last digest, which may be nil, and its new one.
func (l *Loop) warnIfNotMovable(last, digest *podwatch.Digest) {
	if digest.NotMovable != nil && (last == nil || last.NotMovable == nil) {
		l.recordLater(podReference(digest.Pod), corev1.EventTypeWarning, reasonNotMoved, digest.NotMovable.Error())
	}
}

// completeMobile adds what depends on the cluster to a bound pod that might be moved.
func (l *Loop) completeMobile(e *entry, spec *allocator.Pod) {
	if e.irreplaceable {
		spec.Mobility = allocator.Fixed
	} else if mobile := e.digest.Mobile; mobile != nil {
		spec.Filter = l.rules.FilterFor(e.digest.Pod, mobile.NodeFeatures)
	}
}

// reportMoves must come before the round's evictions are carried out.
func (l *Loop) reportMoves(decisions *allocator.Decisions) {
	if decisions.MovesChanged {
		l.recordMovesLater()
		l.reports.stale = true
	}
	for _, move := range decisions.EndedMoves {
		l.metrics.moves.WithLabelValues(string(move.Outcome)).Inc()
	}
}

// removalForMoves evicts none of a round's moved pods unless each is sure of a replacement, and their room is on record.
func (l *Loop) removalForMoves(ctx context.Context, evictions []allocator.Eviction) removal {
	var ofJobs []*podwatch.Digest
	for _, eviction := range evictions {
		if d := entryOf(eviction.Pod).digest; eviction.Cause == allocator.Consolidation && d.Mobile.Job != "" {
			ofJobs = append(ofJobs, d)
		}
	}
	ready := sync.OnceValue(func() error {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		var failures error
		others := map[string]int{}
		for _, pod := range ofJobs {
			failures = errors.Join(failures, l.checkJobReplaces(ctx, pod, others[pod.Allocation.Run]))
			others[pod.Allocation.Run]++
		}
		if failures != nil {
			return failures
		}
		return l.writeMoves(ctx)
	})
	return func(ctx context.Context, pod *corev1.Pod) error {
		if err := ready(); err != nil {
			// Not wrapped, or a missing namespace would pass for a pod that has gone.
			return errors.New(err.Error())
		}
		return l.requestEviction(ctx, pod)
	}
}

// checkJobReplaces asks the API server, since to watch every Job would cost clusters that move nothing.
// A pod that its Job would not replace is never chosen again.
func (l *Loop) checkJobReplaces(ctx context.Context, pod *podwatch.Digest, others int) error {
	job, err := l.Client.BatchV1().Jobs(pod.Namespace).Get(ctx, pod.Mobile.Job, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err) || err == nil && (string(job.UID) != pod.Allocation.Run || job.DeletionTimestamp != nil):
		err = errors.New("it has been deleted")
	case err != nil:
		return err
	default:
		if err = translate.CheckReplaces(job, pod.Mobile.IndexFailures, others); err == nil {
			return nil
		}
	}
	err = fmt.Errorf("pod %s is not moved, since the Job %s might not replace it: %w", pod.Name, pod.Mobile.Job, err)
	l.recordLater(podReference(pod.Pod), corev1.EventTypeWarning, reasonNotMoved, err.Error())
	l.inbox.do(func() {
		if e := l.entries[pod.UID]; e != nil {
			e.irreplaceable = true
			l.offer(e)
		}
	})
	return err
}
