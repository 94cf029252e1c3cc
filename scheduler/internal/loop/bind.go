package loop

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/internal/translate"
	"github.com/kerf-sh/kerf/scheduler/internal/writer"
)

// backOffAfter is the number of failed binds after which a pod on its own lets others have the room.
const backOffAfter = 3

// bind hands a placement to the binder. Its shares count as used from now until the watch shows what became of it.
func (l *Loop) bind(placement allocator.Placement, batch *claimBatch) {
	e := entryOf(placement.Pod)
	l.stopExplaining(e)
	e.binding = &binding{
		pod: e.digest.Pod, grant: translate.Grant(placement), shares: placement.Shares, volumes: e.subject.Volumes(),
		claims: e.subject.SendClaims(), batch: batch, firstSeen: e.firstSeen, failures: e.failures,
	}
	e.binding.settled, e.binding.settle = context.WithCancel(context.Background())
	l.binder.add(e.binding)
}

// unbind takes back a placement whose Binding can no longer land.
func (l *Loop) unbind(e *entry) {
	failure := e.binding.failure.Load()
	e.binding.settle()
	e.binding = nil
	l.allocator.Unplace(string(e.digest.UID))
	if failure == nil {
		return
	}
	// A gang's member keeps its claim to the room, until the gang is released.
	if e.failures++; e.failures < backOffAfter || e.digest.Allocation.Group != "" {
		return
	}
	e.backingOff, e.forbidden = true, writer.Refused(*failure)
	l.allocator.RemovePod(string(e.digest.UID))
	l.explain(e, corev1.PodReasonSchedulerError, "binding failed: "+(*failure).Error())
	l.inbox.doAfter(doubled(time.Second, e.failures-backOffAfter, time.Minute), func() {
		if e.waiting != nil {
			e.backingOff = false
			l.offer(e)
		}
	})
}

func doubled(base time.Duration, times int, most time.Duration) time.Duration {
	return min(base<<min(times, 16), most)
}
