package state

import (
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/kerf-sh/kerf/allocator/internal/quota"
)

// A pod has no work in progress once its cards have been unused for one part in runPerPause of its run, or for longestPause.
// Anything shorter may be a checkpoint.
const (
	runPerPause  = 10
	longestPause = time.Hour
)

// An IdleStage is how far a pod has come under its queue's IdlePolicy.
type IdleStage uint8

// A pod is IdleSoon from half of the policy's time.
const (
	NotIdle IdleStage = iota
	IdleSoon
	Idle
)

// An IdleState is a stage under a policy. It is zero for a pod that is NotIdle.
type IdleState struct {
	Stage IdleStage
	quota.IdlePolicy
}

// An idleClock is that of a pod on its own, or of a group, whose members are idle only together.
// It advances with PodSpec.Unused and never with the time, so nothing follows from a lack of measurements.
type idleClock struct {
	IdleState
	// unused is as of the last review, and due is its value at which the stage becomes Idle.
	unused, due time.Duration
	// marked says that some of its pods may be Idle or have an IdleState. The review of a busy group then looks at only one.
	marked, queued bool
}

// advance gives at least a quarter of the policy's time as notice, even to pods that were unused before it was set.
func (k *idleClock) advance(policy quota.IdlePolicy, unused time.Duration, warned bool) {
	if policy != k.IdlePolicy || unused < k.unused {
		k.IdleState = IdleState{}
	}
	if k.unused = unused; policy.After == 0 || unused == 0 || unused < policy.After/2 {
		return
	}
	if k.Stage == NotIdle {
		if k.IdleState, k.due = (IdleState{IdleSoon, policy}), policy.After; policy.Action != quota.WarnIdle && !warned {
			k.due = max(k.due, unused+policy.After/4)
		}
	}
	if unused >= k.due {
		k.Stage = Idle
	}
}

// An idleSubject is a group, or else a pod.
type idleSubject struct {
	group *Group
	pod   *Pod
}

func (s idleSubject) clock() *idleClock {
	if s.group != nil {
		return &s.group.idleClock
	}
	return &s.pod.idleClock
}

// running includes the pods whose eviction may yet be refused.
func (s idleSubject) running() iter.Seq[*Pod] {
	all := slices.Values([]*Pod{s.pod})
	if s.group != nil {
		all = maps.Keys(s.group.members)
	}
	return func(yield func(*Pod) bool) {
		for p := range all {
			if p.Phase.onNode() && !p.Spec.Terminating && p.Group == s.group && !yield(p) {
				return
			}
		}
	}
}

// unused returns the least PodSpec.Unused of the pods that have cards.
func (s idleSubject) unused() (least time.Duration) {
	for p := range s.running() {
		switch unused := p.Spec.Unused; {
		case len(p.Claim.Charges) == 0:
		case unused <= 0 || p.Spec.Node == "":
			return 0
		case least == 0 || unused < least:
			least = unused
		}
	}
	return least
}

// terms returns the most lenient policy of the pods, whether all were warned earlier, and when the first started.
func (s idleSubject) terms() (policy quota.IdlePolicy, warned bool, started time.Time) {
	first := true
	for p := range s.running() {
		own := p.Queue.IdlePolicy()
		if p.exempt || own.Action == quota.YieldIdle && p.Queue.Protection().NeverEvict {
			own.Action = quota.WarnIdle
		}
		if first {
			policy, warned, started, first = own, true, p.Started, false
		}
		if own.After == 0 || policy.After == 0 {
			policy = quota.IdlePolicy{}
		} else {
			policy = quota.IdlePolicy{After: max(policy.After, own.After), Action: min(policy.Action, own.Action)}
		}
		if warned = warned && p.Spec.Warned; p.Started.Before(started) {
			started = p.Started
		}
	}
	return policy, warned, started
}

// idleChanged has the pod reviewed, with its group, if it has or had unused cards.
func (c *Cluster) idleChanged(p *Pod) {
	s := idleSubject{p.Group, p}
	k := s.clock()
	if k.marked = k.marked || p.Idle || p.IdleState.Stage != NotIdle; k.marked || p.Spec.Unused > 0 {
		c.queueIdleReview(s)
	}
}

func (c *Cluster) queueIdleReview(s idleSubject) {
	if k := s.clock(); !k.queued {
		k.queued, c.idleReviews = true, append(c.idleReviews, s)
	}
}

// idlePoliciesChanged has every pod with unused cards reviewed, for when the queues have changed.
func (c *Cluster) idlePoliciesChanged() {
	var unused []*Pod
	for _, p := range c.pods {
		if p.Spec.Unused > 0 {
			unused = append(unused, p)
		}
	}
	slices.SortFunc(unused, ByAge)
	for _, p := range unused {
		c.idleChanged(p)
	}
}

// An IdleReview is what is to be done about a pod on its own, or a group, whose use of its cards has changed.
type IdleReview struct {
	IdleState
	// Group is nil for a pod on its own.
	Group *Group
	// Unused is how long the cards have been so, and Left how much longer they may be until the stage is Idle.
	Unused, Left time.Duration
	// Tell holds the pods for which the state is new, and Evict those whose time is up. Both are oldest first.
	Tell, Evict []*Pod
}

// NextIdleReview reports false if there is nothing to review.
func (c *Cluster) NextIdleReview() (IdleReview, bool) {
	if len(c.idleReviews) == 0 {
		return IdleReview{}, false
	}
	s := c.idleReviews[0]
	c.idleReviews[0], c.idleReviews = idleSubject{}, c.idleReviews[1:]
	k, unused := s.clock(), s.unused()
	if k.queued = false; unused == 0 && !k.marked {
		return IdleReview{}, true
	}
	grew, idle := unused > k.unused, false
	if k.marked = true; unused == 0 {
		*k = idleClock{}
	} else {
		policy, warned, started := s.terms()
		k.advance(policy, unused, warned)
		idle = k.Stage == Idle || unused >= min(c.Now.Sub(started)/runPerPause, longestPause)
	}
	review := IdleReview{IdleState: k.IdleState, Group: s.group, Unused: unused, Left: max(k.due-unused, 0)}
	// Only a new measurement evicts. So one that was refused is tried again with the next, if there is a next.
	evict := grew && k.Stage == Idle && k.Action == quota.EvictIdle
	for p := range s.running() {
		c.markIdle(p, idle, k.Stage == Idle && k.Action == quota.YieldIdle)
		// A new member must not make a pod that is being evicted as idle look busy. Spare has it reviewed again.
		if p.IdleState != k.IdleState && (p.Phase != Leaving || k.Stage != NotIdle) {
			p.IdleState, review.Tell = k.IdleState, append(review.Tell, p)
		}
		if evict = evict && !c.Now.Before(p.SparedUntil); evict && p.Phase == Placed {
			review.Evict = append(review.Evict, p)
		}
	}
	if !evict {
		review.Evict = nil
	}
	slices.SortFunc(review.Tell, ByAge)
	slices.SortFunc(review.Evict, ByAge)
	return review, true
}

func (c *Cluster) markIdle(p *Pod, idle, yields bool) {
	if idle == p.Idle && yields == p.Yields {
		return
	}
	if yields {
		// A preemptor must look again at the nodes where it found no victim.
		c.PriorityGeneration++
		c.Notify(RoomFreed)
	}
	c.index(p, -1)
	p.Idle, p.Yields = idle, yields
	c.index(p, 1)
	c.Notify(UsageChanged)
}
