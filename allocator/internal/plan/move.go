package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/state"
)

// MoveConfig holds the settings for moving pods. With the zero value none is moved.
type MoveConfig struct {
	// After is how long a job waits before pods are moved for it, and how long a node is lightly used before it is emptied.
	After      time.Duration
	MaxPerHour int
	// EmptyBelowPercent, unless it is zero, has the nodes emptied that have less than so much of their cards granted.
	EmptyBelowPercent int
	// KeepEmptyFor is how long an emptied node takes only jobs that fit nowhere else.
	KeepEmptyFor time.Duration
}

// MayMove is a quick test of whether any pod could be moved.
func (p *Planner) MayMove() bool { return p.Moves.MaxPerHour > 0 && p.Cluster.AnyMovable() }

// moving holds every rule on which pods may be moved, and where to.
type moving struct {
	planner *Planner
	cluster *state.Cluster
	// blocker gathers what stood in the way. metLimit says that a queue's limit did.
	blocker  Blocker
	metLimit bool
}

func (p *Planner) newMoving() moving {
	return moving{planner: p, cluster: p.Cluster, blocker: Blocker{Kind: NoVictims}}
}

// mayMove reports whether the pod may be moved now, leaving aside disruption budgets and whether it has anywhere to go.
func (m *moving) mayMove(p *state.Pod) bool {
	now := m.cluster.Now
	// The caller has yet to hear of a pod that was placed in this round.
	if !p.Movable() || !p.Evictable() || p.NonPreemptible || p.Spec.Node == "" && !p.Started.Before(now) || p.BreaksGang() && !p.IsWholeGang() {
		return false
	}
	if last := m.cluster.LastMove(p); last != nil && !m.blocker.past(last.At.Add(state.MoveWindow), now) {
		return false
	}
	return m.blocker.past(p.EvictableFrom(), now)
}

func (m *moving) withinBudgets(pods []*state.Pod) bool {
	allowed := m.planner.MovesWithinBudgets == nil || m.planner.MovesWithinBudgets(pods)
	m.blocker.ByBudgets = m.blocker.ByBudgets || !allowed
	return allowed
}

// withinRate reports whether so many more moves may be made now.
func (m *moving) withinRate(moves int) bool {
	recent := m.cluster.RecentMoves()
	over := len(recent) + moves - m.planner.Moves.MaxPerHour
	if over <= 0 {
		return true
	}
	if m.blocker.ByRate = true; over <= len(recent) {
		m.blocker.past(recent[over-1].At.Add(state.MoveWindow), m.cluster.Now)
	}
	return false
}

// workOf returns what moving the pods would lose: each one's dominant share times the minutes that it has begun,
// or one minute if it is idle.
func (m *moving) workOf(pods ...*state.Pod) (work float64) {
	for _, p := range pods {
		minutes := 1 + max(m.cluster.Now.Sub(p.Started), 0)/time.Minute
		if p.Idle {
			minutes = 1
		}
		work += m.cluster.Queues.DominantShare(p.Cost) * float64(minutes)
	}
	return work
}

// relocate finds places for the replacements of the pods. The transaction must have removed them, and the leaving pods too.
// The room must be free while all of them are still there, so that no move waits for another, or fails with it.
// It leaves no trace. If it fails it returns a pod that has nowhere to go, or nil if the budget is exhausted.
func (m *moving) relocate(pods, leaving []*state.Pod) (relocations []state.Relocation, stuck *state.Pod, ok bool) {
	txn, queues := m.cluster.Txn(), m.cluster.Queues
	defer txn.Rollback(txn.Checkpoint())
	for _, p := range slices.Concat(pods, leaving) {
		txn.Occupy(p)
	}
	for _, member := range txn.Assignments() {
		txn.KeepCores(member.Pod)
	}
	pods = slices.SortedFunc(slices.Values(pods), func(x, y *state.Pod) int {
		return cmp.Or(cmp.Compare(queues.DominantShare(y.Cost), queues.DominantShare(x.Cost)), state.ByAge(x, y))
	})
	start := txn.Checkpoint()
	for _, how := range []strategy{{}, {policy: ledger.BestFit, ignorePreferences: true}} {
		for _, p := range pods {
			to, blocker := m.placeReplacement(p, how)
			if blocker.Is(Unfinished) {
				return nil, nil, false
			}
			if stuck = p; blocker != nil {
				break
			}
			relocations = append(relocations, state.Relocation{Pod: p, Node: to.Node, Shares: to.Shares})
		}
		if len(relocations) == len(pods) {
			return relocations, nil, true
		}
		relocations = nil
		txn.Rollback(start)
	}
	return nil, stuck, false
}

func (m *moving) placeReplacement(p *state.Pod, how strategy) (state.Assignment, *Blocker) {
	c, j := m.cluster, m.cluster.ReplacementJob(p)
	if blocker := m.planner.Check(j); blocker != nil {
		return state.Assignment{}, blocker
	}
	s := &Search{planner: m.planner, cluster: c, ledger: c.Ledger, txn: c.Txn(), job: j}
	s.findConfinements()
	to, blocker := s.choose(j.Members[0], how)
	if m.blocker.ByRules, m.metLimit = m.blocker.ByRules || s.metRules, m.metLimit || s.metLimit; blocker == nil {
		s.txn.Assign(to, how.horizon)
		s.txn.KeepCores(to.Pod)
	}
	return to, blocker
}

// Replace puts a moved pod's replacement, which is the job, in the room that was reserved for it.
// The blocker is VictimsLeaving if it will fit there once the pods that are leaving have gone.
func (s *Search) Replace(m *state.Move) (Plan, *Blocker) {
	defer s.txn.Rollback(0)
	s.txn.Lift(m.Reservation(), s.job.Reservation)
	s.txn.Lift(s.cluster.RoomReservations()...)
	s.txn.Lift(s.cluster.QuotaReservations(s.job.Lead.Queue)...)
	start, room := s.txn.Checkpoint(), []state.Assignment{m.Assignment()}
	s.discountLeaving()
	if s.assignAll(room, strategy{}); s.job.Done() {
		return Plan{Assignments: s.txn.Assignments()}, nil
	}
	s.txn.Rollback(start)
	s.drain(s.cluster.LeavingPods())
	if s.assignAll(room, strategy{}); s.job.Done() {
		return Plan{}, &Blocker{Kind: VictimsLeaving, Move: m}
	}
	return Plan{}, &Blocker{Kind: NoRoom}
}

// MovedPod returns the name of a pod whose replacement's room is on a node that the job could use, or "".
func (s *Search) MovedPod() string {
	for _, r := range s.cluster.ReplacementReservations() {
		if s.competes(r) {
			return r.Job.Name()
		}
	}
	return ""
}
