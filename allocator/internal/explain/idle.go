package explain

import (
	"fmt"
	"strings"
	"time"

	"github.com/kerf-sh/kerf/allocator/internal/quota"
	"github.com/kerf-sh/kerf/allocator/internal/state"
)

// IdleNotice is what a pod's owner is told of its stage, and "" if that is NotIdle.
func IdleNotice(r *state.IdleReview, p *state.Pod) string {
	if r.Stage == state.NotIdle {
		return ""
	}
	outcome := [...]string{
		quota.WarnIdle:  "counts as idle, but keeps its cards",
		quota.YieldIdle: "is the first to be evicted for any pod that waits",
		quota.EvictIdle: "is evicted, as soon as its disruption budgets allow",
	}[r.Action]
	if r.Stage == state.IdleSoon {
		return fmt.Sprintf("%s; if that goes on for another %s, it %s", unusedFor(r, p), span(r.Left), outcome)
	}
	return fmt.Sprintf("%s, so it %s", unusedFor(r, p), outcome)
}

// EvictedAsIdle is what a pod is evicted with when its time is up.
func EvictedAsIdle(r *state.IdleReview, p *state.Pod) string {
	return "evicted as idle: " + unusedFor(r, p)
}

// Yielded is what an idle pod is evicted with when a job takes its room.
func Yielded(by *state.Job) string { return "evicted as idle, for " + by.Name() }

func unusedFor(r *state.IdleReview, p *state.Pod) string {
	subject := "the pod"
	if r.Group != nil {
		subject = "its group " + r.Group.Name()
	}
	return fmt.Sprintf("%s has used none of its cards for %s, and queue %s allows %s", subject, span(r.Unused), p.QueueName(), span(r.After))
}

// span writes 2h for 2h0m0s, and leaves out the seconds from ten minutes on.
func span(d time.Duration) string {
	if d >= 10*time.Minute {
		d = d.Round(time.Minute)
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(max(d.Round(time.Second), time.Second).String())
}
