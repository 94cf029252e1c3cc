package state

import (
	"cmp"
	"strings"
	"time"

	"github.com/kerf-sh/kerf/allocator/internal/device"
	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/quota"
)

// A Phase is where a pod is counted.
type Phase uint8

// An Absent pod is counted nowhere: it is gone, or a Txn has taken it away.
const (
	Absent Phase = iota
	Waiting
	Placed
	Leaving
	Succeeded
)

func (p Phase) onNode() bool { return p == Placed || p == Leaving }

// A Pod is a PodSpec with its place in the cluster.
type Pod struct {
	Phase Phase
	// Placeholder says that it is no pod. It stands for part of its group's MinResources, and then its Spec has only a Demand,
	// or holds the room of a moved pod's replacement.
	Placeholder bool
	// exempt says that no job may evict it.
	exempt bool
	// Idle says that it has no work in progress to lose, and Yields that it is the first victim of any job. See NextIdleReview.
	Idle, Yields bool
	// Priority is the pod's own, or its group's.
	Priority int32
	// NonPreemptible says that the pod or its group is marked so.
	NonPreemptible bool
	// Queue is a leaf, or nil for a pod of another scheduler.
	Queue *quota.Queue
	// Group and TaskGroup are nil for a pod on its own.
	Group     *Group
	TaskGroup *TaskGroup
	// Class, and Shape below, are set until the pod's placement is committed.
	Class *Class
	// Claim is what the pod takes of its node, and Cost what its queue is charged for that.
	Claim ledger.Claim
	Cost  ledger.Totals
	// Cards is Cost by model, where its queue has quotas of those.
	Cards ledger.ByModel
	Shape *ledger.Shape
	// Started is since when it has done work that an eviction would lose.
	Started time.Time
	// LeavingSince is when it was evicted, or first seen to be terminating.
	LeavingSince time.Time
	// SparedUntil is set when its eviction is refused.
	SparedUntil time.Time
	// ProtectedUntil is set when it starts in room that was reserved for it.
	ProtectedUntil time.Time
	// Told is why it was last said to wait.
	Told Explanation
	// IdleState is what it was last told of its unused cards. In a group, the idleClock is not used.
	IdleState IdleState
	idleClock idleClock
	Spec      PodSpec

	// shares are those of its latest Assignment.
	shares []device.Share
	// gaveWay counts the placements that were taken back for a preemptor, and gaveWayTo is the last such. See GiveWay.
	gaveWay   int
	gaveWayTo *Job
	position  int
	// namedSurvivor says that it has been among Review.Survivors.
	namedSurvivor bool
	// superseded says that it succeeded in an earlier run of its group.
	superseded bool
}

// A Reason is the kind of a wait.
type Reason string

// An Explanation says why a pod has no place.
type Explanation struct {
	Reason  Reason
	Message string
}

// PodOf returns the pod that a claim is for, or nil if it is a reservation's.
func PodOf(claim *ledger.Claim) *Pod {
	p, _ := claim.Owner.(*Pod)
	return p
}

// criticalPriority is where Kubernetes's system priority classes begin.
const criticalPriority = 2_000_000_000

// Evictable reports whether any job at all may evict the pod. One that a Txn has placed may not be.
func (p *Pod) Evictable() bool {
	return p.Phase == Placed && p.Class == nil && !p.exempt && !p.Queue.Protection().NeverEvict
}

// EvictableFrom returns when an Evictable pod has run for its queue's minimum, and is no longer spared.
func (p *Pod) EvictableFrom() time.Time {
	if minRun := p.Queue.Protection().MinRun; minRun > 0 && p.SparedUntil.Before(p.Started.Add(minRun)) {
		return p.Started.Add(minRun)
	}
	return p.SparedUntil
}

// BreaksGang reports whether the pod's gang cannot go on without it.
func (p *Pod) BreaksGang() bool {
	g := p.Group
	return g != nil && g.Minimum > 0 && (g.Present() <= g.Minimum || p.TaskGroup.Present() <= p.TaskGroup.MinMember || !g.Complete())
}

// QueueName returns the name of the queue that the pod is charged to, or "".
func (p *Pod) QueueName() string {
	if p.Queue == nil {
		return ""
	}
	return p.Queue.Name
}

// ByAge puts older pods first.
func ByAge(x, y *Pod) int {
	a, b := &x.Spec, &y.Spec
	if c := cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.Sequence, b.Sequence)); c != 0 {
		return c
	}
	return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.ID, b.ID))
}

// Before implements heap.Item.
func (p *Pod) Before(other *Pod) bool { return ByAge(p, other) < 0 }

// HeapPosition implements heap.Item.
func (p *Pod) HeapPosition() *int { return &p.position }
