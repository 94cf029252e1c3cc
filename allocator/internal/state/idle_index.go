package state

import (
	"slices"

	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/quota"
)

// An idleIndex counts the pods that can be evicted and are Idle, or Yield, by node, and the latter by leaf too.
type idleIndex struct {
	idleOn, yieldingOn map[string]int
	yieldingIn         map[*quota.Queue]int
}

func newIdleIndex() idleIndex {
	return idleIndex{map[string]int{}, map[string]int{}, map[*quota.Queue]int{}}
}

func (x *idleIndex) countIdle(p *Pod, sign int) {
	if p.Idle {
		tally(x.idleOn, p.Claim.Node, sign)
	}
	if p.Yields {
		tally(x.yieldingOn, p.Claim.Node, sign)
		tally(x.yieldingIn, p.Queue, sign)
	}
}

// AnyIdle reports whether some pod is Idle.
func (x *idleIndex) AnyIdle() bool { return len(x.idleOn) > 0 }

// AnyYielding reports whether some pod Yields.
func (x *idleIndex) AnyYielding() bool { return len(x.yieldingOn) > 0 }

// AnyYieldingIn does so for one leaf.
func (x *idleIndex) AnyYieldingIn(leaf *quota.Queue) bool { return x.yieldingIn[leaf] > 0 }

// IdleNodesBefore returns the nodes with an Idle pod, and then the rest of the given ones.
func (c *Cluster) IdleNodesBefore(rest []*ledger.Node) []*ledger.Node {
	return c.nodesBefore(c.idleOn, rest)
}

// YieldingNodesBefore does so for the nodes with a pod that Yields.
func (c *Cluster) YieldingNodesBefore(rest []*ledger.Node) []*ledger.Node {
	return c.nodesBefore(c.yieldingOn, rest)
}

func (c *Cluster) nodesBefore(first map[string]int, rest []*ledger.Node) []*ledger.Node {
	if len(first) == 0 {
		return rest
	}
	c.Ledger.Budget.Spend(2*len(first) + len(rest)/4)
	nodes := make([]*ledger.Node, 0, len(first)+len(rest))
	for name := range first {
		if node := c.Ledger.Node(name); node != nil {
			nodes = append(nodes, node)
		}
	}
	slices.SortFunc(nodes, func(x, y *ledger.Node) int { return x.Position() - y.Position() })
	for _, node := range rest {
		if first[node.Name] == 0 {
			nodes = append(nodes, node)
		}
	}
	return nodes
}
