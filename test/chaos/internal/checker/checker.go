// Package checker judges a scheduler by the history of its pods. So that it cannot share the scheduler's mistakes,
// it imports nothing of Kerf, and reads requests and grants from the public contract alone.
package checker

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// A Cluster is what there is to grant. Its cards are all alike but for their mode and model, and so are its nodes.
type Cluster struct {
	// Nodes maps a node's name to the UUIDs of its cards.
	Nodes                          map[string][]string
	CardMemoryMiB, Slots, MilliCPU int64
	Queues                         map[string]Queue
	// Racks gives each node's, and Devices is how many each has for claims.
	Racks   map[string]string
	Devices int64
	// Models gives that of each node's cards.
	Models map[string]string
	// InMIGMode holds the UUIDs of the cards that are, and Profiles are theirs, smallest first.
	InMIGMode map[string]bool
	Profiles  []Profile
	// MaxMoves is the most pods that may be moved in an hour.
	MaxMoves int
}

// A Queue has a limit on the card memory of its pods and of those below it, unless that is zero.
type Queue struct {
	Parent   string
	LimitMiB int64
	// These two are for a queue with none below it.
	ModelLimit ModelLimit
	NeverEvict bool
}

// A Tally is what the history has held so far.
type Tally struct {
	Versions, Created, Bound, Gangs int
	// Isolated counts those of the bound pods that have instances.
	Isolated int
	// Idle counts the times that a pod was warned of its unused cards.
	Idle int
	// PartialGangs counts the times that a gang stayed below its minimum for over a second.
	PartialGangs   int
	LongestPartial time.Duration
	// Moves counts those that have ended, and Replaced those of them whose replacement got its room.
	Moves, Replaced int
}

// A Checker is safe for concurrent use.
type Checker struct {
	cluster Cluster

	mu         sync.Mutex
	pods       map[string]Pod
	cards      map[string]load
	milliCPU   map[string]int64
	queueMiB   map[string]int64
	gangs      map[string]*gang
	tally      Tally
	violations []string
	// cordons holds, by UUID, how many pods had been created when the card was cordoned.
	cordons map[string]int
	// devices is by the name of the claim, which is its pod's.
	devices map[string]device
	// slices counts the pods that hold each.
	slices map[slice]int64
	// moving holds the moves that are under way.
	moving []Move
}

// A load is what is granted of one card.
type load struct{ memoryMiB, cores, slots, alone int64 }

// New returns a checker of a cluster that has no pods yet.
func New(cluster Cluster) *Checker {
	return &Checker{
		cluster: cluster, pods: map[string]Pod{}, cards: map[string]load{},
		milliCPU: map[string]int64{}, queueMiB: map[string]int64{}, gangs: map[string]*gang{}, cordons: map[string]int{},
		devices: map[string]device{}, slices: map[slice]int64{},
	}
}

// Observe judges the next version of the named pod, which is nil if it has been deleted.
func (c *Checker) Observe(name string, object *corev1.Pod) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tally.Versions++
	before, existed := c.pods[name]
	if existed {
		c.charge(before, -1)
	}
	if object == nil {
		delete(c.pods, name)
		c.reviewGang(before)
		return
	}
	now := read(object)
	c.roundUp(&now)
	if now.number = before.number; !existed {
		c.tally.Created++
		now.number = c.tally.Created
		c.joinGang(now)
	}
	justBound := before.Node == "" && now.Node != ""
	if !justBound && (now.Node != before.Node || now.grant != before.grant) {
		c.violate("the grant of %s changed from %q on %q to %q on %q", name, before.grant, before.Node, now.grant, now.Node)
	}
	now.Shares = before.Shares
	if justBound {
		now.Shares = c.checkGrant(now)
	}
	c.pods[name] = now
	c.charge(now, 1)
	if justBound {
		c.tally.Bound++
		c.checkRoom(now)
		c.checkModelLimit(now)
		c.checkCordons(now)
		c.checkInstances(now)
		c.checkGangExists(now)
		c.checkRack(now)
		c.checkDevice(now)
	}
	c.checkNeverEvict(now, object)
	if now.toldIdle && !before.toldIdle {
		c.checkIdle(now)
	}
	c.reviewGang(now)
}

func (c *Checker) charge(p Pod, sign int64) {
	if p.Node == "" || p.Finished {
		return
	}
	c.milliCPU[p.Node] += sign * p.MilliCPU
	for _, share := range p.Shares {
		card := c.cards[share.UUID]
		card.memoryMiB += sign * share.MemoryMiB
		card.cores += sign * share.Cores
		card.slots += sign
		if share.Cores == 100 {
			card.alone += sign
		}
		c.cards[share.UUID] = card
		c.chargeSlices(share, sign)
		for queue := p.Queue; queue != ""; queue = c.cluster.Queues[queue].Parent {
			c.queueMiB[queue] += sign * share.MemoryMiB
		}
	}
	if p.Gang != "" && !p.Terminating {
		c.gangs[p.Gang].running += int(sign)
	}
}

// checkRoom follows a bind, the only step that can take room.
func (c *Checker) checkRoom(p Pod) {
	for _, share := range p.Shares {
		card := c.cards[share.UUID]
		if card.memoryMiB > c.cluster.CardMemoryMiB || card.cores > 100 || card.slots > c.cluster.Slots && !p.Isolated || card.alone > 0 && card.slots > 1 {
			c.violate("%s overbooked card %s: %d MiB and %d cores in %d shares", p.Name, share.UUID, card.memoryMiB, card.cores, card.slots)
		}
	}
	if c.milliCPU[p.Node] > c.cluster.MilliCPU {
		c.violate("%s overbooked node %s: %dm of CPU", p.Name, p.Node, c.milliCPU[p.Node])
	}
	for queue := p.Queue; queue != ""; queue = c.cluster.Queues[queue].Parent {
		if limit := c.cluster.Queues[queue].LimitMiB; limit > 0 && c.queueMiB[queue] > limit {
			c.violate("%s took queue %s past its limit: %d of %d MiB", p.Name, queue, c.queueMiB[queue], limit)
		}
	}
}

func (c *Checker) violate(format string, args ...any) {
	c.violations = append(c.violations, fmt.Sprintf(format, args...))
}

// Violations lists what has ever been wrong, however briefly.
func (c *Checker) Violations() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.violations)
}

// Pods returns the pods that exist, by name.
func (c *Checker) Pods() map[string]Pod {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.pods)
}

// Tally returns the counts so far.
func (c *Checker) Tally() Tally {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.tally
}
