package overview

import (
	"cmp"
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/internal/translate"
)

// strayMiB is more than a display server or a health probe holds.
const strayMiB = 128

// A Node is one that has an inventory.
type Node struct {
	Name      string `json:"name"`
	Simulated bool   `json:"simulated,omitempty"`
	// Trouble says why the node takes no new pods.
	Trouble string `json:"trouble,omitempty"`
	// ClosedBy are its pods that hold cards, and do not say which.
	ClosedBy []PodName `json:"closedBy,omitempty"`
	// Domains are its labels that name a rack, a zone or the like.
	Domains map[string]string `json:"domains,omitempty"`
	Cards   []*Card           `json:"cards"`
}

// A Card is an entry of an inventory, with who is on it. Its used cores are its utilisation.
type Card struct {
	Node     string `json:"node"`
	Index    int    `json:"index"`
	UUID     string `json:"uuid"`
	Model    string `json:"model"`
	Healthy  bool   `json:"healthy"`
	Fault    string `json:"fault,omitempty"`
	Cordoned bool   `json:"cordoned,omitempty"`
	Capacity Amount `json:"capacity"`
	// PhysicalMiB is less than the capacity under overcommit.
	PhysicalMiB int64 `json:"physicalMemoryMiB"`
	Holding
	Slots      int64 `json:"slots"`
	SlotsTaken int64 `json:"slotsTaken"`
	// UnattributedMiB is used by processes that belong to no pod.
	UnattributedMiB int64 `json:"unattributedMemoryMiB,omitempty"`
	// Stray says that UnattributedMiB is above strayMiB.
	Stray bool `json:"stray,omitempty"`
	// Empty says that it could be granted whole now.
	Empty              bool  `json:"empty,omitempty"`
	TemperatureCelsius int64 `json:"temperatureCelsius,omitempty"`
	PowerWatts         int64 `json:"powerWatts,omitempty"`
	// Unreadable says why the monitor has no figures.
	Unreadable string        `json:"unreadable,omitempty"`
	Tenants    []*Tenant     `json:"tenants"`
	Reserved   []Reservation `json:"reserved,omitempty"`
	// MIG is nil unless the card is in MIG mode.
	MIG *Layout `json:"mig,omitempty"`
}

// A Tenant is one pod's shares of one card. A pod that uses the card without any is a tenant that was granted nothing.
type Tenant struct {
	Namespace string `json:"namespace"`
	Pod       string `json:"pod"`
	Queue     string `json:"queue,omitempty"`
	Group     string `json:"group,omitempty"`
	Holding
	// UnusedSeconds is how long the pod has been measured to use none of its cards.
	UnusedSeconds int64 `json:"unusedSeconds,omitempty"`
	// IdleMiB is its part of the pod's Idle, and IdleReason the pod's.
	IdleMiB    int64  `json:"idleMemoryMiB,omitempty"`
	IdleReason string `json:"idleReason,omitempty"`
	Slots      int64  `json:"-"`
	// Instances are those that it has of a card in MIG mode.
	Instances []api.MIGInstance `json:"instances,omitempty"`

	// enforcement has an entry for each container of which it is known.
	enforcement []api.Enforcement
}

// A cardKey identifies a card. A UUID alone would not do, as cloned machines have been known to repeat them.
type cardKey struct{ node, uuid string }

