package ledger

import (
	"slices"

	"github.com/kerf-sh/kerf/allocator/internal/device"
)

// numaFirst keeps the pod's cards on the fewest NUMA nodes, and is best-fit within that.
type numaFirst struct{ bestFit }

const (
	// perNUMANode outweighs any sum of distances between cards.
	perNUMANode = 1 << 32
	// maxNUMANodes bounds the combinations to try.
	maxNUMANodes = 8
)

func (p numaFirst) nodeCost(f *fit) device.Cost {
	cost := p.bestFit.nodeCost(f)
	cost.Apart += perNUMANode * int64(len(byNUMA(f.node, f.Picked())))
	return cost
}

// narrow tries each NUMA node alone, then each pair, and so on.
func (numaFirst) narrow(f *fit) bool {
	if !f.Run(f) {
		return false
	}
	if f.shape.Simple() {
		return true
	}
	domains := byNUMA(f.node, f.Usable)
	if len(domains) > maxNUMANodes {
		return true
	}
	best, least, within := slices.Clone(f.Picks), f.cost(), f.Usable
	for size := 1; size < len(domains) && int64(size)*perNUMANode <= least.Apart; size++ {
		device.Set(1<<len(domains)-1).Subsets(size, 0, func(chosen device.Set) {
			f.Usable = 0
			for domain := range chosen.All() {
				f.Usable |= domains[domain]
			}
			if f.Run(f) && f.cost().Less(least) {
				best, least, within = append(best[:0], f.Picks...), f.cost(), f.Usable
			}
		})
	}
	// Picks do not say where on their cards instances are, so those are cut again.
	f.Picks, f.Usable = append(f.Picks[:0], best...), within
	return !f.shape.MIG || f.Run(f)
}

// byNUMA splits cards by their NUMA node.
func byNUMA(node *Node, cards device.Set) []device.Set {
	return cards.Split(func(i, j int) bool { return node.Cards[i].Spec.NUMA == node.Cards[j].Spec.NUMA })
}
