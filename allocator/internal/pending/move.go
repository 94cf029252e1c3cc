package pending

import (
	"slices"
	"time"

	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/state"
)

// surveys says when the lightly used nodes are looked at.
type surveys struct {
	// moveTimer wakes no job: it asks for the round of ReviewMovesAt.
	moveTimer timer

	light map[string]*LightNode
	// The light nodes were last listed at surveyedAt, in the cluster's generation surveyedIn.
	surveyedAt, nextSurvey time.Time
	surveyedIn             uint64
}

// AwaitsRoom reports whether the job was last parked until room is freed.
func AwaitsRoom(j *state.Job) bool {
	e, _ := j.Data.(*Entry)
	return e != nil && e.awaits&state.RoomFreed != 0
}

// A LightNode is one that could be emptied.
type LightNode struct {
	*ledger.Node
	since, triedAt time.Time
	// failedIn is the cluster's generation when it last could not be emptied. changesAt, if set, is when time alone may change that.
	failedIn  uint64
	changesAt time.Time
}

// surveyGap is the least time between two looks at every card.
func surveyGap(after time.Duration) time.Duration { return min(max(after, time.Second), time.Minute) }

// SurveyDue reports whether the light nodes are to be listed. They are only while no job awaits its turn.
func (js *Jobs) SurveyDue(after time.Duration) bool {
	if js.surveyedIn != js.cluster.Generation {
		js.nextSurvey = earliest(js.nextSurvey, js.surveyedAt.Add(surveyGap(after)))
	}
	return !js.nextSurvey.IsZero() && !js.cluster.Now.Before(js.nextSurvey) && !js.Busy()
}

// Survey is given the light nodes. It returns those that have been so for long enough and are worth trying, the longest untried first.
func (js *Jobs) Survey(nodes []*ledger.Node, after time.Duration) (due []*LightNode) {
	now, before := js.cluster.Now, js.light
	js.light, js.surveyedAt, js.surveyedIn, js.nextSurvey = map[string]*LightNode{}, now, js.cluster.Generation, time.Time{}
	for _, node := range nodes {
		n := before[node.Name]
		if n == nil {
			n = &LightNode{since: now}
		}
		n.Node, js.light[node.Name] = node, n
		at := n.since.Add(after)
		if n.failedIn == js.cluster.Generation {
			at = n.changesAt
		}
		if now.Before(at) {
			js.nextSurvey = earliest(js.nextSurvey, at)
		} else if !at.IsZero() {
			due = append(due, n)
		}
	}
	slices.SortStableFunc(due, func(x, y *LightNode) int { return x.triedAt.Compare(y.triedAt) })
	return due
}

// NotEmptied records that a node cannot be emptied until something changes, or until the given time if that is set.
func (js *Jobs) NotEmptied(n *LightNode, changesAt time.Time) {
	n.triedAt, n.failedIn, n.changesAt = js.cluster.Now, js.cluster.Generation, changesAt
	js.nextSurvey = earliest(js.nextSurvey, changesAt)
}

// SurveyAgain makes the next survey due now, since after one node has been emptied another may be.
func (js *Jobs) SurveyAgain() { js.nextSurvey = js.cluster.Now }

// SurveyLater is for when the budget has left some nodes untried.
func (js *Jobs) SurveyLater(after time.Duration) {
	js.nextSurvey = earliest(js.nextSurvey, js.cluster.Now.Add(surveyGap(after)))
}

// StopSurveys is for when no node can be emptied.
func (js *Jobs) StopSurveys() { js.light, js.nextSurvey, js.surveyedIn = nil, time.Time{}, 0 }

// ReviewMovesAt asks for a round at the time, unless that is zero, and for the next survey or search for moves.
func (js *Jobs) ReviewMovesAt(at time.Time) {
	js.setTimer(&js.moveTimer, earliest(earliest(at, js.nextSurvey), js.nextConsolidation()))
}
