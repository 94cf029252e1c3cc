package ledger

// soonest rates a place by how much of it must be freed first, in thousandths of a card or a node.
// Room that is held stays free, so planning again never does worse.
type soonest struct{}

func (soonest) cardCost(f *fit, i int, taken, share Load) Cost {
	card := &f.node.Cards[i]
	taken = taken.plus(card.taken[Now]).plus(card.taken[f.horizon].times(-1))
	memory, cores := f.left(i, taken, share)
	if card.admits(taken, share) {
		return Cost{Minor: memory - card.capacity.MemoryMiB}
	}
	short := max(thousandths(-memory, card.capacity.MemoryMiB), thousandths(taken.Cores, card.capacity.Cores)*share.Alone,
		thousandths(-cores, card.capacity.Cores))
	return Cost{Major: 1 + short, Minor: taken.Slots}
}

func (soonest) nodeCost(f *fit) Cost {
	cost := f.cardCosts()
	if need := &f.shape.Host; f.node.lacks(need, Now) != "" {
		has, taken := &f.node.allocatable, &f.node.taken[Now]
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
