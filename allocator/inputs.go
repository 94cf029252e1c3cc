package allocator

import (
	"github.com/kerf-sh/kerf/allocator/internal/device"
	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/quota"
	"github.com/kerf-sh/kerf/allocator/internal/state"
)

// What the ledger is made of.
type (
	// Node describes a node.
	Node = ledger.NodeSpec
	// Card describes a card.
	Card = device.Spec
	// Host is an amount of everything on a node but its cards.
	Host = ledger.Host
	// Demand is all that decides where a pod fits, apart from its relations to other pods.
	Demand = ledger.Demand
	// Ask is one container's request.
	Ask = device.Ask
	// Selector narrows the cards that a pod may have.
	Selector = device.Selector
	// NodeFilter judges what depends on the node alone.
	NodeFilter = ledger.NodeFilter
	// Share is one container's memory and cores on one card.
	Share = device.Share
	// Resource is one of the things that queues count.
	Resource = ledger.Resource
	// Totals is an amount of each Resource.
	Totals = ledger.Totals
)

// The resources that queues count.
const (
	MilliCPU      = ledger.MilliCPU
	MemoryBytes   = ledger.MemoryBytes
	CardMemoryMiB = ledger.CardMemoryMiB
	CardCores     = ledger.CardCores
	Shares        = ledger.Shares
)

// What waits, and on what terms.
type (
	// A Pod waits for a place, or has one.
	Pod = state.PodSpec
	// An EvictionRight says whom a pod may evict, unless its group says otherwise.
	EvictionRight = state.EvictionRight
	// A Group is a set of pods that start together.
	Group = state.GroupSpec
	// A Role is a task group.
	Role = state.Role
	// A Topology keeps a group's members on nodes with one value of a label.
	Topology = state.Topology
	// Patience says how a gang waits. The zero value reserves room and never gives up.
	Patience = state.Patience
	// A Queue is a tenant.
	Queue = quota.Spec
	// A CardQuota is a queue's guarantee and limit of some models.
	CardQuota = quota.CardQuota
	// Protection is a queue's standing against eviction, after inheritance.
	Protection = quota.Protection
	// A NodeRequirement keeps a queue's pods on the nodes with some values of a label, or off them.
	NodeRequirement = quota.NodeRequirement
	// Resources is an amount of everything, summed over pods.
	Resources = state.Resources
)

// Each right includes those before it. MayReclaim lets a pod take back what other queues have borrowed from its own,
// and MayPreempt lets it evict less important pods too.
const (
	MayNotEvict = state.MayNotEvict
	MayReclaim  = state.MayReclaim
	MayPreempt  = state.MayPreempt
)

// What the caller is asked.
type (
	// Rules judges what depends on other pods and objects: affinity, spread, ports and volumes.
	Rules = state.Rules
	// PodRules judges nodes for one pod.
	PodRules = state.PodRules
	// Budgets says whether disruption budgets let all of some pods be evicted together.
	Budgets = state.Budgets
	// Quotas says what a namespace's own quota still admits.
	Quotas = state.Quotas
)

// SetNode adds a node, or replaces it. Every waiting pod is tried again, so call it only for a real change.
func (a *Allocator) SetNode(node Node) { a.cluster.SetNode(node) }

// RemoveNode takes a node out of use. Its pods stay charged until they are removed.
func (a *Allocator) RemoveNode(name string) { a.cluster.RemoveNode(name) }

// SetPod adds a pod, or updates it. A pod that Schedule placed stays placed until it is set with a node,
// unplaced or removed.
func (a *Allocator) SetPod(spec Pod) { a.cluster.SetPod(spec) }

// RemovePod forgets a pod, and frees its room.
func (a *Allocator) RemovePod(id string) { a.cluster.RemovePod(id) }

// Unplace takes back a Placement whose bind certainly failed. The pod waits again.
func (a *Allocator) Unplace(id string) { a.cluster.Unplace(id) }

// Spare takes back an Eviction that was refused.
func (a *Allocator) Spare(id string) { a.cluster.Spare(id) }

// SetGroup adds a group, or updates it.
func (a *Allocator) SetGroup(spec Group) { a.cluster.SetGroup(spec) }

// RemoveGroup forgets a group's spec. Members that are placed stay, and the others wait for it.
func (a *Allocator) RemoveGroup(id string) { a.cluster.RemoveGroup(id) }

// SetQueue adds a queue, or updates it.
func (a *Allocator) SetQueue(spec Queue) { a.cluster.Queues.Set(spec) }

// RemoveQueue forgets a queue's spec. Pods that are placed stay, and the others wait for it.
func (a *Allocator) RemoveQueue(name string) { a.cluster.Queues.Remove(name) }

// Reconsider tries again the pods that Rules, Budgets or Quotas kept waiting. Call it when one of those may answer differently.
func (a *Allocator) Reconsider() { a.cluster.Notify(state.RulesChanged) }
