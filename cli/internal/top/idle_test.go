package top

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/clustertest"
	"github.com/kerf-sh/kerf/cli/internal/overview"
)

func TestPodsShowHowLongTheyHaveBeenUnusedAndWhatFollows(t *testing.T) {
	c := clustertest.New()
	c.Node("n", 40)
	c.Pod("busy", "vgpu-memory=1Gi").On("n", 0).Using(512, 50)
	c.Pod("lazy", "vgpu-memory=1Gi").On("n", 0).Using(512, 0).Status.Conditions = []corev1.PodCondition{{Type: api.ConditionIdle, Reason: "Yield"}}
	c.Snapshot().Usage["n"].Cards[0].Containers[1].UnusedSeconds = 5 * 3600
	assert.Regexp(t, `lazy .* 0/0 +5h \[Yield\] .*\n.*busy .* 50/0 +0s `, printed(PodsOf(overview.Of(c.Snapshot()), "", "unused").Describe))
}

func TestAPodWhoseCoresAreNotMeasuredIsNotSaidToBeInUse(t *testing.T) {
	c := clustertest.New()
	c.Node("n", 40)
	c.Pod("p", "vgpu-memory=1Gi").On("n", 0).Using(512, 0)
	c.Snapshot().Usage["n"].Cards[0].Containers[0].CoresUnknown = true
	assert.Regexp(t, `p .* -/0 +- `, printed(PodsOf(overview.Of(c.Snapshot()), "", "name").Describe))
}
