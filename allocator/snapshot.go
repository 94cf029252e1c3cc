package allocator

import (
	"slices"
	"time"

	"github.com/kerf-sh/kerf/allocator/internal/state"
)

// A Snapshot is the pods and groups as the allocator counts them, in no order. Their slices and maps are those
// that it was given, and it never changes them, so another goroutine may read a Snapshot.
type Snapshot struct {
	Pods         []PodStatus
	Groups       []Group
	Reservations []Reservation
}

// A PodStatus is a pod with what has been decided about it. One that is being evicted is Terminating,
// and one for which room is being made is Nominated. One whose Placement is not yet bound has its Node, but no Shares.
type PodStatus struct {
	Pod
	// Reason and Message are what a waiting pod was last told.
	Reason  Reason `json:",omitempty"`
	Message string `json:",omitempty"`
}

// A Reservation is what is kept for a waiting job.
type Reservation struct {
	// Kind is "room", "quota", "nomination", "members" for those that a group has yet to make, or "replacement" for a moved pod's.
	Kind, Queue  string
	Since, Until time.Time
	// Nodes holds, by the ID of each pod, where its room is. It is empty unless Kind is "room" or "nomination".
	Nodes map[string]string
	// Kept names the nodes with room for pods that have yet to be made: a group's further members, or a replacement.
	Kept []string `json:",omitempty"`
}

// Snapshot copies every pod. It decides nothing.
func (a *Allocator) Snapshot() Snapshot {
	pods := a.cluster.AllPods()
	s := Snapshot{Pods: make([]PodStatus, 0, len(pods))}
	nominated := map[*state.Pod]bool{}
	kinds := map[state.ReservationKind]string{
		state.ForRoom: "room", state.ForQuota: "quota", state.Nomination: "nomination", state.ForMembers: "members", state.ForReplacement: "replacement",
	}
	for _, r := range a.cluster.AllReservations() {
		nodes := map[string]string{}
		var kept []string
		for _, each := range r.Assignments {
			if each.Pod.Placeholder {
				kept = append(kept, each.Node)
			} else {
				nodes[each.Pod.Spec.ID], nominated[each.Pod] = each.Node, r.Kind == state.Nomination
			}
		}
		slices.Sort(kept)
		s.Reservations = append(s.Reservations, Reservation{kinds[r.Kind], r.Queue.Name, r.Since, r.Until, nodes, slices.Compact(kept)})
	}
	for _, p := range pods {
		status := PodStatus{Pod: p.Spec}
		switch p.Phase {
		case state.Waiting:
			status.Nominated, status.Reason, status.Message = status.Nominated || nominated[p], p.Told.Reason, p.Told.Message
		case state.Placed, state.Leaving:
			status.Node, status.Started, status.Terminating = p.Claim.Node, p.Started, p.Phase == state.Leaving
			status.Warned = p.Yields
		}
		s.Pods = append(s.Pods, status)
	}
	for _, g := range a.cluster.DefinedGroups() {
		spec := g.Spec
		spec.Attempts, spec.Failure = g.Attempts, g.Failure
		s.Groups = append(s.Groups, spec)
	}
	return s
}
