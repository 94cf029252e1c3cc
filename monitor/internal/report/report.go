// Package report holds what is granted and used on a node at one moment.
// New fills in what is granted; package measure or package simulate then adds what is used.
package report

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/attribution"
	"github.com/kerf-sh/kerf/internal/gpu"
	"github.com/kerf-sh/kerf/internal/inspection"
)

// A Node is the report on one node's cards.
type Node struct {
	Name      string
	UID       types.UID
	Labels    map[string]string
	Simulated bool
	Cards     []*Card
	// Pods are all the node's pods, since one with no grant may still reach a card.
	Pods []*corev1.Pod
}

// A Card is one card's entry in the inventory, what is granted of it, and its use.
type Card struct {
	api.Card
	Cordoned   bool
	Granted    api.Charge
	Containers []*Container
	// MIG is nil unless the card is in MIG mode.
	MIG              *api.MIGCard
	GrantedInstances []api.MIGInstance
	Instances        []Instance
	// Err says why the card's use is unknown.
	Err          error
	Reading      gpu.Reading
	Unattributed Use
	Events       Events
}

// Events counts the errors that the driver reported on a card.
type Events struct {
	XIDs, ECCErrors, LastXID uint64
}

// A Container is one container on one card.
type Container struct {
	attribution.Owner
	Queue string
	// Share is zero if the container uses the card without one.
	Share   api.Share
	Running bool
	// ID is the runtime's name for the container's latest run.
	ID  string
	Use Use
	// Unused is how long its pod has used none of its cards, as package idle counts that.
	Unused time.Duration
	// Limited counts the processes in which the limiter is active.
	Limited   int
	Throttled time.Duration
	Refusals  uint64
	Finding   inspection.Finding
}

// A Use is the sum of some processes on one card.
type Use struct {
	Processes   int
	MemoryBytes int64
	Cores       float64
	// CoresUnknown is set on a card that does not measure its time by process.
	CoresUnknown bool
}

// Add counts a process in. The driver samples each process apart, so their times can add up to more than all.
func (u *Use) Add(process gpu.Process) {
	u.Processes++
	u.MemoryBytes += process.MemoryBytes
	u.Cores = min(1, u.Cores+process.Utilization)
	u.CoresUnknown = u.CoresUnknown || process.NoUtilization
}

// Container returns the owner's entry, which it adds if the owner has no share of the card.
func (c *Card) Container(owner attribution.Owner) *Container {
	for _, container := range c.Containers {
		if container.Owner == owner {
			return container
		}
	}
	container := &Container{Owner: owner, Running: true}
	c.Containers = append(c.Containers, container)
	return container
}

// Ungranted reports whether the container uses the card with no share of it.
func (c *Container) Ungranted() bool { return c.Share.UUID == "" }

// OverGrant looks at memory alone, since a container may burst past its cores on an idle card.
func (c *Container) OverGrant() bool {
	return c.Ungranted() || c.Use.MemoryBytes > c.Share.MemoryMiB*api.MiB
}

// Unlimited reports whether some process of the container uses the card with no limiter active. An instance needs none.
func (c *Container) Unlimited() bool { return c.Share.MIG.IsZero() && c.Use.Processes > c.Limited }

// Enforcement says what holds the container to its share, or nothing if that is unknown.
func (c *Container) Enforcement() api.Enforcement {
	var found inspection.Finding
	if c.Finding.ContainerID == c.ID {
		found = c.Finding
	}
	limiter := !c.Unlimited() && (c.Limited > 0 || found.LimiterLoaded)
	switch driver := slices.Contains(found.DriverLimited, c.Share.UUID); {
	case !c.Running:
	case !c.Share.MIG.IsZero():
		return api.EnforcementMIG
	case driver && limiter:
		return api.EnforcementBoth
	case driver:
		return api.EnforcementDriver
	case limiter:
		return api.EnforcementLimiter
	case c.Unlimited() || found.LimiterOff || found.LimiterFault != "":
		return api.EnforcementNone
	}
	return ""
}
