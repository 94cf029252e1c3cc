package state

import (
	"slices"
	"time"

	"github.com/kerf-sh/kerf/allocator/internal/device"
	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/quota"
)

// protectFor is how long a pod that started in reserved room is protected from reclaim for a fair share.
const protectFor = 10 * time.Minute

// An Assignment is a place for a waiting pod.
type Assignment struct {
	Pod    *Pod
	Node   string
	Shares []device.Share
}

func (a *Assignment) claim(until device.Horizon) ledger.Claim {
	return ledger.Claim{Node: a.Node, Host: a.Pod.Spec.Host, Charges: device.ChargesFor(a.Shares), Until: until, Owner: a.Pod}
}

// A Txn is a series of changes to the cluster that can be taken back exactly. Gangs, reservations, preemption
// and reclaim all ask their "what if" through it. Nothing else may change the cluster until it is rolled back.
type Txn struct {
	cluster *Cluster
	steps   []step
}

// A step is a pod's move out of a phase, or else some other change with its own undo.
type step struct {
	pod  *Pod
	from Phase
	undo func()
}

// A Checkpoint is a state that a Txn can return to. Zero is its beginning.
type Checkpoint int

// Txn returns the cluster's one transaction.
func (c *Cluster) Txn() *Txn { return &c.txn }

// Checkpoint returns the present state.
func (t *Txn) Checkpoint() Checkpoint { return Checkpoint(len(t.steps)) }

// Rollback takes back all changes since the checkpoint.
func (t *Txn) Rollback(to Checkpoint) {
	for _, s := range slices.Backward(t.steps[to:]) {
		if s.pod != nil {
			t.cluster.setPhase(s.pod, s.from)
		} else {
			s.undo()
		}
	}
	clear(t.steps[to:])
	t.steps = t.steps[:to]
}

func (t *Txn) move(p *Pod, to Phase) {
	t.steps = append(t.steps, step{pod: p, from: p.Phase})
	t.cluster.setPhase(p, to)
}

func (t *Txn) onRollback(undo func()) { t.steps = append(t.steps, step{undo: undo}) }

// Assign places a waiting pod. In a search that looks ahead it stands at every horizon, so that its fellows make way for it.
func (t *Txn) Assign(a Assignment, horizon device.Horizon) {
	until := device.Drained
	if horizon != device.Now {
		until = device.Ever
	}
	p := a.Pod
	p.Claim, p.shares = a.claim(until), a.Shares
	p.Cost = p.Claim.Totals()
	t.move(p, Placed)
}

// Unassign has a pod that Assign placed wait again, and returns where it was.
func (t *Txn) Unassign(p *Pod) Assignment {
	claim, cost, shares := p.Claim, p.Cost, p.shares
	t.move(p, Waiting)
	t.onRollback(func() { p.Claim, p.Cost, p.shares = claim, cost, shares })
	return Assignment{p, claim.Node, shares}
}

// Remove takes a pod off its node.
func (t *Txn) Remove(p *Pod) { t.move(p, Absent) }

// Restore puts back a placed pod that Remove took.
func (t *Txn) Restore(p *Pod) { t.move(p, Placed) }

// Pin makes a placed pod stand at every horizon.
func (t *Txn) Pin(p *Pod) {
	before := p.Claim.Until
	t.cluster.setHorizon(p, device.Ever)
	t.onRollback(func() { t.cluster.setHorizon(p, before) })
}

// Lift takes away the reservations, of which any may be nil.
func (t *Txn) Lift(reservations ...*Reservation) {
	for _, r := range reservations {
		if r != nil && !r.lifted {
			t.cluster.charge(r, -1)
			t.onRollback(func() { t.cluster.charge(r, 1) })
		}
	}
}

// LiftAll takes away every reservation.
func (t *Txn) LiftAll() {
	t.Lift(t.cluster.forRoom...)
	t.Lift(t.cluster.forMembers...)
	t.Lift(t.cluster.forReplacements...)
	t.Lift(t.cluster.keptEmpty...)
	for _, list := range t.cluster.forQuota {
		t.Lift(list...)
	}
	for _, list := range t.cluster.nominations {
		t.Lift(list...)
	}
}

// Discount counts less against each limit of the leaf, by the amount given for what counts against that.
func (t *Txn) Discount(leaf *quota.Queue, amount func(*quota.Usage) ledger.Totals) {
	for _, u := range leaf.LimitedUsages() {
		less := amount(u)
		u.Reserved = u.Reserved.Minus(less)
		t.onRollback(func() { u.Reserved = u.Reserved.Plus(less) })
	}
}

// Assignments returns where the Txn has placed pods, in the order that it did.
func (t *Txn) Assignments() (assignments []Assignment) {
	seen := map[*Pod]bool{}
	for _, s := range slices.Backward(t.steps) {
		if p := s.pod; s.from == Waiting && p.Phase == Placed && !seen[p] {
			seen[p], assignments = true, append(assignments, Assignment{p, p.Claim.Node, p.shares})
		}
	}
	slices.Reverse(assignments)
	return assignments
}

// Commit places a job for good, and ends its reservation. The Txn must hold no other change.
func (t *Txn) Commit(j *Job, assignments []Assignment) {
	c, waited := t.cluster, j.Reservation != nil && !j.Nominated()
	c.EndReservation(j)
	for _, a := range assignments {
		p := a.Pod
		if p.Placeholder {
			continue
		}
		t.Assign(a, device.Now)
		c.leaveClass(p)
		c.listOnNode(p)
		c.setStarted(p, c.Now)
		if c.groupChanged(p.Group); waited {
			p.ProtectedUntil = c.Now.Add(protectFor)
		}
		p.Shape, p.shares, p.Told, p.Spec.Nominated = nil, nil, Explanation{}, false
	}
	clear(t.steps)
	t.steps = t.steps[:0]
	c.raise(RulesChanged | UsageChanged)
}
