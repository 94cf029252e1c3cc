package top

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/cli/internal/clustertest"
	"github.com/kerf-sh/kerf/cli/internal/overview"
)

func TestACardInMIGModeIsDrawnSliceBySlice(t *testing.T) {
	c := clustertest.Sliced()
	c.Node("n2", 40)
	o := overview.Of(c.Snapshot())
	cards, err := CardsOf(o, nil)
	require.NoError(t, err)
	assert.Equal(t, `
NODE  CARD  MODEL  █ USED ▒ GRANTED      USED  GRANTED  TOTAL  CORES USED/GRANTED  MIG: [GRANTED] (FREE) × CLOSED    PODS
n1    0     A100   ████▒▒▒·············  8Gi   14.4Gi   40Gi   -/42                 ×   ·   ·   ·  [2g    ][1g] ·    [closed: in use] medium, small
n1    1     A100   ██████▒▒▒▒··········  12Gi  19.5Gi   40Gi   -/42                (2g    ) ·   ·  [3g.20gb       ]  large
n2    0     A100   ····················  0     0        40Gi   0/0
Simulated cards and load.
`, printed(cards.Describe))
	assert.Equal(t, "2g.10gb", cards.Items[0].MIG.LargestFree)
	assert.Zero(t, o.Totals.Idle.Cores, "cores that are not measured are not idle")
	assert.Regexp(t, `large +n1 +1 \(3g.20gb\) `, printed(PodsOf(o, "", "name").Describe))
}
