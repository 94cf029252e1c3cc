package ledger

import (
	"encoding/binary"

	"github.com/kerf-sh/kerf/allocator/internal/device"
)

// A nodeClass is the nodes that are built alike and have the same taken now. A policy rates them the same, so a
// pass over the cluster rates only the first.
type nodeClass struct {
	key   string
	nodes int
	// cost and fits are what the pass of that number found.
	pass uint64
	cost device.Cost
	fits bool
}

// classOf needs the node to have been surveyed.
func (l *Ledger) classOf(node *Node) *nodeClass {
	if node.classified {
		return node.class
	}
	l.leaveClass(node)
	l.key = node.appendState(l.key[:0])
	class := l.classes[string(l.key)]
	if class == nil {
		class = &nodeClass{key: string(l.key)}
		l.classes[class.key] = class
	}
	class.nodes++
	node.class, node.classified = class, true
	return class
}

func (l *Ledger) leaveClass(node *Node) {
	if class := node.class; class != nil {
		if class.nodes--; class.nodes == 0 {
			delete(l.classes, class.key)
		}
		node.class, node.classified = nil, false
	}
}

// appendState appends all that a policy may read of the node at Now.
func (n *Node) appendState(key []byte) []byte {
	key = appendNumbers(key, n.allocatable.MilliCPU-n.taken[device.Now].MilliCPU, n.allocatable.MemoryBytes-n.taken[device.Now].MemoryBytes,
		n.allocatable.MilliCPU, n.allocatable.MemoryBytes, int64(n.Open), int64(n.sealed), int64(len(n.Cards)))
	for i := range n.Cards {
		c := &n.Cards[i]
		taken := &c.Taken[device.Now]
		key = appendNumbers(key, taken.MemoryMiB, taken.Cores, taken.Slots, taken.Alone,
			c.Capacity.MemoryMiB, c.Capacity.Cores, c.Capacity.Slots, c.PhysicalMiB, int64(c.ModelID), int64(c.Spec.NUMA), int64(n.notes[i].selections))
	}
	key = appendNumbers(key, int64(n.MIG))
	for i := range n.MIG.All() {
		key = appendNumbers(key, n.Cards[i].Layout.Key())
	}
	return n.AppendLinks(key)
}

func appendNumbers(key []byte, numbers ...int64) []byte {
	for _, number := range numbers {
		key = binary.AppendVarint(key, number)
	}
	return key
}
