package overview

import (
	"fmt"
	"slices"

	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/cli/internal/output"
	"github.com/kerf-sh/kerf/internal/units"
)

// A View is an Overview less all that its snapshot cannot vouch for, which is null in JSON.
type View struct {
	*Overview
	Totals    *Totals    `json:"totals"`
	Nodes     []*Node    `json:"nodes"`
	Queues    []*Queue   `json:"queues"`
	Waiting   []*Wait    `json:"waiting"`
	Idlest    []*Pod     `json:"idlest"`
	Evictions []Eviction `json:"evictions"`
	// OtherPods are those that someone may look for, and that are neither on the Nodes nor Waiting.
	OtherPods []*Pod `json:"otherPods"`
	// Namespace is set if Waiting is only of that one.
	Namespace string `json:"namespace,omitempty"`
	// Tenant says that other namespaces' shares have had their names taken out.
	Tenant bool `json:"tenant,omitempty"`
	// Stale says that all of it may be out of date. A note says why.
	Stale bool `json:"stale,omitempty"`
	// History says that the dashboard has a Prometheus.
	History bool `json:"history,omitempty"`
}

// ViewOf is what the dashboard shows of a snapshot.
func ViewOf(snapshot *cluster.Snapshot) View {
	o := Of(snapshot)
	view := View{Overview: o, OtherPods: cardlessPods(snapshot, o), Stale: snapshot.Lacks(cluster.Freshness)}
	if snapshot.Lacks(cluster.Nodes, cluster.Pods) {
		view.OtherPods = slices.Concat(o.Pods, view.OtherPods)
	} else {
		view.Totals, view.Nodes, view.Idlest = &o.Totals, o.Nodes, o.Idlest
		o.noteUnmeasured()
	}
	if o.Notes = append(o.Notes, o.QueueNotes...); len(o.Queues) > 0 || !snapshot.Lacks(QueueParts()...) {
		view.Queues = o.Queues
	}
	if !snapshot.Lacks(cluster.Pods) {
		view.Waiting = o.Waiting
	} else if !snapshot.LacksIn(snapshot.Namespace, cluster.Pods) {
		view.Waiting, view.Namespace = o.Waiting, snapshot.Namespace
	}
	if !snapshot.LacksIn(view.Namespace, cluster.Evictions) {
		view.Evictions = evictionsOf(snapshot)
	}
	return view
}

// noteUnmeasured covers what no gap does: a monitor that answers, but leaves out its node or cannot read a card.
func (o *Overview) noteUnmeasured() {
	if !o.Totals.Partial() {
		return
	}
	var nodes []string
	for _, node := range o.Nodes {
		if slices.ContainsFunc(node.Cards, func(card *Card) bool { return card.Used == nil }) {
			nodes = append(nodes, node.Name)
		}
	}
	o.Notes = append(o.Notes, fmt.Sprintf("sums of use are partial: they leave out %s, on %s", units.Count(o.Totals.Unmeasured, "card"), output.Some(nodes)))
}
