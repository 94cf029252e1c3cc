package state

import (
	"slices"
	"time"

	"github.com/kerf-sh/kerf/allocator/internal/ledger"
)

// replaceWithin is how long room stays reserved once the moved pod has gone. A Job waits 10 s before it replaces
// a pod, and twice as long after each further failure.
const replaceWithin = 2 * time.Minute

// findMove makes a pod that is seen for the first time the replacement in a move, if it is one.
func (c *Cluster) findMove(p *Pod) {
	var found *Move
	for _, m := range c.activeMoves {
		// A StatefulSet's pod comes back under its name, with its volumes.
		if m.awaits(&p.Spec) && (found == nil || m.Name == p.Spec.Name && found.Replacement == "" || m.Replacement != "") {
			found = m
		}
	}
	if found != nil {
		found.replacement, found.Replacement, c.movesByPod[p.Spec.ID], c.moveNews.Changed = p, p.Spec.ID, found, true
	}
}

func (m *Move) awaits(spec *PodSpec) bool {
	switch {
	case m.Outcome != "" || m.replacement != nil:
		return false
	case m.Replacement != "":
		return m.Replacement == spec.ID
	case spec.Run != m.Run || spec.Namespace != m.Namespace || spec.ID == m.Pod:
		return false
	case spec.Node != "":
		// The last allocator may have placed it, and ended before it could record that.
		return spec.Node == m.To && spec.Created.After(m.RunLatest)
	}
	return !spec.Created.Before(m.RunLatest)
}

// ReviewMoves brings the reservations of the moves into step with their pods, and keeps emptied nodes so for the given time.
// It returns when to call it again though nothing changes, or zero.
func (c *Cluster) ReviewMoves(keepEmptyFor time.Duration) time.Time {
	if len(c.moveLog) == 0 {
		return time.Time{}
	}
	var review Review
	for _, m := range c.activeMoves {
		if m.Outcome == "" {
			c.reviewMove(m, &review)
		}
		if m.KeepsEmpty && !c.staysEmpty(m, keepEmptyFor, &review) {
			m.KeepsEmpty, c.moveNews.Changed = false, true
		}
	}
	c.activeMoves = slices.DeleteFunc(c.activeMoves, func(m *Move) bool { return !m.active() })
	c.keepEmpty()
	for len(c.moveLog) > 0 && !c.moveLog[0].active() && review.due(c.moveLog[0].At.Add(MoveWindow), c.Now) {
		c.forgetMove(c.moveLog[0])
	}
	return review.Next
}

func (c *Cluster) reviewMove(m *Move, review *Review) {
	p := c.pods[m.Pod]
	if p != nil && p.Phase == Placed {
		// An eviction that got no answer may yet land.
		if m.refusedSince.IsZero() {
			m.refusedSince = c.Now
		}
		if review.due(m.refusedSince.Add(spareFor), c.Now) {
			c.EndMove(m, NotEvicted)
			m.KeepsEmpty = false
			c.forgetMove(m)
			return
		}
	} else if m.refusedSince = (time.Time{}); p == nil && c.Now.Before(m.Left) {
		m.Left, c.moveNews.Changed = c.Now, true
	}
	c.reviewReplacement(m, review.due(m.Left.Add(replaceWithin), c.Now))
}

func (c *Cluster) reviewReplacement(m *Move, late bool) {
	p := m.replacement
	if p != nil && p.Phase == Absent && m.Reservation() != nil {
		// It was deleted while it waited, so another may come.
		delete(c.movesByPod, m.Replacement)
		p, m.replacement, m.Replacement, c.moveNews.Changed = nil, nil, "", true
	}
	switch placed := p != nil && p.Phase != Waiting; {
	case placed && p.Claim.Node != m.To:
		c.EndMove(m, RoomLost)
	case placed && (p.Spec.Node != "" || p.Phase == Absent || late):
		c.EndMove(m, Replaced)
	case placed:
		// The room is reserved again if the bind fails.
		c.EndReservation(&m.job)
	case late && p == nil:
		c.EndMove(m, NoReplacement)
	case late || c.Ledger.Node(m.To) == nil:
		c.EndMove(m, RoomLost)
	default:
		if m.Reservation() == nil {
			c.reserveFor(m)
		}
		// The room is for this pod, and not for an older one of its class.
		if p != nil && p.Class.only == nil {
			c.leaveClass(p)
			c.joinClass(p, true)
			c.groupChanged(p.Group)
		}
	}
}

// EndMove frees the room of a move that is under way.
func (c *Cluster) EndMove(m *Move, outcome Outcome) {
	c.EndReservation(&m.job)
	m.Outcome, m.Shares, m.Host, m.replacement = outcome, nil, ledger.Host{}, nil
	c.moveNews = MoveNews{Changed: true, Ended: append(c.moveNews.Ended, m.MoveRecord)}
}

func (c *Cluster) forgetMove(m *Move) {
	c.moveLog, c.moveNews.Changed = slices.DeleteFunc(c.moveLog, func(other *Move) bool { return other == m }), true
	for _, id := range []string{m.Pod, m.Replacement} {
		if c.movesByPod[id] == m {
			delete(c.movesByPod, id)
		}
	}
}

// staysEmpty reports whether the node that a move has left is still to be kept empty. It is not once a job has needed it.
func (c *Cluster) staysEmpty(m *Move, keepFor time.Duration, review *Review) bool {
	node := c.Ledger.Node(m.From)
	if node == nil || review.due(m.Left.Add(keepFor), c.Now) {
		return false
	}
	return !slices.ContainsFunc(node.Claims(), func(claim *ledger.Claim) bool {
		p := PodOf(claim)
		if p == nil || p.Phase != Placed || p.Queue == nil || p.Spec.Permanent {
			return false
		}
		last := c.LastMove(p)
		return last == nil || last.Pod != p.Spec.ID
	})
}

// keepEmpty gives a reservation to each node that a move keeps empty, and ends the others.
func (c *Cluster) keepEmpty() {
	c.keptEmpty = slices.DeleteFunc(c.keptEmpty, func(r *Reservation) bool {
		if slices.ContainsFunc(c.activeMoves, r.keepsEmptyFor) {
			return false
		}
		c.charge(r, -1)
		c.raise(RoomFreed)
		return true
	})
	for _, m := range c.activeMoves {
		if m.KeepsEmpty && !slices.ContainsFunc(c.keptEmpty, func(r *Reservation) bool { return r.keepsEmptyFor(m) }) {
			r := &Reservation{claims: []ledger.Claim{closing(m.From)}}
			c.keptEmpty, c.Generation = append(c.keptEmpty, r), c.Generation+1
			c.charge(r, 1)
		}
	}
}

func (r *Reservation) keepsEmptyFor(m *Move) bool { return m.KeepsEmpty && m.From == r.claims[0].Node }
