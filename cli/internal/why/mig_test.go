package why

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/clustertest"
)

func TestAPodThatWaitsForAnInstanceLearnsWhoHoldsThePlace(t *testing.T) {
	c := clustertest.Sliced()
	c.Pod("p", "vgpu-memory=12Gi").Isolated().Told(api.ReasonUnschedulable, "no room")
	nearest, help := explain(t, c, "p")
	assert.Regexp(t, `^n1 card 0 \(A100\) has no free place for a 3g.20gb\n  team/medium holds a 2g.10gb at slice 4 with 9856 MiB.*\n  team/small holds a 1g.5gb`, nearest)
	assert.Contains(t, help, "Ask for kerf.sh/vgpu-memory: 9856Mi, which fits on n1 now.")
	assert.Contains(t, help, "end team/medium and team/small")

	answer, err := Explain(c.Snapshot(), "team", "large")
	require.NoError(t, err)
	assert.Contains(t, answer.Holds[0], "n1 card 1 (A100): holds a 3g.20gb at slice 4")
}

func TestAPodLearnsWhenNoPodsEndWouldGiveItAnInstance(t *testing.T) {
	c := clustertest.Sliced()
	c.Pod("closed", "vgpu-memory=1Gi vgpu-cores=50").Isolated().Told(api.ReasonUnschedulable, "no room")
	c.Pod("huge", "vgpu-memory=40Gi").Isolated().Told(api.ReasonUnschedulable, "no room")
	c.Pod("unasked", "vgpu-memory=1Gi").Told(api.ReasonUnschedulable, "no room")
	for pod, want := range map[string]string{
		"closed": "could have a 4g.20gb at slice 0, but that place is closed: in use", "huge": "offers no instance that large", "unasked": "every card is in MIG mode",
	} {
		nearest, help := explain(t, c, pod)
		assert.Contains(t, nearest, want)
		assert.NotContains(t, help, "Make room")
	}

	plain, _ := busy()
	plain.Pod("p", "vgpu-memory=1Gi").Isolated().Told(api.ReasonUnschedulable, "no room")
	nearest, _ := explain(t, plain, "p")
	assert.Equal(t, "no node offers a card in MIG mode", nearest)
}
