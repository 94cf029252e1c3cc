package whatif

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/clustertest"
)

func TestAWorkloadsAnnotationAsksForInstances(t *testing.T) {
	c := clustertest.New()
	c.Node("plain", 80)
	c.MIGNode("cut", api.MIGCard{})
	c.Pod("running", "vgpu-memory=4Gi").OnInstance("cut", 0, "1g.5gb", 6)
	answer, err := ask(t, c.Snapshot(), 0, job("kerf.sh/isolation: mig", 2))
	require.NoError(t, err)
	assert.Equal(t, []string{"3g.20gb"}, answer.Pods[0].Profiles)
	assert.Contains(t, answer.Pods[1].Message, "the largest free is a 2g.10gb, on cut card 0")
}
