package plan

import (
	"fmt"

	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/state"
)

// A Signature is equal for jobs that need the same room, whoever they belong to. So when one finds none, the
// thousands like it in other queues and groups need not look. It is zero for a job that is like no other.
type Signature struct {
	members string
	filter  ledger.NodeFilter
	// topology is the label that its group requires.
	topology string
}

// sharedVerdicts holds what has been found out about signatures.
type sharedVerdicts struct {
	// noRoom is as of the cluster's Generation noRoomIn, and feasible as of its NodeGeneration feasibleIn.
	noRoom               map[roomKey]*Blocker
	feasible             map[Signature]bool
	noRoomIn, feasibleIn uint64
	// noIdleRoom is as of the Generation noIdleRoomIn.
	noIdleRoom   map[idleRoomKey]bool
	noIdleRoomIn uint64
}

type roomKey struct {
	needs Signature
	// lifted has a bit for each of the cluster's RoomReservations that the job may ignore.
	lifted uint64
}

func sign(j *state.Job, topology string) Signature {
	shape := j.Members[0].Shape
	if j.Gang == nil && j.Lead.Group == nil && len(shape.Asks) <= 1 {
		return Signature{shape.Key.Text, shape.Filter, ""}
	}
	var members []byte
	if j.Gang != nil {
		missing, _ := j.Gang.Shortfall()
		members = fmt.Append(members, missing)
	}
	for _, class := range j.Classes {
		head := class.Head()
		if head.Shape.Filter != shape.Filter || j.Repairing() || j.Gang == nil && class.Group != nil && class.TaskGroup.Spread {
			return Signature{}
		}
		if members = fmt.Appendf(members, " %q", head.Shape.Key.Text); j.Gang != nil {
			t := class.TaskGroup
			members = fmt.Appendf(members, " %d %q %d %t", len(class.Pods), t.Name, t.MinMember-t.Present(), t.Spread)
		}
		// The explanation is shared too, and may name containers.
		for _, ask := range head.Shape.Asks {
			members = fmt.Appendf(members, " %q", ask.Container)
		}
	}
	return Signature{string(members), shape.Filter, topology}
}

// roomKey reports false if no other job sees the room that this one does with these reservations lifted.
func (s *Search) roomKey(lifted []*state.Reservation) (key roomKey, shared bool) {
	for i, r := range s.cluster.RoomReservations() {
		if len(lifted) > 0 && lifted[0] == r && i < 64 {
			key.lifted, lifted = key.lifted|1<<i, lifted[1:]
		}
	}
	key.needs = s.memory.signature
	return key, len(lifted) == 0 && s.budget != Unbounded && s.job.Reservation == nil && key.needs != Signature{}
}

func (s *Search) sharedNoRoom() map[roomKey]*Blocker {
	v := &s.planner.shared
	if v.noRoomIn != s.cluster.Generation {
		v.noRoom, v.noRoomIn = emptied(v.noRoom), s.cluster.Generation
	}
	return v.noRoom
}

// maxFeasible bounds what is remembered while the nodes stay the same.
const maxFeasible = 1 << 14

func (s *Search) sharedFeasible() map[Signature]bool {
	v := &s.planner.shared
	if v.feasibleIn != s.cluster.NodeGeneration || len(v.feasible) >= maxFeasible {
		v.feasible, v.feasibleIn = emptied(v.feasible), s.cluster.NodeGeneration
	}
	return v.feasible
}

func emptied[K comparable, V any](m map[K]V) map[K]V {
	if m != nil && len(m) == 0 {
		return m
	}
	return map[K]V{}
}

// Signature returns the job's, as of its last search.
func (m *Memory) Signature() Signature { return m.signature }
