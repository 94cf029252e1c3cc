package autoscale

import (
	"cmp"
	"slices"

	"github.com/kerf-sh/kerf/allocator"
)

// lineage returns the names of a queue and of those above it, nearest first.
func (t *trial) lineage(queue string) (names []string) {
	for ; queue != "" && !slices.Contains(names, queue); queue = t.queues[queue].Parent {
		names = append(names, queue)
	}
	return names
}

// findLimited notes, for each queue, the smallest pod that waits there for a limit.
func (t *trial) findLimited() {
	t.limited = map[string]*allocator.Pod{}
	size := func(pod *allocator.Pod) int64 { return pod.Totals(anyCardMiB)[allocator.CardMemoryMiB] }
	for i := range t.cluster.Pods {
		status := &t.cluster.Pods[i]
		if status.Reason != allocator.QueueLimit {
			continue
		}
		pod, queue := &status.Pod, status.Queue
		if group := t.groups[pod.Group]; group != nil && group.Queue != "" {
			queue = group.Queue
		}
		if known := t.limited[queue]; known == nil || cmp.Or(cmp.Compare(size(pod), size(known)), cmp.Compare(pod.ID, known.ID)) < 0 {
			t.limited[queue] = pod
		}
	}
}

// anyCardMiB serves to compare a percentage with a size, where the card is not known.
const anyCardMiB = 80 << 10

// losesSharedLimit reports whether to evict the node's pods would let another queue's pod under a limit above them both.
// That pod is older than their replacements, and might take their quota. It leaves the trial as it was.
func (t *trial) losesSharedLimit(n *node) bool {
	above := map[string]bool{}
	for _, pod := range n.pods {
		for _, queue := range t.lineage(pod.Queue) {
			above[queue] = true
		}
	}
	overLimit := func(pod *allocator.Pod) bool {
		verdict, _ := t.allocator.Probe(pod.ID)
		return verdict.Reason == allocator.QueueLimit
	}
	var rivals []*allocator.Pod
	for queue, pod := range t.limited {
		if slices.ContainsFunc(t.lineage(queue), func(name string) bool { return above[name] }) && overLimit(pod) {
			rivals = append(rivals, pod)
		}
	}
	if len(rivals) == 0 {
		return false
	}
	for _, pod := range n.pods {
		t.allocator.RemovePod(pod.ID)
		defer t.allocator.SetPod(*pod)
	}
	return slices.ContainsFunc(rivals, func(pod *allocator.Pod) bool { return !overLimit(pod) })
}
