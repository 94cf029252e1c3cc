package autoscale

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/internal/autoscalers"
)

// Why a node is kept.
const (
	keptForStart  = "waiting pods are to start here"
	keptForGroup  = "a member of a group runs here"
	keptForPod    = "a pod here may not be restarted"
	keptForLimit  = "a pod here would lose its queue's quota to one that waits"
	keptForOthers = "it has the room for the pods of a node that may go"
	keptForRoom   = "no room was found for its pods on the cards of other nodes"
)

// maxTried bounds the nodes that one plan tries to empty.
const maxTried = 64

// scaleDown keeps every node with cards in use, except where its pods would all fit on nodes that stay.
// Those that it lets go are tried one on top of the other, so the autoscaler may remove any or all of them.
func (t *trial) scaleDown(ctx context.Context) {
	t.closeReserved()
	t.findLimited()
	var candidates []*node
	for _, n := range t.nodes {
		// An empty node is about to go, and to move there would save nothing.
		if n.pods == nil || n.spec.Closed != "" {
			t.open(n, false)
		}
		if why := n.mustStay(t.limited); why != "" && n.offer == nil {
			t.plan.Keep[n.spec.Name] = why
		} else if n.pods != nil {
			candidates = append(candidates, n)
		}
	}
	slices.SortFunc(candidates, func(a, b *node) int {
		return cmp.Or(cmp.Compare(progress(b), progress(a)), cmp.Compare(granted(a.pods...), granted(b.pods...)), cmp.Compare(a.spec.Name, b.spec.Name))
	})
	t.emptyEach(ctx, candidates)
}

// closeReserved lets no pod count on a node with reserved room, and keeps those on which a pod is about to be made.
func (t *trial) closeReserved() {
	for _, reservation := range t.cluster.Reservations {
		for _, name := range slices.AppendSeq(slices.Clone(reservation.Kept), maps.Values(reservation.Nodes)) {
			if n := t.nodes[name]; n != nil {
				n.spec.Closed = "holds room for another pod"
				n.starting = n.starting || reservation.Kind == "members" || reservation.Kind == "replacement"
			}
		}
	}
}

// emptyEach tries at most maxTried nodes. One that fails is passed over until all the others have had their turn,
// or a large cluster would spend every plan on the same nodes that cannot go.
func (t *trial) emptyEach(ctx context.Context, candidates []*node) {
	due := 0
	for _, n := range candidates {
		name := n.spec.Name
		if why := cmp.Or(t.plan.Keep[name], t.notEmptied[name]); why != "" {
			t.plan.Keep[name] = why
		} else if due++; due > maxTried {
			// Its last reason stands, which saves a write.
			last, _ := autoscalers.Kept(n.object)
			t.plan.Keep[name] = cmp.Or(last, keptForRoom)
		} else if why = t.empty(ctx, n); why != "" {
			t.plan.Keep[name], t.notEmptied[name] = why, why
		}
	}
	if due <= maxTried {
		clear(t.notEmptied)
	}
}

// mustStay gives a reason that needs no search, or "".
func (n *node) mustStay(limited map[string]*allocator.Pod) string {
	switch {
	case n.starting || n.awaited != nil:
		return keptForStart
	case slices.ContainsFunc(n.pods, func(pod *allocator.Pod) bool { return pod.Group != "" }):
		return keptForGroup
	case slices.ContainsFunc(n.pods, func(pod *allocator.Pod) bool { return pod.CardsUnknown || pod.Run == "" }):
		return keptForPod
	case slices.ContainsFunc(n.pods, func(pod *allocator.Pod) bool { return limited[pod.Queue] != nil }):
		return keptForLimit
	}
	return ""
}

// progress says how near a node is to its removal. The nearest have first call on room, so that the autoscaler can finish what it has begun.
func progress(n *node) int {
	if autoscalers.Removing(n.object) {
		return 2
	}
	if why, _ := autoscalers.Kept(n.object); why == "" {
		return 1
	}
	return 0
}

func granted(pods ...*allocator.Pod) (memoryMiB int64) {
	for _, pod := range pods {
		for _, share := range pod.Shares {
			memoryMiB += share.MemoryMiB
		}
	}
	return memoryMiB
}

// empty moves the node's pods to others. Or it leaves all as it was, and says why the node stays.
func (t *trial) empty(ctx context.Context, n *node) (why string) {
	if t.losesSharedLimit(n) {
		return keptForLimit
	}
	t.open(n, false)
	// Replacements come in any order, and the smallest first is the worst.
	slices.SortFunc(n.pods, func(a, b *allocator.Pod) int {
		return cmp.Or(cmp.Compare(granted(a), granted(b)), cmp.Compare(a.ID, b.ID))
	})
	var targets []string
	for i, pod := range n.pods {
		var target string
		if target, why = t.move(ctx, pod); why != "" {
			for _, moved := range n.pods[:i+1] {
				t.allocator.RemovePod(moved.ID)
				t.allocator.SetPod(*moved)
			}
			t.open(n, true)
			return why
		}
		targets = append(targets, target)
	}
	for _, name := range targets {
		t.plan.Keep[name] = cmp.Or(t.plan.Keep[name], keptForOthers)
	}
	return ""
}

func (t *trial) move(ctx context.Context, pod *allocator.Pod) (target, whyNot string) {
	made := t.Replacement(ctx, subjectOf(pod).rules.Pod())
	if !t.mayRestart(ctx, pod, made) {
		return "", keptForPod
	}
	replacement := made.Pod
	if replacement.Queue, replacement.ImplicitQueue = pod.Queue, pod.ImplicitQueue; !t.prepare(&replacement) {
		return "", keptForPod
	}
	t.allocator.RemovePod(pod.ID)
	if t.allocator.SetPod(replacement); !t.allocator.HasRoom(pod.ID) {
		return "", keptForRoom
	}
	verdict, _ := t.allocator.Probe(pod.ID)
	if !verdict.Fits {
		return "", keptForRoom
	}
	return t.bind(verdict.Placements[0]).Node, ""
}
