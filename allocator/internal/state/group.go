package state

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/kerf-sh/kerf/allocator/internal/ledger"
)

// A Group is a set of pods that start together. It exists while it is defined or has members.
type Group struct {
	Headcount
	// Minimum is 0 for a group that has neither been set nor given one by its members.
	Minimum int
	// Required holds the task groups that the spec lists.
	Required []*TaskGroup
	// Used is the cost of the placed members.
	Used    ledger.Totals
	ID      string
	Spec    GroupSpec
	Defined bool
	// WaitingSince is zero unless the gang is below its minimum.
	WaitingSince time.Time
	Attempts     int
	NextAttempt  time.Time
	// Failure says why the gang has given up.
	Failure string

	// job places the gang while it is below its minimum.
	job        Job
	members    map[*Pod]struct{}
	classes    []*Class
	taskGroups map[string]*TaskGroup
	// minimums counts the members by their PodSpec.MinMember.
	minimums map[int]int
	// topologies does so by their PodSpec.Topology, where they have one.
	topologies map[Topology]int
	// affinities does so by their PodSpec.Affinity.
	affinities map[string]int
	// membersResources is the PodSpec.MinResources of the last member to join with one.
	membersResources *Resources
	// kept is nil unless a group with MinResources has started.
	kept      *kept
	idleClock idleClock
	// runs holds the PodSpec.Run of each member that has had a node, since the present run began.
	runs    map[string]bool
	changed bool
	// reviewed says that the group has been reviewed with a minimum.
	reviewed bool
	// ran says that the gang had its minimum when it was last reviewed, and brokeAt is when that last ceased.
	ran     bool
	brokeAt time.Time
	// releaseAt is when a gang that is partly placed is evicted, unless it is complete by then.
	releaseAt time.Time
	// failedWith holds the members that met the failure and still wait. It is nil until the failure is reviewed.
	failedWith map[*Pod]struct{}
}

// A Headcount counts members by phase.
type Headcount struct {
	Waiting, Placed, Succeeded int
	// Retired counts members that succeeded and were deleted while others still ran.
	Retired int
}

// Present counts the members that count toward a minimum.
func (h *Headcount) Present() int { return h.Placed + h.Succeeded + h.Retired }

// A TaskGroup is the members of a group that have one role.
type TaskGroup struct {
	Role
	Headcount
	// Nodes counts its placed members by node.
	Nodes map[string]int
}

// SetGroup adds a group, or updates it.
func (c *Cluster) SetGroup(spec GroupSpec) {
	g := c.groupFor(spec.ID)
	c.respecify(g, func() {
		if !g.Defined || g.Spec.Revision != spec.Revision {
			if g.Defined {
				g.WaitingSince = c.clock()
			}
			g.startAfresh()
			g.Attempts, g.Failure = spec.Attempts, spec.Failure
		}
		g.Spec, g.Defined = spec, true
	})
}

// RemoveGroup forgets a group's spec.
func (c *Cluster) RemoveGroup(id string) {
	if g := c.groups[id]; g != nil {
		c.respecify(g, func() {
			g.Spec, g.Defined, g.WaitingSince = GroupSpec{}, false, time.Time{}
			g.startAfresh()
		})
	}
}

// respecify counts the members again, since their queue and priority may come from the spec.
func (c *Cluster) respecify(g *Group, change func()) {
	var waiting []*Pod
	// The order in which they enter is that of their classes and jobs.
	for _, p := range slices.SortedFunc(maps.Keys(g.members), ByAge) {
		if p.Phase == Waiting {
			waiting = append(waiting, p)
			c.withdraw(p)
		}
		c.count(p, -1)
	}
	if change(); len(waiting) > 0 {
		// They are about to enter again, and a failure that stands is still theirs.
		g.failedWith = nil
	}
	for _, t := range g.taskGroups {
		t.Role = Role{Name: t.Name}
	}
	g.Required = nil
	for _, role := range g.Spec.Roles {
		t := g.taskGroup(role.Name)
		t.Role, g.Required = role, append(g.Required, t)
	}
	for p := range g.members {
		p.inherit()
		c.count(p, 1)
	}
	for _, p := range waiting {
		c.enter(p, Waiting)
	}
	if g.findMinimum(); g.Placed > 0 {
		c.PriorityGeneration++
		c.Notify(UsageChanged)
	}
	c.groupChanged(g)
}

func (c *Cluster) groupFor(id string) *Group {
	g := c.groups[id]
	if g == nil {
		g = &Group{ID: id, members: map[*Pod]struct{}{}, taskGroups: map[string]*TaskGroup{}, minimums: map[int]int{}, runs: map[string]bool{}}
		g.job.Gang, c.groups[id] = g, g
	}
	return g
}

func (g *Group) taskGroup(name string) *TaskGroup {
	t := g.taskGroups[name]
	if t == nil {
		t = &TaskGroup{Role: Role{Name: name}, Nodes: map[string]int{}}
		g.taskGroups[name] = t
	}
	return t
}

func (g *Group) join(p *Pod) {
	g.members[p], p.Group, p.TaskGroup = struct{}{}, g, g.taskGroup(p.Spec.Role)
	g.countSpec(p, 1)
	g.membersResources = cmp.Or(p.Spec.MinResources, g.membersResources)
}

func (g *Group) leave(p *Pod) {
	delete(g.members, p)
	delete(g.failedWith, p)
	p.Group, p.TaskGroup = nil, nil
	if g.countSpec(p, -1); len(g.members) == 0 {
		g.membersResources = nil
	}
}

