package dashboard_test

import (
	"context"
	"sync/atomic"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/cli/internal/clustertest"
	"github.com/kerf-sh/kerf/cli/internal/dashboard"
	"github.com/kerf-sh/kerf/cli/internal/why"
)

func small() *clustertest.Cluster {
	c := clustertest.New()
	c.Node("north", 40, 40)
	clustertest.EditCard(c.Node("south", 40), 0, func(card *api.Card) { card.Healthy, card.Fault = false, "XID 79" })
	c.Queue("research", "")
	vision := c.Queue("vision", "research")
	vision.Status.SharePercent, vision.Status.FairSharePercent = 17, 50
	c.Pod("trainer", "vgpu-memory=20Gi vgpu-cores=50").Label(api.LabelQueue, "vision").On("north", 0).Using(15*clustertest.GiB, 45)
	c.Pod("notebook", "vgpu-memory=10Gi").On("north", 0).Using(clustertest.GiB, 0)
	c.Group("gang", 2)
	for _, name := range []string{"m0", "m1"} {
		c.Pod(name, "vgpu-number=1").Label(api.LabelPodGroup, "gang").Told(api.ReasonUnschedulable, "1 of 2 members fit")
	}
	return c
}

// changing shows one cluster until it is given another.
func changing(c *clustertest.Cluster) (source dashboard.Source, replace func(*clustertest.Cluster)) {
	var current atomic.Pointer[cluster.Snapshot]
	current.Store(c.Snapshot())
	explain := func(_ context.Context, snapshot *cluster.Snapshot, namespace, subject string) (why.Answer, error) {
		return why.Explain(snapshot, namespace, subject)
	}
	return dashboard.Source{Snapshot: current.Load, Explain: explain}, func(next *clustertest.Cluster) { current.Store(next.Snapshot()) }
}

func fixed(c *clustertest.Cluster) dashboard.Source {
	source, _ := changing(c)
	return source
}
