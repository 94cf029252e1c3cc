package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
)

// migInventory is one A100, named n/0.
func migInventory(closed ...api.ClosedPlace) api.Inventory {
	return api.Inventory{MIGCards: []api.MIGCard{{UUID: "n/0", Model: "NVIDIA A100-SXM4-40GB", MemoryMiB: 40960, Healthy: true, Closed: closed, Profiles: []api.MIGProfile{
		{Name: "1g.5gb", MemoryMiB: 4864, Cores: 14, Size: 1, Starts: []int{0, 1, 2, 3, 4, 5, 6}},
		{Name: "2g.10gb", MemoryMiB: 9856, Cores: 28, Size: 2, Starts: []int{0, 2, 4}},
		{Name: "4g.20gb", MemoryMiB: 19968, Cores: 57, Size: 4, Starts: []int{0}},
	}}}}
}

func inMIGMode(_ *corev1.Node, inventory *api.Inventory) { *inventory = migInventory() }

func isolated(pod *corev1.Pod) { pod.Annotations[api.AnnotationIsolation] = api.IsolationMIG }

func TestInstancesKeepTheirPlacesAcrossARestart(t *testing.T) {
	c := newCluster(t)
	c.node("n", cards(40), inMIGMode)
	small := c.pod("small", 4, isolated)
	require.Equal(t, []api.Share{{UUID: "n/0", MemoryMiB: 4864, Cores: 14, MIG: api.MIGInstance{Profile: "1g.5gb", Start: 6, Size: 1}}}, c.bound(small).Containers["main"])
	require.Equal(t, 4, c.bound(c.pod("medium", 8, isolated)).Containers["main"][0].MIG.Start)

	c.scheduler.Kill()
	large := c.pod("large", 16, isolated)
	c.startScheduler()
	require.Equal(t, "4g.20gb", c.bound(large).Containers["main"][0].MIG.Profile)
	c.waits(c.pod("unasked", 1), api.ReasonUnschedulable, "only cards in MIG mode")
	next := c.pod("next", 1, isolated)
	c.waits(next, api.ReasonUnschedulable, "no card has a free place")
	c.remove(small)
	require.Equal(t, 6, c.bound(next).Containers["main"][0].MIG.Start)
}

func TestABindThatWasStillWaitingAvoidsAPlaceThatHasClosed(t *testing.T) {
	c := newCluster(t)
	node := c.node("n", cards(40), inMIGMode)
	claim := c.lateClaim("data")
	pod := c.pod("p", 8, isolated, mounts("data"))
	c.await(claim, func(t assert.TestingT) { assert.Equal(t, "n", claim.Annotations["volume.kubernetes.io/selected-node"]) })

	closed := migInventory(api.ClosedPlace{Start: 2, Size: 4, Reason: "in use"})
	c.annotate(node, api.AnnotationCards, closed.Encode())
	// Nodes reach the scheduler in order.
	c.seesNodes(c.node("later", nil).Name)
	c.provision(claim, "n")
	require.Equal(t, 0, c.bound(pod).Containers["main"][0].MIG.Start)
}