// countSpec counts what a member says of its group.
func (g *Group) countSpec(p *Pod, sign int) {
	tally(g.minimums, p.Spec.MinMember, sign)
	if g.findMinimum(); p.Spec.Topology == (Topology{}) && p.Spec.Affinity == "" {
		return
	}
	if g.topologies == nil {
		g.topologies, g.affinities = map[Topology]int{}, map[string]int{}
	}
	tally(g.topologies, p.Spec.Topology, sign)
	tally(g.affinities, p.Spec.Affinity, sign)
}

// Affinity returns the PodSpec.Affinity that all the members have, or "".
func (g *Group) Affinity() string {
	for labels, members := range g.affinities {
		if members == len(g.members) {
			return labels
		}
	}
	return ""
}

// Topology returns each label as the spec has it, or else as its members do. If those differ, it is the last by name.
func (g *Group) Topology() Topology {
	var members Topology
	for each := range g.topologies {
		members = Topology{max(members.Required, each.Required), max(members.Preferred, each.Preferred)}
	}
	return Topology{cmp.Or(g.Spec.Topology.Required, members.Required), cmp.Or(g.Spec.Topology.Preferred, members.Preferred)}
}

// Nodes yields the nodes of the placed members in no order, and perhaps more than once.
func (g *Group) Nodes() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, t := range g.taskGroups {
			for node := range t.Nodes {
				if !yield(node) {
					return
				}
			}
		}
	}
}

func (g *Group) findMinimum() {
	if g.Minimum = g.Spec.MinMember; !g.Defined {
		for minimum := range g.minimums {
			g.Minimum = max(g.Minimum, minimum)
		}
	}
}

func (g *Group) count(p *Pod, sign int) {
	if p.Placeholder {
		p.TaskGroup.Placed += sign
		return
	}
	for _, heads := range [...]*Headcount{&g.Headcount, &p.TaskGroup.Headcount} {
		switch p.Phase {
		case Waiting:
			heads.Waiting += sign
		case Placed:
			heads.Placed += sign
		case Succeeded:
			heads.Succeeded += sign
		case Absent, Leaving:
		}
	}
	if p.Phase == Placed {
		tally(p.TaskGroup.Nodes, p.Claim.Node, sign)
		for r, amount := range p.Cost {
			g.Used[r] += int64(sign) * amount
		}
	}
}

// Name is what messages call the group.
func (g *Group) Name() string { return cmp.Or(g.Spec.Name, g.ID) }

// QueueName returns the queue that the spec names, or else the first of its members'.
func (g *Group) QueueName() string {
	first := g.Spec.Queue
	for p := range g.members {
		if name := p.QueueName(); g.Spec.Queue == "" && name != "" && (first == "" || name < first) {
			first = name
		}
	}
	return first
}

// Shortfall returns how many more members must be placed: in all, and of those, for particular roles.
func (g *Group) Shortfall() (all, forRoles int) {
	for _, t := range g.Required {
		forRoles += max(t.MinMember-t.Present(), 0)
	}
	return max(g.Minimum-g.Present(), forRoles), forRoles
}

// hasSpare reports whether the class has several pods, and more than could go toward the group's minimum.
func (g *Group) hasSpare(class *Class) bool {
	all, forRoles := g.Shortfall()
	t := class.TaskGroup
	return len(class.Pods) > max(max(t.MinMember-t.Present(), 0)+all-forRoles, 1)
}

// Complete reports whether the group has its minimum.
func (g *Group) Complete() bool {
	all, _ := g.Shortfall()
	return all == 0
}

// Broken reports whether the gang takes up room that it cannot use.
func (g *Group) Broken() bool { return g.Placed > 0 && !g.Complete() }

// Understaffed reports whether too few pods exist for the group to be complete, and of which role, if of any one.
func (g *Group) Understaffed() (*TaskGroup, bool) {
	if g.Present()+g.Waiting < g.Minimum {
		return nil, true
	}
	for _, t := range g.Required {
		if t.Present()+t.Waiting < t.MinMember {
			return t, true
		}
	}
	return nil, false
}

// PlacedMembers returns them oldest first.
func (g *Group) PlacedMembers() []*Pod {
	members := slices.DeleteFunc(slices.Collect(maps.Keys(g.members)), func(p *Pod) bool { return p.Phase != Placed })
	slices.SortFunc(members, ByAge)
	return members
}

// Classes returns the classes of the waiting members.
func (g *Group) Classes() []*Class { return g.classes }

// Anchor returns the task group that another wants to be near, or nil.
func (g *Group) Anchor(t *TaskGroup) *TaskGroup {
	if t.Near == "" {
		return nil
	}
	return g.taskGroups[t.Near]
}

// depth counts the anchors that a task group leads through, so that those can be placed first.
func (g *Group) depth(t *TaskGroup) (depth int) {
	for ; t != nil && t.Near != "" && depth <= len(g.taskGroups); t = g.Anchor(t) {
		depth++
	}
	return depth
}

func (g *Group) lead() *Class {
	if len(g.classes) == 0 {
		return nil
	}
	return slices.MinFunc(g.classes, func(x, y *Class) int { return cmp.Or(cmp.Compare(y.Priority, x.Priority), ByAge(x.Head(), y.Head())) })
}

// Told returns what the waiting members were last told.
func (g *Group) Told() Explanation {
	if len(g.classes) == 0 {
		return Explanation{}
	}
	return g.classes[0].Job().Told.Explanation
}
