package state

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/kerf-sh/kerf/allocator/internal/ledger"
)

// A Job is what gets a place all at once: the oldest pod of a class, or the members that a gang lacks.
type Job struct {
	// Gang is nil for a pod on its own, and for an elastic member.
	Gang *Group
	// Lead gives the job its queue, priority and rights. In a gang it is the most important class, and then the oldest.
	Lead *Class
	// Classes and Members, the waiting pods, are in the order to place them. Prepare sets both.
	Classes []*Class
	Members []*Pod
	// Version grows when Members may have changed.
	Version uint64
	// SearchableSince is the first Version whose unfinished search still holds. A gang has gained only spare members since.
	SearchableSince uint64

	Reservation *Reservation
	// BlockedAt is the value of Cluster.Inputs when the job first found no room, or when its reservation ran out.
	BlockedAt uint64
	// DisplacedAt is its value when another job last took the place of the reservation.
	DisplacedAt uint64
	// OwedSince is since when the job has been owed room, or zero if it has been so in every turn. See SetOwed.
	OwedSince time.Time
	Told      Told
	// NoMoves is what its explanation says of pods that could not be moved for it.
	NoMoves string
	// Data is for the package that orders the jobs.
	Data any

	changed, prepared bool
	// placeholders are the last of Classes.
	placeholders []*Class
	// notOwed says that the job was not owed room in its last turn.
	notOwed bool
	// class and member back Classes and Members in a job of one pod.
	class  [1]*Class
	member [1]*Pod
	// cost is as of the NodeGeneration costIn.
	cost   ledger.Totals
	costIn uint64
}

// Told is what a job's pods were last told, and when.
type Told struct {
	Explanation
	At         time.Time
	Generation uint64
	// Rest, when set, is for the pods of a class beyond the oldest so many.
	Rest   *Explanation
	Oldest int
}

func (c *Cluster) jobChanged(j *Job) {
	if j.prepared = false; !j.changed {
		j.changed, c.changedJobs = true, append(c.changedJobs, j)
	}
}

// TakeChangedJobs passes on each job whose pods or group have changed, and whether it still has anything to place.
func (c *Cluster) TakeChangedJobs(take func(j *Job, waits bool)) {
	for _, j := range c.changedJobs {
		if j.changed = false; j.Gang != nil {
			j.Lead = j.Gang.lead()
		}
		take(j, j.Lead != nil && len(j.Lead.Pods) > 0 && j.Lead.Job() == j)
	}
	clear(c.changedJobs)
	c.changedJobs = c.changedJobs[:0]
}

// WaitingClasses returns the job's classes in no order, whether or not it is prepared.
func (j *Job) WaitingClasses() []*Class {
	if j.Gang != nil {
		return j.Gang.classes
	}
	j.class[0] = j.Lead
	return j.class[:]
}

// Prepare lists the job's members, largest first, in an order that owes nothing to when they were made.
func (c *Cluster) Prepare(j *Job) {
	if j.prepared {
		return
	}
	j.prepared, j.costIn = true, 0
	if j.Gang == nil {
		if head := j.Lead.Head(); j.member[0] != head {
			j.member[0], j.Classes, j.Members, j.Version = head, j.WaitingClasses(), j.member[:], j.Version+1
			j.SearchableSince = j.Version
		}
		return
	}
	size := func(class *Class) float64 { return c.Queues.DominantShare(c.CostOf(class)) }
	j.Classes = slices.SortedFunc(slices.Values(j.Gang.classes), func(x, y *Class) int {
		return cmp.Or(j.Gang.depth(x.TaskGroup)-j.Gang.depth(y.TaskGroup), cmp.Compare(size(y), size(x)), strings.Compare(x.shape.Text, y.shape.Text),
			strings.Compare(x.TaskGroup.Name, y.TaskGroup.Name), strings.Compare(x.Head().Spec.Name, y.Head().Spec.Name))
	})
	j.Members, j.placeholders, j.Version = nil, nil, j.Version+1
	for _, class := range j.Classes {
		j.Members = append(j.Members, class.Pods...)
		slices.SortFunc(j.Members[len(j.Members)-len(class.Pods):], ByAge)
	}
	if c.Ledger.Budget.Spend(50 + 4*len(j.Members)); j.Gang.AwaitsResources() {
		// They are new, so nothing that an unfinished search has found of the old ones holds.
		j.SearchableSince = j.Version
		c.addPlaceholders(j, j.Lead.Queue, j.firstMembers())
	}
}

