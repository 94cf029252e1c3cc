package state

import (
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/kerf-sh/kerf/allocator/internal/device"
	"github.com/kerf-sh/kerf/allocator/internal/ledger"
)

// spareFor is how long a pod whose eviction was refused is left alone.
const spareFor = 10 * time.Second

// Pod returns the pod with the ID, or nil.
func (c *Cluster) Pod(id string) *Pod { return c.pods[id] }

// SetPod adds a pod, or updates it. One that was placed stays so until it is set with a node, unplaced or removed.
func (c *Cluster) SetPod(spec PodSpec) {
	p := c.pods[spec.ID]
	if p == nil {
		p = &Pod{}
		c.pods[spec.ID] = p
		defer c.observe(p)
		defer c.findMove(p)
	}
	defer func(before Mobility) { c.mobilityChanged(before, p.Spec.Mobility) }(p.Spec.Mobility)
	switch {
	case p.superseded:
	case spec.Succeeded || spec.Node != "":
		if c.setBound(p, &spec); p.Group != nil {
			p.Group.runs[spec.Run] = true
		}
	case p.Phase.onNode():
		p.Spec.Object = spec.Object
	default:
		c.setWaiting(p, &spec)
	}
	c.idleChanged(p)
}

// observe lets the policies learn from a pod that is seen for the first time.
func (c *Cluster) observe(p *Pod) {
	if p.Shape != nil {
		c.Ledger.Observe(p.Shape)
	} else if len(p.Spec.Shares) > 0 && !p.Spec.Permanent {
		c.Ledger.Observe(c.Ledger.ShapeOf(&ledger.Demand{Host: p.Spec.Host, Asks: device.AsksFor(p.Spec.Shares)}))
	}
}

func (c *Cluster) setWaiting(p *Pod, spec *PodSpec) {
	old := &p.Spec
	if p.Phase == Waiting && c.shapeIn(p.Queue, &spec.Demand).Key == p.Shape.Key && sameMembership(old, spec) && old.Queue == spec.Queue &&
		old.Policy == spec.Policy && old.Eviction == spec.Eviction {
		old.Object = spec.Object
		return
	}
	c.withdraw(p)
	p.Spec = *spec
	c.enter(p, Waiting)
}

func (c *Cluster) setBound(p *Pod, spec *PodSpec) {
	claim := ledger.Claim{Node: spec.Node, Host: spec.Host, Charges: device.ChargesFor(spec.Shares), CardsUnknown: spec.CardsUnknown, Owner: p}
	// An eviction that was asked for still stands, though the pod does not show it yet.
	phase := Placed
	switch {
	case spec.Succeeded:
		phase = Succeeded
	case spec.Terminating || p.Phase == Leaving:
		phase = Leaving
	}
	if p.Phase.onNode() && phase != Succeeded && sameClaim(&p.Claim, &claim) && sameMembership(&p.Spec, spec) &&
		p.QueueName() == spec.Queue && p.Spec.Permanent == spec.Permanent {
		if phase != p.Phase {
			c.Evict(p)
		}
		if p.Spec.Node == "" {
			c.groupChanged(p.Group)
		}
		if p.Spec = *spec; !spec.Started.IsZero() {
			c.setStarted(p, spec.Started)
		}
		return
	}
	if p.Phase == Succeeded {
		// It is counted again below, so its group must not remember it as well.
		c.setPhase(p, Absent)
	}
	started := spec.Started
	if started.IsZero() {
		if started = p.Started; !p.Phase.onNode() {
			started = c.clock()
		}
	}
	c.withdraw(p)
	p.Spec, p.Claim, p.Cost, p.Shape = *spec, claim, claim.Totals(), nil
	if p.Claim.Until = p.horizonIn(phase); phase == Leaving {
		p.LeavingSince = c.clock()
	}
	c.enter(p, phase)
	c.setStarted(p, started)
	c.Notify(RulesChanged | UsageChanged)
}

// horizonIn returns how far ahead the pod is expected to be on its node.
func (p *Pod) horizonIn(phase Phase) device.Horizon {
	switch {
	case p.Spec.Permanent:
		return device.Ever
	case phase == Leaving:
		return device.Now
	}
	return device.Drained
}

func sameMembership(a, b *PodSpec) bool {
	return a.Group == b.Group && a.Role == b.Role && a.MinMember == b.MinMember && a.Topology == b.Topology &&
		a.Affinity == b.Affinity && a.Priority == b.Priority && a.NonPreemptible == b.NonPreemptible &&
		(a.MinResources == b.MinResources || reflect.DeepEqual(a.MinResources, b.MinResources))
}

func sameClaim(a, b *ledger.Claim) bool {
	return a.Node == b.Node && a.CardsUnknown == b.CardsUnknown && slices.Equal(a.Charges, b.Charges) &&
		a.Host.MilliCPU == b.Host.MilliCPU && a.Host.MemoryBytes == b.Host.MemoryBytes && maps.Equal(a.Host.Other, b.Host.Other)
}

// RemovePod forgets a pod, and frees its room.
func (c *Cluster) RemovePod(id string) {
	if p := c.pods[id]; p != nil {
		c.withdraw(p)
		c.mobilityChanged(p.Spec.Mobility, Fixed)
		delete(c.pods, id)
	}
}

// Unplace has a pod that was placed, and is not bound, wait again.
func (c *Cluster) Unplace(id string) {
	if p := c.pods[id]; p != nil && p.Phase.onNode() && p.Spec.Node == "" {
		c.withdraw(p)
		c.enter(p, Waiting)
	}
}

// GiveWay is Unplace in favour of a preemptor, or of nil. Rules do not see nominations, so the pod may land in that one's
// way again. After the second time it therefore waits until the nomination has ended.
func (c *Cluster) GiveWay(p *Pod, to *Job) {
	p.gaveWay, p.gaveWayTo = p.gaveWay+1, to
	c.Unplace(p.Spec.ID)
}

// keptFor is the PodRules of a pod that waits for a preemptor to start.
type keptFor struct{ job *Job }

func (k keptFor) Reject(string) string  { return "is of no use until " + k.job.Name() + " has started" }
func (keptFor) HasPreferences() bool    { return false }
func (keptFor) Prefer([]string) []int64 { return nil }

// Evict marks a placed pod as on its way out.
func (c *Cluster) Evict(p *Pod) {
	p.LeavingSince = c.clock()
	c.setPhase(p, Leaving)
	c.setHorizon(p, p.horizonIn(Leaving))
	c.groupChanged(p.Group)
	c.raise(UsageChanged)
}

// Spare undoes Evict, and keeps the pod from being chosen again at once.
func (c *Cluster) Spare(id string) {
	p := c.pods[id]
	if p == nil || p.Phase != Leaving || p.Spec.Terminating {
		return
	}
	p.SparedUntil = c.clock().Add(spareFor)
	c.setPhase(p, Placed)
	c.setHorizon(p, p.horizonIn(Placed))
	if g := p.Group; g != nil && !g.Complete() {
		// The rest of the gang has gone, so this one must follow.
		g.releaseAt = p.SparedUntil
	}
	c.groupChanged(p.Group)
	c.idleChanged(p)
	c.Notify(RoomFreed | UsageChanged)
}
