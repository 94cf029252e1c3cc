package state

import (
	"github.com/kerf-sh/kerf/allocator/internal/device"
	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/quota"
)

// enter adds a pod to its group, its queue and, if it waits, a class.
func (c *Cluster) enter(p *Pod, phase Phase) {
	var minimum int
	var topology Topology
	var affinity string
	if p.Spec.Group != "" {
		g := c.groupFor(p.Spec.Group)
		minimum, topology, affinity = g.Minimum, g.Topology(), g.Affinity()
		g.join(p)
		c.queueReview(g)
	}
	p.inherit()
	p.Queue = c.acquireQueue(p, phase)
	if p.Queue != nil && !p.Queue.Active() {
		// One more queue has a fair share, so the others' shrink.
		c.raise(UsageChanged)
	}
	if c.setPhase(p, phase); phase == Waiting {
		p.Shape = c.shapeIn(p.Queue, &p.Spec.Demand)
		c.joinClass(p, p.Spec.Nominated && p.Group == nil)
	} else if phase.onNode() {
		c.listOnNode(p)
	}
	if g := p.Group; g != nil && (phase != Waiting || g.Minimum != minimum || g.Topology() != topology || g.Affinity() != affinity ||
		p.Spec.MinResources != nil || !g.hasSpare(p.Class)) {
		c.groupChanged(g)
	}
}

// withdraw undoes enter.
func (c *Cluster) withdraw(p *Pod) {
	switch p.Phase {
	case Waiting:
		c.leaveClass(p)
	case Placed, Leaving:
		c.unlistOnNode(p)
		c.recordDeparture(p)
	case Succeeded:
		if p.Group != nil {
			p.Group.retire(p.TaskGroup, 1)
		}
	case Absent:
	}
	if c.setPhase(p, Absent); p.Group != nil {
		c.groupChanged(p.Group)
		p.Group.leave(p)
	}
	if p.Queue != nil && !p.Queue.Active() {
		c.raise(UsageChanged)
	}
	c.Queues.Release(p.Queue)
	p.Queue = nil
}

// inherit settles what the pod's group may say in its place.
func (p *Pod) inherit() {
	p.Priority, p.NonPreemptible = p.Spec.Priority, p.Spec.NonPreemptible || p.Group != nil && p.Group.Spec.NonPreemptible
	if p.Group != nil && p.Group.Spec.Priority != nil {
		p.Priority = *p.Group.Spec.Priority
	}
}

// acquireQueue returns the leaf that the pod is charged to, or nil.
func (c *Cluster) acquireQueue(p *Pod, phase Phase) *quota.Queue {
	switch g, spec := p.Group, &p.Spec; {
	case phase == Waiting && g != nil && g.Spec.Queue != "":
		return c.Queues.Acquire(g.Spec.Queue, false)
	case phase != Waiting && (spec.Queue == "" || spec.Adopted && c.Queues.Closed(spec.Queue, spec.Namespace)):
		return nil
	}
	return c.Queues.Acquire(p.Spec.Queue, p.Spec.ImplicitQueue || p.Spec.Queue == "")
}

// requeueAdopted moves the charges of adopted pods whose queues have been opened or closed to them.
func (c *Cluster) requeueAdopted() {
	for _, p := range c.pods {
		if p.Spec.Adopted && p.Phase != Waiting {
			c.count(p, -1)
			c.unlistOnNode(p)
			former := p.Queue
			p.Queue = c.acquireQueue(p, p.Phase)
			c.Queues.Release(former)
			if c.count(p, 1); p.Phase.onNode() {
				c.listOnNode(p)
			}
		}
	}
}

// setPhase moves a pod between the counts of the ledger, the rules, its queue and its group.
// A Txn calls it too, so it must have no other effect.
func (c *Cluster) setPhase(p *Pod, phase Phase) {
	c.count(p, -1)
	if phase.onNode() != p.Phase.onNode() {
		c.setOnNode(p, phase.onNode())
	}
	p.Phase = phase
	c.count(p, 1)
}

func (c *Cluster) setOnNode(p *Pod, on bool) {
	if on {
		c.Ledger.Add(&p.Claim)
	} else {
		c.Ledger.Remove(&p.Claim)
	}
	if c.Ledger.Budget.Spend(2); c.rules == nil || p.Placeholder {
		return
	}
	if c.Ledger.Budget.Spend(rulesWork); on {
		c.rules.Occupy(&p.Spec, p.Claim.Node)
	} else {
		c.rules.Vacate(&p.Spec, p.Claim.Node)
	}
}

func (c *Cluster) setHorizon(p *Pod, until device.Horizon) {
	c.Ledger.Remove(&p.Claim)
	p.Claim.Until = until
	c.Ledger.Add(&p.Claim)
}

func (c *Cluster) count(p *Pod, sign int) {
	if p.Phase == Absent || p.Phase == Waiting && p.Placeholder {
		return
	}
	change := p.usage(p.Cost)
	if p.Queue.Add(&change, sign); p.Phase.onNode() {
		p.Queue.AddHost(&p.Claim.Host, sign)
		c.countCards(p, sign)
	}
	if c.index(p, sign); p.Group != nil {
		p.Group.count(p, sign)
	}
}

// usage says how a cost of the pod counts in its present phase.
func (p *Pod) usage(cost ledger.Totals) quota.Usage {
	switch p.Phase {
	case Waiting:
		return quota.Usage{Waiting: 1}
	case Placed:
		if p.NonPreemptible {
			return quota.Usage{Placed: 1, Staying: cost, NonPreemptible: cost}
		}
		return quota.Usage{Placed: 1, Staying: cost}
	case Leaving:
		return quota.Usage{Leaving: cost}
	default:
		return quota.Usage{}
	}
}

// countClass has a class count toward its queue's fair share, unless the queue refuses it.
// Otherwise a mistyped label, or a tenant that names another's queue, would lower everyone's.
func (c *Cluster) countClass(class *Class) {
	if class.counted = class.Queue.Refusal(class.Namespace) == ""; class.counted {
		class.countedModels = c.ModelCosts(class)
		class.Queue.AddClass(class.countedModels, 1)
	}
}

func (c *Cluster) uncountClass(class *Class) {
	if class.counted {
		class.counted = false
		class.Queue.AddClass(class.countedModels, -1)
	}
}
