package loop

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/internal/translate"
	"github.com/kerf-sh/kerf/scheduler/internal/tenancy"
)

// applyRights has a namespace's pods and groups judged again if what it is allowed has changed.
func (l *Loop) applyRights(name string) {
	if !l.tenants.Restrict {
		return
	}
	var rights tenancy.Rights
	if namespace := cached[corev1.Namespace](l.objects, namespaceKind, name); namespace != nil {
		var err error
		if rights, err = tenancy.RightsOf(namespace); err != nil {
			l.recordLater(corev1.ObjectReference{APIVersion: "v1", Kind: "Namespace", Name: name, UID: namespace.UID}, corev1.EventTypeWarning, "InvalidAnnotation", err.Error())
		}
	}
	if !l.tenants.SetRights(name, rights) {
		return
	}
	for key := range l.groups {
		if strings.HasPrefix(key, translate.GroupID(name, "")) {
			l.applyGroup(key)
		}
	}
	for _, e := range l.entries {
		if e.digest.Namespace == name {
			l.offer(e)
		}
	}
}

// applyDefaultPriority has every pod judged again if the priority that anyone may have has changed.
func (l *Loop) applyDefaultPriority() {
	var classes []*schedulingv1.PriorityClass
	for _, item := range l.objects.stores[priorityClassKind].List() {
		classes = append(classes, item.(*schedulingv1.PriorityClass))
	}
	if l.tenants.SetClasses(classes) && l.tenants.Restrict {
		for _, e := range l.entries {
			l.offer(e)
		}
	}
}

// restrict applies the tenancy policy to a pod, and returns why it may not be scheduled if it waits.
func (l *Loop) restrict(e *entry, spec *allocator.Pod) error {
	if !e.digest.Queued || !l.tenants.Restricted(spec.Namespace) {
		return nil
	}
	if spec.Adopted && translate.Closed(l.queues, spec.Queue, spec.Namespace) {
		// It would be charged to no queue, and so never evicted. Its namespace's is next in line.
		spec.Queue = ""
	}
	if e.digest.Allocation.Terminating && spec.GracePeriod > l.tenants.GracePeriod {
		l.shortenGracePeriod(e.digest.Pod)
	}
	return l.tenants.Pod(spec, e.digest.PriorityClass)
}

// requeueAdopted has the tenants' adopted pods judged again, if a change to the named queue may have opened or closed it to them.
func (l *Loop) requeueAdopted(before allocator.Queue, name string) {
	if now := l.queues[name]; !l.tenants.Restrict || now.Parent == before.Parent && slices.Equal(now.Namespaces, before.Namespaces) {
		return
	}
	for _, e := range l.entries {
		if e.digest.Queued && e.digest.Allocation.Adopted && l.tenants.Restricted(e.digest.Namespace) {
			l.offer(e)
		}
	}
}

// shortenGracePeriod is for a pod that is ending, whether Kerf evicted it or its owner deleted it.
func (l *Loop) shortenGracePeriod(pod *corev1.Pod) {
	l.writer.Put("grace/"+string(pod.UID), 0, func(ctx context.Context) error {
		err := l.deletePod(ctx, pod, new(int64(l.Tenants.GracePeriod.Seconds())))
		if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
			return nil
		} else if err == nil {
			l.recordLater(podReference(pod), corev1.EventTypeWarning, "GracePeriodShortened", fmt.Sprintf("a tenant's pod has at most %s to end", l.Tenants.GracePeriod))
		}
		return err
	})
}

// tenantBudgets leaves out the victims whose budgets do not count.
type tenantBudgets struct{ *Loop }

// Allow implements allocator.Budgets.
func (b tenantBudgets) Allow(victims []*allocator.Pod) bool {
	if b.tenants.Restrict {
		victims = slices.DeleteFunc(slices.Clone(victims), func(pod *allocator.Pod) bool { return b.tenants.Restricted(pod.Namespace) })
	}
	return b.budgets.Allow(victims)
}

// removalFor deletes a tenant's pod if a budget refuses its eviction.
func (l *Loop) removalFor(eviction allocator.Eviction) removal {
	if !l.tenants.Restricted(eviction.Pod.Namespace) {
		return l.requestEviction
	}
	return func(ctx context.Context, pod *corev1.Pod) error {
		// The Eviction API refuses with the first when a budget is spent, and with the second when the pod has two.
		if err := l.requestEviction(ctx, pod); !apierrors.IsTooManyRequests(err) && !apierrors.IsInternalError(err) {
			return err
		}
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		// As an eviction would, so that a Job's podFailurePolicy sees no difference.
		condition := map[string]any{
			"type": corev1.DisruptionTarget, "status": corev1.ConditionTrue, "lastTransitionTime": metav1.Now(),
			"reason": corev1.PodReasonPreemptionByScheduler, "message": eviction.Message,
		}
		if err := l.patchCondition(ctx, pod, condition); err != nil {
			return err
		}
		return l.deletePod(ctx, pod, nil)
	}
}

func (l *Loop) deletePod(ctx context.Context, pod *corev1.Pod, graceSeconds *int64) error {
	if !l.Lease.Held() {
		return context.Canceled
	}
	options := metav1.DeleteOptions{GracePeriodSeconds: graceSeconds, Preconditions: metav1.NewUIDPreconditions(string(pod.UID))}
	return l.Client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, options)
}
