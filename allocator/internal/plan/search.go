// Package plan searches for what would let a job start: a place now (Place), room to wait for (Reserve), victims
// (Preempt), or pods to move (Consolidate). Each returns a Plan or a Blocker, and leaves the cluster as it was.
//
// A search is made of attempts, and has a budget of work. When that is exhausted the search returns the blocker
// Unfinished, and the job's Memory keeps which attempts have failed and how far the last one got. The next search
// for the job skips the former, and takes up the latter after checking that what it had found still stands.
package plan

import (
	"slices"
	"time"

	"github.com/kerf-sh/kerf/allocator/internal/device"
	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/state"
)

// A Plan is what a search proposes.
type Plan struct {
	Assignments []state.Assignment
	// Victims are to be evicted, and Displaced to be ended, in the job's favour.
	Victims   []*state.Pod
	Displaced []*state.Reservation
	Moves     []state.Relocation
}

// A Planner makes searches of a cluster, one at a time.
type Planner struct {
	Cluster *state.Cluster
	// WithinBudgets, if set, reports whether disruption budgets let all of the pods be evicted. MovesWithinBudgets does so for moves.
	WithinBudgets, MovesWithinBudgets func([]*state.Pod) bool
	// Quotas may be nil.
	Quotas state.Quotas
	// ReclaimPatience is zero or less to reclaim at once, whatever work is lost.
	ReclaimPatience time.Duration
	Moves           MoveConfig

	search Search
	shared sharedVerdicts
}

// A Memory is what searches remember of one job. The zero value is ready for use.
type Memory struct {
	noVictims *Blocker

	// unfinished is nil unless the last search ran out of budget.
	unfinished *progress
	signature  Signature
	// signedIn is the Job.Version of signature.
	signedIn uint64
	// feasibleIn and withinLimitsIn are the NodeGenerations in which the job passed those tests.
	feasibleIn, withinLimitsIn uint64
	scanned                    scanned
}

// A Search is one turn of a job.
type Search struct {
	planner *Planner
	cluster *state.Cluster
	ledger  *ledger.Ledger
	txn     *state.Txn
	job     *state.Job
	memory  *Memory
	// budget is the steps that it may take, and start the ledger's count of them when it began.
	budget, start int64
	// outranked holds the others' reservations that do not bind the job.
	outranked []*state.Reservation
	// confinements are for the labels that the group requires, and preferred is the one that it prefers.
	confinements []Confinement
	preferred    string
	progress
}

// progress is what a search passes on when it is unfinished.
type progress struct {
	// version is the job's, and generation the cluster's, when the first of the searches began.
	version, generation uint64
	// resumed counts the searches before this one, and stalled those since it last finished with a domain.
	resumed, stalled int
	failed           []failure
	// stoppedIn is the attempt that was cut short. It had made these assignments, and perhaps this preemption.
	stoppedIn     attempt
	assigned      []state.Assignment
	preemption    *preemption
	consolidation *consolidation
	// fitting counts the nodes where a class fits.
	fitting map[fittingKey]int
	// metRules and metLimit say that some node was ruled out by those.
	metRules, metLimit bool
}

// An attempt names one pass over a job's members. One with no purpose is not remembered.
type attempt struct {
	purpose purpose
	order   order
	strategy
	domains string
}

func (s *Search) attempt(purpose purpose, order order, how strategy) attempt {
	return attempt{purpose, order, how, s.chosen()}
}

type purpose uint8

const (
	placingAround purpose = iota + 1
	placing
	testingNodes
	testingLimits
	reserving
	awaitingDepartures
	evicting
)

type failure struct {
	attempt
	blocker *Blocker
}

// Unbounded is the budget of a search that is never unfinished. Such a search takes no verdict from other jobs'.
const Unbounded = 0

// Begin starts a search for a job that has passed Check. It is good until End.
func (p *Planner) Begin(j *state.Job, memory *Memory, budget int64) *Search {
	c, s := p.Cluster, &p.search
	c.Prepare(j)
	*s = Search{planner: p, cluster: c, ledger: c.Ledger, txn: c.Txn(), job: j, memory: memory, outranked: s.outranked[:0]}
	s.version, s.generation = j.Version, c.Generation
	if earlier := memory.unfinished; earlier != nil {
		if earlier.version >= j.SearchableSince {
			s.progress = *earlier
			s.renumberMisfits()
		}
		s.resumed, s.stalled = earlier.resumed+1, earlier.stalled+1
	}
	// The budget grows slowly, so that a search ends even if the cluster keeps undoing its progress.
	s.budget = budget + budget*int64(s.stalled)/32
	s.findConfinements()
	if label, shared := s.sharedLabel(); !shared {
		memory.signature, memory.signedIn = Signature{}, 0
	} else if memory.signedIn != j.Version || memory.signature.topology != label {
		memory.signature, memory.signedIn = sign(j, label), j.Version
	}
	s.findOutranked()
	s.start = s.ledger.Budget.Spent()
	s.ledger.Budget.Allow(s.budget)
	return s
}

