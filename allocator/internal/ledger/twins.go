package ledger

import "encoding/binary"

// twins are the nodes that are built alike and have the same taken now. A policy rates them the same, so a
// pass over the cluster rates only the first.
type twins struct {
	key   string
	nodes int
	// cost and fits are what the pass of that number found.
	pass uint64
	cost Cost
	fits bool
}

// twinsOf needs the node to have been surveyed.
func (l *Ledger) twinsOf(node *Node) *twins {
	if node.twinned {
		return node.twins
	}
	l.leaveTwins(node)
	l.twinKey = node.appendState(l.twinKey[:0])
	t := l.twins[string(l.twinKey)]
	if t == nil {
		t = &twins{key: string(l.twinKey)}
		l.twins[t.key] = t
	}
	t.nodes++
	node.twins, node.twinned = t, true
	return t
}

func (l *Ledger) leaveTwins(node *Node) {
	if t := node.twins; t != nil {
		if t.nodes--; t.nodes == 0 {
			delete(l.twins, t.key)
		}
		node.twins, node.twinned = nil, false
	}
}

// appendState appends all that a policy may read of the node at Now.
func (n *Node) appendState(key []byte) []byte {
	key = appendNumbers(key, n.allocatable.MilliCPU-n.taken[Now].MilliCPU, n.allocatable.MemoryBytes-n.taken[Now].MemoryBytes,
		n.allocatable.MilliCPU, n.allocatable.MemoryBytes, int64(n.open), int64(n.sealed), int64(len(n.Cards)), int64(n.distances.nearest))
	for i := range n.Cards {
		c := &n.Cards[i]
		taken := &c.taken[Now]
		key = appendNumbers(key, taken.MemoryMiB, taken.Cores, taken.Slots, taken.Alone,
			c.capacity.MemoryMiB, c.capacity.Cores, c.capacity.Slots, c.physical, int64(c.modelID), int64(c.Spec.NUMA), int64(c.audiences))
	}
	for _, row := range n.distances.pairs {
		key = append(key, row...)
	}
	return key
}

func appendNumbers(key []byte, numbers ...int64) []byte {
	for _, number := range numbers {
		key = binary.AppendVarint(key, number)
	}
	return key
}
