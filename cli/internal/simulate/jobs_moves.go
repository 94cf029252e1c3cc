package simulate

import (
	"strconv"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/cli/internal/output"
	"github.com/kerf-sh/kerf/internal/units"
)

// MoveOptions say which jobs of a replay may be moved, and what that costs them.
type MoveOptions struct {
	allocator.MoveConfig
	// MovableCards is the most cards that a movable job has, or 0 for none.
	MovableCards int
	// Resume has a moved job go on from where it was, and not start from nothing.
	Resume bool
}

// A MoveReport is what the moves did for the jobs that need a whole node or more.
type MoveReport struct {
	Moves     int `json:"moves"`
	LargeJobs int `json:"largeJobs"`
	Delays
}

func (r *jobReplay) markMovable(j *job, spec *allocator.Pod) {
	if j.Cards <= r.options.Moves.MovableCards {
		spec.Mobility, spec.Run, spec.GracePeriod = allocator.Movable, strconv.Itoa(j.number), exitAfter
	}
}

// noteMove is for a job that has just been evicted.
func (r *jobReplay) noteMove(j *job, cause allocator.Cause) {
	if cause != allocator.Consolidation {
		return
	}
	if r.moves++; r.options.Moves.Resume {
		j.done, j.started = j.done+r.now.Sub(j.started), r.now
	}
}

func (r *jobReplay) moveReport(delaysOfLarge []int64) *MoveReport {
	if r.options.Moves.MovableCards == 0 {
		return nil
	}
	report := &MoveReport{Moves: r.moves, LargeJobs: len(delaysOfLarge)}
	if len(delaysOfLarge) > 0 {
		report.Delays = delaysOf(delaysOfLarge)
	}
	return report
}

func (m *MoveReport) describe(text *output.Text) {
	if m != nil {
		text.Linef("%s. Delay of the %s of a whole node or more: mean %s, median %s, 99th percentile %s.", units.Count(m.Moves, "move"),
			units.Count(m.LargeJobs, "job"), seconds(m.MeanDelaySeconds), seconds(m.MedianDelaySeconds), seconds(m.P99DelaySeconds))
	}
}
