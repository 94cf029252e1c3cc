// Package state holds the pods, groups and reservations, and keeps the ledger and the queues in step with them.
// No other package changes any of those: a search tries its changes in a Txn, which rolls back exactly.
package state

import (
	"iter"
	"maps"
	"time"

	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/quota"
)

// An Event is a kind of change that may help a job that waits. Several make a set of bits.
type Event uint8

const (
	// RoomFreed is a pod that has left, or a reservation that has ended or moved.
	RoomFreed Event = 1 << iota
	// NodesChanged may help even a job that would not fit an empty cluster.
	NodesChanged
	// RulesChanged is whatever may make Rules or Budgets answer differently, as any pod that comes or goes may.
	RulesChanged
	// UsageChanged is a change in the queues' dominant or fair shares, or in which pods can be evicted.
	UsageChanged
	// AnyEvent holds them all.
	AnyEvent Event = 1<<iota - 1
)

// A Cluster is all that the allocator has been told, and has decided.
type Cluster struct {
	Ledger *ledger.Ledger
	Queues *quota.Tree
	// Now is when the round began.
	Now time.Time
	// Generation grows with each change. A failed search is repeated only in a later generation.
	Generation uint64
	// NodeGeneration grows with each NodesChanged.
	NodeGeneration uint64
	// Inputs counts only the changes that came from outside. What is done once for each cannot go on for ever.
	Inputs uint64

	clock   func() time.Time
	policy  ledger.Policy
	rules   Rules
	pods    map[string]*Pod
	groups  map[string]*Group
	classes map[classKey]*Class
	// classesCountedIn is the NodeGeneration of the last round.
	classesCountedIn uint64
	reservations
	victimIndex
	moves
	// nodeDepartures and queueDepartures hold, for each node and each queue with a limit, the value of Inputs
	// when a pod last left it. lastDeparture is that value for any node.
	nodeDepartures  map[string]uint64
	queueDepartures map[*quota.Queue]uint64
	lastDeparture   uint64
	txn             Txn

	events        Event
	changedJobs   []*Job
	changedGroups []*Group
	idleReviews   []idleSubject
}

// New returns an empty cluster. Pods that name no policy get the given one. The rules may be nil.
func New(l *ledger.Ledger, policy ledger.Policy, rules Rules, clock func() time.Time) *Cluster {
	c := &Cluster{
		Ledger: l, Queues: quota.NewTree(), Generation: 1, NodeGeneration: 1, Inputs: 1, clock: clock, policy: policy, rules: rules,
		pods: map[string]*Pod{}, groups: map[string]*Group{}, classes: map[classKey]*Class{},
		reservations: newReservations(), victimIndex: newVictimIndex(),
		nodeDepartures: map[string]uint64{}, queueDepartures: map[*quota.Queue]uint64{},
	}
	c.txn.cluster = c
	return c
}

// SetNode adds a node, or replaces it.
func (c *Cluster) SetNode(node ledger.NodeSpec) {
	c.Ledger.SetNode(node)
	c.recountCardsOn(node.Name)
	c.Queues.Capacity = c.Ledger.Capacity()
	c.Notify(AnyEvent)
}

// RemoveNode takes a node out of use. Its pods stay charged until they are removed.
func (c *Cluster) RemoveNode(name string) {
	c.Ledger.RemoveNode(name)
	c.Queues.Capacity = c.Ledger.Capacity()
	delete(c.nodeDepartures, name)
	delete(c.latestStarts, name)
	c.Notify(AnyEvent)
}

// Refresh begins a round: it reads the clock, and applies what was put off until then.
// It reports whether the queues have changed, which may help any job.
func (c *Cluster) Refresh() bool {
	c.Now = c.clock()
	c.Ledger.Prune()
	c.Ledger.Learn()
	stale := c.Queues.Stale()
	if stale {
		c.rebuildQueues()
	} else if c.classesCountedIn != c.NodeGeneration {
		// Which models a class can use depends on the nodes.
		for _, class := range c.classes {
			if len(class.Queue.CardQuotas()) > 0 {
				c.uncountClass(class)
				c.countClass(class)
			}
		}
	}
	c.classesCountedIn = c.NodeGeneration
	c.Age()
	return stale
}

