package plan

import (
	"slices"
	"time"

	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/quota"
	"github.com/kerf-sh/kerf/allocator/internal/state"
)

// An eviction throws away all that its victim has done. So until the planner's ReclaimPatience has run out, a job reclaims
// for a fair share only from idle pods, and those that have run for at most youngFor or one part in waitPerRun of its own wait.
const (
	youngFor   = 2 * time.Minute
	waitPerRun = 10
)

// worthReclaiming reports whether a transfer for a fair share is worth the work that the pod would lose.
func (p *preemption) worthReclaiming(pod *state.Pod, transfer *quota.Transfer) bool {
	s := p.search
	if s.planner.ReclaimPatience <= 0 {
		return true
	}
	// However young a gang is, it does not end for so little that its queue would be left the poorer.
	if (pod.Idle || !pod.Started.Before(s.youngSince())) && (transfer.Lost == pod.Cost || !transfer.Overshoots()) {
		return true
	}
	// Old work is not ended for a queue that has nearly its share already, and would then have more.
	taker, _ := quota.Siblings(transfer.Taker, transfer.Giver)
	return slices.Contains(p.owed, taker) && p.outOfPatience()
}

// youngSince returns the earliest start of a pod that may be reclaimed before patience has run out.
func (s *Search) youngSince() time.Time {
	return s.cluster.Now.Add(-max(youngFor, s.cluster.Now.Sub(s.owedSince())/waitPerRun))
}

// outOfPatience is true a little early, so that the victims have left in time. If it is not, the job will be tried again when it is.
func (p *preemption) outOfPatience() bool {
	patience := p.search.planner.ReclaimPatience
	at := p.search.owedSince().Add(patience - min(patience/20, 10*time.Minute) + p.search.job.Lead.Queue.ExtraPatience())
	if p.past(at) {
		return true
	}
	p.blocker.ReclaimAt = at
	return false
}

// nodesToScan returns first the nodes where evictions are likely to lose the least work. For a job that may take
// only young pods, it leaves out those that have none.
func (p *preemption) nodesToScan() []*ledger.Node {
	s, queue := p.search, p.search.job.Lead.Queue
	switch {
	case s.planner.ReclaimPatience <= 0:
		return slices.Clone(s.ledger.Nodes())
	case !p.mayReclaim || s.couldPreempt() || s.job.Nominated() || queue.HasGuarantee() || queue.OutranksAny() ||
		len(p.owed) > 0 && p.outOfPatience():
		return s.cluster.NodesStartedSince(time.Time{})
	}
	return s.cluster.NodesStartedSince(s.youngSince())
}

// Owed returns the queues, from the job's own up, that are owed its room as their fair share.
func (s *Search) Owed() []*quota.Queue { return s.job.Lead.Queue.Owed(s.cluster.Cost(s.job)) }

// owedSince returns since when the job has waited while it was owed its room.
func (s *Search) owedSince() time.Time {
	since := s.job.WaitingSince()
	if since.Before(s.job.OwedSince) {
		return s.job.OwedSince
	}
	return since
}

// minutesRun is coarse, so that pods which started together are alike.
// It is 0 for an idle pod, and where the planner has no patience, and so pays no heed to that.
func (s *Search) minutesRun(pod *state.Pod) int64 {
	if s.planner.ReclaimPatience <= 0 || pod.Idle {
		return 0
	}
	return int64(max(s.cluster.Now.Sub(pod.Started), 0) / time.Minute)
}

// workOf returns what a pod has done so far: its dominant share times its minutes.
func (s *Search) workOf(pod *state.Pod) float64 {
	return s.cluster.Queues.DominantShare(pod.Cost) * float64(s.minutesRun(pod))
}
