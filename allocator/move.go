package allocator

import (
	"slices"
	"time"

	"github.com/kerf-sh/kerf/allocator/internal/explain"
	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/pending"
	"github.com/kerf-sh/kerf/allocator/internal/plan"
	"github.com/kerf-sh/kerf/allocator/internal/state"
)

type (
	// MoveConfig holds the settings for moving pods. With the zero value none is moved.
	MoveConfig = plan.MoveConfig
	// A Mobility says whether a pod may be restarted elsewhere to make room.
	Mobility = state.Mobility
	// A Move is the eviction of a pod for whose replacement room is reserved.
	Move = state.MoveRecord
	// A MoveOutcome is how a move has ended.
	MoveOutcome = state.Outcome
)

// Any Mobility but Fixed promises that the pod's Run makes another like it once it has been evicted.
const (
	Fixed            = state.Fixed
	MovableIfQueueIs = state.MovableIfQueueIs
	Movable          = state.Movable
)

// The outcomes of a move.
const (
	Replaced      = state.Replaced
	RoomLost      = state.RoomLost
	NoReplacement = state.NoReplacement
	NotEvicted    = state.NotEvicted
)

// DefaultMoveConfig returns the scheduler's settings.
func DefaultMoveConfig() MoveConfig {
	return MoveConfig{After: 5 * time.Minute, MaxPerHour: 60, KeepEmptyFor: 30 * time.Minute}
}

// Moves returns the moves of the last hour, and any older that are not over, oldest first.
func (a *Allocator) Moves() []Move { return a.cluster.MoveRecords() }

// RestoreMoves takes up the Moves of an earlier allocator. Call it before any pod is set.
func (a *Allocator) RestoreMoves(moves []Move) { a.cluster.RestoreMoves(moves) }

// MovesFor returns the moves that would let in a waiting pod, with the rest of its gang, however long it has waited.
// A job that may not evict gets none. Like Probe, it decides nothing.
func (a *Allocator) MovesFor(id string) (moves []Move) {
	a.pending.BeginRound(a.cluster.Refresh())
	a.catchUp()
	p := a.cluster.Pod(id)
	if p == nil || p.Phase != state.Waiting || !a.planner.MayMove() || a.planner.Check(p.Job()) != nil || p.Job().Lead.Eviction == MayNotEvict {
		return nil
	}
	j := p.Job()
	search := a.planner.Begin(j, &plan.Memory{}, plan.Unbounded)
	defer search.End(nil)
	found, _ := search.Consolidate()
	for _, r := range found.Moves {
		moves = append(moves, a.cluster.Record(r, j.Name()))
	}
	return moves
}

// consolidate nominates a job that lacks room and moves pods for it, unless it returns a blocker or the search is not due.
func (a *Allocator) consolidate(e *pending.Entry, search *plan.Search, lacks *plan.Blocker) (blocker *plan.Blocker) {
	j := e.Job
	defer func() {
		// Time alone can change this part of the job's explanation, which is otherwise rewritten only once the cluster has changed.
		if words := explain.NoMoves(blocker); words != j.NoMoves && !blocker.Is(plan.Unfinished) {
			j.NoMoves, j.Told.Generation = words, 0
		}
	}()
	if !a.planner.MayMove() || j.Nominated() || j.Lead.Eviction == MayNotEvict || lacks.Misfit == nil {
		return nil
	}
	if due, last := a.pending.ConsolidationDue(e, a.config.Moves.After); !due {
		return last
	}
	found, blocker := search.Consolidate()
	if blocker == nil {
		a.nominate(j, found.Assignments)
		a.move(found.Moves, j.Name())
		a.pending.Reorder()
	} else if blocker.Kind != plan.Unfinished {
		a.pending.ConsolidationFailed(e, search, blocker)
	}
	return blocker
}

// move evicts pods for the named job, or with "" to empty their node.
func (a *Allocator) move(relocations []state.Relocation, forJob string) {
	a.cluster.BeginMoves(relocations, forJob)
	for _, r := range relocations {
		a.evict(r.Pod, nil, Consolidation, explain.Moved(r, forJob))
	}
}

// replace is the turn of a moved pod's replacement. It reports false if the job is none, or cannot use its room.
func (a *Allocator) replace(e *pending.Entry, search *plan.Search) bool {
	m := a.cluster.MoveOf(e.Job)
	if m == nil {
		return false
	}
	switch found, blocker := search.Replace(m); {
	case blocker == nil:
		a.start(e, found.Assignments)
	case blocker.Kind == plan.VictimsLeaving:
		a.tell(e, search, blocker)
		a.pending.Park(e, search.StepsThisTurn(), blocker)
	default:
		a.cluster.EndMove(m, RoomLost)
		return false
	}
	search.End(nil)
	return true
}

// reportMoves is for the end of a round.
func (a *Allocator) reportMoves() {
	news := a.cluster.TakeMoveNews()
	a.out.MovesChanged, a.out.EndedMoves = news.Changed, news.Ended
	a.pending.ReviewMovesAt(a.nextMoveReview)
}

// emptyNode moves all the pods off one lightly used node, if that is due and can be done.
func (a *Allocator) emptyNode() {
	after := a.config.Moves.After
	if a.config.Moves.EmptyBelowPercent == 0 || !a.planner.MayMove() {
		a.pending.StopSurveys()
		return
	}
	if !a.pending.SurveyDue(after) {
		return
	}
	budget, lacking := &a.cluster.Ledger.Budget, a.shapesThatLackRoom()
	end := budget.Spent() + workBudget
	for _, node := range a.pending.Survey(a.planner.LightNodes(), after) {
		if budget.Spent() >= end {
			a.pending.SurveyLater(after)
			return
		}
		// A node that a waiting job could use would only have to be bought again.
		if budget.Spend(len(lacking)); slices.ContainsFunc(lacking, func(shape *ledger.Shape) bool { return shape.Suits(node.Node) }) {
			a.pending.NotEmptied(node, time.Time{})
		} else if found, blocker := a.planner.Empty(node.Node); blocker != nil {
			a.pending.NotEmptied(node, blocker.Until)
		} else {
			a.move(found.Moves, "")
			a.pending.SurveyAgain()
			a.catchUp()
			return
		}
	}
}

func (a *Allocator) shapesThatLackRoom() (shapes []*ledger.Shape) {
	for class := range a.cluster.Classes() {
		if j := class.Job(); j.Told.Reason == Unschedulable && pending.AwaitsRoom(j) {
			shapes = append(shapes, class.Head().Shape)
		}
	}
	return shapes
}
