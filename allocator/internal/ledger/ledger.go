// Package ledger keeps what is granted and free on every node and card, and finds where a pod fits best.
// It knows nothing of groups, queues or time.
package ledger

import (
	"slices"
	"strings"

	"github.com/kerf-sh/kerf/allocator/internal/device"
)

// A Ledger is the sum of its claims, whatever order they and the nodes arrive in.
type Ledger struct {
	// Budget is charged for each search of the ledger.
	Budget Budget
	byName map[string]*Node
	// vacated has the removed nodes that have lost their last claim since Prune.
	vacated map[*Node]struct{}
	// present is sorted by name, which settles every tie.
	present []*Node
	// newest heads the list of nodes in order of their last change, which rankings follow to catch up.
	newest   *Node
	changes  uint64
	capacity Totals
	// migCapacity is the part of that on cards in MIG mode.
	migCapacity Totals
	// cards counts the open cards that are not in MIG mode, and cardClaims the claims on any.
	cards, cardClaims int
	largestCard       int64
	modelIDs          map[string]int
	policies          map[string]Policy
	rankings          rankingCache
	history           history
	forecast          forecast
	classes           map[string]*nodeClass
	shapes            map[ShapeKey]*Shape
	// key is scratch space for looking up a class or a shape.
	key []byte
	// passes counts the times that a ranking has rated every node.
	passes  uint64
	scratch fit
	// draft is scratch space for FitsWithout.
	draft Node
	// smallest caches SmallestCard.
	smallest map[selectionKey]int64
	// costRanges caches instanceCosts.
	costRanges map[ShapeKey]costRange
	// kinds caches cardKinds.
	kinds map[kindsKey][]*cardKind
	// domains caches Domains.
	domains map[string][]*Domain
	racks   racks
}

// New returns an empty ledger.
func New() *Ledger {
	l := &Ledger{byName: map[string]*Node{}, vacated: map[*Node]struct{}{}, modelIDs: map[string]int{}, classes: map[string]*nodeClass{}}
	l.policies, l.scratch.ledger = newPolicies(&l.forecast), l
	return l
}

// Capacity is what the nodes and their open cards add up to.
func (l *Ledger) Capacity() Totals { return l.capacity }

// LargestCard returns the most physical memory that any open card has had.
func (l *Ledger) LargestCard() int64 { return l.largestCard }

// Free is what is neither granted nor reserved at a horizon, on some nodes and their open cards.
func (l *Ledger) Free(nodes []*Node, horizon device.Horizon) Totals {
	var free Totals
	l.Budget.Spend(2 * len(nodes))
	for _, node := range nodes {
		left := node.allocatable.totals().Minus(node.taken[horizon].totals())
		free = free.Plus(Totals{MilliCPU: max(left[MilliCPU], 0), MemoryBytes: max(left[MemoryBytes], 0)})
		for i := range node.Open.All() {
			free = free.plusCard(node.Cards[i].FreeAt(horizon))
		}
	}
	return free
}

// Nodes returns the nodes in order of name. The caller must not change the slice.
func (l *Ledger) Nodes() []*Node { return l.present }

// Node returns the named node, or nil.
func (l *Ledger) Node(name string) *Node {
	if node := l.byName[name]; node != nil && node.present {
		return node
	}
	return nil
}

// SetNode adds or replaces a node. Claims already made on it stay.
func (l *Ledger) SetNode(spec NodeSpec) {
	node, hadMIG := l.entry(spec.Name), l.hasMIG()
	if node.present {
		l.countCards(node, -1)
	} else {
		at, _ := slices.BinarySearchFunc(l.present, spec.Name, func(n *Node, name string) int { return strings.Compare(n.Name, name) })
		l.present = slices.Insert(l.present, at, node)
		l.renumber(at)
	}
	node.present = true
	l.forgetNodeFacts()
	node.reset(spec, l.modelID)
	l.largestCard = max(l.largestCard, node.LargestCard())
	if l.countCards(node, 1); l.hasMIG() != hadMIG {
		// The policy that learns now rates every node differently.
		l.rankings.clear()
	}
	l.touch(node)
}

// RemoveNode takes a node out of use. Its claims are kept, since it may come back while its pods still exist.
func (l *Ledger) RemoveNode(name string) {
	node := l.Node(name)
	if node == nil {
		return
	}
	l.countCards(node, -1)
	l.leaveClass(node)
	l.present = slices.Delete(l.present, node.position, node.position+1)
	l.renumber(node.position)
	node.present = false
	l.forgetNodeFacts()
	l.unlink(node)
	l.dropIfUnused(node)
}

// forgetNodeFacts empties the caches of what depends on the nodes alone.
func (l *Ledger) forgetNodeFacts() {
	l.smallest, l.costRanges, l.kinds, l.domains, l.racks.current = nil, nil, nil, nil, false
}

// Add charges a claim to its node. It does not ask whether the claim fits: a bound pod is a fact.
func (l *Ledger) Add(claim *Claim) {
	node := l.entry(claim.Node)
	claim.position = len(node.claims)
	node.claims = append(node.claims, claim)
	node.apply(claim, 1)
	node.rack.apply(claim, 1)
	l.cardClaims += min(len(claim.Charges), 1)
	l.touch(node)
}

// Remove undoes Add.
func (l *Ledger) Remove(claim *Claim) {
	node := l.byName[claim.Node]
	last := node.claims[len(node.claims)-1]
	node.claims[claim.position], last.position = last, claim.position
	node.claims = slices.Delete(node.claims, len(node.claims)-1, len(node.claims))
	node.apply(claim, -1)
	node.rack.apply(claim, -1)
	l.cardClaims -= min(len(claim.Charges), 1)
	if l.touch(node); !node.present && len(node.claims) == 0 {
		l.vacated[node] = struct{}{}
	}
}

// Prune forgets the removed nodes that have no claim left. Remove does not, since a claim is often added again at once,
// and only its node knows the models of its cards.
func (l *Ledger) Prune() {
	for node := range l.vacated {
		l.dropIfUnused(node)
	}
	clear(l.vacated)
}

func (l *Ledger) entry(name string) *Node {
	node := l.byName[name]
	if node == nil {
		node = &Node{Name: name}
		l.byName[name] = node
	}
	return node
}

func (l *Ledger) dropIfUnused(node *Node) {
	if !node.present && len(node.claims) == 0 {
		delete(l.byName, node.Name)
		delete(l.vacated, node)
	}
}

func (l *Ledger) renumber(from int) {
	for i := from; i < len(l.present); i++ {
		l.present[i].position = i
	}
	l.rankings.clear()
}

func (l *Ledger) modelID(model string) int {
	id, ok := l.modelIDs[model]
	if !ok {
		id = len(l.modelIDs)
		l.modelIDs[model] = id
	}
	return id
}

func (l *Ledger) touch(node *Node) {
	if !node.present {
		return
	}
	l.changes++
	node.changed = l.changes
	l.unlink(node)
	if node.older = l.newest; node.older != nil {
		node.older.newer = node
	}
	l.newest = node
}

func (l *Ledger) unlink(node *Node) {
	if l.newest == node {
		l.newest = node.older
	}
	if node.older != nil {
		node.older.newer = node.newer
	}
	if node.newer != nil {
		node.newer.older = node.older
	}
	node.older, node.newer = nil, nil
}