func nodesOf(snapshot *cluster.Snapshot) []*Node {
	nodes, isDomain := []*Node{}, domainLabels(snapshot)
	for _, object := range snapshot.Nodes {
		if _, ok := object.Annotations[api.AnnotationCards]; !ok {
			continue
		}
		inventory, err := api.InventoryOf(object)
		node := &Node{Name: object.Name, Simulated: inventory.Simulated, Trouble: Trouble(object), Cards: []*Card{}}
		if err != nil {
			node.Trouble = err.Error()
		} else if node.Trouble == "" {
			node.Trouble = translate.Node(object, nil).Closed
		}
		node.Domains = maps.Clone(object.Labels)
		maps.DeleteFunc(node.Domains, func(label, _ string) bool { return !isDomain(label) })
		cordoned, _ := api.CordonsOf(object, inventory)
		for _, card := range inventory.AllCards() {
			node.Cards = append(node.Cards, &Card{
				Node: node.Name, Index: card.Index, UUID: card.UUID, Model: card.Model, Healthy: card.Healthy, Fault: card.Fault,
				Capacity: Amount{card.MemoryMiB, card.Cores}, PhysicalMiB: card.Physical(), Slots: card.Slots, Tenants: []*Tenant{},
				Cordoned: slices.Contains(cordoned, card.UUID), MIG: layoutOf(inventory, card.UUID),
			})
		}
		slices.SortFunc(node.Cards, func(a, b *Card) int { return cmp.Compare(a.Index, b.Index) })
		nodes = append(nodes, node)
	}
	return nodes
}

// What Trouble says.
const (
	NotReady = "not ready"
	Cordoned = "cordoned"
	NoSlots  = "no slots"
)

// Closed is the Trouble of a node whose only trouble is the pods in its ClosedBy.
const Closed = "closed"

// Trouble says why a node takes no new pods that want a card, or nothing.
func Trouble(node *corev1.Node) string {
	ready := func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	}
	slots := node.Status.Allocatable[api.ResourceNumber]
	switch {
	case !slices.ContainsFunc(node.Status.Conditions, ready):
		return NotReady
	case node.Spec.Unschedulable:
		return Cordoned
	case slots.IsZero():
		return NoSlots
	}
	return ""
}

func cardsByKey(nodes []*Node) map[cardKey]*Card {
	cards := map[cardKey]*Card{}
	for _, node := range nodes {
		for _, card := range node.Cards {
			cards[cardKey{node.Name, card.UUID}] = card
		}
	}
	return cards
}

func (c *Card) vacant() bool {
	return c.Healthy && !c.Cordoned && !c.Stray && len(c.Tenants)+len(c.Reserved) == 0
}

func (c *Card) measure(usage api.CardUsage) {
	if c.Unreadable = usage.Error; c.Unreadable != "" {
		return
	}
	c.Used, c.CoresUnknown = &Amount{toMiB(usage.MemoryUsedBytes), toCores(usage.Utilization)}, usage.UtilizationUnknown
	c.UnattributedMiB = toMiB(usage.UnattributedBytes)
	c.Stray = c.UnattributedMiB > strayMiB
	c.TemperatureCelsius, c.PowerWatts = int64(usage.TemperatureCelsius), int64(usage.PowerWatts)
	for _, tenant := range c.Tenants {
		tenant.Used, tenant.CoresUnknown = &Amount{}, usage.UtilizationUnknown
	}
	for _, container := range usage.Containers {
		used := Amount{toMiB(container.MemoryUsedBytes), toCores(container.CoresUsed)}
		i := slices.IndexFunc(c.Tenants, func(t *Tenant) bool { return t.Pod == container.Pod && t.Namespace == container.Namespace })
		if i >= 0 {
			c.Tenants[i].Used.add(used)
			c.Tenants[i].CoresUnknown = c.Tenants[i].CoresUnknown || container.CoresUnknown
			c.Tenants[i].UnusedSeconds = container.UnusedSeconds
			if container.Enforcement != "" {
				c.Tenants[i].enforcement = append(c.Tenants[i].enforcement, container.Enforcement)
			}
		} else if container.Ungranted {
			c.Tenants = append(c.Tenants, &Tenant{Namespace: container.Namespace, Pod: container.Pod, Holding: Holding{Used: &used, CoresUnknown: container.CoresUnknown}})
		}
	}
}

func toMiB(bytes int64) int64 { return max(0, bytes/api.MiB) }

func toCores(ratio float64) int64 { return int64(math.Round(100 * min(max(ratio, 0), 1))) }
