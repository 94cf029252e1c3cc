package ledger

import "slices"

// numaFirst keeps the pod's cards on the fewest NUMA nodes, and is best-fit within that.
type numaFirst struct{ bestFit }

const (
	// perNUMANode outweighs any sum of distances between cards.
	perNUMANode = 1 << 32
	// maxNUMANodes bounds the combinations to try.
	maxNUMANodes = 8
)

func (p numaFirst) nodeCost(f *fit) Cost {
	cost := p.bestFit.nodeCost(f)
	cost.Apart += perNUMANode * int64(len(byNUMA(f.node, f.picked())))
	return cost
}

// narrow tries each NUMA node alone, then each pair, and so on.
func (numaFirst) narrow(f *fit) bool {
	if !f.search() {
		return false
	}
	if f.shape.Simple() {
		return true
	}
	domains := byNUMA(f.node, f.usable)
	if len(domains) > maxNUMANodes {
		return true
	}
	best, least := slices.Clone(f.picks), f.cost()
	for size := 1; size < len(domains) && int64(size)*perNUMANode <= least.Apart; size++ {
		cardSet(1<<len(domains)-1).subsets(size, 0, func(chosen cardSet) bool {
			f.usable = 0
			for domain := range chosen.all() {
				f.usable |= domains[domain]
			}
			if f.search() && f.cost().Less(least) {
				best, least = append(best[:0], f.picks...), f.cost()
			}
			return true
		})
	}
	f.picks = append(f.picks[:0], best...)
	return true
}

// byNUMA splits cards by their NUMA node.
func byNUMA(node *Node, cards cardSet) []cardSet {
	return cards.split(func(i, j int) bool { return node.Cards[i].Spec.NUMA == node.Cards[j].Spec.NUMA })
}