// renumberMisfits is for when spare members have joined the gang since its attempts failed.
func (s *Search) renumberMisfits() {
	for _, f := range s.failed {
		if misfit := f.blocker.Misfit; misfit != nil && s.version != s.job.Version {
			misfit.Member = slices.Index(s.job.Members, misfit.Pod)
		}
	}
}

// End closes the search, given the blocker that it ended with, if any.
func (s *Search) End(blocker *Blocker) {
	s.ledger.Budget.Allow(0)
	if s.memory.unfinished = nil; blocker.Is(Unfinished) {
		s.memory.unfinished = new(s.progress)
	} else {
		s.job.DropPlaceholders()
	}
}

// Generation returns the cluster's generation when the search began, or the unfinished one that it goes on with.
func (s *Search) Generation() uint64 { return s.generation }

// Steps returns about how much work the search has done, with the unfinished ones before it.
func (s *Search) Steps() int64 { return s.StepsThisTurn() + int64(s.resumed)*s.budget }

// StepsThisTurn leaves those out.
func (s *Search) StepsThisTurn() int64 { return s.ledger.Budget.Spent() - s.start }

// StepsToRepeat is Steps, or none where the next search need look only at the nodes that have changed.
func (s *Search) StepsToRepeat() int64 {
	if s.preemption != nil && s.consolidation == nil && s.memory.scanned.version == s.job.Version {
		return 0
	}
	return s.Steps()
}

// MetRules reports whether Rules have kept a member off some node. That may not be so of pods that are otherwise like it.
func (s *Search) MetRules() bool { return s.metRules }

// RulesInTheWay returns a further blocker for a gang that met a rule, or nil. The given one is only that of its first attempt.
func (s *Search) RulesInTheWay(blocker *Blocker) *Blocker {
	if !s.metRules || s.job.Gang == nil || blocker.Kind == NeverFits {
		return nil
	}
	return &Blocker{Kind: RulesReject}
}

// Resumed reports whether the search goes on with an unfinished one.
func (s *Search) Resumed() bool { return s.resumed > 0 }

// once makes an attempt, unless it has failed before.
func (s *Search) once(a attempt, run func() *Blocker) *Blocker {
	for _, f := range s.failed {
		if f.attempt == a {
			return f.blocker
		}
	}
	blocker := run()
	if blocker != nil && blocker.Kind != Unfinished && a.purpose != 0 {
		s.failed = append(s.failed, failure{a, blocker})
	}
	return blocker
}

// stop records how far an attempt got.
func (s *Search) stop(a attempt) {
	if a.purpose != 0 {
		s.stoppedIn, s.assigned = a, s.txn.Assignments()
	}
}

// resume makes again those of an unfinished attempt's assignments that still stand. That is free,
// or a large job could spend every budget on it.
func (s *Search) resume(a attempt) {
	if a.purpose != 0 && a == s.stoppedIn {
		defer s.ledger.Budget.Refund(s.ledger.Budget.Spent())
		s.assignAll(s.assigned, a.strategy)
	}
}

// lift takes away the reservations that do not bind the job.
func (s *Search) lift() {
	s.txn.Lift(s.job.Reservation)
	s.txn.Lift(s.outranked...)
}

// Inspect calls look with the cluster as it was when the blocker was met. reject says what keeps the member
// of its Misfit off a node that has room, and is nil if nothing can.
func (s *Search) Inspect(b *Blocker, look func(reject func(*ledger.Node) string)) {
	defer s.txn.Rollback(0)
	s.lift()
	if b.Misfit == nil {
		look(nil)
		return
	}
	for _, a := range b.Misfit.Placed {
		if s.ledger.Node(a.Node) != nil {
			s.txn.Assign(a, device.Now)
		}
	}
	if p := b.Misfit.Pod; b.Kind == RulesReject || len(s.confinements) > 0 || p.TaskGroup != nil && p.TaskGroup.Spread {
		look(s.filterFor(p, strategy{}).reject)
	} else {
		look(nil)
	}
}

// NoVictims returns how the job's last search for victims failed, or nil if that no longer matters.
func (s *Search) NoVictims() *Blocker {
	if s.memory.noVictims == nil || !s.HasPossibleVictims() {
		return nil
	}
	return s.memory.noVictims
}