func (c *Cluster) rebuildQueues() {
	for _, class := range c.classes {
		c.uncountClass(class)
	}
	c.Queues.Rebuild()
	for _, class := range c.classes {
		c.countClass(class)
	}
	c.countCardsAfresh()
	c.requeueAdopted()
	c.reshapeWaiting()
	c.idlePoliciesChanged()
	c.reindexQuotaReservations()
	maps.DeleteFunc(c.queueDepartures, func(q *quota.Queue, _ uint64) bool { return !q.HasLimit() })
	c.PriorityGeneration++
	c.Notify(UsageChanged)
}

// Age keeps the queues' past use. Call it whenever what they hold may have changed.
func (c *Cluster) Age() {
	if c.Queues.Age(c.Now) {
		c.raise(UsageChanged)
	}
}

// Notify records a change from outside.
func (c *Cluster) Notify(events Event) {
	c.Inputs++
	c.raise(events)
}

// raise records a change, which may be the allocator's own doing.
func (c *Cluster) raise(events Event) {
	c.Generation++
	if c.events |= events; events&NodesChanged != 0 {
		c.NodeGeneration, c.byLatestStart = c.NodeGeneration+1, nil
	}
}

// TakeEvents returns what has happened since the last call.
func (c *Cluster) TakeEvents() (events Event) {
	events, c.events = c.events, 0
	return events
}

// Classes yields the classes of all waiting pods, in no order.
func (c *Cluster) Classes() iter.Seq[*Class] { return maps.Values(c.classes) }

// rulesWork is about what one call of Rules costs, in the steps of a ledger.Budget.
const rulesWork = 20

// RulesFor returns the rules that apply to the pod, or nil. They are good until the next pod moves.
func (c *Cluster) RulesFor(p *Pod) PodRules {
	if p.gaveWay > 1 && p.gaveWayTo != nil && p.gaveWayTo.Nominated() {
		return keptFor{p.gaveWayTo}
	}
	if c.rules == nil || p.Placeholder {
		return nil
	}
	rules := c.rules.For(&p.Spec)
	if rules != nil {
		// To prepare them may take a look at every node.
		c.Ledger.Budget.Spend(rulesWork + len(c.Ledger.Nodes())/2)
	}
	return rules
}

// NodesLeftSince yields the nodes that a pod has left since Inputs had the given value.
func (c *Cluster) NodesLeftSince(inputs uint64) iter.Seq[*ledger.Node] {
	return func(yield func(*ledger.Node) bool) {
		if c.lastDeparture <= inputs {
			return
		}
		for name, at := range c.nodeDepartures {
			if at > inputs && !yield(c.Ledger.Node(name)) {
				return
			}
		}
	}
}

// NodeLeftSince reports whether the named node is one of those.
func (c *Cluster) NodeLeftSince(name string, inputs uint64) bool {
	return c.nodeDepartures[name] > inputs
}

// QueueLeftSince reports whether a pod has left a queue with a limit since Inputs had the given value.
func (c *Cluster) QueueLeftSince(q *quota.Queue, inputs uint64) bool {
	return c.queueDepartures[q] > inputs
}

func (c *Cluster) recordDeparture(p *Pod) {
	events := RoomFreed | RulesChanged | UsageChanged
	if p.Spec.Permanent || p.Spec.CardsUnknown {
		events |= NodesChanged
	}
	if c.Notify(events); c.Ledger.Node(p.Claim.Node) != nil {
		c.nodeDepartures[p.Claim.Node], c.lastDeparture = c.Inputs, c.Inputs
	}
	for q := p.Queue; q != nil; q = q.Parent {
		if q.HasLimit() {
			c.queueDepartures[q] = c.Inputs
		}
	}
}

// tally keeps a count for each key, and no key without one.
func tally[K comparable](counts map[K]int, key K, change int) {
	if counts[key] += change; counts[key] == 0 {
		delete(counts, key)
	}
}
