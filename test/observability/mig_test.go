package observability

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/gpu"
)

const instanceMiB = 10240

// cutInTwo puts a card in MIG mode, with two instances of a profile that takes two slices. Slice 7 is closed.
func (n *node) cutInTwo(card int, model, profile string) (first, second api.Share) {
	n.cards[card] = n.cards[card].WithMIG(model)
	for range 2 {
		_, err := n.cards[card].MIG.Cut(profile)
		require.NoError(n.t, err)
	}
	n.migCards = append(n.migCards, api.MIGCard{
		UUID: n.cards[card].UUID, Index: card, Model: n.cards[card].Model, MemoryMiB: cardMiB, Healthy: true,
		Profiles: []api.MIGProfile{{Name: profile, MemoryMiB: instanceMiB, Cores: 25, Size: 2, Starts: []int{0, 2, 4, 6}}},
		Closed:   []api.ClosedPlace{{Start: 7, Size: 1, Reason: "for the test"}},
	})
	n.publish(n.inventory().Encode())
	first, second = n.share(card, instanceMiB, 25), n.share(card, instanceMiB, 25)
	first.MIG, second.MIG = api.MIGInstance{Profile: profile, Size: 2}, api.MIGInstance{Profile: profile, Start: 2, Size: 2}
	return first, second
}

// runOn puts a process in a cgroup, and on the instance at a card's first slice.
func (n *node) runOn(card int, cgroup string, memoryMiB, percent int) {
	n.process(cgroup, card, 0, 0)
	n.cards[card].Processes = nil
	require.NoError(n.t, n.cards[card].MIG.Run(0, gpu.Process{PID: n.lastPID, MemoryBytes: int64(memoryMiB) << 20, Utilization: float64(percent) / 100}))
}

func TestInstancesHaveMemoryAndOnlyHopperHasTheirUtilisation(t *testing.T) {
	t.Parallel()
	n := newNode(t, sharedPlane(t), 2)
	ampere, ampereIdle := n.cutInTwo(0, "A100-40GB", "2g.10gb")
	hopper, _ := n.cutInTwo(1, "H100-80GB", "2g.20gb")
	n.runOn(0, cgroupOf(n.pod("ampere", holding("main", ampere)), "main"), 2048, 50)
	n.runOn(1, cgroupOf(n.pod("hopper", holding("main", hopper)), "main"), 4096, 50)
	n.pod("idle", holding("main", ampereIdle))
	n.tellDriver()

	monitor := n.monitor()
	monitor.eventually(t, func(t *assert.CollectT, p page) {
		assert.Equal(t, figures{"0/0": 2 * gib, "0/2": 0, "1/0": 4 * gib, "1/2": 0}, p.by("kerf_instance_memory_used_bytes", "card", "start"))
		assert.Equal(t, figures{"hopper/0": 0.5, "/2": 0}, p.by("kerf_instance_utilization_ratio", "pod", "start"))
		assert.Equal(t, figures{"1": 0.125}, p.by("kerf_card_utilization_ratio", "card"))
		assert.Equal(t, figures{"0": 20 * gib, "1": 10 * gib}, p.by("kerf_card_memory_granted_bytes", "card"))
		assert.Equal(t, figures{"hopper": 0.125}, p.by("kerf_container_cores_used_ratio", "pod"))
		assert.Equal(t, figures{"ampere": 2 * gib, "hopper": 4 * gib, "idle": 0}, p.by("kerf_container_memory_used_bytes", "pod"))
		assert.Equal(t, figures{"ampere": 0, "hopper": 0, "idle": 0}, p.by("kerf_container_unlimited", "pod"))
		assert.Equal(t, figures{"mig": 3}, p.by("kerf_container_enforcement", "enforcement"))
		assert.Zero(t, p.by("kerf_container_unused_seconds", "pod")["idle"], "what is not measured is not idle")
		assert.Subset(t, p.by("kerf_card_slice_state", "card", "slice"), figures{"0/3": 1, "1/1": 1, "1/2": 0, "1/7": 2})
	})

	for i, card := range usageOf(t, monitor)[0].Cards {
		require.Equal(t, i == 0, card.UtilizationUnknown)
		require.Equal(t, i == 0, card.Containers[0].CoresUnknown)
	}
}
