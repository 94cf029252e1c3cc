package loop

import (
	"context"
	"time"

	"k8s.io/klog/v2"
)

// pastUseTimeout bounds how long the ConfigMap may hold up the first round, or the end of leading.
const pastUseTimeout = 5 * time.Second

// pastUseInterval is the most that a crash loses.
func (l *Loop) pastUseInterval() time.Duration {
	return min(max(l.Allocator.FairShareHalfLife/100, time.Second), time.Minute)
}

// restorePastUse tries until it succeeds. Nothing is saved before, or an outage of a moment would wipe out a week.
func (l *Loop) restorePastUse(ctx context.Context) {
	if l.Allocator.FairShareHalfLife == 0 {
		return
	}
	bounded, cancel := context.WithTimeout(ctx, pastUseTimeout)
	defer cancel()
	past, err := l.handover.LoadPastUse(bounded)
	if err != nil {
		klog.FromContext(ctx).Error(err, "Past use counts only from now, and is not saved, until its ConfigMap can be read or is deleted")
		l.inbox.doAfter(l.pastUseInterval(), func() { l.restorePastUse(ctx) })
		return
	}
	l.allocator.RestorePastUse(past)
	l.pastUseRestored = true
	l.savePastUseLater()
}

func (l *Loop) savePastUseLater() {
	l.inbox.doAfter(l.pastUseInterval(), func() {
		past := l.allocator.PastUse()
		l.writer.Put("past-use", 0, func(ctx context.Context) error {
			if !l.Lease.Held() {
				return nil
			}
			return l.handover.SavePastUse(ctx, past)
		})
		l.savePastUseLater()
	})
}

// savePastUseLast is for when the context has ended.
func (l *Loop) savePastUseLast(ctx context.Context) {
	if !l.pastUseRestored || !l.Lease.Held() {
		return
	}
	bounded, cancel := context.WithTimeout(context.WithoutCancel(ctx), pastUseTimeout)
	defer cancel()
	if err := l.handover.SavePastUse(bounded, l.allocator.PastUse()); err != nil {
		klog.FromContext(ctx).Error(err, "Could not save past use")
	}
}
