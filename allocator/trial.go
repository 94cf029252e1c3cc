package allocator

import "github.com/kerf-sh/kerf/allocator/internal/ledger"

// A trial is a series of changes to the allocator that can be taken back exactly. Gangs, reservations,
// preemption and reclaim all ask their "what if" through one.
type trial struct {
	*Allocator
	steps []step
}

// A step is a pod's move from a state, or else some other change with its own undo.
type step struct {
	pod  *pod
	from podState
	// shares are set when the step placed the pod.
	shares []Share
	undo   func()
}

type checkpoint int

func (t *trial) checkpoint() checkpoint { return checkpoint(len(t.steps)) }

func (t *trial) rollback(to checkpoint) {
	for len(t.steps) > int(to) {
		last := t.steps[len(t.steps)-1]
		t.steps = t.steps[:len(t.steps)-1]
		if last.pod != nil {
			t.setState(last.pod, last.from)
		} else {
			last.undo()
		}
	}
}

// put places a waiting pod. Looking ahead, it stands at every horizon, so that its fellows make way for it.
func (t *trial) put(p *pod, node *ledger.Node, shares []Share, horizon ledger.Horizon) {
	p.claim = ledger.Claim{Node: node.Name, Host: p.Host, Charges: ledger.ChargesFor(shares), Owner: p}
	if horizon != ledger.Now {
		p.claim.Until = ledger.Ever
	}
	t.steps = append(t.steps, step{pod: p, from: waiting, shares: shares})
	t.setState(p, placed)
}

// remove takes a pod off its node.
func (t *trial) remove(p *pod) {
	t.steps = append(t.steps, step{pod: p, from: p.state})
	t.setState(p, absent)
}

// pin makes a placed pod stand at every horizon.
func (t *trial) pin(p *pod) {
	before := p.claim.Until
	t.extend(p, ledger.Ever)
	t.steps = append(t.steps, step{undo: func() { t.extend(p, before) }})
}

func (a *Allocator) extend(p *pod, until ledger.Horizon) {
	a.ledger.Remove(&p.claim)
	p.claim.Until = until
	a.ledger.Add(&p.claim)
}

// lift takes away the holds that match.
func (t *trial) lift(matches func(*hold) bool) {
	for _, h := range t.holds {
		if h.charged && matches(h) {
			t.charge(h, false)
			t.steps = append(t.steps, step{undo: func() { t.charge(h, true) }})
		}
	}
}

// A spot is where a trial put a pod.
type spot struct {
	pod    *pod
	shares []Share
	claim  ledger.Claim
}

func (t *trial) spots() []spot {
	var spots []spot
	for _, s := range t.steps {
		if s.from == waiting {
			spots = append(spots, spot{s.pod, s.shares, s.pod.claim})
		}
	}
	return spots
}

// commit makes the trial's placements final, and takes back its other changes. It must have removed no pod.
func (t *trial) commit() {
	for _, s := range t.steps {
		if s.pod == nil {
			s.undo()
		}
	}
	for _, s := range t.steps {
		if p := s.pod; p != nil {
			t.leaveLine(p)
			p.shape, p.Nominated = nil, false
			t.groupChanged(p.group)
			t.out.Placements = append(t.out.Placements, Placement{&p.Pod, p.claim.Node, s.shares, p.queue.name})
		}
	}
	t.steps = nil
	t.met[forRules] = true
}
