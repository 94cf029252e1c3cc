package translate

import (
	"time"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api/v1alpha1"
)

// IdleActionName is a Queue's word for an action.
func IdleActionName(action allocator.IdleAction) string {
	return [...]string{allocator.WarnIdle: v1alpha1.IdleWarn, allocator.YieldIdle: v1alpha1.IdleYield, allocator.EvictIdle: v1alpha1.IdleEvict}[action]
}

func idlePolicy(idle *v1alpha1.IdlePolicy) (policy allocator.IdlePolicy) {
	if idle == nil {
		return policy
	}
	policy.After = time.Duration(idle.AfterSeconds) * time.Second
	for _, action := range []allocator.IdleAction{allocator.YieldIdle, allocator.EvictIdle} {
		if idle.Action == IdleActionName(action) {
			policy.Action = action
		}
	}
	return policy
}
