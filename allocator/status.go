package allocator

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/kerf-sh/kerf/allocator/internal/explain"
	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/pending"
	"github.com/kerf-sh/kerf/allocator/internal/quota"
	"github.com/kerf-sh/kerf/allocator/internal/state"
)

// GroupStatus is the state of a group that has been set.
type GroupStatus struct {
	ID, Revision               string
	Queue                      string
	Placed, Waiting, Succeeded int
	// Complete says that the group has its minimum.
	Complete bool
	Attempts int
	// Reason and Message say why members wait, or why the group failed.
	Reason  Reason
	Message string
}

// ChangedGroups returns the groups whose status may have changed since the last call.
func (a *Allocator) ChangedGroups() []GroupStatus {
	var statuses []GroupStatus
	for g := range a.unreported {
		if g.Defined {
			statuses = append(statuses, statusOf(g))
		}
	}
	clear(a.unreported)
	return statuses
}

func statusOf(g *state.Group) GroupStatus {
	status := GroupStatus{
		ID: g.ID, Revision: g.Spec.Revision, Queue: g.QueueName(), Placed: g.Placed, Waiting: g.Waiting,
		Succeeded: g.Succeeded + g.Retired, Complete: g.Complete(), Attempts: g.Attempts,
	}
	switch {
	case g.Spec.Problem != "":
		status.Reason, status.Message = GroupUnavailable, g.Spec.Problem
	case g.Failure != "":
		status.Reason, status.Message = GroupFailed, g.Failure
	case g.Waiting > 0:
		status.Reason, status.Message = g.Told().Reason, g.Told().Message
	case !status.Complete:
		status.Reason, status.Message = WaitingForMembers, explain.MissingMembers(g)
	}
	return status
}

// QueueStatus is the state of a queue and those below it.
type QueueStatus struct {
	Name string
	// Spec is nil for a queue that has not been set.
	Spec             *Queue
	Granted          Totals
	Share, FairShare float64
	Placed, Waiting  int
	// Message says why the queue cannot be used, or which limit blocks its pods.
	Message string
	// Warning says that its guarantee cannot be kept beside the others, or that it has a quota of a model that no card is.
	Warning    string
	Protection Protection
	// PastShare is the dominant share of its past use, and 0 without Config.FairShareHalfLife.
	PastShare float64
	// These are pointers, so that statuses stay comparable.
	cards *[]CardStatus
	other *map[string]int64
}

// A CardStatus is a quota by model, and how many such cards the queue holds.
type CardStatus struct {
	CardQuota
	Granted float64
}

// Cards returns one for each of Spec.Cards.
func (s QueueStatus) Cards() []CardStatus {
	if s.cards == nil {
		return nil
	}
	return *s.cards
}

// OtherGranted returns what the queue has of each of Spec.OtherLimits.
func (s QueueStatus) OtherGranted() map[string]int64 {
	if s.other == nil {
		return nil
	}
	return *s.other
}

// A Summary describes the cluster as of the last call of Schedule.
type Summary struct {
	Capacity Totals
	Queues   []QueueStatus
	// OldestGangSince is when the longest-waiting gang began to wait, or zero.
	OldestGangSince time.Time
	// Kept is the room for pods that groups with MinResources have yet to make.
	Kept Totals
	// EmptiedNodes counts the nodes that moves have emptied, and that are kept so.
	EmptiedNodes int
}

// Summary costs time in proportion to the number of queues, groups and kinds of waiting pod.
func (a *Allocator) Summary() Summary {
	summary := Summary{EmptiedNodes: len(a.cluster.KeptEmpty()), Capacity: a.cluster.Ledger.Capacity()}
	for _, r := range a.cluster.MemberReservations() {
		summary.Kept = summary.Kept.Plus(r.Cost)
	}
	limited := map[string]string{}
	for class := range a.cluster.Classes() {
		if told := &class.Job().Told; told.Reason == QueueLimit {
			limited[class.Queue.Name] = max(limited[class.Queue.Name], told.Message)
		}
		oldest := &summary.OldestGangSince
		if g := class.Group; g != nil && g.Failure == "" && !g.WaitingSince.IsZero() && (oldest.IsZero() || g.WaitingSince.Before(*oldest)) {
			*oldest = g.WaitingSince
		}
	}
	overcommits := a.cluster.Queues.Overcommits(a.cluster.Ledger.CardsByModel)
	for _, q := range a.cluster.Queues.All() {
		granted := q.Staying.Plus(q.Leaving)
		status := QueueStatus{
			Name: q.Name, Granted: granted, Share: a.cluster.Queues.DominantShare(granted), FairShare: q.FairShare(),
			Placed: q.Placed, Waiting: q.Waiting, Message: cmp.Or(q.Problem(), limited[q.Name]),
			Protection: *q.Leaf().Protection(), PastShare: q.PastShare(),
		}
		if overcommit, ok := overcommits[q]; ok {
			status.Warning = explain.Overcommit(overcommit)
		}
		for _, account := range q.CardAccounts() {
			status.cards = new(append(status.Cards(), CardStatus{account.CardQuota, account.Granted()}))
		}
		if q.Defined {
			status.Spec, status.other = new(q.Spec), otherGranted(q)
		}
		summary.Queues = append(summary.Queues, status)
	}
	return summary
}

func otherGranted(q *quota.Queue) *map[string]int64 {
	if len(q.Spec.OtherLimits) == 0 {
		return nil
	}
	granted := map[string]int64{}
	for name := range q.Spec.OtherLimits {
		granted[name] = q.ChargedOther(name)
	}
	return &granted
}

// maxStrandedShapes bounds the work of FragmentedMiB.
const maxStrandedShapes = 32

// FragmentedMiB returns the free memory of the cards that can take no share of any pod that waits for room, judged by
// the smallest few kinds of them. Pods that would not fit an empty cluster do not count, nor nodes that none could use.
// It visits every card.
func (a *Allocator) FragmentedMiB() int64 {
	byShape := map[ledger.ShapeKey]*state.Class{}
	for class := range a.cluster.Classes() {
		j, shape := class.Job(), class.Head().Shape
		if len(shape.Asks) > 0 && j.Told.Reason == Unschedulable && !pending.AwaitsOnly(j, state.NodesChanged) {
			byShape[shape.Key] = class
		}
	}
	var shapes []*ledger.Shape
	for _, class := range slices.SortedFunc(maps.Values(byShape), func(x, y *state.Class) int {
		return cmp.Compare(a.cluster.CostOf(x)[CardMemoryMiB], a.cluster.CostOf(y)[CardMemoryMiB])
	})[:min(len(byShape), maxStrandedShapes)] {
		shapes = append(shapes, class.Head().Shape)
	}
	if len(shapes) == 0 {
		return 0
	}
	defer a.cluster.Txn().Rollback(0)
	a.cluster.Txn().LiftAll()
	return a.cluster.Ledger.Stranded(shapes)
}
