package state

import (
	"time"

	"github.com/kerf-sh/kerf/allocator/internal/device"
	"github.com/kerf-sh/kerf/allocator/internal/ledger"
)

// MoveWindow is the time over which moves are counted, and for which a moved pod's replacement is not moved again.
const MoveWindow = time.Hour

// A Mobility says whether a pod may be restarted elsewhere to make room.
type Mobility uint8

// Any but Fixed promises that the pod's Run makes another like it once it has been evicted.
const (
	Fixed Mobility = iota
	MovableIfQueueIs
	Movable
)

// An Outcome is how a move has ended. It is empty while the move is under way.
type Outcome string

// The outcomes of a move.
const (
	// Replaced says that the replacement got the room that was reserved, and RoomLost that it could not use it.
	Replaced Outcome = "replaced"
	RoomLost Outcome = "room-lost"
	// NoReplacement says that none came in time.
	NoReplacement Outcome = "no-replacement"
	// NotEvicted says that the pod has stayed. Such a move is forgotten.
	NotEvicted Outcome = "not-evicted"
)

// A MoveRecord is all that the next allocator needs to know of a move.
type MoveRecord struct {
	// Pod is the ID of the pod that is evicted, and Replacement that of the one which takes its place, once it is known.
	Pod             string
	Replacement     string `json:",omitempty"`
	Namespace, Name string
	// A replacement has the pod's Run, and is no older than RunLatest, when the youngest pod of that was made.
	Run       string
	RunLatest time.Time
	// For names the job that the room is made for. It is empty where the node From is being emptied.
	For      string `json:",omitempty"`
	From, To string
	// Host and Shares are reserved on the node To, and charged to the Queue.
	Host          ledger.Host
	Shares        []device.Share `json:",omitempty"`
	Queue         string
	ImplicitQueue bool `json:",omitempty"`
	// At is when the move was decided, and Left when the pod left, or is due to.
	At, Left time.Time
	// KeepsEmpty says that the node From is still kept empty.
	KeepsEmpty bool    `json:",omitempty"`
	Outcome    Outcome `json:",omitempty"`
}

// A Move is the eviction of a pod for whose replacement room is reserved.
type Move struct {
	MoveRecord
	// replacement is nil until it has been seen.
	replacement *Pod
	// job holds the reservation.
	job Job
	// refusedSince is since when the pod has been seen to stay, or zero.
	refusedSince time.Time
}

// Reservation returns the room of the replacement, or nil.
func (m *Move) Reservation() *Reservation { return m.job.Reservation }

// Assignment puts the replacement, which must be known, in that room.
func (m *Move) Assignment() Assignment { return Assignment{m.replacement, m.To, m.Shares} }

// A Relocation is a pod that is to be moved, with the place of its replacement.
type Relocation struct {
	Pod    *Pod
	Node   string
	Shares []device.Share
}

// moves holds the moves of the last MoveWindow, and any older that are not over.
type moves struct {
	// moveLog is in order of time. activeMoves are those of it that are under way, or keep a node empty.
	moveLog, activeMoves []*Move
	// movesByPod is by the IDs of moved pods and of their replacements.
	movesByPod map[string]*Move
	keptEmpty  []*Reservation
	// markedMovable counts the pods that are Movable whatever their queue says.
	markedMovable int
	moveNews      MoveNews
}

// MoveNews is what has become of the moves.
type MoveNews struct {
	// Changed says that some MoveRecord has changed.
	Changed bool
	Ended   []MoveRecord
}

// TakeMoveNews returns what has become of the moves since the last call.
func (x *moves) TakeMoveNews() (news MoveNews) {
	news, x.moveNews = x.moveNews, MoveNews{}
	return news
}

// MoveRecords returns a copy of the log.
func (x *moves) MoveRecords() (records []MoveRecord) {
	for _, m := range x.moveLog {
		records = append(records, m.MoveRecord)
	}
	return records
}

