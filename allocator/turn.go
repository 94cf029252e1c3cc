package allocator

import (
	"slices"
	"time"

	"github.com/kerf-sh/kerf/allocator/internal/explain"
	"github.com/kerf-sh/kerf/allocator/internal/pending"
	"github.com/kerf-sh/kerf/allocator/internal/plan"
	"github.com/kerf-sh/kerf/allocator/internal/quota"
	"github.com/kerf-sh/kerf/allocator/internal/state"
)

// turn tries a job, which is then placed, parked or suspended.
func (a *Allocator) turn(e *pending.Entry) {
	defer a.catchUp()
	a.cluster.Ledger.Budget.Spend(pending.TurnSteps)
	if blocker := a.planner.Check(e.Job); blocker != nil {
		a.cluster.EndReservation(e.Job)
		a.tell(e, nil, blocker)
		a.pending.Park(e, 0, blocker)
		return
	}
	if !a.pending.AttemptDue(e) {
		a.pending.Park(e, 0)
		return
	}
	if a.cluster.ExpireReservation(e.Job) {
		a.pending.Rest(e)
	}
	search := a.planner.Begin(e.Job, &e.Memory, workBudget)
	if a.replace(e, search) {
		return
	}
	blocker := a.place(e, search)
	mayFit := blocker.Is(plan.Unfinished) && search.MayFit()
	switch {
	case blocker == nil || blocker.Kind == plan.Unfinished:
	case e.Job.Gang != nil && e.Job.Patience().Attempts > 0:
		a.countAttempt(e, search, blocker)
	default:
		blocker = a.makeRoom(e, search, blocker)
	}
	if steps := search.Steps(); steps > a.mostSteps {
		a.mostSteps, a.out.CostliestJob = steps, e.Job.Name()
	}
	if search.End(blocker); blocker.Is(plan.Unfinished) {
		a.pending.Suspend(e, search.Steps(), mayFit)
	}
}

// place starts the job if it fits now.
func (a *Allocator) place(e *pending.Entry, search *plan.Search) *plan.Blocker {
	j := e.Job
	found, blocker := search.Place()
	if blocker.Arrangeable() && (j.Patience().Attempts > 0 || a.pending.Due(e, &e.Arrangement)) {
		if found, blocker = search.Arrange(blocker); blocker != nil {
			a.pending.BackOff(e, &e.Arrangement, search, time.Time{})
		}
	}
	if blocker == nil {
		a.start(e, found.Assignments)
	}
	return blocker
}

func (a *Allocator) start(e *pending.Entry, assignments []state.Assignment) {
	j := e.Job
	if g := j.Gang; g != nil && g.Minimum > 1 {
		a.out.GangWaits = append(a.out.GangWaits, a.cluster.Now.Sub(g.WaitingSince))
	}
	a.cluster.Txn().Commit(j, assignments)
	a.out.Placements = appendPlacements(a.out.Placements, assignments)
	e.Preemption = pending.Backoff{}
}

func appendPlacements(placements []Placement, assignments []state.Assignment) []Placement {
	for _, a := range assignments {
		if !a.Pod.Placeholder {
			placements = append(placements, Placement{&a.Pod.Spec, a.Node, a.Shares, a.Pod.Queue.Name})
		}
	}
	return placements
}

// countAttempt is for a gang that makes a set number of attempts, and neither evicts nor reserves.
func (a *Allocator) countAttempt(e *pending.Entry, search *plan.Search, blocker *plan.Blocker) {
	g := e.Job.Gang
	if a.unreported[g] = struct{}{}; g.CountAttempt(a.cluster.Now) {
		g.Fail(explain.OutOfAttempts(g, explain.Message(a.cluster, e.Job, search, blocker)))
		blocker = &plan.Blocker{Kind: plan.GroupFailed}
	} else {
		e.RetryAt(g.NextAttempt)
	}
	a.tell(e, search, blocker)
	a.pending.Park(e, 0)
}

// makeRoom has a job that found no place evict or move others, or else reserve what they will free. Unless a search
// is unfinished, it then parks the job. It returns what the job waits for.
func (a *Allocator) makeRoom(e *pending.Entry, search *plan.Search, blocker *plan.Blocker) *plan.Blocker {
	// The costlier searches back off by themselves, so a retry costs about what Place did.
	j, retrySteps := e.Job, search.StepsThisTurn()
	if j.BlockedAt == 0 {
		j.BlockedAt = a.cluster.Inputs
	}
	blocker = search.Feasible(blocker)
	// A pod of the job's own queue that is moved for it counts twice against their limit, until it has left.
	mayEvict := search.MayEvictFor(blocker) || j.Nominated() && blocker.Kind == plan.OverLimit && search.NominationStands()
	if !j.Nominated() {
		j.SetOwed(mayEvict && len(search.Owed()) > 0, a.cluster.Now)
	}
	var noVictims, noMoves, noReservation *plan.Blocker
	if mayEvict {
		if noVictims = a.preempt(e, search); !noVictims.Is(plan.Unfinished) {
			noMoves = a.consolidate(e, search, blocker)
		}
	}
	switch {
	case blocker.Kind == plan.Unfinished || noVictims.Is(plan.Unfinished) || noMoves.Is(plan.Unfinished):
		return &plan.Blocker{Kind: plan.Unfinished}
	case blocker.Kind == plan.NeverFits:
		a.cluster.EndReservation(j)
	case mayEvict && j.Nominated():
		blocker = &plan.Blocker{Kind: plan.VictimsLeaving, Excess: blocker.Excess}
	case blocker.Excess != nil:
		noReservation = a.reserveQuota(e, search, blocker.Excess)
	default:
		noReservation = a.reserveRoom(e, search)
	}
	if noReservation.Is(plan.Unfinished) {
		return noReservation
	}
	if search.MetRules() {
		a.cluster.Separate(j)
	}
	if search.Resumed() && search.Generation() != a.cluster.Generation {
		a.pending.RetrySoon(e)
	}
	a.tell(e, search, blocker)
	a.pending.Park(e, retrySteps, blocker, noVictims, noMoves, noReservation, search.RulesInTheWay(blocker))
	return blocker
}

