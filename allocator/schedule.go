package allocator

import (
	"slices"

	"github.com/kerf-sh/kerf/allocator/internal/explain"
	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/state"
)

// workBudget is the steps, of about a tenth of a microsecond, after which a search stops and a round starts no other.
const workBudget = 100_000

// Schedule runs one round: it tries the waiting pods in their fair order, until all have been tried, maxPlacements have
// been placed, or it has done some tens of milliseconds of work. A gang is never cut short, so there may be more placements.
func (a *Allocator) Schedule(maxPlacements int) Decisions {
	// 1. Take in what has changed, and wake the jobs that it may help.
	a.mostSteps = workBudget / 10
	a.pending.BeginRound(a.cluster.Refresh())
	a.catchUp()

	// 2. Go on with one search that an earlier round left unfinished.
	if maxPlacements > 0 {
		if entry := a.pending.Resume(); entry != nil {
			a.turn(entry)
		}
	}

	// 3. Give the active jobs their turns.
	budget := &a.cluster.Ledger.Budget
	end, fruitless := budget.Spent()+workBudget, int64(0)
	for entry := a.pending.Next(); entry != nil && len(a.out.Placements) < maxPlacements && budget.Spent() < end; entry = a.pending.Next() {
		placed, spent := len(a.out.Placements), budget.Spent()
		if a.turn(entry); len(a.out.Placements) <= placed {
			fruitless += budget.Spent() - spent
		}
	}

	// 4. If no job awaits its turn, empty a node that is lightly used.
	a.emptyNode()

	// 5. Note what the queues now hold, and say when the next round is due.
	a.cluster.Age()
	a.pending.EndRound(budget.Spent() >= end, len(a.out.Placements) > 0 && fruitless < workBudget/2)
	a.reportMoves()
	decisions := a.out
	decisions.More, decisions.NextDeadline, a.out = a.pending.Busy(), a.pending.NextDeadline(), Decisions{}
	return decisions
}

// catchUp reviews the moves, the idle pods and the groups that have changed, and then wakes jobs.
func (a *Allocator) catchUp() {
	a.nextMoveReview = a.cluster.ReviewMoves(a.config.Moves.KeepEmptyFor)
	for {
		a.reviewIdle()
		review, ok := a.cluster.NextReview(a.config.GangRepairTimeout)
		if !ok {
			break
		}
		g := review.Group
		if delete(a.unreported, g); g.Defined {
			a.unreported[g] = struct{}{}
		}
		a.pending.ReviewAt(g, review.Next)
		if a.out.Survivors = append(a.out.Survivors, review.Survivors...); review.TimedOut {
			g.Fail(explain.TimedOut(g))
		}
		if review.Keep != nil {
			a.cluster.Keep(review.Keep, a.planner.Keep(review.Keep))
		}
		if review.Release {
			message := explain.Released(g)
			for _, p := range g.PlacedMembers() {
				a.evict(p, nil, BrokenGang, message)
			}
		}
	}
	a.pending.Wake()
}

// evict makes room for a job, or for none if that is nil.
func (a *Allocator) evict(p *state.Pod, by *state.Job, cause Cause, message string) {
	// A placement that the caller has yet to hear of costs nothing to take back.
	if p.Spec.Node == "" {
		if i := slices.IndexFunc(a.out.Placements, func(made Placement) bool { return made.Pod == &p.Spec }); i >= 0 {
			a.out.Placements = slices.Delete(a.out.Placements, i, i+1)
			a.cluster.GiveWay(p, by)
			return
		}
	}
	a.cluster.Evict(p)
	lost := a.cluster.Ledger.CardsOf(&p.Claim) * max(a.cluster.Now.Sub(p.Started).Seconds(), 0)
	a.out.Evictions = append(a.out.Evictions, Eviction{&p.Spec, cause, message, lost})
}

// within returns nil for no budgets. Its test counts the round's earlier evictions too, since the caller has yet to hear of them.
func (a *Allocator) within(budgets Budgets) func([]*state.Pod) bool {
	if budgets == nil {
		return nil
	}
	return func(victims []*state.Pod) bool {
		all := make([]*Pod, 0, len(a.out.Evictions)+len(victims))
		for _, earlier := range a.out.Evictions {
			all = append(all, earlier.Pod)
		}
		for _, p := range victims {
			all = append(all, &p.Spec)
		}
		a.cluster.Ledger.Budget.Spend(5 * len(all))
		return budgets.Allow(all)
	}
}

// HasRoom reports whether some node has room for a waiting pod now, whatever its queue, its group and Rules say.
// It lets a caller that will not wait withdraw the pod, without the cost of reserving, preempting and explaining.
func (a *Allocator) HasRoom(id string) bool {
	a.cluster.Ledger.Learn()
	p := a.cluster.Pod(id)
	return p != nil && p.Phase == state.Waiting && a.cluster.Ledger.Best(ledger.Query{Shape: p.Shape, Policy: p.Class.Policy}) != nil
}
