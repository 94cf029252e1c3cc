package loop

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/translate"
)

// tellIdle raises an Event for the pod's owner. As Events expire, the pod gets a condition too.
func (l *Loop) tellIdle(notice allocator.IdleNotice) {
	e := entryOf(notice.Pod)
	if l.setIdleStage(e, notice.Stage); notice.Stage == allocator.NotIdle {
		l.clearIdleCondition(e)
		return
	}
	event, status, reason := api.ReasonIdleSoon, corev1.ConditionFalse, api.ReasonIdleSoon
	if notice.Stage == allocator.Idle {
		event, status, reason = api.ReasonIdle, corev1.ConditionTrue, translate.IdleActionName(notice.Action)
	}
	l.recordLater(podReference(e.digest.Pod), corev1.EventTypeWarning, event, notice.Message)
	l.patchIdleCondition(e, map[string]any{"status": status, "reason": reason, "message": notice.Message, "lastTransitionTime": metav1.Now()})
}

// checkIdleCondition removes one that an earlier leader left, or that someone else made up.
func (l *Loop) checkIdleCondition(e *entry) {
	if e.digest.ShowsIdle && e.idleStage == allocator.NotIdle {
		l.clearIdleCondition(e)
	}
}

func (l *Loop) clearIdleCondition(e *entry) {
	l.patchIdleCondition(e, map[string]any{"$patch": "delete"})
}

func (l *Loop) patchIdleCondition(e *entry, condition map[string]any) {
	pod := e.digest.Pod
	condition["type"] = api.ConditionIdle
	l.writer.Put("idle/"+string(pod.UID), 0, func(ctx context.Context) error {
		if l.pods.Get(pod.UID) == nil || !l.Lease.Held() {
			return nil
		}
		return l.patchCondition(ctx, pod, condition)
	})
}

func (l *Loop) setIdleStage(e *entry, stage allocator.IdleStage) {
	if e.idleStage != allocator.NotIdle {
		l.metrics.idlePods[e.idleStage].Add(-1)
	}
	if e.idleStage = stage; stage != allocator.NotIdle {
		l.metrics.idlePods[stage].Add(1)
	}
}