// RecentMoves returns the moves of the last MoveWindow, oldest first.
func (c *Cluster) RecentMoves() []*Move {
	recent := c.moveLog
	for len(recent) > 0 && !c.Now.Before(recent[0].At.Add(MoveWindow)) {
		recent = recent[1:]
	}
	return recent
}

// LastMove returns the move that evicted the pod, or that it is the replacement of, or nil.
func (x *moves) LastMove(p *Pod) *Move { return x.movesByPod[p.Spec.ID] }

// MoveOf returns the move whose room is reserved for one of the job's pods, or nil.
func (x *moves) MoveOf(j *Job) *Move {
	for _, m := range x.activeMoves {
		if p := m.replacement; m.Reservation() != nil && p != nil && p.Phase == Waiting && p.Class.Job() == j {
			return m
		}
	}
	return nil
}

// AnyMovable is a quick test of whether any pod could be moved.
func (c *Cluster) AnyMovable() bool { return c.markedMovable > 0 || c.Queues.AnyMovable() }

// Movable reports whether the pod, or else its queue, says that it may be moved.
func (p *Pod) Movable() bool {
	return p.Spec.Mobility == Movable || p.Spec.Mobility == MovableIfQueueIs && p.Queue.Movable()
}

// IsWholeGang reports whether the pod is all that its group has and needs, so that to move it leaves no member behind.
func (p *Pod) IsWholeGang() bool {
	g := p.Group
	return g != nil && g.Minimum == 1 && g.Placed == 1 && g.minResources().IsZero()
}

// mobilityChanged counts a pod that has been set or removed, and wakes the waiting jobs if it has become easier to move.
func (c *Cluster) mobilityChanged(from, to Mobility) {
	switch {
	case from == to:
		return
	case from == Movable:
		c.markedMovable--
	case to == Movable:
		c.markedMovable++
	}
	if to > from && c.AnyMovable() {
		c.Notify(UsageChanged)
	}
}

// ReplacementJob returns a job whose one pod is like the replacement of a placed pod. That is counted nowhere until a Txn assigns it.
func (c *Cluster) ReplacementJob(p *Pod) *Job {
	replacement := &Pod{Priority: p.Priority, Queue: p.Queue, Group: p.Group, TaskGroup: p.TaskGroup, Spec: p.Spec, Shape: c.ShapeOfReplacement(p)}
	replacement.Spec.Node, replacement.Spec.Shares = "", nil
	j := &Job{}
	c.giveJob(j, replacement)
	return j
}

// ShapeOfReplacement returns the shape of the pod that would replace a placed one, which must not be Fixed.
func (c *Cluster) ShapeOfReplacement(p *Pod) *ledger.Shape {
	c.Ledger.Budget.Spend(5)
	return c.shapeIn(p.Queue, &p.Spec.Demand)
}

// giveJob makes j the job of a pod that does not exist, in a class that the cluster does not list.
func (c *Cluster) giveJob(j *Job, p *Pod) {
	p.Class = &Class{Pods: []*Pod{p}, job: j, classKey: classKey{
		Queue: p.Queue, Group: p.Group, TaskGroup: p.TaskGroup, Namespace: p.Spec.Namespace, Priority: p.Priority, Policy: c.policyOf(p), only: p,
	}}
	*j = Job{Lead: p.Class}
	c.Prepare(j)
}

// Record describes a relocation that is decided now, for the named job or else to empty its node.
func (c *Cluster) Record(r Relocation, forJob string) MoveRecord {
	spec := &r.Pod.Spec
	return MoveRecord{
		Pod: spec.ID, Namespace: spec.Namespace, Name: spec.Name, Run: spec.Run, For: forJob, From: r.Pod.Claim.Node, To: r.Node,
		Host: spec.Host, Shares: r.Shares, Queue: r.Pod.Queue.Name, ImplicitQueue: r.Pod.Queue.Implicit,
		At: c.Now, Left: c.Now.Add(spec.GracePeriod), KeepsEmpty: forJob == "",
	}
}

