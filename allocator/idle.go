package allocator

import (
	"github.com/kerf-sh/kerf/allocator/internal/explain"
	"github.com/kerf-sh/kerf/allocator/internal/quota"
	"github.com/kerf-sh/kerf/allocator/internal/state"
)

type (
	// An IdlePolicy says what becomes of a queue's pods once Pod.Unused has reached After.
	IdlePolicy = quota.IdlePolicy
	// An IdleAction is what an IdlePolicy does with such a pod.
	IdleAction = quota.IdleAction
	// An IdleStage is how far a pod has come under an IdlePolicy.
	IdleStage = state.IdleStage
)

// With WarnIdle the pod is only told. YieldIdle also makes it the first victim of any job, and EvictIdle evicts it.
const (
	WarnIdle  = quota.WarnIdle
	YieldIdle = quota.YieldIdle
	EvictIdle = quota.EvictIdle
)

// A pod is IdleSoon from half of the policy's time. It yields or is evicted only after at least a quarter of that time as IdleSoon.
const (
	NotIdle  = state.NotIdle
	IdleSoon = state.IdleSoon
	Idle     = state.Idle
)

// An IdleNotice says that a pod's stage or policy has changed. For one that is NotIdle again it has no Action or Message.
type IdleNotice struct {
	Pod     *Pod
	Stage   IdleStage
	Action  IdleAction
	Message string
}

// reviewIdle tells and evicts the pods whose use of their cards calls for it.
func (a *Allocator) reviewIdle() {
	for review, ok := a.cluster.NextIdleReview(); ok; review, ok = a.cluster.NextIdleReview() {
		for _, p := range review.Tell {
			a.out.IdleNotices = append(a.out.IdleNotices, IdleNotice{&p.Spec, review.Stage, review.Action, explain.IdleNotice(&review, p)})
		}
		if len(review.Evict) > 0 && (a.planner.WithinBudgets == nil || a.planner.WithinBudgets(review.Evict)) {
			for _, p := range review.Evict {
				a.evict(p, nil, IdleTimeout, explain.EvictedAsIdle(&review, p))
			}
		}
	}
}
