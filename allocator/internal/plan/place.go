package plan

import (
	"github.com/kerf-sh/kerf/allocator/internal/device"
	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/quota"
	"github.com/kerf-sh/kerf/allocator/internal/state"
)

// Place finds the job a place now. It takes room that is reserved for others only if it may, and finds no other.
func (s *Search) Place() (Plan, *Blocker) {
	if len(s.outranked) > 0 && !s.job.Nominated() {
		if plan, blocker := s.placeOver(nil, placingAround); blocker == nil || blocker.Kind == Unfinished {
			return plan, blocker
		}
	}
	return s.placeOver(s.outranked, placing)
}

// MayFit is a quick test of whether Place could succeed. It may err toward true.
func (s *Search) MayFit() bool {
	defer s.txn.Rollback(0)
	s.lift()
	return s.roomInAll()
}

func (s *Search) placeOver(lifted []*state.Reservation, purpose purpose) (Plan, *Blocker) {
	// The limit comes first, so that a job that is short of both quota and room says quota.
	excess := s.overLimit()
	if excess != nil && len(lifted) == 0 && s.job.Reservation == nil {
		return Plan{}, &Blocker{Kind: OverLimit, Excess: excess}
	}
	key, shared := s.roomKey(lifted)
	if blocker := s.sharedNoRoom()[key]; blocker != nil && shared && excess == nil {
		return Plan{}, blocker
	}
	defer s.txn.Rollback(0)
	s.txn.Lift(s.job.Reservation)
	if s.txn.Lift(lifted...); s.job.Nominated() {
		s.discountLeaving()
	}
	if excess := s.overLimit(); excess != nil {
		return Plan{}, &Blocker{Kind: OverLimit, Excess: excess}
	}
	plan, blocker := s.placeMembers(purpose)
	if blocker.Is(NoRoom) && shared && !s.metRules && !s.metLimit && !s.Resumed() {
		s.sharedNoRoom()[key] = blocker
	}
	return plan, blocker
}

// discountLeaving is for a job that others were evicted for. Leaving pods and nominations stand for the same room.
// Were both counted, a preemptor whose victims have gone would wait for everyone else's.
func (s *Search) discountLeaving() {
	s.txn.Discount(s.job.Lead.Queue, func(u *quota.Usage) ledger.Totals { return u.Leaving.AtMost(u.Nominated) })
}

func (s *Search) placeMembers(purpose purpose) (plan Plan, blocker *Blocker) {
	if s.job.Gang == nil {
		blocker = s.once(attempt{purpose: purpose}, func() *Blocker {
			assignment, blocker := s.choose(s.job.Members[0], strategy{})
			if blocker == nil {
				plan.Assignments = []state.Assignment{assignment}
			}
			return blocker
		})
		return plan, blocker
	}
	// Others were evicted for these very members, and dearer ones might be evicted in turn.
	if !s.job.Nominated() || !s.moveIntoReservation() {
		if blocker = s.assemble(purpose, strategy{}); blocker.Is(Unfinished) || blocker != nil && !s.moveIntoReservation() {
			return Plan{}, blocker
		}
	}
	return Plan{Assignments: s.txn.Assignments()}, nil
}

// moveIntoReservation places the whole job exactly where room was kept for it, which a fresh search
// might not find again, or leaves no trace. It is free, as it cannot be resumed.
func (s *Search) moveIntoReservation() bool {
	if s.job.Reservation == nil {
		return false
	}
	defer s.ledger.Budget.Refund(s.ledger.Budget.Spent())
	if s.open() != nil {
		defer s.confineTo(s.job.Reservation.Assignments)()
	}
	start := s.txn.Checkpoint()
	if s.assignAll(s.job.Reservation.Assignments, strategy{}); s.job.Done() {
		return true
	}
	s.txn.Rollback(start)
	return false
}

// assignAll makes those of the assignments that the job needs and that can still be made.
func (s *Search) assignAll(assignments []state.Assignment, how strategy) {
	for _, a := range assignments {
		p, node := a.Pod, s.ledger.Node(a.Node)
		if s.job.Needs(p) && node != nil && s.ledger.Admits(p.Shape, how.horizon, node, a.Shares) &&
			s.exceeds(p, how, node, a.Shares) == nil && s.filterFor(p, how).reject(node) == "" {
			s.txn.Assign(a, how.horizon)
		}
	}
}

// A strategy is how places are chosen. The zero value is as the pods would like, and now.
type strategy struct {
	// policy overrides the pods' own.
	policy            ledger.Policy
	horizon           device.Horizon
	ignorePreferences bool
	// nodesOnly ignores Rules and limits, which may change while the nodes do not.
	nodesOnly bool
}

func (how strategy) query(p *state.Pod) ledger.Query {
	q := ledger.Query{Shape: p.Shape, Policy: how.policy, Horizon: how.horizon}
	if q.Policy == nil {
		q.Policy = p.Class.Policy
	}
	return q
}

// placeOne puts a pod in the best place for it.
func (s *Search) placeOne(p *state.Pod, how strategy) *Blocker {
	assignment, blocker := s.choose(p, how)
	if blocker == nil {
		s.txn.Assign(assignment, how.horizon)
	}
	return blocker
}

// choose returns the best place for a pod, or says why there is none.
func (s *Search) choose(p *state.Pod, how strategy) (state.Assignment, *Blocker) {
	q, filter := how.query(p), s.filterFor(p, how)
	var excess *quota.Excess
	if q.Shape, excess = s.shapeFor(p, how); q.Shape != nil && excess != nil {
		excess, s.metLimit = nil, true
	}
	if q.Shape != nil && s.fitsSomewhere(p, q) {
		for node := range filter.candidates(q) {
			var shares []device.Share
			if shares, excess = s.affordable(p, how, q, node); excess == nil {
				return state.Assignment{Pod: p, Node: node.Name, Shares: shares}, nil
			}
		}
	}
	if len(p.Shape.Asks) > 1 && s.ledger.Budget.Exhausted() {
		return state.Assignment{}, unfinished
	}
	blocker := &Blocker{Kind: NoRoom, Excess: excess, Misfit: &Misfit{Pod: p}, ByRules: filter.rejected, ByModel: q.Shape != nil && q.Shape != p.Shape}
	if c := s.confinementOf(p.TaskGroup); c != nil {
		blocker.Misfit.Confinement = *c
	}
	if excess != nil {
		blocker.Kind, s.metLimit = OverLimit, true
	} else if filter.rejected {
		blocker.Kind = RulesReject
	}
	return state.Assignment{}, blocker
}

// fitsSomewhere lets a shape that fitted nowhere be tried again on only the nodes that have changed. It then needs
// no ranking, of which the ledger keeps fewer than a backlog may have shapes.
func (s *Search) fitsSomewhere(p *state.Pod, q ledger.Query) bool {
	if q.Horizon != device.Now || len(q.Shape.Asks) > 1 || s.job.Reservation != nil || q.Shape != p.Shape {
		return s.ledger.Best(q) != nil
	}
	fits := p.Class.MisfitAt == 0 && s.ledger.Best(q) != nil
	if p.Class.MisfitAt != 0 {
		for node := range s.ledger.ChangedSince(p.Class.MisfitAt) {
			if fits = s.ledger.Fits(q, node); fits {
				break
			}
		}
	}
	if p.Class.MisfitAt = 0; !fits {
		p.Class.MisfitAt = s.ledger.Changes()
	}
	return fits
}
