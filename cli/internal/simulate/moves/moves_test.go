package moves

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/clustertest"
)

func TestThePlanMakesRoomForAWaitingPodAndEmptiesANodeOnlyWhenAsked(t *testing.T) {
	c := clustertest.New()
	c.Node("large", 80)
	c.Node("busy", 40, 40)
	c.Node("light", 40)
	c.Pod("fixed", "vgpu-number=1 vgpu-memory=40960").On("busy", 0)
	for name, node := range map[string]string{"in-the-way": "large", "lonely": "light"} {
		c.Pod(name, "vgpu-number=1 vgpu-memory=4096").Annotate(api.AnnotationMovable, "true").Annotate(api.AnnotationPolicy, "first-fit").On(node, 0).
			OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: name, UID: "owner", Controller: new(true)}}
	}
	c.Pod("job", "vgpu-memory=80Gi")
	want := []Move{
		{Namespace: "team", Pod: "in-the-way", From: "large", To: "busy", Cards: []int{1}, For: "pod team/job"},
		{Namespace: "team", Pod: "lonely", From: "light", To: "busy", Cards: []int{1}},
	}
	for percent, moves := range map[int]int{0: 1, 20: 2} {
		config := allocator.Config{Moves: allocator.DefaultMoveConfig()}
		config.Moves.EmptyBelowPercent = percent
		plan, err := Make(t.Context(), c.Snapshot(), Guards{}, config)
		require.NoError(t, err)
		assert.Equal(t, want[:moves], plan.Moves)
	}
}

func TestNothingIsMovedForAPodThatMustNameAQueue(t *testing.T) {
	for flag, moves := range map[string]int{"--implicit-queues=true": 1, "--implicit-queues=false": 0} {
		c := clustertest.New()
		c.Scheduler(flag)
		c.Node("large", 80)
		c.Node("small", 40)
		c.Queue("web", "")
		c.Pod("in-the-way", "vgpu-number=1 vgpu-memory=4096").Label(api.LabelQueue, "web").Annotate(api.AnnotationMovable, "true").On("large", 0).
			OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: "web", UID: "owner", Controller: new(true)}}
		c.Pod("job", "vgpu-memory=80Gi")
		plan, err := Make(t.Context(), c.Snapshot(), Guards{}, allocator.Config{Moves: allocator.DefaultMoveConfig()})
		require.NoError(t, err)
		assert.Len(t, plan.Moves, moves, flag)
	}
}