// BeginMoves reserves room for each replacement. The caller evicts the pods.
func (c *Cluster) BeginMoves(relocations []Relocation, forJob string) {
	latest := map[string]time.Time{}
	for _, r := range relocations {
		latest[r.Pod.Spec.Run] = r.Pod.Spec.Created
	}
	for _, p := range c.pods {
		if known, moves := latest[p.Spec.Run]; moves && p.Spec.Created.After(known) {
			latest[p.Spec.Run] = p.Spec.Created
		}
	}
	for _, r := range relocations {
		record := c.Record(r, forJob)
		record.RunLatest = latest[record.Run]
		c.reserveFor(c.addMove(record))
	}
	c.moveNews.Changed = true
}

// RestoreMoves takes up another allocator's records. It must come before any pod is set.
func (c *Cluster) RestoreMoves(records []MoveRecord) {
	for _, record := range records {
		// However long no allocator ran, a replacement that has come meanwhile gets its turn.
		if now := c.clock(); record.Outcome == "" && record.Left.Before(now) {
			record.Left = now
		}
		c.addMove(record)
	}
}

func (c *Cluster) addMove(record MoveRecord) *Move {
	m := &Move{MoveRecord: record}
	if c.movesByPod == nil {
		c.movesByPod = map[string]*Move{}
	}
	if c.movesByPod[m.Pod] = m; m.Replacement != "" {
		c.movesByPod[m.Replacement] = m
	}
	if c.moveLog = append(c.moveLog, m); m.active() {
		c.activeMoves = append(c.activeMoves, m)
	}
	return m
}

func (m *Move) active() bool { return m.Outcome == "" || m.KeepsEmpty }

func (c *Cluster) reserveFor(m *Move) {
	queue := c.Queues.Acquire(m.Queue, m.ImplicitQueue)
	defer c.Queues.Release(queue)
	replacement := &Pod{Placeholder: true, Queue: queue, Spec: PodSpec{Namespace: m.Namespace, Name: m.Name, Demand: ledger.Demand{Host: m.Host}}}
	c.giveJob(&m.job, replacement)
	c.Reserve(&m.job, ForReplacement, []Assignment{{replacement, m.To, m.Shares}})
}

// ReplacementReservations returns those of the kind ForReplacement.
func (x *reservations) ReplacementReservations() []*Reservation { return x.forReplacements }

// KeptEmpty returns the reservations that keep emptied nodes so. They have no job and no queue, and give way to any job.
func (x *moves) KeptEmpty() []*Reservation { return x.keptEmpty }

// closing returns a claim that leaves the node room for no pod.
func closing(node string) ledger.Claim {
	return ledger.Claim{Node: node, Host: ledger.Host{Pods: 1 << 40}, Until: device.Drained}
}

// Close keeps every pod off the node.
func (t *Txn) Close(node string) { t.add(closing(node)) }

// Occupy fills the room of a pod that Remove took. Rules and its queue still count the pod as gone.
func (t *Txn) Occupy(p *Pod) {
	claim := p.Claim
	claim.Owner = nil
	t.add(claim)
}

// KeepCores takes the cores that a reservation would keep beside the shares of a pod which Assign has placed.
func (t *Txn) KeepCores(p *Pod) {
	claim := ledger.Claim{Node: p.Claim.Node}
	for _, charge := range p.Claim.Charges {
		if charge.Cores == 0 {
			claim.Charges = append(claim.Charges, device.Charge{UUID: charge.UUID, Load: device.Load{Cores: keptCores}})
		}
	}
	t.add(claim)
}

func (t *Txn) add(claim ledger.Claim) {
	t.cluster.Ledger.Add(&claim)
	t.onRollback(func() { t.cluster.Ledger.Remove(&claim) })
}
