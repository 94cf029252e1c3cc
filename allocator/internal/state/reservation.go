package state

import (
	"maps"
	"slices"
	"time"

	"github.com/kerf-sh/kerf/allocator/internal/device"
	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/quota"
)

// A ReservationKind says what a reservation keeps, and what its job waits for.
type ReservationKind uint8

const (
	// ForRoom keeps room on nodes, for a job that waits for pods to end by themselves.
	ForRoom ReservationKind = iota
	// ForQuota keeps only what frees up under a queue's limit. It has no assignments.
	ForQuota
	// Nomination keeps the room of pods that are on their way out. It counts toward its queue's dominant share.
	Nomination
	// ForMembers keeps free room for the pods that a group which has started has yet to make. It counts as a Nomination does.
	ForMembers
	// ForReplacement keeps free room for the pod that will replace one which is moved. It counts as a Nomination does, and gives way to no job.
	ForReplacement
)

// keptCores is reserved with a share of no cores, where pods have been evicted for it. Such a share is refused
// once all of its card's cores are granted.
const keptCores = 1

// A Reservation keeps something for a waiting job. It is charged on top of the pods that are still there,
// so what they free is not offered to others, and whatever the job does not need still is.
type Reservation struct {
	Kind     ReservationKind
	Job      *Job
	Queue    *quota.Queue
	Priority int32
	// Repairing says that the job's gang was partly placed.
	Repairing   bool
	Assignments []Assignment
	Cost        ledger.Totals
	// Cards is Cost by model, where its queue has quotas of those.
	Cards        ledger.ByModel
	Since, Until time.Time

	claims   []ledger.Claim
	lifted   bool
	topLimit *quota.Queue
	// movedAt is the value of Cluster.Inputs when it last moved.
	movedAt uint64
}

// reservations are indexed so that a job need look only at those that can bear on it.
type reservations struct {
	forRoom, forMembers, forReplacements []*Reservation
	// forQuota is by Queue.TopLimit, and nominations by priority.
	forQuota    map[*quota.Queue][]*Reservation
	nominations map[int32][]*Reservation
}

func newReservations() reservations {
	return reservations{forQuota: map[*quota.Queue][]*Reservation{}, nominations: map[int32][]*Reservation{}}
}

// RoomReservations returns those of the kind ForRoom.
func (x *reservations) RoomReservations() []*Reservation { return x.forRoom }

// MemberReservations returns those of the kind ForMembers.
func (x *reservations) MemberReservations() []*Reservation { return x.forMembers }

// QuotaReservations returns those of the kind ForQuota that share a limit with the queue.
func (x *reservations) QuotaReservations(q *quota.Queue) []*Reservation {
	return x.forQuota[q.TopLimit()]
}

// NominationsBelow returns the nominations of jobs with a lower priority.
func (x *reservations) NominationsBelow(priority int32) (lower []*Reservation) {
	for other, nominations := range x.nominations {
		if other < priority {
			lower = append(lower, nominations...)
		}
	}
	return lower
}

// editIndex applies an edit to the list that the reservation belongs in.
func (x *reservations) editIndex(r *Reservation, edit func([]*Reservation) []*Reservation) {
	switch r.Kind {
	case ForRoom:
		x.forRoom = edit(x.forRoom)
	case ForMembers:
		x.forMembers = edit(x.forMembers)
	case ForReplacement:
		x.forReplacements = edit(x.forReplacements)
	case ForQuota:
		editList(x.forQuota, r.topLimit, edit)
	case Nomination:
		editList(x.nominations, r.Priority, edit)
	}
}

func editList[K comparable](lists map[K][]*Reservation, key K, edit func([]*Reservation) []*Reservation) {
	if lists[key] = edit(lists[key]); len(lists[key]) == 0 {
		delete(lists, key)
	}
}

func (x *reservations) reindexQuotaReservations() {
	old := x.forQuota
	x.forQuota = map[*quota.Queue][]*Reservation{}
	for _, list := range old {
		for _, r := range list {
			r.topLimit = r.Queue.TopLimit()
			x.editIndex(r, r.addTo)
		}
	}
}

func (r *Reservation) addTo(list []*Reservation) []*Reservation { return append(list, r) }

func (r *Reservation) deleteFrom(list []*Reservation) []*Reservation {
	return slices.DeleteFunc(list, func(other *Reservation) bool { return other == r })
}

