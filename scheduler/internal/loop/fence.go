package loop

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/retry"
	"k8s.io/klog/v2"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/scheduler/internal/lease"
	"github.com/kerf-sh/kerf/scheduler/internal/podwatch"
)

// relistAfter is how long a new leader waits for its watch to catch up.
const relistAfter = 3 * time.Second

// fence makes sure that the pod is no longer at the given version, so that no Binding that names it can land.
// It goes through the status, which no webhook for pods is called for, and so none can block.
func fence(ctx context.Context, client kubernetes.Interface, pod *corev1.Pod) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q,"annotations":{%q:%q}}}`, pod.ResourceVersion, api.AnnotationFence, rand.Text())
	_, err := client.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	if apierrors.IsInvalid(err) {
		// The pod's annotations may be full to their limit, which its conditions do not have.
		patch = fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"status":{"conditions":[{"type":%q,"status":"True","message":%q}]}}`,
			pod.ResourceVersion, api.AnnotationFence, rand.Text())
		_, err = client.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
	}
	if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
		return err
	}
	// Only the pod itself can say that the refusal was about its version.
	current, readErr := client.CoreV1().Pods(pod.Namespace).Get(ctx, pod.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(readErr) || readErr == nil && current.ResourceVersion != pod.ResourceVersion {
		return nil
	}
	return err
}

// fenceWithRetries tries again, so that one failure among thousands of pods does not start them all over.
func (l *Loop) fenceWithRetries(ctx context.Context, pod *corev1.Pod) error {
	backoff := wait.Backoff{Duration: 20 * time.Millisecond, Factor: 2, Steps: 8}
	return retry.OnError(backoff, func(error) bool { return ctx.Err() == nil }, func() error { return fence(ctx, l.Client, pod) })
}

// takeOver waits for the caches, and shuts out the last leader. The function that it returns says whether
// a ledger as of a resourceVersion holds every bind that the last leader will ever have made.
func (l *Loop) takeOver(ctx context.Context) (caughtUp func(version string) bool, err error) {
	select {
	case <-l.synced:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	succession := l.Lease.Succession()
	if succession == lease.First {
		if l.Lease == nil || !l.pods.Any(metALeader) {
			return func(string) bool { return true }, nil
		}
		// The Lease was deleted, and its holder may count on it for as long as it would have lasted.
		klog.FromContext(ctx).Info("There was no Lease, but pods show an earlier leader: waiting for its turn to end")
		select {
		case <-time.After(lease.Duration):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		succession = lease.Unclean
	}
	var barrier string
	err = wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		var err error
		if barrier, err = l.fencePending(ctx, succession); err != nil {
			klog.FromContext(ctx).Error(err, "Could not take over from the last leader yet")
		}
		return err == nil, nil
	})
	// Where no pod changes, the watch may never say that it has come so far; yet a partial gang must be released.
	time.AfterFunc(relistAfter, func() {
		if older(l.pods.Version(), barrier) {
			l.pods.Relist()
		}
	})
	return func(version string) bool { return !older(version, barrier) }, err
}

// metALeader reports whether a scheduler has bound the pod, or told it why it waits.
func metALeader(d *podwatch.Digest) bool {
	if d.Pending != nil {
		return d.Pending.Reason != "" && d.Pending.Reason != corev1.PodReasonSchedulingGated
	}
	return d.Queued && !d.Allocation.Adopted
}

// fencePending returns a resourceVersion after which no bind of the last leader can land.
// Were no pod touched, the watch might never pass that version while pods wait; so one always is.
func (l *Loop) fencePending(ctx context.Context, succession lease.Succession) (string, error) {
	pending, barrier, err := l.pods.ListPending(ctx)
	if err != nil || len(pending) == 0 {
		return barrier, err
	}
	if succession == lease.Unclean {
		fences, fencing := errgroup.WithContext(ctx)
		fences.SetLimit(bindWorkers)
		for _, digest := range pending {
			fences.Go(func() error { return l.fenceWithRetries(fencing, digest.Pod) })
		}
		if err := fences.Wait(); err != nil {
			return "", err
		}
		// Some of those binds may have won the race, so read again.
		return l.fencePending(ctx, lease.Clean)
	}
	return barrier, l.fenceWithRetries(ctx, pending[0].Pod)
}

func older(version, than string) bool {
	order, err := resourceversion.CompareResourceVersion(version, than)
	return err != nil || order < 0
}
