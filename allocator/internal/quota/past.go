package quota

import (
	"math"
	"time"

	"github.com/kerf-sh/kerf/allocator/internal/ledger"
)

// Past use enters the order of queues this many times in a half-life, so that between those the order changes only with usage.
const updatesPerHalfLife = 100

// pastUse is what each named queue's own pods have held, as a mean in which older use counts for less.
// It outlives the queue, since an implicit one is gone whenever it has no pods.
type pastUse struct {
	halfLife time.Duration
	byName   map[string]*average
	// touched holds the leaves whose usage may have changed since Age.
	touched []*Queue
	// due is when the queues next learn of it, or zero for at once.
	due time.Time
}

type average struct {
	mean [len(ledger.Totals{})]float64
	// held is what the queue has held since at.
	held ledger.Totals
	at   time.Time
}

func (a *average) advance(now time.Time, halfLife time.Duration) {
	if !now.After(a.at) {
		return
	}
	kept := math.Exp2(-float64(now.Sub(a.at)) / float64(halfLife))
	for r, held := range a.held {
		a.mean[r] = kept*a.mean[r] + (1-kept)*float64(held)
	}
	a.at = now
}

func (a *average) totals() (t ledger.Totals) {
	for r, mean := range a.mean {
		t[r] = int64(math.Round(mean))
	}
	return t
}

// CountPastUse has past use count in fairness, at half its weight after each half-life. Call it before any queue is charged.
func (t *Tree) CountPastUse(halfLife time.Duration) {
	t.past = &pastUse{halfLife: halfLife, byName: map[string]*average{}}
}

// Age records what the queues hold from now on. It reports whether it has brought their past use up to date.
func (t *Tree) Age(now time.Time) bool {
	p := t.past
	if p == nil {
		return false
	}
	for _, leaf := range p.touched {
		a := p.byName[leaf.Name]
		if leaf.touched = false; a == nil {
			a = &average{at: now}
			p.byName[leaf.Name] = a
		}
		a.advance(now, p.halfLife)
		a.held = leaf.Staying.Plus(leaf.Leaving)
	}
	clear(p.touched)
	if p.touched = p.touched[:0]; now.Before(p.due) {
		return false
	}
	p.due = now.Add(max(p.halfLife/updatesPerHalfLife, time.Second))
	for name, a := range p.byName {
		if a.advance(now, p.halfLife); a.held == (ledger.Totals{}) && t.DominantShare(a.totals()) < 1e-6 && t.Capacity != (ledger.Totals{}) {
			delete(p.byName, name)
		}
	}
	for _, q := range t.byName {
		q.past, q.leaf.past = ledger.Totals{}, ledger.Totals{}
	}
	for _, q := range t.byName {
		q.leaf.recallPast()
	}
	return true
}

// recallPast adds a leaf's past use to it and the queues above.
func (q *Queue) recallPast() {
	if p := q.tree.past; p != nil && p.byName[q.Name] != nil {
		for past := p.byName[q.Name].totals(); q.Parent != nil; q = q.Parent {
			q.past = q.past.Plus(past)
			q.markChanged()
		}
	}
}

// PastUse returns that of each named queue's own pods as of now, if they have held the same since Age. It is nil unless past use counts.
func (t *Tree) PastUse(now time.Time) map[string]ledger.Totals {
	if t.past == nil {
		return nil
	}
	all := make(map[string]ledger.Totals, len(t.past.byName))
	for name, a := range t.past.byName {
		a.advance(now, t.past.halfLife)
		all[name] = a.totals()
	}
	return all
}

// RestorePastUse takes up what PastUse returned at some time.
func (t *Tree) RestorePastUse(at time.Time, all map[string]ledger.Totals) {
	if t.past == nil {
		return
	}
	for name, totals := range all {
		a := &average{at: at}
		if known := t.past.byName[name]; known != nil {
			a.held = known.held
		}
		for r, amount := range totals {
			a.mean[r] = float64(amount)
		}
		t.past.byName[name] = a
	}
	t.past.due = time.Time{}
}

// PastShare is the dominant share of the queue's past use, which is none unless that counts.
func (q *Queue) PastShare() float64 { return q.tree.DominantShare(q.past) }

// ExtraPatience is how much longer a leaf waits before old work is evicted for it: a half-life if it has had its fair share
// in the past, and nothing if it has had nothing. What it lacks meanwhile is made up to it, since that lowers its past use.
func (q *Queue) ExtraPatience() time.Duration {
	if q.tree.past == nil || !q.Active() {
		return 0
	}
	return time.Duration(min(q.PastShare()/q.FairShare(), 1) * float64(q.tree.past.halfLife))
}
