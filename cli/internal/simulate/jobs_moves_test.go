package simulate

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/cli/internal/simulate/trace"
)

func TestAReplayCountsWhatMovesGainAndCost(t *testing.T) {
	// After an hour each node has one card busy until noon. At two o'clock a job wants a whole node.
	jobs, err := trace.ReadJobs("jobs.csv", strings.NewReader(`timestamp,duration,num_gpus,cluster
2017-10-09 00:00:00,43200,1,t
2017-10-09 00:00:00,3600,1,t
2017-10-09 00:00:00,43200,1,t
2017-10-09 02:00:00,3600,2,t
`))
	require.NoError(t, err)
	nodes, config := []trace.Node{{Name: "a", Cards: 2}, {Name: "b", Cards: 2}}, allocator.DefaultMoveConfig()
	for name, c := range map[string]struct {
		options     MoveOptions
		moves       int
		delay, lost time.Duration
	}{
		"no moves":  {MoveOptions{MovableCards: 1}, 0, 10 * time.Hour, 0},
		"restarted": {MoveOptions{config, 1, false}, 1, config.After + exitAfter, 2*time.Hour + config.After + exitAfter},
		"resumed":   {MoveOptions{config, 1, true}, 1, config.After + exitAfter, exitAfter},
	} {
		report, err := ReplayJobs(t.Context(), nodes, jobs, JobOptions{Policy: "first-fit", Days: 1, Moves: c.options}, func(int, int) {})
		require.NoError(t, err)
		assert.Equal(t, c.moves, report.Moves.Moves, name)
		assert.Equal(t, c.delay, seconds(report.Moves.MeanDelaySeconds), name)
		assert.InDelta(t, 100*c.lost.Hours()/24/4, report.LostPercent, 1e-6, name)
	}
}
