package allocator

import (
	"github.com/kerf-sh/kerf/allocator/internal/explain"
	"github.com/kerf-sh/kerf/allocator/internal/plan"
	"github.com/kerf-sh/kerf/allocator/internal/state"
)

// A Verdict says whether a job would fit now, and if not, what is in the way.
type Verdict struct {
	Fits bool
	// Placements say where the members would go. If the job does not fit, they are of those that did before one did not.
	Placements []Placement
	// Kept names, for a job that fits, the node of each part of its group's MinResources that no member stands for.
	Kept []string
	// Misfit is that member. It is nil if the job is stopped before any node is looked at, as by its queue or its group,
	// and if the members fit but the rest of their group's MinResources does not.
	Misfit *Pod
	// Reason and Message are what the job's pods would be told.
	Reason  Reason
	Message string
	// Victims are the pods that it may evict, and would then fit without.
	Victims []*Pod
}

// Probe answers for a waiting pod, with the rest of its gang, by the code that schedules. It reports false if no such pod
// waits. It decides nothing, and does not count the other waiting pods, apart from what they have reserved.
// Unlike Schedule, it does not stop until it has its answer.
func (a *Allocator) Probe(id string) (Verdict, bool) {
	a.pending.BeginRound(a.cluster.Refresh())
	a.catchUp()
	p := a.cluster.Pod(id)
	if p == nil || p.Phase != state.Waiting {
		return Verdict{}, false
	}
	j := p.Job()
	if blocker := a.planner.Check(j); blocker != nil {
		return Verdict{Reason: explain.Reason(blocker), Message: explain.Message(a.cluster, j, nil, blocker)}, true
	}
	search := a.planner.Begin(j, &plan.Memory{}, plan.Unbounded)
	defer search.End(nil)
	found, blocker := search.Place()
	if blocker.Arrangeable() {
		found, blocker = search.Arrange(blocker)
	}
	if blocker == nil {
		verdict := Verdict{Fits: true, Placements: appendPlacements(nil, found.Assignments)}
		for _, each := range found.Assignments {
			if each.Pod.Placeholder {
				verdict.Kept = append(verdict.Kept, each.Node)
			}
		}
		return verdict, true
	}
	verdict := Verdict{Reason: explain.Reason(blocker)}
	if misfit := blocker.Misfit; misfit != nil {
		if verdict.Placements = appendPlacements(nil, misfit.Placed); !misfit.Pod.Placeholder {
			verdict.Misfit = &misfit.Pod.Spec
		}
	}
	if search.MayEvictFor(blocker) && search.HasPossibleVictims() {
		found, _ = search.Preempt()
		for _, victim := range found.Victims {
			verdict.Victims = append(verdict.Victims, &victim.Spec)
		}
	}
	verdict.Message = explain.Message(a.cluster, j, search, blocker)
	return verdict, true
}

// Protected reports whether a placed pod may not be evicted now, by its queue's settings or its own.
func (a *Allocator) Protected(id string) bool {
	a.pending.BeginRound(a.cluster.Refresh())
	p := a.cluster.Pod(id)
	return p != nil && (p.Queue == nil || !p.Evictable() || p.NonPreemptible || p.EvictableFrom().After(a.cluster.Now))
}
