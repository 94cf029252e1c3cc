package observability

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
)

func TestOneUnreadableCardBlanksNoOtherAndComesBack(t *testing.T) {
	t.Parallel()
	n := newNode(t, sharedPlane(t), 3)
	pod := n.pod("train", holding("main", n.share(1, 4096, 10), n.share(2, 4096, 10)))
	n.process(cgroupOf(pod, "main"), 1, 1024, 10)
	n.process(cgroupOf(pod, "main"), 2, 2048, 10)
	n.cards[1].Lost = true
	n.tellDriver()
	n.publish(n.inventory().Encode())
	monitor := n.monitor()
	monitor.eventually(t, func(t *assert.CollectT, p page) {
		assert.Equal(t, figures{"0": 1, "1": 0, "2": 1}, p.by("kerf_card_readable", "card"))
		assert.Equal(t, figures{"0": 1, "1": 0, "2": 1}, p.by("kerf_card_healthy", "card"))
		assert.Equal(t, figures{"0": 0, "2": 2 * gib}, p.by("kerf_card_memory_used_bytes", "card"))
		assert.Equal(t, figures{"2": 2 * gib}, p.by("kerf_container_memory_used_bytes", "card"))
		assert.Equal(t, figures{"1": 4 * gib, "2": 4 * gib}, p.by("kerf_container_memory_granted_bytes", "card"))
	})
	require.Contains(t, strings.ToLower(usageOf(t, monitor)[0].Cards[1].Error), "lost")

	n.cards[1].Lost = false
	n.tellDriver()
	monitor.eventually(t, func(t *assert.CollectT, p page) {
		assert.Equal(t, figures{"1": gib, "2": 2 * gib}, p.by("kerf_container_memory_used_bytes", "card"))
	})
	require.Equal(t, 1, strings.Count(monitor.Log(), "Cannot read card"), "a lasting fault is logged once")
}

func TestANodeWithNoDriverShowsItsGrantsAndKeepsTrying(t *testing.T) {
	t.Parallel()
	n := newNode(t, sharedPlane(t), 1)
	n.pod("train", holding("main", n.share(0, 4096, 10)))
	monitor := n.monitor()
	monitor.eventually(t, func(t *assert.CollectT, p page) {
		assert.Equal(t, figures{"0": 0}, p.by("kerf_card_readable", "card"))
		assert.Equal(t, figures{"0": 4 * gib}, p.by("kerf_card_memory_granted_bytes", "card"))
		assert.Contains(t, monitor.Log(), "no NVIDIA driver")
	})
	n.tellDriver()
	monitor.eventually(t, func(t *assert.CollectT, p page) {
		assert.Equal(t, figures{"0": 1}, p.by("kerf_card_readable", "card"))
	})
}

func TestAnInventoryOfAnotherVersionIsRefusedByName(t *testing.T) {
	t.Parallel()
	n := newNode(t, sharedPlane(t), 1)
	n.publish(`{"version":7}`)
	monitor := n.monitor()
	monitor.eventually(t, func(t *assert.CollectT, p page) {
		assert.Empty(t, p.by("kerf_card_info"))
		assert.Contains(t, monitor.Log(), "unknown version 7")
	})
}

func TestMeasuringGoesOnWhileTheAPIServerIsAway(t *testing.T) {
	t.Parallel()
	plane := controlplane.ForTest(t, controlplane.Options{})
	n := newNode(t, plane, 1)
	pod := n.pod("train", holding("main", n.share(0, 4096, 10)))
	n.tellDriver()
	monitor := n.monitor()
	monitor.eventually(t, func(t *assert.CollectT, p page) {
		assert.Equal(t, figures{"train": 0}, p.by("kerf_container_memory_used_bytes", "pod"))
	})

	plane.StopAPIServer()
	n.process(cgroupOf(pod, "main"), 0, 1024, 10)
	n.tellDriver()
	monitor.eventually(t, func(t *assert.CollectT, p page) {
		assert.Equal(t, figures{"train": gib}, p.by("kerf_container_memory_used_bytes", "pod"))
	})

	late := n.monitor()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		_, err := late.get("/healthz")
		assert.NoError(t, err)
	}, timeout, tick)
	_, err := late.get("/metrics")
	require.ErrorContains(t, err, "has not read its node and pods")
}

func TestBadFlagsAreRefusedWithTheCause(t *testing.T) {
	t.Parallel()
	for flag, cause := range map[string]string{
		"--node-name=":              "no node is named",
		"--node-name=, ,":           "no node is named",
		"--node-name=a,b":           "several only with --simulate",
		"--sample-interval=0":       "--sample-interval is 0s",
		"--bind-address=127.0.0.1":  "--bind-address",
		"--kubeconfig=no-such-file": "no-such-file",
	} {
		output, err := exec.CommandContext(t.Context(), program(t, "kerf-monitor"),
			"--kubeconfig="+sharedPlane(t).Kubeconfig, "--node-name=a", "--bind-address=127.0.0.1:0", flag).CombinedOutput()
		require.Error(t, err, flag)
		require.Contains(t, string(output), cause)
	}
}
