package ledger

import "github.com/kerf-sh/kerf/allocator/internal/device"

// soonest rates a place by how much of it must be freed first, in thousandths of a card or a node.
// Room that is reserved stays free, so planning again never does worse.
type soonest struct{}

func (soonest) cardCost(f *fit, i int, taken, share device.Load) device.Cost {
	card := &f.node.Cards[i]
	taken = taken.Plus(card.Taken[device.Now]).Plus(card.Taken[f.Horizon].Times(-1))
	memory, cores := card.Left(taken, share)
	if card.Admits(taken, share) {
		return device.Cost{Minor: memory - card.Capacity.MemoryMiB}
	}
	short := max(thousandths(-memory, card.Capacity.MemoryMiB), thousandths(taken.Cores, card.Capacity.Cores)*share.Alone,
		thousandths(-cores, card.Capacity.Cores))
	return device.Cost{Major: 1 + short, Minor: taken.Slots}
}

func (soonest) nodeCost(f *fit) device.Cost {
	cost := f.cardCosts()
	if need := &f.shape.Host; f.node.Lacks(need, device.Now) != "" {
		has, taken := &f.node.allocatable, &f.node.taken[device.Now]
		cost.Major += 1 + max(thousandths(taken.MilliCPU+need.MilliCPU-has.MilliCPU, has.MilliCPU),
			thousandths(taken.MemoryBytes+need.MemoryBytes-has.MemoryBytes, has.MemoryBytes))
	}
	// Links must not keep a pod waiting for a busier node, so the wait goes first.
	cost.Apart = cost.Major << 20
	return cost
}

func thousandths(part, whole int64) int64 {
	return int64(1000 * float64(max(part, 0)) / float64(max(whole, 1)))
}
