// Package idle counts how long each pod has used none of its cards, and tells the scheduler through an IdleReport.
//
// Whatever is not known counts as use. The counts are kept in memory alone, so they begin again when the monitor does.
package idle

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/monitor/internal/report"
)

// longestGap is how much time that no sample covers ends every count. A round that waits for slow cards loses less.
const longestGap = 10 * time.Second

// A Tracker follows the pods of any number of nodes. It is for one goroutine.
type Tracker struct {
	// Window is how far back a sample sees.
	Window time.Duration

	at   time.Time
	pods map[types.UID]track
}

type track struct {
	holding
	unused time.Duration
}

// A holding is what a pod has on its cards. To load or free anything is use too, though it may take no cores.
type holding struct {
	processes   int
	memoryBytes int64
}

// A Sample says, by node, how long each pod with cards has been unused.
type Sample struct {
	At    time.Time
	Nodes map[string]Node
}

// A Node has an entry for each pod with cards, which is zero if it is using them or was not measured.
type Node struct {
	UID    types.UID
	Unused map[types.UID]time.Duration
}

// Observe takes in a round of measurements, and fills in each container's Unused.
func (t *Tracker) Observe(nodes []*report.Node, now time.Time) Sample {
	before, elapsed := t.pods, now.Sub(t.at)
	if t.at, t.pods = now, map[types.UID]track{}; elapsed > t.Window+longestGap {
		before = nil
	}
	sample := Sample{now, map[string]Node{}}
	for _, node := range nodes {
		unused := map[types.UID]time.Duration{}
		for uid, use := range usesOn(node) {
			if unused[uid] = 0; use.busy {
				continue
			}
			if earlier, known := before[uid]; known && earlier.holding == use.holding {
				unused[uid] = earlier.unused + min(elapsed, t.Window)
			}
			t.pods[uid] = track{use.holding, unused[uid]}
		}
		for _, card := range node.Cards {
			for _, container := range card.Containers {
				container.Unused = unused[container.PodUID]
			}
		}
		sample.Nodes[node.Name] = Node{node.UID, unused}
	}
	return sample
}

type podUse struct {
	holding
	busy bool
}

// usesOn sums up each pod that is on some card.
func usesOn(node *report.Node) map[types.UID]podUse {
	uses, cards := map[types.UID]podUse{}, map[string]bool{}
	for _, card := range node.Cards {
		cards[card.UUID] = true
		accounted := accountedFor(card)
		for _, container := range card.Containers {
			use := uses[container.PodUID]
			use.processes, use.memoryBytes = use.processes+container.Use.Processes, use.memoryBytes+container.Use.MemoryBytes
			// A MIG instance is measured by itself, whatever the rest of its card does.
			measured := card.Err == nil && (accounted || !container.Share.MIG.IsZero())
			use.busy = use.busy || !measured || mayWork(container.Use)
			uses[container.PodUID] = use
		}
	}
	for _, pod := range node.Pods {
		if use, onCards := uses[pod.UID]; onCards && !use.busy {
			use.busy = !runsOn(pod, cards)
			uses[pod.UID] = use
		}
	}
	return uses
}

func mayWork(use report.Use) bool { return use.Cores > 0 || use.CoresUnknown }

// accountedFor reports whether it is known whose work the card is doing. Work that has no known owner could be anyone's.
func accountedFor(card *report.Card) bool {
	if card.Reading.Utilization == nil || mayWork(card.Unattributed) {
		return false
	}
	for _, container := range card.Containers {
		if container.Use.Cores > 0 {
			return true
		}
	}
	return *card.Reading.Utilization == 0
}

// runsOn reports whether the pod has started, and has no card but these. One that has left the inventory is not among them.
func runsOn(pod *corev1.Pod, cards map[string]bool) bool {
	grant, err := api.GrantOf(pod)
	for _, shares := range grant.Containers {
		for _, share := range shares {
			if !cards[share.UUID] {
				return false
			}
		}
	}
	initializing := slices.ContainsFunc(pod.Status.InitContainerStatuses, func(s corev1.ContainerStatus) bool { return s.State.Running != nil })
	return err == nil && (pod.Status.Phase == corev1.PodRunning || initializing)
}
