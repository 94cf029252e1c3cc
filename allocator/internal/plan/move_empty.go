package plan

import (
	"cmp"
	"slices"

	"github.com/kerf-sh/kerf/allocator/internal/device"
	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/state"
)

// LightNodes returns those that are used little enough to be emptied, the least used first. It visits every card.
func (p *Planner) LightNodes() (light []*ledger.Node) {
	use := map[*ledger.Node]float64{}
	for _, node := range p.Cluster.Ledger.Nodes() {
		var cards float64
		for i := range node.Cards {
			card := &node.Cards[i]
			taken := card.Taken[device.Drained]
			cards += max(float64(taken.MemoryMiB)/float64(max(card.Capacity.MemoryMiB, 1)), float64(taken.Cores)/float64(max(card.Capacity.Cores, 1)))
		}
		if 100*cards < float64(p.Moves.EmptyBelowPercent*len(node.Cards)) && inUse(node) {
			light, use[node] = append(light, node), cards/float64(len(node.Cards))
		}
	}
	slices.SortStableFunc(light, func(x, y *ledger.Node) int { return cmp.Compare(use[x], use[y]) })
	return light
}

// inUse reports whether the node has a pod that keeps an autoscaler from removing it, or room reserved for one.
func inUse(node *ledger.Node) bool {
	return slices.ContainsFunc(node.Claims(), func(claim *ledger.Claim) bool {
		if p := state.PodOf(claim); p != nil {
			return p.Phase == state.Placed && !p.Spec.Permanent
		}
		return claim.Owner != nil
	})
}

// Empty finds other places for all the pods of a node, but those that never end, such as a DaemonSet's.
// The places are on nodes that are in use already, so that each node that is emptied is one fewer.
func (p *Planner) Empty(node *ledger.Node) (Plan, *Blocker) {
	m, txn := p.newMoving(), p.Cluster.Txn()
	defer txn.Rollback(0)
	pods := p.Cluster.PodsOn(node)
	if p.Cluster.Ledger.Budget.Spend(2 * len(pods)); len(pods) < len(node.Claims()) {
		return Plan{}, &m.blocker
	}
	pods = slices.DeleteFunc(pods, func(pod *state.Pod) bool { return pod.Phase != state.Placed || pod.Spec.Permanent })
	for _, pod := range pods {
		if !m.mayMove(pod) {
			return Plan{}, &m.blocker
		}
		txn.Remove(pod)
	}
	if !m.withinRate(len(pods)) || !m.withinBudgets(pods) {
		return Plan{}, &m.blocker
	}
	txn.Close(node.Name)
	for _, other := range p.Cluster.Ledger.Nodes() {
		if p.Cluster.Ledger.Budget.Spend(1); len(other.Cards) > 0 && !inUse(other) {
			txn.Close(other.Name)
		}
	}
	if relocations, _, ok := m.relocate(pods, nil); ok {
		return Plan{Moves: relocations}, nil
	}
	return Plan{}, &m.blocker
}
