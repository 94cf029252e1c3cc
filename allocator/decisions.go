package allocator

import (
	"time"

	"github.com/kerf-sh/kerf/allocator/internal/explain"
	"github.com/kerf-sh/kerf/allocator/internal/state"
)

// Decisions is what one call of Schedule decided. The allocator already counts it all as done.
type Decisions struct {
	Placements []Placement
	// Nominations must be recorded before Evictions are carried out, so that a restart forgets neither.
	Nominations []Nomination
	Evictions   []Eviction
	Waits       []Wait
	// Survivors have outlived a member of their gang that succeeded and was removed. Record that, and set Pod.Survivor
	// from then on, or the next allocator will find their gang broken and evict them.
	Survivors []*Pod
	// IdleNotices are for the pods' owners, in order.
	IdleNotices []IdleNotice
	// MovesChanged says that Allocator.Moves has changed. Store its result before any eviction for Consolidation is carried out.
	MovesChanged bool
	EndedMoves   []Move
	// GangWaits holds how long each gang that has just started had waited.
	GangWaits []time.Duration
	// CostliestJob names the job that took the most work, if that was much.
	CostliestJob string
	// More says that Schedule stopped early. Otherwise nothing can change before NextDeadline
	// (never, if that is zero) unless the allocator is told something.
	More         bool
	NextDeadline time.Time
}

// A Placement is to be bound. Report the outcome with SetPod, or with Unplace if it certainly failed.
type Placement struct {
	Pod    *Pod
	Node   string
	Shares []Share
	// Queue is the queue that was charged.
	Queue string
}

// A Nomination says on which node room is being made for a pod. It stands while the pod waits as Preempting.
type Nomination struct {
	Pod  *Pod
	Node string
}

// An Eviction is to be carried out. Report a refusal with Spare.
type Eviction struct {
	Pod     *Pod
	Cause   Cause
	Message string
	// CardSeconds is the GPU time that is lost: how long the pod has run, times the cards that it has, in fractions.
	CardSeconds float64
}

// A Cause is why a pod is evicted.
type Cause string

// The causes of eviction.
const (
	Preemption Cause = "preemption"
	Reclaim    Cause = "reclaim"
	BrokenGang Cause = "broken-gang"
	// Consolidation is the cause of a Move's eviction.
	Consolidation Cause = "consolidation"
	// IdleTimeout follows from EvictIdle, and IdleYield from YieldIdle.
	IdleTimeout Cause = "idle"
	IdleYield   Cause = "yield"
)

// A Wait says why a pod has no place.
type Wait struct {
	Pod     *Pod
	Reason  Reason
	Message string
}

// A Reason is the kind of a wait.
type Reason = state.Reason

// The reasons for waiting. Only Unschedulable can be ended by another node.
const (
	Unschedulable     = explain.Unschedulable
	QueueLimit        = explain.QueueLimit
	QueueUnavailable  = explain.QueueUnavailable
	GroupUnavailable  = explain.GroupUnavailable
	WaitingForMembers = explain.WaitingForMembers
	GroupFailed       = explain.GroupFailed
	Preempting        = explain.Preempting
	NamespaceQuota    = explain.NamespaceQuota
)
