package explain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kerf-sh/kerf/allocator/internal/device"
	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/plan"
	"github.com/kerf-sh/kerf/internal/units"
)

// maxClauses keeps an explanation readable.
const maxClauses = 5

// whyNoNode says why a shape that fits nowhere does not. For a node where it has room, reject says what else
// is in the way, worded to follow "1 node". It may be nil.
func whyNoNode(l *ledger.Ledger, nodes []*ledger.Node, shape *ledger.Shape, reject func(*ledger.Node) string) string {
	if len(l.Nodes()) == 0 {
		return "the cluster has no nodes"
	}
	l.Budget.Spend((4 + len(shape.Asks)) * len(nodes))
	nodesByReason := map[string]int{}
	cards := cardShortage{shape: shape, cardsByReason: map[string]int{}}
	for _, node := range nodes {
		if reason := cmp.Or(shape.Rejection(node), cardsUnusable(shape, node)); reason != "" {
			nodesByReason[reason]++
			continue
		}
		var reason string
		if short := node.Lacks(&shape.Host, device.Now); short != "" {
			reason = "has too little free " + short + wanted(&shape.Host, short)
		} else if reject != nil {
			reason = reject(node)
		}
		if reason != "" && l.CardsFit(shape, node) {
			nodesByReason[reason]++
		} else if len(shape.Asks) > 0 {
			l.Budget.Spend(2 * len(node.Cards))
			cards.add(node)
		}
	}
	return cmp.Or(strings.Join(append(cards.clauses(), counted(nodesByReason, "node")...), "; "), "is about to be tried again")
}

// nodesOf returns those that the member could have gone to.
// A search that took several rounds may have noted the domain before some of its nodes were removed.
func nodesOf(l *ledger.Ledger, misfit *plan.Misfit) []*ledger.Node {
	if misfit.Domain != nil {
		return slices.DeleteFunc(slices.Clone(misfit.Domain.Nodes), func(node *ledger.Node) bool { return !node.Present() })
	}
	return l.Nodes()
}

func cardsUnusable(shape *ledger.Shape, node *ledger.Node) string {
	switch {
	case len(shape.Asks) == 0 || shape.UsableCards(node) != 0:
		return ""
	case node.Closed != "":
		return node.Closed
	case len(node.Cards) == 0:
		return "has no cards"
	case wrongMode(shape, node) != "":
		return wrongMode(shape, node)
	case node.Sealed():
		return "is closed to new grants by a pod whose cards cannot be read"
	case shape.Closes(node):
		return "has a model that its queue may take no more of"
	case cordonedFor(shape, node) > 0:
		return "has no suitable card that is not cordoned"
	case node.OpenTo(shape.MIG) == 0 && node.Open != 0:
		return "has no healthy card in the mode that it needs"
	case node.Open == 0:
		return "has no healthy card"
	}
	return "has no healthy card of the chosen model or UUID"
}

// cordonedFor counts the node's cordoned cards that the shape's selector allows.
func cordonedFor(shape *ledger.Shape, node *ledger.Node) (cards int) {
	for i := range node.Cards {
		if node.Cards[i].Spec.Cordoned && node.MIG.Has(i) == shape.MIG && shape.Matcher.Allows(&node.Cards[i]) {
			cards++
		}
	}
	return cards
}

func wanted(need *ledger.Host, resource string) string {
	switch resource {
	case "CPU":
		return fmt.Sprintf(" (it needs %g)", float64(need.MilliCPU)/1000)
	case "memory":
		return " (it needs " + units.MiB((need.MemoryBytes+1<<20-1)>>20) + ")"
	}
	return ""
}

// counted words reasons as "3 nodes have ...", commonest first.
func counted(counts map[string]int, noun string) []string {
	reasons := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
	reasons = reasons[:min(len(reasons), maxClauses)]
	for i, reason := range reasons {
		count := counts[reason]
		if rest, ok := strings.CutPrefix(reason, "has "); ok && count > 1 {
			reason = "have " + rest
		} else if rest, ok := strings.CutPrefix(reason, "is "); ok && count > 1 {
			reason = "are " + rest
		}
		reasons[i] = units.Count(count, noun) + " " + reason
	}
	return reasons
}