// preempt nominates the job and evicts its victims, unless it returns a blocker or the search is not due.
func (a *Allocator) preempt(e *pending.Entry, search *plan.Search) *plan.Blocker {
	j := e.Job
	switch {
	case j.Nominated() && search.NominationStands():
		return nil
	case j.Nominated() || slices.ContainsFunc(j.Members, func(p *state.Pod) bool { return p.Spec.Nominated }):
	case !search.HasPossibleVictims():
		return nil
	case !a.pending.Due(e, &e.Preemption):
		return search.NoVictims()
	}
	found, blocker := search.Preempt()
	if blocker.Is(plan.Unfinished) {
		return blocker
	}
	if j.ForgetEarlierNomination(); blocker != nil {
		if j.Nominated() {
			a.cluster.EndReservation(j)
		}
		a.pending.BackOff(e, &e.Preemption, search, blocker.Until)
		return blocker
	}
	a.nominate(j, found.Assignments)
	for _, victim := range found.Victims {
		switch {
		case victim.Yields:
			a.evict(victim, j, IdleYield, explain.Yielded(j))
		case quota.PriorityDecides(j.Lead.Queue, victim.Queue):
			a.evict(victim, j, Preemption, explain.Preempted(j))
		default:
			a.evict(victim, j, Reclaim, explain.Reclaimed(j))
		}
	}
	a.pending.Reorder()
	return nil
}

func (a *Allocator) nominate(j *state.Job, assignments []state.Assignment) {
	a.cluster.Reserve(j, state.Nomination, assignments)
	for _, made := range assignments {
		if !made.Pod.Placeholder {
			a.out.Nominations = append(a.out.Nominations, Nomination{&made.Pod.Spec, made.Node})
		}
	}
}

// mayReserve reports whether the job's policy, and what became of its last reservation, let it make one now.
func (a *Allocator) mayReserve(e *pending.Entry) bool {
	// Who outranks whom is no total order, so without the second test three jobs could displace each other for ever.
	return e.Job.Patience().Attempts == 0 && e.Job.DisplacedAt != a.cluster.Inputs && a.pending.Rested(e)
}

func (a *Allocator) reserveRoom(e *pending.Entry, search *plan.Search) *plan.Blocker {
	if r := e.Job.Reservation; (r == nil || r.Kind != state.ForRoom) && (!a.mayReserve(e) || !search.DueRoom() || !a.pending.Due(e, &e.Reservation)) {
		return nil
	}
	found, blocker := search.Reserve()
	return a.reserve(e, search, state.ForRoom, found, blocker)
}

// reserveQuota keeps for the job what frees up under a limit, which smaller pods would otherwise take for ever.
func (a *Allocator) reserveQuota(e *pending.Entry, search *plan.Search, excess *quota.Excess) *plan.Blocker {
	if e.Job.Nominated() || !search.DueQuota(excess) {
		a.cluster.EndReservation(e.Job)
		return nil
	}
	if e.Job.Reservation == nil && (!a.mayReserve(e) || !a.pending.Due(e, &e.Reservation)) {
		return nil
	}
	found, blocker := search.ReserveQuota(excess)
	return a.reserve(e, search, state.ForQuota, found, blocker)
}

func (a *Allocator) reserve(e *pending.Entry, search *plan.Search, kind state.ReservationKind, found plan.Plan, blocker *plan.Blocker) *plan.Blocker {
	if blocker == nil {
		a.cluster.Displace(found.Displaced)
		a.cluster.Reserve(e.Job, kind, found.Assignments)
	} else if blocker.Kind != plan.Unfinished {
		a.pending.BackOff(e, &e.Reservation, search, time.Time{})
		a.cluster.EndReservation(e.Job)
	}
	return blocker
}

// tell adds a Wait for each of the job's pods that has not heard the latest explanation.
func (a *Allocator) tell(e *pending.Entry, search *plan.Search, blocker *plan.Blocker) {
	j, reason := e.Job, explain.Reason(blocker)
	refresh := reason != j.Told.Reason || a.pending.RefreshDue(e)
	if refresh {
		j.Told = state.Told{At: a.cluster.Now, Generation: a.cluster.Generation}
		j.Told.Reason, j.Told.Message = reason, explain.Message(a.cluster, j, search, blocker)
		if reason == Unschedulable && j.Gang == nil {
			j.Told.Oldest, j.Told.Rest = explain.BeyondLimit(a.cluster, j.Lead)
		}
		if g := j.Lead.Group; g != nil && g.Defined {
			a.unreported[g] = struct{}{}
		}
	}
	a.cluster.Tell(j, refresh, func(p *state.Pod) { a.out.Waits = append(a.out.Waits, Wait{&p.Spec, p.Told.Reason, p.Told.Message}) })
}
