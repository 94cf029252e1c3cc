package plan

import (
	"time"

	"github.com/kerf-sh/kerf/allocator/internal/quota"
	"github.com/kerf-sh/kerf/allocator/internal/state"
)

// A Kind is a cause for which a job has no plan.
type Kind uint8

// The kinds up to OverQuota come from Check, and keep a job from being searched for at all.
const (
	GroupInvalid Kind = iota
	GroupMissing
	GroupFailed
	QueueRefuses
	MembersMissing
	// OverQuota is for a namespace's quota, which would not admit the pods that a group has yet to make.
	OverQuota

	// NoRoom is for a member that fits on no node, and RulesReject for one that Rules keep off those where it does.
	NoRoom
	RulesReject
	OverLimit
	// NeverFits is NoRoom for a job that would not fit even if every pod that can end had ended.
	NeverFits
	// NoVictims says that no evictions or moves that the job may make would let it in.
	NoVictims
	// VictimsLeaving is for a job with a nomination.
	VictimsLeaving
	// Unfinished says that the search has exhausted its budget. The next one for the job goes on from where it stopped.
	Unfinished
)

// A Blocker says why a job has no plan. Jobs may have one in common, so it is not to be changed.
type Blocker struct {
	Kind Kind
	// Class is the one that QueueRefuses.
	Class *state.Class
	// Refusal is why the job is OverQuota.
	Refusal string
	// Excess is the limit that the job is over, or that its victims have yet to leave.
	Excess *quota.Excess
	// Misfit is set once a member has been looked for a node.
	Misfit *Misfit
	// ByRules and ByBudgets say that those stood in the way somewhere, if not everywhere.
	ByRules, ByBudgets bool
	// ByModel says that a limit closed some models to the member, and left it others.
	ByModel bool
	// MinRunEnds is the earliest time at which a pod that only its queue's minimum run time protects can be evicted, or zero.
	MinRunEnds time.Time
	// ByRate says that moves would let the job in, but for the bound on those in an hour.
	ByRate bool
	// Move is set for a replacement that waits for pods to leave.
	Move *state.Move
	// Until is the earliest time at which a pod that could not be evicted can be, or zero.
	Until time.Time
	// ReclaimAt is when the job will no longer spare other queues' pods for how long they have run, if it did.
	ReclaimAt time.Time
}

// A Misfit is where the first attempt to place a job stopped.
type Misfit struct {
	// Placed holds the members that did fit. Pod is one that did not, and Member its index in Job.Members.
	// The pods may be those of another job with the same needs.
	Placed []state.Assignment
	Pod    *state.Pod
	Member int
	// The Confinement is that member's. It has no Domain if there was none.
	Confinement
	// Words is for the explanation's writer, so that jobs with this misfit in common share that work too.
	Words string
	// arrangeable says that a search through every arrangement might succeed, and has not been made.
	arrangeable bool
}

var unfinished = &Blocker{Kind: Unfinished}

// Is reports whether there is a blocker, and of this kind.
func (b *Blocker) Is(kind Kind) bool { return b != nil && b.Kind == kind }

// past reports whether a time has come. If not, the blocker lasts no longer than until then.
func (b *Blocker) past(at, now time.Time) bool {
	if now.Before(at) && (b.Until.IsZero() || at.Before(b.Until)) {
		b.Until = at
	}
	return !now.Before(at)
}

// Arrangeable reports whether Arrange is worth calling.
func (b *Blocker) Arrangeable() bool { return b != nil && b.Misfit != nil && b.Misfit.arrangeable }

// ClearedBy returns the events after which the job is worth trying again. A change to its own pods or group,
// or to any queue, always is.
func (b *Blocker) ClearedBy(j *state.Job) (events state.Event) {
	switch b.Kind {
	case NoRoom, OverLimit, NoVictims, RulesReject:
		// What Rules say of one job says nothing of the next, so freed room would have to wake every such job.
		// They see it as a change of usage, which is heeded less often.
		if events = state.UsageChanged; b.Kind != RulesReject && !b.ByRules || j.Reservation != nil {
			events |= state.RoomFreed
		}
	case OverQuota:
		return state.RulesChanged | state.UsageChanged
	case NeverFits:
		return state.NodesChanged
	case VictimsLeaving:
		return state.AnyEvent
	default:
	}
	if b.Kind == RulesReject || b.ByRules || b.ByBudgets {
		events |= state.RulesChanged
	}
	return events
}

// Check returns what keeps the job from being searched for, or nil.
func (p *Planner) Check(j *state.Job) *Blocker {
	if g := j.Lead.Group; g != nil {
		switch {
		case g.Spec.Problem != "":
			return &Blocker{Kind: GroupInvalid}
		case g.Minimum == 0:
			return &Blocker{Kind: GroupMissing}
		case j.Gang != nil && g.Failure != "":
			return &Blocker{Kind: GroupFailed}
		}
	}
	for _, class := range j.WaitingClasses() {
		if class.Queue.Refusal(class.Namespace) != "" {
			return &Blocker{Kind: QueueRefuses, Class: class}
		}
	}
	if j.Gang != nil {
		if _, understaffed := j.Gang.Understaffed(); understaffed {
			return &Blocker{Kind: MembersMissing}
		}
	}
	if refusal := p.overQuota(j); refusal != "" {
		return &Blocker{Kind: OverQuota, Refusal: refusal}
	}
	return nil
}
