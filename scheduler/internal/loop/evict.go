package loop

import (
	"context"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
)

const evictionWorkers = 16

// A removal is the request that ends a victim. Any goroutine may make it.
type removal func(context.Context, *corev1.Pod) error

// evict first records for whom the room is, so that a successor keeps it for them, and then makes it.
func (l *Loop) evict(ctx context.Context, nominations []allocator.Nomination, evictions []allocator.Eviction) {
	var nominate, remove []func() error
	for _, nomination := range nominations {
		if e := entryOf(nomination.Pod); e.binding == nil && e.digest.Pending.NominatedNode != nomination.Node {
			pod := e.digest.Pod
			nominate = append(nominate, func() error { return l.nominate(ctx, pod, nomination.Node) })
		}
	}
	move := l.removalForMoves(ctx, evictions)
	for _, eviction := range evictions {
		pod, queue := entryOf(eviction.Pod).digest.Pod, eviction.Pod.Queue
		l.budgets.Spend(eviction.Pod)
		request := l.removalFor(eviction)
		if eviction.Cause == allocator.Consolidation {
			// A tenant has only offered its pod for a move, so a budget's refusal stands.
			request = move
		}
		remove = append(remove, func() error { return l.evictPod(ctx, pod, queue, eviction, request) })
	}
	if len(nominate)+len(remove) == 0 {
		return
	}
	l.workers.Go(func() {
		// A nomination matters only after a restart, so evictions go ahead without one that fails.
		for _, step := range [][]func() error{nominate, remove} {
			var running errgroup.Group
			running.SetLimit(evictionWorkers)
			for _, request := range step {
				running.Go(request)
			}
			if err := running.Wait(); err != nil {
				klog.FromContext(ctx).Error(err, "Could not make room")
			}
		}
	})
}

func (l *Loop) nominate(ctx context.Context, pod *corev1.Pod, node string) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return l.patchStatus(ctx, pod, map[string]any{"uid": pod.UID}, map[string]any{"nominatedNodeName": node})
}

// markSurvivor keeps a successor from evicting the pod for the lack of members that have done their work.
func (l *Loop) markSurvivor(pod *corev1.Pod) {
	condition := map[string]any{
		"type": api.ConditionSurvivor, "status": corev1.ConditionTrue, "lastTransitionTime": metav1.Now(),
		"message": "members of its gang have succeeded, and their pods are gone",
	}
	l.writer.Put("survivor/"+string(pod.UID), 0, func(ctx context.Context) error {
		if l.pods.Get(pod.UID) == nil {
			return nil
		}
		return l.patchCondition(ctx, pod, condition)
	})
}

func (l *Loop) evictPod(ctx context.Context, pod *corev1.Pod, queue string, eviction allocator.Eviction, request removal) error {
	cause := eviction.Cause
	switch err := request(ctx, pod); {
	case err == nil:
		l.metrics.evictions.WithLabelValues(string(cause)).Inc()
		l.metrics.lostTime.WithLabelValues(string(cause)).Add(eviction.CardSeconds)
		reason := "Preempted"
		switch cause {
		case allocator.BrokenGang:
			reason = "GangReleased"
		case allocator.IdleTimeout, allocator.IdleYield:
			reason = api.ReasonEvictedAsIdle
		case allocator.Consolidation:
			reason = "Moved"
		}
		l.recordEviction(pod, queue, reason, eviction)
	case !apierrors.IsNotFound(err):
		l.inbox.do(func() {
			l.budgets.Refund(pod)
			l.allocator.Spare(string(pod.UID))
		})
		return err
	}
	return nil
}

func (l *Loop) requestEviction(ctx context.Context, pod *corev1.Pod) error {
	if !l.Lease.Held() {
		return context.Canceled
	}
	// A budget's refusal asks for a retry in ten seconds; the callers have better to do than wait.
	return l.Client.CoreV1().RESTClient().Post().MaxRetries(0).Timeout(requestTimeout).
		Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").
		Body(&policyv1.Eviction{
			TypeMeta:      metav1.TypeMeta{APIVersion: "policy/v1", Kind: "Eviction"},
			ObjectMeta:    metav1.ObjectMeta{Name: pod.Name, Namespace: pod.Namespace},
			DeleteOptions: &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))},
		}).Do(ctx).Error()
}
