package overview

import (
	"slices"

	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
)

// A Reservation is room on a card that the scheduler holds for a pod of the namespace.
type Reservation struct {
	Namespace string `json:"namespace"`
	v1alpha1.ReservedRoom
}

// placeReservations marks the room on its cards, and on the waits that it is for.
func placeReservations(snapshot *cluster.Snapshot, cards map[cardKey]*Card, waits []*Wait) {
	byMember := map[PodName]*Wait{}
	for _, wait := range waits {
		for _, member := range wait.Members {
			byMember[PodName{wait.Namespace, member}] = wait
		}
	}
	for _, report := range snapshot.Reports {
		for _, room := range report.Status.Reserved {
			wait := byMember[PodName{report.Namespace, room.Pod}]
			if wait == nil && room.Pod != "" && !room.Replacement {
				continue // The pod has been placed or deleted since the report was written.
			}
			if card := cards[cardKey{room.Node, room.UUID}]; card != nil {
				card.Reserved = append(card.Reserved, Reservation{report.Namespace, room})
			}
			if wait != nil && !slices.Contains(wait.ReservedOn, room.Node) {
				wait.ReservedOn = append(wait.ReservedOn, room.Node)
			}
		}
	}
}
