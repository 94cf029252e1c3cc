package explain

import (
	"fmt"

	"github.com/kerf-sh/kerf/allocator/internal/plan"
	"github.com/kerf-sh/kerf/allocator/internal/state"
)

// Moved is what a pod is evicted with when it is moved for a job, or with "" to empty its node.
func Moved(r state.Relocation, forJob string) string {
	why := "to make room for " + forJob
	if forJob == "" {
		why = "to empty " + r.Pod.Claim.Node
	}
	return fmt.Sprintf("moved %s; room on %s is being held for its replacement", why, r.Node)
}

// NoMoves returns what a job's message gains when no pod was moved for it, which is mostly nothing. The blocker may be nil.
func NoMoves(b *plan.Blocker) string {
	switch {
	case b == nil:
	case b.ByRate:
		return "; moving pods would let it in, but would pass the limit on moves in an hour"
	case b.ByBudgets:
		return "; a disruption budget protects pods that could be moved for it"
	}
	return ""
}

func awaitingOriginal(m *state.Move) string {
	return fmt.Sprintf("it replaces pod %s, which was moved, and waits for pods to leave; room on %s is being held for it", m.Name, m.To)
}
