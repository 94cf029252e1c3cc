package plan

import (
	"slices"

	"github.com/kerf-sh/kerf/allocator/internal/device"
	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/quota"
	"github.com/kerf-sh/kerf/allocator/internal/state"
)

// findOutranked lists the reservations for room first, in the cluster's order, as roomKey expects.
func (s *Search) findOutranked() {
	c, lead := s.cluster, s.job.Lead
	for _, list := range [...][]*state.Reservation{c.RoomReservations(), c.QuotaReservations(lead.Queue), c.NominationsBelow(lead.Priority), c.MemberReservations()} {
		s.ledger.Budget.Spend(len(list))
		for _, r := range list {
			if r.Job != s.job && s.outranks(r) {
				s.outranked = append(s.outranked, r)
			}
		}
	}
	s.outranked = append(s.outranked, c.KeptEmpty()...)
}

// outranks reports whether the job may take what is reserved for another.
func (s *Search) outranks(r *state.Reservation) bool {
	j, lead := s.job, s.job.Lead
	byPriority := quota.PriorityDecides(lead.Queue, r.Queue)
	switch {
	case byPriority && lead.Priority > r.Priority:
		return true
	case r.Kind == state.Nomination:
		return false
	case r.Kind == state.ForMembers:
		return r.Job.Gang == lead.Group || s.mayReclaimFrom(r)
	case j.Nominated():
		return true
	case r.Repairing:
		return false
	case j.Repairing():
		return !byPriority || lead.Priority == r.Priority
	case lead.Queue == r.Queue || byPriority && lead.Priority < r.Priority:
		return false
	case lead.Queue.Protection().Priority != r.Queue.Protection().Priority:
		return quota.GoesFirst(lead.Queue, r.Queue) || s.mayReclaimFrom(r)
	}
	// A reservation shields a large job from small ones, and not a rich queue from a poor one.
	queues := s.cluster.Queues
	return quota.Poorer(lead.Queue, r.Queue) && queues.DominantShare(s.cluster.Cost(j)) >= queues.DominantShare(r.Cost) || s.mayReclaimFrom(r)
}

func (s *Search) mayReclaimFrom(r *state.Reservation) bool {
	transfer := quota.Transfer{Taker: s.job.Lead.Queue, Giver: r.Queue, Gained: s.cluster.Cost(s.job), Guarantor: s.guarantors().any()}
	return s.job.Lead.Eviction >= state.MayReclaim && transfer.Grounds() != quota.NoGrounds
}

func (s *Search) boundBy(r *state.Reservation) bool {
	return r.Job != s.job && !slices.Contains(s.outranked, r)
}

// competes reports whether another job's reservation is on nodes that this one could use.
func (s *Search) competes(r *state.Reservation) bool {
	return r.Job != s.job && slices.ContainsFunc(r.Assignments, func(a state.Assignment) bool { return s.suits(s.ledger.Node(a.Node)) })
}

func (s *Search) suits(node *ledger.Node) bool {
	return node != nil && slices.ContainsFunc(s.job.Classes, func(class *state.Class) bool { return class.Head().Shape.Suits(node) })
}

// Rival returns a reservation that keeps the job from nodes that it could use, or nil.
func (s *Search) Rival() *state.Reservation {
	for _, r := range s.cluster.RoomReservations() {
		if s.boundBy(r) && s.competes(r) {
			return r
		}
	}
	return nil
}

// DueRoom reports whether the job is the first in the fair order to be kept from the nodes that it could use,
// and has seen a pod leave one of them. Where nothing ends, a reservation would only keep cards idle.
func (s *Search) DueRoom() bool {
	if s.Rival() != nil {
		return false
	}
	for node := range s.cluster.NodesLeftSince(s.job.BlockedAt) {
		if s.suits(node) {
			return true
		}
	}
	return s.job.Repairing()
}

// Reserve finds where the job will fit soonest.
func (s *Search) Reserve() (Plan, *Blocker) {
	defer s.txn.Rollback(0)
	if s.lift(); s.job.Lead.Group != nil {
		for _, p := range s.job.Lead.Group.PlacedMembers() {
			s.txn.Pin(p)
		}
	}
	how := strategy{policy: ledger.Soonest, horizon: device.Soon, ignorePreferences: true}
	blocker := s.assemble(reserving, how)
	if blocker != nil && blocker.Kind != Unfinished {
		how.horizon = device.Ever
		blocker = s.arrange(reserving, how, s.assemble(reserving, how))
	}
	if blocker != nil {
		return Plan{}, blocker
	}
	plan := Plan{Assignments: s.txn.Assignments()}
	if own := s.job.Reservation; own == nil || own.Kind != state.ForRoom {
		plan.Displaced = slices.DeleteFunc(slices.Clone(s.cluster.RoomReservations()), func(r *state.Reservation) bool { return !s.competes(r) })
	}
	return plan, nil
}

