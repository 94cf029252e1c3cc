// Package explain puts into words why a job waits, and why a pod is evicted.
package explain

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/plan"
	"github.com/kerf-sh/kerf/allocator/internal/quota"
	"github.com/kerf-sh/kerf/allocator/internal/state"
	"github.com/kerf-sh/kerf/internal/units"
)

// The reasons for waiting.
const (
	Unschedulable     state.Reason = "Unschedulable"
	QueueLimit        state.Reason = "QueueLimit"
	QueueUnavailable  state.Reason = "QueueUnavailable"
	GroupUnavailable  state.Reason = "GroupUnavailable"
	WaitingForMembers state.Reason = "WaitingForMembers"
	GroupFailed       state.Reason = "GroupFailed"
	Preempting        state.Reason = "Preempting"
	NamespaceQuota    state.Reason = "NamespaceQuota"
)

// Reason returns the kind of wait that a blocker causes.
func Reason(b *plan.Blocker) state.Reason {
	switch b.Kind {
	case plan.GroupInvalid, plan.GroupMissing:
		return GroupUnavailable
	case plan.GroupFailed:
		return GroupFailed
	case plan.QueueRefuses:
		return QueueUnavailable
	case plan.MembersMissing:
		return WaitingForMembers
	case plan.OverQuota:
		return NamespaceQuota
	case plan.OverLimit:
		return QueueLimit
	case plan.VictimsLeaving:
		return Preempting
	default:
		return Unschedulable
	}
}

// Message words a blocker. The search is the one that met it, and is nil for a blocker from Check.
func Message(c *state.Cluster, j *state.Job, search *plan.Search, b *plan.Blocker) string {
	switch g := j.Lead.Group; b.Kind {
	case plan.GroupInvalid:
		return fmt.Sprintf("group %s cannot be scheduled: %s", g.Name(), g.Spec.Problem)
	case plan.GroupMissing:
		return fmt.Sprintf("PodGroup %s does not exist", g.Name())
	case plan.GroupFailed:
		return g.Failure
	case plan.QueueRefuses:
		return b.Class.Queue.Refusal(b.Class.Namespace)
	case plan.MembersMissing:
		return MissingMembers(g)
	case plan.OverQuota:
		return minResourcesUnmet(g, b.Refusal)
	case plan.VictimsLeaving:
		if b.Move != nil {
			return awaitingOriginal(b.Move)
		}
		return "waiting for pods to leave " + awaited(j.Reservation, b.Excess)
	default:
	}
	message := shortage(c, j, search, b)
	if b.Misfit != nil && b.Misfit.Domain != nil && b.Excess == nil {
		message = inDomain(&b.Misfit.Confinement, message)
	}
	if victims := search.NoVictims(); victims != nil {
		if victims.ByBudgets {
			message += "; a disruption budget protects pods that it could evict"
		}
		if !victims.MinRunEnds.IsZero() {
			message += "; minRunSeconds protects pods that it could evict, the first until " + moment(victims.MinRunEnds)
		}
		if !victims.ReclaimAt.IsZero() {
			message += "; from " + moment(victims.ReclaimAt) + " it may reclaim pods of other queues however long they have run"
		}
	}
	if b.Misfit == nil {
		return message
	}
	return withReservations(message+j.NoMoves, j, search)
}

// withReservations adds for whom room is being held, if that bears on the job.
func withReservations(message string, j *state.Job, search *plan.Search) string {
	if j.Reservation != nil {
		return message + "; room is being held for it"
	}
	if rival := search.Rival(); rival != nil {
		return message + "; some room is being held for " + rival.Job.Name()
	}
	if moved := search.MovedPod(); moved != "" {
		return message + "; some room is being held for the replacement of " + moved
	}
	if g := search.KeptFor(); g != nil {
		return message + "; some room is being held for pods that group " + g.Name() + " has yet to make"
	}
	return message
}

func moment(at time.Time) string { return at.UTC().Format("2006-01-02 15:04 MST") }

