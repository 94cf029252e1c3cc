package loop

import (
	"context"
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kerf-sh/kerf/api"
)

// A pod is told why it waits only after a moment, in which it is often placed after all.
// The rest of a gang, its PodGroup or its Queue may take a little longer to be created.
const (
	explainAfter         = 50 * time.Millisecond
	explainArrivalsAfter = time.Second
)

// explain puts the reason on the pod's condition, and in its one Event.
func (l *Loop) explain(e *entry, reason, message string) {
	e.told.reason, e.told.message = reason, message
	reason, message = l.autoscaling.reword(e, reason, message)
	l.countPending(e, reason)
	delay := explainAfter
	if reason == api.ReasonWaitingForMembers || reason == api.ReasonGroupUnavailable || reason == api.ReasonQueueUnavailable {
		delay = explainArrivalsAfter
	}
	uid, conditionWritten := e.digest.UID, false
	l.writer.Put(string(uid), delay, func(ctx context.Context) error {
		current := l.pods.Get(uid)
		if current == nil || current.Pending == nil || !l.Lease.Held() {
			return nil
		}
		if !conditionWritten {
			pending := current.Pending
			withdraw := pending.NominatedNode != "" && reason != api.ReasonPreempting
			if pending.Reason == reason && pending.Message == message && !withdraw {
				return nil
			}
			condition := map[string]any{"type": corev1.PodScheduled, "status": corev1.ConditionFalse, "reason": reason, "message": message}
			if pending.Reason == "" {
				condition["lastTransitionTime"] = metav1.Now()
			}
			status := map[string]any{"conditions": []any{condition}}
			if withdraw {
				status["nominatedNodeName"] = nil
			}
			// With its version, so that a pod which has just been bound is not marked as waiting.
			if err := l.patchStatus(ctx, current.Pod, map[string]any{"resourceVersion": current.ResourceVersion}, status); err != nil {
				return err
			}
			conditionWritten = true
		}
		return l.record(ctx, podReference(current.Pod), corev1.EventTypeWarning, "FailedScheduling", message)
	})
}

func (l *Loop) stopExplaining(e *entry) {
	if e.reason != "" {
		l.countPending(e, "")
		l.writer.Cancel(string(e.digest.UID))
	}
}

func (l *Loop) countPending(e *entry, reason string) {
	if e.reason != "" {
		l.reports.pending[e.reason]--
	}
	if e.reason = reason; reason != "" {
		l.reports.pending[reason]++
	}
}

// patchCondition merges one condition into those of the pod, whatever version it is at.
func (l *Loop) patchCondition(ctx context.Context, pod *corev1.Pod, condition map[string]any) error {
	return l.patchStatus(ctx, pod, map[string]any{"uid": pod.UID}, map[string]any{"conditions": []any{condition}})
}

func (l *Loop) patchStatus(ctx context.Context, pod *corev1.Pod, preconditions, status map[string]any) error {
	patch, err := json.Marshal(map[string]any{"metadata": preconditions, "status": status})
	if err != nil {
		return err
	}
	_, err = l.Client.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
