// Package overview joins inventories, grants and real use into one picture of a cluster:
// who is on each card, how the queues stand, and who waits. `kerf top` prints it and the dashboard draws it.
package overview

import (
	"cmp"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
)

// idlestShown is how many pods Overview.Idlest names.
const idlestShown = 6

// An Overview is what a snapshot means. Its cards and totals count only the pods that the snapshot has.
type Overview struct {
	Cluster string `json:"cluster"`
	// Simulated is set if any card is.
	Simulated bool `json:"simulated"`
	// Notes say what could not be read.
	Notes   []string `json:"notes"`
	Totals  Totals   `json:"totals"`
	Nodes   []*Node  `json:"nodes"`
	Queues  []*Queue `json:"queues"`
	Waiting []*Wait  `json:"waiting"`
	// Idlest are the few pods that hold the most memory without using it.
	Idlest []*Pod `json:"idlest"`
	// Pods are all that hold cards. In JSON the cards' tenants say the same.
	Pods []*Pod `json:"-"`
	// QueueNotes say what Queues leaves out, where the snapshot lacks any of the QueueParts.
	QueueNotes []string `json:"-"`
}

// An Amount is GPU memory and cores. One card has 100 cores.
type Amount struct {
	MemoryMiB int64 `json:"memoryMiB"`
	Cores     int64 `json:"cores"`
}

func (a *Amount) add(more Amount) {
	a.MemoryMiB += more.MemoryMiB
	a.Cores += more.Cores
}

// A Holding is what was granted beside what is used.
type Holding struct {
	Granted Amount `json:"granted"`
	// Used is nil where no monitor has measured it, which is not the same as none.
	Used *Amount `json:"used,omitempty"`
	// CoresUnknown says that only the memory of Used was measured, as on many cards in MIG mode.
	CoresUnknown bool `json:"coresUnknown,omitempty"`
	// Unmeasured counts the parts of a sum that Used leaves out, and CoresUnmeasured those whose cores it leaves out.
	Unmeasured      int `json:"unmeasured,omitempty"`
	CoresUnmeasured int `json:"coresUnmeasured,omitempty"`
}

// Partial reports whether Used is only the least that is used.
func (h *Holding) Partial() bool { return h.Used != nil && h.Unmeasured > 0 }

// Add adds more to the holding.
func (h *Holding) Add(more Holding) {
	h.Granted.add(more.Granted)
	if more.Used == nil {
		more.Unmeasured = max(more.Unmeasured, 1)
	}
	if more.Used == nil || more.CoresUnknown {
		more.CoresUnmeasured = max(more.CoresUnmeasured, 1)
	}
	h.Unmeasured, h.CoresUnmeasured = h.Unmeasured+more.Unmeasured, h.CoresUnmeasured+more.CoresUnmeasured
	if more.Used != nil {
		if h.Used == nil {
			h.Used, h.CoresUnknown = &Amount{}, true
		}
		h.CoresUnknown = h.CoresUnknown && more.CoresUnknown
		h.Used.add(*more.Used)
	}
}

// Totals sum up the cards.
type Totals struct {
	Capacity Amount `json:"capacity"`
	Holding
	// Idle is granted, measured and not used.
	Idle      Amount `json:"idle"`
	Cards     int    `json:"cards"`
	Empty     int    `json:"emptyCards"`
	Unhealthy int    `json:"unhealthyCards"`
	Cordoned  int    `json:"cordonedCards"`
	Pods      int    `json:"pods"`
	Waiting   int    `json:"waitingPods"`
}

// Of works out the overview of a snapshot.
func Of(snapshot *cluster.Snapshot) *Overview {
	o := &Overview{Cluster: snapshot.Name, Notes: snapshot.Notes(), Nodes: nodesOf(snapshot)}
	cards := cardsByKey(o.Nodes)
	nodes := map[string]*Node{}
	for _, node := range o.Nodes {
		nodes[node.Name] = node
	}
	var grants []heldGrant
	factors := VolcanoFactors(snapshot.Pods)
	for _, pod := range snapshot.Pods {
		if pod.Spec.NodeName == "" || api.Finished(pod) {
			continue
		}
		if grant, err := grantOf(pod, factors[pod.Spec.NodeName]); err == nil {
			_, factorKnown := factors[pod.Spec.NodeName]
			unscaled := !factorKnown && snapshot.Lacks(cluster.Pods) && sizedByFactor(pod)
			grants = append(grants, heldGrant{pod, grant, cmp.Or(grant.Queue, pod.Labels[api.LabelQueue], snapshot.DefaultQueue(pod.Namespace)), unscaled})
		} else if node := nodes[pod.Spec.NodeName]; node != nil {
			node.closeFor(pod)
		}
	}
	o.Pods = seat(grants, cards)
	for node, usage := range snapshot.Usage {
		for _, measured := range usage.Cards {
			if card := cards[cardKey{node, measured.UUID}]; card != nil {
				card.measure(measured)
			}
		}
	}
	for _, pod := range o.Pods {
		pod.sum()
	}
	o.Idlest = Idlest(o.Pods, idlestShown)
	o.Waiting = waitsOf(snapshot)
	placeReservations(snapshot, cards, o.Waiting)
	var queues queueTree
	if snapshot.Lacks(QueueParts()...) {
		queues, o.QueueNotes = reportedQueues(snapshot)
	} else {
		queues = countedQueues(snapshot, grants, o)
	}
	o.Queues = queues.inOrder()
	o.sum()
	return o
}

func (o *Overview) sum() {
	totals := &o.Totals
	for _, node := range o.Nodes {
		o.Simulated = o.Simulated || node.Simulated
		for _, card := range node.Cards {
			totals.Cards++
			totals.Capacity.add(card.Capacity)
			totals.Add(card.Holding)
			if card.Cordoned {
				totals.Cordoned++
			}
			if !card.Healthy {
				totals.Unhealthy++
			}
			if card.Empty = node.Trouble == "" && card.vacant(); card.Empty {
				totals.Empty++
			}
		}
	}
	totals.Pods = len(o.Pods)
	for _, pod := range o.Pods {
		totals.Idle.add(pod.Idle)
	}
	for _, wait := range o.Waiting {
		totals.Waiting += wait.Waiting
	}
}