// quotaRivals returns the others' reservations that count against the limit, nominations aside.
func (s *Search) quotaRivals(excess *quota.Excess) []*state.Reservation {
	return slices.DeleteFunc(slices.Concat(s.cluster.RoomReservations(), s.cluster.QuotaReservations(excess.Queue)),
		func(r *state.Reservation) bool {
			return r.Job == s.job || !r.Queue.Under(excess.Queue) || excess.Cards != nil && !s.wantsModelsOf(r, excess)
		})
}

// wantsModelsOf reports whether a reservation is of a model under the limit, or of another that the job can use.
func (s *Search) wantsModelsOf(r *state.Reservation, excess *quota.Excess) bool {
	return excess.Counts(r.Cost, r.Cards) || slices.ContainsFunc(s.job.Classes, func(class *state.Class) bool {
		return slices.ContainsFunc(s.cluster.ModelCosts(class), func(m ledger.ModelCost) bool { return r.Cards[m.Model] != ledger.Totals{} })
	})
}

// DueQuota reports whether the job is the first in the fair order to be kept out by the limit, and has seen a pod leave
// its queue. An elastic member never is: its gang runs without it.
func (s *Search) DueQuota(excess *quota.Excess) bool {
	j := s.job
	return (j.Gang != nil || j.Lead.Group == nil) && excess.Other == "" && excess.More <= excess.Limit() &&
		(j.Reservation != nil || s.cluster.QueueLeftSince(excess.Queue, j.BlockedAt)) && !slices.ContainsFunc(s.quotaRivals(excess), s.boundBy)
}

// ReserveQuota checks that the job would fit if its queues and the nodes were empty. Its plan says where, unless
// the job's reservation stands as it is.
func (s *Search) ReserveQuota(excess *quota.Excess) (Plan, *Blocker) {
	plan := Plan{Displaced: s.quotaRivals(excess)}
	if own := s.job.Reservation; own == nil || own.Kind != state.ForQuota || s.memory.withinLimitsIn != s.cluster.NodeGeneration {
		defer s.txn.Rollback(0)
		s.txn.LiftAll()
		s.txn.Discount(s.job.Lead.Queue, func(u *quota.Usage) ledger.Totals { return u.Staying.Plus(u.Leaving) })
		if blocker := s.assemble(testingLimits, strategy{policy: ledger.BestFit, horizon: device.Ever, ignorePreferences: true}); blocker != nil {
			return Plan{}, blocker
		}
		plan.Assignments, s.memory.withinLimitsIn = s.txn.Assignments(), s.cluster.NodeGeneration
	}
	return plan, nil
}

// Feasible turns a blocker of the kind NoRoom into NeverFits, if the job would not fit even were every pod gone that can end.
func (s *Search) Feasible(blocker *Blocker) *Blocker {
	if blocker.Kind != NoRoom || s.memory.feasibleIn == s.cluster.NodeGeneration || s.job.Repairing() {
		return blocker
	}
	needs := s.memory.signature
	feasible, known := s.sharedFeasible()[needs]
	if !known {
		defer s.txn.Rollback(0)
		s.txn.LiftAll()
		how := strategy{policy: ledger.BestFit, horizon: device.Ever, ignorePreferences: true, nodesOnly: true}
		failed := s.arrange(testingNodes, how, s.assemble(testingNodes, how))
		if failed.Is(Unfinished) {
			return failed
		}
		// An elastic member may be kept out only by the rest of its role, which can end.
		if feasible = failed == nil || s.job.Gang == nil && needs == (Signature{}); needs != (Signature{}) && !s.Resumed() {
			s.sharedFeasible()[needs] = feasible
		}
	}
	if !feasible {
		return &Blocker{Kind: NeverFits, Misfit: blocker.Misfit}
	}
	s.memory.feasibleIn = s.cluster.NodeGeneration
	return blocker
}
