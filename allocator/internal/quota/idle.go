package quota

import "time"

// An IdleAction is what becomes of a pod that leaves its cards unused.
type IdleAction uint8

// Each action includes the warning of the first.
const (
	WarnIdle IdleAction = iota
	// YieldIdle makes the pod the first victim of any job that may evict.
	YieldIdle
	EvictIdle
)

// An IdlePolicy applies to pods that have used none of their cards for After. The zero value is no policy.
type IdlePolicy struct {
	After  time.Duration
	Action IdleAction
}

// IdlePolicy returns that of the nearest queue, from this leaf up, that has one.
// A queue that cannot be used has none, since its own may be what could not be read.
func (q *Queue) IdlePolicy() IdlePolicy {
	return inherited(q, func(s *Spec) *IdlePolicy {
		if s.Idle.After <= 0 || q.problem != "" {
			return nil
		}
		return &s.Idle
	})
}
