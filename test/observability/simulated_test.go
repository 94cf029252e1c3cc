package observability

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (n *node) declareSimulated() {
	inventory := n.inventory()
	inventory.Simulated = true
	n.publish(inventory.Encode())
}

func TestLoadIsMadeUpOnlyForSimulatedCardsAndMarkedSo(t *testing.T) {
	t.Parallel()
	plane := sharedPlane(t)
	simulated, genuine := newNode(t, plane, 1), newNode(t, plane, 1)
	simulated.declareSimulated()
	for _, n := range []*node{simulated, genuine} {
		n.pod("train", holding("main", n.share(0, 4096, 10)))
	}
	monitor := startMonitor(t, plane, "--simulate", "--node-name="+simulated.name+","+genuine.name)
	monitor.eventually(t, func(t *assert.CollectT, p page) {
		assert.Equal(t, figures{simulated.name + "/true": 1, genuine.name + "/false": 1}, p.by("kerf_card_info", "node", "simulated"))
		used := p.by("kerf_container_memory_used_bytes", "node")
		assert.Positive(t, used[simulated.name])
		assert.NotContains(t, used, genuine.name)
	})
	for _, usage := range usageOf(t, monitor) {
		require.Equal(t, usage.Node == simulated.name, usage.Simulated)
	}

	mistaken := simulated.monitor()
	mistaken.eventually(t, func(t *assert.CollectT, _ page) {
		assert.Contains(t, mistaken.Log(), "start the monitor with --simulate")
	})
}