// shortage says what the job lacks, and for a gang which member does.
func shortage(c *state.Cluster, j *state.Job, search *plan.Search, b *plan.Blocker) (words string) {
	misfit := b.Misfit
	if misfit != nil {
		words = misfit.Words
	}
	if words == "" {
		search.Inspect(b, func(reject func(*ledger.Node) string) {
			if b.Excess != nil {
				words = limit(b.Excess)
				return
			}
			shape, closedBy := j.Members[misfit.Member].Shape, (*quota.Excess)(nil)
			if b.ByModel {
				shape, closedBy = search.OpenShape(j.Members[misfit.Member])
			}
			if words = whyNoNode(c.Ledger, nodesOf(c.Ledger, misfit), shape, reject); closedBy != nil {
				words += "; " + limit(closedBy)
			}
			misfit.Words = words
		})
	}
	if misfit != nil && j.Members[misfit.Member].Placeholder {
		if strings.HasPrefix(words, "needs ") {
			words = "a part of the rest " + words
		}
		return minResourcesUnmet(j.Gang, words)
	}
	if misfit == nil || j.Gang == nil || j.Gang.Minimum <= 1 {
		return words
	}
	member := cmp.Or(j.Members[misfit.Member].Spec.Role, j.Members[misfit.Member].Spec.Name)
	if !strings.HasPrefix(words, "needs ") {
		member += ":"
	}
	missing, _ := j.Gang.Shortfall()
	for _, a := range misfit.Placed {
		if !a.Pod.Placeholder {
			missing--
		}
	}
	return fmt.Sprintf("%d of %d members fit; %s %s", j.Gang.Minimum-missing, j.Gang.Minimum, member, words)
}

func minResourcesUnmet(g *state.Group, why string) string {
	return fmt.Sprintf("group %s starts only when all of its minResources fit: %s", g.Name(), why)
}

func inDomain(c *plan.Confinement, shortage string) string {
	fellows, nodes := "its group", "its nodes"
	if c.Role != nil {
		fellows = "its task group " + c.Role.Name
		nodes = "the nodes of " + fellows
	}
	switch {
	case c.Domain.Name == "" && c.Joins:
		return fmt.Sprintf("it must join %s in one %s, but their nodes have gone or lack that label", fellows, c.Label)
	case c.Domain.Name == "":
		return fmt.Sprintf("%s must have one value of the label %s, which no node has", nodes, c.Label)
	case c.Joins:
		return fmt.Sprintf("it must join %s in %s=%s: %s", fellows, c.Label, c.Domain.Name, shortage)
	}
	return fmt.Sprintf("%s must have one value of the label %s, and the best is %s: %s", nodes, c.Label, c.Domain.Name, shortage)
}

func awaited(r *state.Reservation, excess *quota.Excess) string {
	if excess != nil {
		return "queue " + excess.Queue.Name
	}
	nodes := map[string]bool{}
	for _, a := range r.Assignments {
		nodes[a.Node] = true
	}
	if len(nodes) == 1 {
		return r.Assignments[0].Node
	}
	return units.Count(len(nodes), "node")
}

// BeyondLimit returns how many pods of a class that lacks room its limits would admit, and what the others are told,
// which keeps autoscalers from buying nodes for them. That is nil if no limit applies.
func BeyondLimit(c *state.Cluster, class *state.Class) (int, *state.Explanation) {
	if !class.Queue.Limited() {
		return 0, nil
	}
	pods, e := c.Admits(class)
	if e.Queue == nil {
		return 0, nil
	}
	// The oldest was found to be within the limit, less any reservation that it may ignore.
	return int(max(pods, 1)), &state.Explanation{
		Reason:  QueueLimit,
		Message: limitedTo(&e) + ", which older pods that wait would use up",
	}
}

// MissingMembers says which of a group's pods have yet to be created, or returns "".
func MissingMembers(g *state.Group) string {
	switch t, understaffed := g.Understaffed(); {
	case t != nil:
		return fmt.Sprintf("%d of the %d %s members that group %s needs exist", t.Present()+t.Waiting, t.MinMember, t.Name, g.Name())
	case understaffed:
		return fmt.Sprintf("%d of the %d members that group %s needs exist", g.Present()+g.Waiting, g.Minimum, g.Name())
	}
	return ""
}

// OutOfAttempts is the failure of a gang whose last attempt ended with the message.
func OutOfAttempts(g *state.Group, message string) string {
	return fmt.Sprintf("group %s gave up after attempt %d: %s", g.Name(), g.Attempts, message)
}

// TimedOut is the failure of a gang that has waited for as long as it may.
func TimedOut(g *state.Group) string {
	return strings.TrimSuffix(fmt.Sprintf("group %s gave up after waiting %s: %s", g.Name(), g.Spec.Patience.MaxPending, g.Told().Message), ": ")
}

// Released is what the members of a broken gang are evicted with.
func Released(g *state.Group) string {
	return fmt.Sprintf("group %s has only %d of its %d members, and could not be completed", g.Name(), g.Present(), g.Minimum)
}

// Preempted is what a job's victims by priority are evicted with.
func Preempted(by *state.Job) string { return "preempted by " + by.Name() }

// Reclaimed is what its victims in other queues are evicted with.
func Reclaimed(by *state.Job) string {
	return fmt.Sprintf("reclaimed by queue %s, for %s", by.Lead.Queue.Name, by.Name())
}