// Reserve gives the job a reservation, in place of any that it had. Its time runs on if that was of a like kind.
// For a quota, the assignments only tell which models to keep it of. With none, those stay as they were.
func (c *Cluster) Reserve(j *Job, kind ReservationKind, assignments []Assignment) {
	c.Separate(j)
	r := &Reservation{
		Kind: kind, Job: j, Queue: c.Queues.Acquire(j.Lead.Queue.Name, j.Lead.Queue.Implicit), Priority: j.Lead.Priority,
		Repairing: j.Repairing(), Assignments: assignments, Since: c.Now, Until: c.Now.Add(j.Patience().Timeout),
	}
	for _, a := range assignments {
		claim := a.claim(device.Ever)
		if claim.Owner = r; kind >= ForMembers {
			// As with a pod, another job may plan to have the room after it.
			claim.Until = device.Drained
		}
		r.claims, r.Cost = append(r.claims, claim), r.Cost.Plus(claim.Totals())
		for i := 0; (kind == Nomination || kind == ForReplacement) && i < len(claim.Charges); i++ {
			claim.Charges[i].Cores = max(claim.Charges[i].Cores, keptCores)
		}
	}
	if kind == ForQuota {
		c.keepOnlyQuota(r)
	}
	if old := j.Reservation; old == nil {
		c.Generation++
	} else {
		c.supersede(old, r)
	}
	if kind >= Nomination {
		c.raise(UsageChanged)
	}
	j.Reservation = r
	c.editIndex(r, r.addTo)
	c.charge(r, 1)
}

func (c *Cluster) keepOnlyQuota(r *Reservation) {
	if old := r.Job.Reservation; old != nil && len(r.claims) == 0 {
		r.Cards = old.Cards
	} else {
		r.Cards = c.cardsClaimedBy(r)
	}
	r.Assignments, r.claims, r.Cost, r.topLimit = nil, nil, c.Cost(r.Job), r.Queue.TopLimit()
}

func (c *Cluster) supersede(old, r *Reservation) {
	if r.movedAt = old.movedAt; (old.Kind == Nomination) == (r.Kind == Nomination) {
		r.Since, r.Until = old.Since, old.Until
	}
	c.forget(old)
	if old.Cost == r.Cost && (r.Kind != ForQuota || maps.Equal(old.Cards, r.Cards)) &&
		slices.EqualFunc(old.claims, r.claims, func(a, b ledger.Claim) bool { return sameClaim(&a, &b) }) {
		return
	}
	// Others may want the room that it leaves. To tell them once for each input keeps two reservations from chasing each other.
	if c.Generation++; r.movedAt != c.Inputs {
		r.movedAt = c.Inputs
		c.raise(RoomFreed)
	}
}

// EndReservation ends the job's reservation, if it has one.
func (c *Cluster) EndReservation(j *Job) {
	if j.Reservation != nil {
		c.forget(j.Reservation)
		c.raise(RoomFreed)
	}
}

// Displace ends reservations in favour of another job's.
func (c *Cluster) Displace(reservations []*Reservation) {
	for _, r := range reservations {
		r.Job.DisplacedAt = c.Inputs
		c.EndReservation(r.Job)
	}
}

// ExpireReservation ends the job's reservation if its time is up, and reports whether it did. The pods that outlived it
// are taken to be long-lived, so that the next is planned around them. A nomination is renewed instead.
func (c *Cluster) ExpireReservation(j *Job) bool {
	r := j.Reservation
	if r == nil || c.Now.Before(r.Until) {
		return false
	}
	if r.Kind == Nomination {
		r.Until = c.Now.Add(j.Patience().Timeout)
		return false
	}
	for _, a := range r.Assignments {
		for _, p := range c.PodsOn(c.Ledger.Node(a.Node)) {
			if p.Claim.Until < device.Soon && p.Spec.Created.Before(r.Since) {
				c.setHorizon(p, device.Soon)
			}
		}
	}
	c.EndReservation(j)
	j.BlockedAt = c.Inputs
	return true
}

// PodsOn returns the pods on a node, which may be nil.
func (c *Cluster) PodsOn(node *ledger.Node) (pods []*Pod) {
	if node == nil {
		return nil
	}
	for _, claim := range node.Claims() {
		if p := PodOf(claim); p != nil {
			pods = append(pods, p)
		}
	}
	return pods
}

func (c *Cluster) forget(r *Reservation) {
	c.charge(r, -1)
	c.editIndex(r, r.deleteFrom)
	c.Queues.Release(r.Queue)
	r.Job.Reservation = nil
}

func (c *Cluster) charge(r *Reservation, sign int) {
	r.lifted = sign < 0
	for i := range r.claims {
		if r.Queue.AddHost(&r.claims[i].Host, sign); r.lifted {
			c.Ledger.Remove(&r.claims[i])
		} else {
			c.Ledger.Add(&r.claims[i])
		}
	}
	change := r.usage(r.Cost)
	r.Queue.Add(&change, sign)
	c.chargeCards(r, sign)
}

// usage says how a cost of the reservation counts.
func (r *Reservation) usage(cost ledger.Totals) quota.Usage {
	if r.Kind >= Nomination {
		return quota.Usage{Nominated: cost}
	}
	return quota.Usage{Reserved: cost}
}

// NominatedCost sums the nominations of the group's elastic members, but for those that a Txn has lifted.
func (g *Group) NominatedCost() (cost ledger.Totals) {
	for _, class := range g.classes {
		if j := class.job; j.Nominated() && !j.Reservation.lifted {
			cost = cost.Plus(j.Reservation.Cost)
		}
	}
	return cost
}
