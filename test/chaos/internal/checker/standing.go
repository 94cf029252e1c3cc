package checker

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// A ModelLimit is a queue's limit on the cards of one model. The zero value is none.
type ModelLimit struct {
	Model string
	Cards int64
}

// underModelLimit reports whether the node's cards count against that of the pod's queue.
func (c *Checker) underModelLimit(p Pod, node string) bool {
	limit := c.cluster.Queues[p.Queue].ModelLimit
	return limit.Model != "" && c.cluster.Models[node] == limit.Model
}

// modelLoad is what one pod counts against such a limit. A share that is alone has all of its card's memory.
func (c *Checker) modelLoad(p Pod) load {
	if p.Cores == 100 {
		return load{memoryMiB: p.Cards * c.cluster.CardMemoryMiB, cores: p.Cards * 100}
	}
	return load{memoryMiB: p.Cards * p.MemoryMiB, cores: p.Cards * p.Cores}
}

// leftOfModel returns what the limit of the pod's queue still allows.
func (c *Checker) leftOfModel(p Pod) load {
	cards := c.cluster.Queues[p.Queue].ModelLimit.Cards
	left := load{memoryMiB: cards * c.cluster.CardMemoryMiB, cores: cards * 100}
	for _, other := range c.pods {
		if other.Queue == p.Queue && !other.Finished && c.underModelLimit(other, other.Node) {
			taken := c.modelLoad(other)
			left.memoryMiB, left.cores = left.memoryMiB-taken.memoryMiB, left.cores-taken.cores
		}
	}
	return left
}

func (c *Checker) checkModelLimit(p Pod) {
	if !c.underModelLimit(p, p.Node) {
		return
	}
	if left := c.leftOfModel(p); left.memoryMiB < 0 || left.cores < 0 {
		c.violate("%s took queue %s past its limit on %s", p.Name, p.Queue, c.cluster.Models[p.Node])
	}
}

// checkNeverEvict passes over gangs, which are evicted when they break.
func (c *Checker) checkNeverEvict(p Pod, object *corev1.Pod) {
	evicted := func(condition corev1.PodCondition) bool { return condition.Type == corev1.DisruptionTarget }
	if c.cluster.Queues[p.Queue].NeverEvict && p.Gang == "" && slices.ContainsFunc(object.Status.Conditions, evicted) {
		c.violate("%s was evicted from queue %s, which has neverEvict", p.Name, p.Queue)
	}
}
