package allocator

import (
	"github.com/kerf-sh/kerf/allocator/internal/device"
	"github.com/kerf-sh/kerf/allocator/internal/state"
)

// A Room is what is reserved of one card for one pod. Pods that have yet to leave may still be in it.
type Room struct {
	// Namespace and Name are empty for a member that its group has yet to make.
	Namespace, Name string
	// Group is the ID of the pod's group, if it has one.
	Group, Queue string
	// Replacement says that the pod is being moved, and the room is for the one that replaces it.
	Replacement      bool
	Node, UUID       string
	MemoryMiB, Cores int64
	// Slices has a bit for each memory slice that is reserved of a card in MIG mode.
	Slices uint16
}

// Rooms lists all that is reserved of cards, in no order.
func (a *Allocator) Rooms() (rooms []Room) {
	for _, r := range a.cluster.AllReservations() {
		for _, each := range r.Assignments {
			room := Room{
				Namespace: each.Pod.Spec.Namespace, Name: each.Pod.Spec.Name, Queue: r.Queue.Name,
				Replacement: r.Kind == state.ForReplacement, Node: each.Node,
			}
			if group := each.Pod.Group; group != nil {
				room.Group = group.Spec.ID
			}
			for _, charge := range device.ChargesFor(each.Shares) {
				room.UUID, room.MemoryMiB, room.Cores, room.Slices = charge.UUID, charge.MemoryMiB, charge.Cores, uint16(charge.Slices)
				rooms = append(rooms, room)
			}
		}
	}
	return rooms
}
