package state

import (
	"time"

	"github.com/kerf-sh/kerf/allocator/internal/device"
	"github.com/kerf-sh/kerf/allocator/internal/ledger"
)

// A PodSpec describes a pod that waits for a place, or has one.
type PodSpec struct {
	ID              string
	Namespace, Name string
	Created         time.Time
	// Sequence orders pods that were created in the same instant.
	Sequence uint64
	// Of the Demand, only Host is read once the pod has a node, unless it might be moved.
	ledger.Demand
	// MIG says that the pod has the annotation for instances, whether or not it has a card. Room for its group's MinResources
	// is then kept in instances. For that, Asks are read even once it has a node.
	MIG bool `json:",omitempty"`
	// Policy is empty for Config.Policy.
	Policy   string
	Priority int32
	Eviction EvictionRight
	// Queue is empty for a pod of another scheduler, which is counted but never evicted.
	Queue string
	// ImplicitQueue says that Queue stands for a namespace, and so exists without being set.
	ImplicitQueue bool
	// Adopted says that another scheduler bound the pod, so that its Queue is only its author's word.
	// While that queue is closed to its namespace, it is charged to none.
	Adopted bool
	// Group is unique in the cluster, and empty for a pod on its own.
	Group, Role string
	// Run names what made the pod, such as its Job. Members that have succeeded do not count for a later run of their group.
	Run string
	// MinMember makes a gang of a group that has not been set.
	MinMember int
	// Topology is its group's, unless that is set with one.
	Topology Topology
	// MinResources is likewise its group's, and may be nil.
	MinResources *Resources `json:",omitempty"`
	// Affinity holds, parted by commas, the node labels by which Rules require the pod to join others like itself.
	// A gang whose members agree on one is searched for domain by domain, since the first member's place decides for all.
	Affinity string
	Mobility Mobility `json:",omitempty"`
	// Nominated says that room was being made for the pod before this allocator started.
	Nominated bool

	// Node and Shares are set for a pod that is bound.
	Node   string
	Shares []device.Share
	// Started is when it began to run. If that is zero, it counts from when it was placed, or else first seen on its node.
	Started time.Time
	// Unused is how long it has been measured to use none of its cards, without a break. It is zero if that is not known.
	Unused time.Duration `json:",omitempty"`
	// Warned says that its owner had notice of its queue's IdlePolicy before this allocator started.
	Warned bool `json:",omitempty"`
	// CardsUnknown closes the pod's node to new shares.
	CardsUnknown bool
	// NonPreemptible keeps it from being preempted within its own queue. Another may reclaim it only while the
	// pods with this mark hold more than the queue's guarantee, so the mark raises no tenant's standing.
	NonPreemptible bool `json:",omitempty"`
	// Permanent pods, such as a DaemonSet's, are not waited for.
	Permanent bool
	// Terminating pods keep their room but do not count toward a gang. Succeeded pods do the opposite.
	Terminating, Succeeded bool
	// GracePeriod is how long the pod may take to leave. A preemptor waits at least so long before it evicts others instead.
	GracePeriod time.Duration
	// Survivor says that members of its gang may have succeeded unseen: it was among Decisions.Survivors, or another scheduler placed it.
	Survivor bool

	// Object is for the caller's Rules and Budgets.
	Object any
}

// An EvictionRight says whom a pod may evict, unless its group's Eviction is set.
type EvictionRight uint8

// Each right includes those before it.
const (
	MayNotEvict EvictionRight = iota
	// MayReclaim lets a pod take back what other queues have borrowed from its own.
	MayReclaim
	// MayPreempt lets it evict less important pods too.
	MayPreempt
)

// A GroupSpec describes a set of pods that start together.
type GroupSpec struct {
	// ID is what its members give as Pod.Group, and Name what messages call it.
	ID, Name string
	// Revision changes with the spec. A new one starts a failed group afresh.
	Revision  string
	Created   time.Time
	MinMember int
	Roles     []Role
	Topology  Topology
	// MinResources is all that the job needs, members not yet made included. The group starts only when all of it fits,
	// and the rest is then kept for its members, for at most Patience.Timeout.
	MinResources Resources
	// Queue and Priority, when set, override the members' own.
	Queue    string
	Priority *int32
	// NonPreemptible makes every member so.
	NonPreemptible bool `json:",omitempty"`
	// Eviction, when set, overrides the members' own.
	Eviction *EvictionRight
	Patience Patience
	// Problem, when set, keeps the members waiting and is what they are told.
	Problem string
	// Attempts and Failure restore a GroupStatus. They are read only with a new Revision.
	Attempts int
	Failure  string
}

// A Topology names node labels, either of which may be empty. The nodes with one value of a label are a domain.
type Topology struct {
	// Required keeps all members in one domain, and Preferred in as few as there is room in.
	Required, Preferred string
}

// A Role is a task group.
type Role struct {
	Name      string
	MinMember int
	// Spread requires the role's pods to be on different nodes.
	Spread bool
	// Near prefers the nodes of another role, and then nodes close to them.
	Near string
	// Topology is for the role's own pods, within any domain of the group's.
	Topology Topology
}

// Patience says how a gang waits. The zero value reserves room and never gives up.
type Patience struct {
	// Attempts, when set, fails the gang after so many, made RetryAfter apart. It then reserves nothing.
	Attempts   int
	RetryAfter time.Duration
	// Timeout is the longest that room is reserved at a stretch. Zero means 10 minutes.
	Timeout time.Duration
	// MaxPending, when set, fails a gang that has waited so long.
	MaxPending time.Duration
}

// Rules judges what depends on other pods and objects: affinity, spread, ports and volumes.
type Rules interface {
	// For returns nil when no rule can apply to the pod. The result is not used after the next Occupy or Vacate.
	For(pod *PodSpec) PodRules
	// Occupy and Vacate report every pod that comes to or leaves a node, in trials too.
	Occupy(pod *PodSpec, node string)
	Vacate(pod *PodSpec, node string)
}

// PodRules judges nodes for one pod.
type PodRules interface {
	// Reject returns "", or why the node will not do, worded to follow "1 node".
	Reject(node string) string
	// HasPreferences reports whether Prefer is worth calling.
	HasPreferences() bool
	// Prefer scores nodes that were not rejected. Higher is better.
	Prefer(nodes []string) []int64
}

// Budgets says whether disruption budgets let all of these pods be evicted together.
type Budgets interface {
	Allow(victims []*PodSpec) bool
}

// Quotas says what a namespace's own quota, which is charged when a pod is made, still admits.
type Quotas interface {
	// Refuse returns "", or why there is no room for more once what is promised to others has been taken.
	Refuse(namespace string, more, promised Resources) string
}
