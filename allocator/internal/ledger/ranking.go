package ledger

import (
	"container/heap"
	"math/bits"

	"github.com/kerf-sh/kerf/allocator/internal/device"
)

// A ranking orders the nodes for one query. Pods come in few shapes, and between two of a shape few nodes change,
// so catching up on those makes the cost of a placement all but independent of the cluster's size.
type ranking struct {
	query Query
	// costs is indexed by node position.
	costs []device.Cost
	// winners is a tournament tree: the root is at 1, leaves fill the second half, and each entry
	// is the position of the best node beneath it, or nobody.
	winners []int32
	// seen is the ledger's count of changes, and epoch the forecast's, when the ranking last caught up.
	seen, epoch uint64
	lastUsed    uint64
	pass        pass
}

// A pass rates every node, for a ranking that is new or has a new forecast.
type pass struct {
	first bool
	// next is the position to rate next, and changes the ledger's count when the pass began.
	next    int
	changes uint64
}

const nobody = -1

// ranking returns the query's ranking, up to date. For a shape of several containers, whose fit on one node is a search
// in itself, it stops when the budget is exhausted and returns one with no nodes. The next call goes on from there.
func (l *Ledger) ranking(q Query) *ranking {
	r, fresh := l.rankings.get(q, len(l.present))
	f := l.prepare(r.query)
	if fresh || r.pass.next == len(l.present) && r.epoch != l.forecast.epoch && learns(q.Policy) {
		r.pass, r.epoch = pass{first: fresh, changes: l.changes}, l.forecast.epoch
	}
	if !l.rateAll(r, f) || !l.catchUp(r, f) {
		return &ranking{winners: []int32{nobody, nobody}}
	}
	return r
}

func (f *fit) mustStop() bool { return len(f.shape.Asks) > 1 && f.ledger.Budget.Exhausted() }

func (l *Ledger) rateAll(r *ranking, f *fit) (finished bool) {
	if r.pass.next == len(l.present) {
		return true
	}
	l.passes++
	shared := f.Horizon == device.Now && !f.shape.Matcher.NamesCards()
	for ; r.pass.next < len(l.present); r.pass.next++ {
		node := l.present[r.pass.next]
		var cost device.Cost
		var fits bool
		switch {
		case !r.pass.first && !r.fits(node.position) && node.changed <= r.seen:
			// A new forecast makes no room.
			continue
		case f.mustStop():
			return false
		case !shared:
			cost, fits = f.run(node, device.EveryCard)
		case !f.hopeless(node):
			class := l.classOf(node)
			if class.pass != l.passes {
				class.pass = l.passes
				class.cost, class.fits = f.choose(node, device.EveryCard)
			}
			cost, fits = class.cost, class.fits && f.shape.Rejection(node) == ""
		}
		r.set(node.position, cost, fits)
	}
	for at := r.leaves() - 1; at > 0; at-- {
		r.replay(at)
	}
	r.seen = r.pass.changes
	return true
}

func (l *Ledger) catchUp(r *ranking, f *fit) (finished bool) {
	for node := range l.ChangedSince(r.seen) {
		if f.mustStop() {
			return false
		}
		if cost, fits := f.run(node, device.EveryCard); r.set(node.position, cost, fits) {
			r.replayAbove(node.position)
		}
		r.seen = node.changed
	}
	return true
}

func (r *ranking) reset(q Query, nodes int) {
	if len(r.costs) != nodes || r.winners == nil {
		r.costs, r.winners = make([]device.Cost, nodes), make([]int32, 2<<bits.Len(uint(max(nodes, 1)-1)))
	}
	r.query = q
	for at := range r.winners {
		r.winners[at] = nobody
	}
}

func (r *ranking) leaves() int            { return len(r.winners) / 2 }
func (r *ranking) fits(position int) bool { return r.winners[r.leaves()+position] != nobody }

// set brings a node's leaf up to date, and reports whether that changed it.
func (r *ranking) set(position int, cost device.Cost, fits bool) bool {
	if fits == r.fits(position) && (!fits || cost == r.costs[position]) {
		return false
	}
	leaf := &r.winners[r.leaves()+position]
	if r.costs[position], *leaf = cost, nobody; fits {
		*leaf = int32(position)
	}
	return true
}

func (r *ranking) replay(at int) {
	left, right := r.winners[2*at], r.winners[2*at+1]
	if r.winners[at] = left; left == nobody || right != nobody && r.costs[right].Less(r.costs[left]) {
		r.winners[at] = right
	}
}

func (r *ranking) replayAbove(position int) {
	for at := (r.leaves() + position) / 2; at > 0; at /= 2 {
		before := r.winners[at]
		if r.replay(at); r.winners[at] == before && int(before) != position {
			return
		}
	}
}

// walk yields positions, best first. After each winner, those that it beat become contenders.
func (r *ranking) walk(yield func(position int32) bool) {
	if r.winners[1] == nobody || !yield(r.winners[1]) {
		return
	}
	rest := &contenders{ranking: r}
	for subtree := 1; ; {
		for at := r.leaves() + int(r.winners[subtree]); at != subtree; at /= 2 {
			if r.winners[at^1] != nobody {
				heap.Push(rest, at^1)
			}
		}
		if rest.Len() == 0 {
			return
		}
		if subtree = heap.Pop(rest).(int); !yield(r.winners[subtree]) {
			return
		}
	}
}

// contenders is a heap of subtrees, by their winners.
type contenders struct {
	*ranking
	subtrees []int
}

func (c *contenders) Len() int      { return len(c.subtrees) }
func (c *contenders) Swap(i, j int) { c.subtrees[i], c.subtrees[j] = c.subtrees[j], c.subtrees[i] }
func (c *contenders) Push(x any)    { c.subtrees = append(c.subtrees, x.(int)) }

func (c *contenders) Less(i, j int) bool {
	a, b := c.winners[c.subtrees[i]], c.winners[c.subtrees[j]]
	return c.costs[a].Less(c.costs[b]) || c.costs[a] == c.costs[b] && a < b
}

func (c *contenders) Pop() any {
	last := c.subtrees[len(c.subtrees)-1]
	c.subtrees = c.subtrees[:len(c.subtrees)-1]
	return last
}
