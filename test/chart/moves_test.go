package chart

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheSettingsForMovesReachTheSchedulerEvenWhenZero(t *testing.T) {
	args := podsOf(t, "--set=scheduler.consolidateAfter=0,scheduler.maxMovesPerHour=0,scheduler.emptyNodesBelow=30,scheduler.keepEmptyFor=1h30m")["scheduler"].Containers[0].Args
	assert.Subset(t, args, []string{"--consolidate-after=0", "--max-moves-per-hour=0", "--empty-nodes-below=30", "--keep-empty-for=1h30m"})
}