// Missing counts the members, placeholders among them, that a gang has yet to place.
func (j *Job) Missing() int {
	all, _ := j.Gang.Shortfall()
	return all + j.missingPlaceholders()
}

// Done reports whether enough members are placed.
func (j *Job) Done() bool {
	if j.Gang != nil {
		return j.Missing() == 0
	}
	return j.Members[0].Phase == Placed
}

// Needs reports whether to place the pod brings the job closer to being done.
func (j *Job) Needs(p *Pod) bool {
	if p.Phase != Waiting || j.Gang == nil {
		return p.Phase == Waiting && p == j.Members[0]
	}
	if p.Placeholder {
		return slices.Contains(j.placeholders, p.Class)
	}
	all, forRoles := j.Gang.Shortfall()
	return p.Group == j.Gang && (p.TaskGroup.Present() < p.TaskGroup.MinMember || all > forRoles)
}

// Nominated reports whether room is being made for the job by eviction.
func (j *Job) Nominated() bool { return j.Reservation != nil && j.Reservation.Kind == Nomination }

// WaitingSince returns when the job's pod was made, or its gang began to wait.
func (j *Job) WaitingSince() time.Time {
	if j.Gang != nil {
		return j.Gang.WaitingSince
	}
	return j.Lead.Head().Spec.Created
}

// Repairing reports whether the job is to complete a gang that is partly placed.
func (j *Job) Repairing() bool { return j.Gang != nil && j.Gang.Broken() }

// Name is what messages call the job.
func (j *Job) Name() string {
	if j.Gang != nil {
		return "group " + j.Gang.Name()
	}
	return "pod " + j.Members[0].Spec.Namespace + "/" + j.Members[0].Spec.Name
}

const defaultTimeout = 10 * time.Minute

// Patience returns how the job waits, with defaults filled in.
func (j *Job) Patience() (patience Patience) {
	if g := j.Lead.Group; g != nil {
		patience = g.Spec.Patience
	}
	patience.Timeout = cmp.Or(patience.Timeout, defaultTimeout)
	return patience
}

// Cost returns the least that the job can add to its queue. No Txn may have placed any of it.
func (c *Cluster) Cost(j *Job) ledger.Totals {
	if j.costIn != c.NodeGeneration {
		j.cost, j.costIn = j.Remaining(c.CostOf), c.NodeGeneration
	}
	return j.cost
}

// Remaining returns the least that the members still to be placed can cost, given the cost of one of each class.
func (j *Job) Remaining(costOf func(*Class) ledger.Totals) (least ledger.Totals) {
	if j.Done() {
		return least
	}
	if j.Gang == nil {
		return costOf(j.Lead)
	}
	// Each role's own minimum is made of its cheapest members, and the rest of the cheapest that are left.
	all, forRoles := j.Gang.Shortfall()
	classes := slices.Clone(j.Classes)
	for r := range least {
		slices.SortFunc(classes, func(x, y *Class) int { return cmp.Compare(costOf(x)[r], costOf(y)[r]) })
		anyRole, taken := all-forRoles, map[*TaskGroup]int{}
		for _, class := range classes {
			role := class.TaskGroup
			own := min(max(role.MinMember-role.Present()-taken[role], 0), len(class.Pods))
			other := min(anyRole, len(class.Pods)-own)
			if class.Head().Placeholder {
				other = 0
			}
			taken[role], anyRole = taken[role]+own, anyRole-other
			least[r] += int64(own+other) * costOf(class)[r]
		}
	}
	return least
}

// ForgetEarlierNomination is for when what PodSpec.Nominated says of the job's members has been acted on.
func (j *Job) ForgetEarlierNomination() {
	for _, p := range j.Members {
		p.Spec.Nominated = false
	}
}

// SetOwed records whether the job is owed room: that is within its queue's fair share, and nothing but room is in its way.
func (j *Job) SetOwed(owed bool, now time.Time) {
	if !owed || j.notOwed {
		j.OwedSince = now
	}
	j.notOwed = !owed
}
