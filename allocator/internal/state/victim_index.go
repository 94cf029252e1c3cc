package state

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/quota"
)

// A victimIndex tells what a search for victims could find, without a look at any pod.
type victimIndex struct {
	leaving map[*Pod]struct{}
	// all counts the placed pods by priority. byQueue does so for each leaf, and under nil for the implicit ones together.
	all     priorities
	byQueue map[*quota.Queue]*priorities
	// onNodes holds each leaf's pods that have a node, whatever a Txn has done with them.
	onNodes map[*quota.Queue]map[*Pod]struct{}
	// elastic holds the groups that had members beyond their minimum when they were last reviewed.
	elastic map[*Group]struct{}
	// latestStarts holds, by node, the Unix minute in which a pod last started there. byLatestStart is nil until it is asked for.
	latestStarts  map[string]int64
	byLatestStart []*ledger.Node
	idleIndex
	// PriorityGeneration grows when a placed pod may have become a victim though its node has not changed: by its priority,
	// by its queue's protection, or as it has begun to yield.
	PriorityGeneration uint64
}

// priorities is sorted, lowest first.
type priorities []priorityCount

type priorityCount struct {
	priority int32
	pods     int
}

func newVictimIndex() victimIndex {
	return victimIndex{
		leaving: map[*Pod]struct{}{}, byQueue: map[*quota.Queue]*priorities{}, elastic: map[*Group]struct{}{}, latestStarts: map[string]int64{},
		onNodes: map[*quota.Queue]map[*Pod]struct{}{}, idleIndex: newIdleIndex(),
	}
}

func (x *victimIndex) index(p *Pod, sign int) {
	p.exempt = p.Queue == nil || p.Priority >= criticalPriority || p.Spec.Permanent
	switch {
	case p.Phase == Leaving && sign > 0:
		x.leaving[p] = struct{}{}
	case p.Phase == Leaving:
		delete(x.leaving, p)
	case p.Phase == Placed && !p.exempt:
		key := indexKey(p.Queue)
		counts := x.byQueue[key]
		if counts == nil {
			counts = &priorities{}
			x.byQueue[key] = counts
		}
		x.all.add(p.Priority, sign)
		x.countIdle(p, sign)
		if counts.add(p.Priority, sign); len(*counts) == 0 {
			delete(x.byQueue, key)
		}
	}
}

func indexKey(leaf *quota.Queue) *quota.Queue {
	if leaf.Implicit {
		return nil
	}
	return leaf
}

func (s *priorities) add(priority int32, pods int) {
	i, found := slices.BinarySearchFunc(*s, priority, func(c priorityCount, priority int32) int { return cmp.Compare(c.priority, priority) })
	if !found {
		*s = slices.Insert(*s, i, priorityCount{priority: priority})
	}
	if (*s)[i].pods += pods; (*s)[i].pods == 0 {
		*s = slices.Delete(*s, i, i+1)
	}
}

func (s *priorities) lowest() int32 {
	if s == nil || len(*s) == 0 {
		return math.MaxInt32
	}
	return (*s)[0].priority
}

// LowestPriority returns the lowest priority of any pod that can be evicted.
func (x *victimIndex) LowestPriority() int32 { return x.all.lowest() }

// LowestPreemptible is LowestPriority among the pods that those of the leaf may preempt.
func (x *victimIndex) LowestPreemptible(leaf *quota.Queue) int32 {
	return x.byQueue[indexKey(leaf)].lowest()
}

// AnyElastic reports whether some group has members beyond its minimum.
func (x *victimIndex) AnyElastic() bool { return len(x.elastic) > 0 }

// AnyLeaving reports whether some pod is on its way out.
func (x *victimIndex) AnyLeaving() bool { return len(x.leaving) > 0 }

// LeavingPods returns the pods that are on their way out, in no order.
func (x *victimIndex) LeavingPods() []*Pod { return slices.Collect(maps.Keys(x.leaving)) }

func (x *victimIndex) listOnNode(p *Pod) {
	if x.onNodes[p.Queue] == nil {
		x.onNodes[p.Queue] = map[*Pod]struct{}{}
	}
	x.onNodes[p.Queue][p] = struct{}{}
}

func (x *victimIndex) unlistOnNode(p *Pod) {
	if delete(x.onNodes[p.Queue], p); len(x.onNodes[p.Queue]) == 0 {
		delete(x.onNodes, p.Queue)
	}
}

// NodesOfQueues returns the names of the nodes where the leaves that match have pods. It returns nil
// if those pods are so many that to look at every node is quicker.
func (c *Cluster) NodesOfQueues(matches func(*quota.Queue) bool) map[string]bool {
	var matching []map[*Pod]struct{}
	pods := 0
	for leaf, each := range c.onNodes {
		if leaf != nil && matches(leaf) {
			matching, pods = append(matching, each), pods+len(each)
		}
	}
	if c.Ledger.Budget.Spend(8 * len(c.onNodes)); pods > 2*len(c.Ledger.Nodes()) {
		return nil
	}
	c.Ledger.Budget.Spend(3*pods + len(c.Ledger.Nodes()))
	nodes := make(map[string]bool, pods)
	for _, each := range matching {
		for p := range each {
			nodes[p.Claim.Node] = true
		}
	}
	return nodes
}

func (x *victimIndex) setStarted(p *Pod, at time.Time) {
	if p.Started = at; at.Unix()/60 > x.latestStarts[p.Claim.Node] {
		x.latestStarts[p.Claim.Node], x.byLatestStart = at.Unix()/60, nil
	}
}

// NodesStartedSince returns the nodes where a pod has started since about a time, the latest first.
// The caller must not change the slice.
func (c *Cluster) NodesStartedSince(since time.Time) []*ledger.Node {
	if nodes := c.Ledger.Nodes(); c.byLatestStart == nil {
		starts := make([]int64, len(nodes))
		for i, node := range nodes {
			starts[i] = c.latestStarts[node.Name]
		}
		c.Ledger.Budget.Spend(2 * len(nodes))
		c.byLatestStart = slices.SortedFunc(slices.Values(nodes), func(x, y *ledger.Node) int {
			return cmp.Or(cmp.Compare(starts[y.Position()], starts[x.Position()]), x.Position()-y.Position())
		})
	}
	return c.byLatestStart[:sort.Search(len(c.byLatestStart), func(i int) bool { return c.latestStarts[c.byLatestStart[i].Name] < since.Unix()/60 })]
}
