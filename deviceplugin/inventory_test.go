package deviceplugin_test

import (
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/deviceplugin"
	"github.com/kerf-sh/kerf/internal/testbed/nvml"
)

func TestSixteenCardsOf288GiBRegisterWithNoTuning(t *testing.T) {
	t.Parallel()
	cards := nvml.Cards(16, "NVIDIA B300", 288<<10)
	for i := range cards {
		cards[i].ReservedMiB, cards[i].NUMA, cards[i].NVLinkGroup, cards[i].SwitchGroup = 912, i/8, 1+i/4, 1+i/2
	}
	n := driverNode(t, cards)
	n.start()
	n.awaitCapacity(160, 16*294000, 1600)
	require.Equal(t, api.Card{
		UUID: cards[9].UUID, Index: 9, Model: "NVIDIA B300", MemoryMiB: 294000, Cores: 100, Slots: 10, NUMA: 1, Healthy: true,
		NVLinkPeers: []int{8, 10, 11}, SwitchPeers: []int{8},
	}, n.cards(t)[9])
	require.NotContains(t, n.object(t).Annotations[api.AnnotationCards], "simulated")
}

func TestSimulatedCardsAreMarkedAndAskNothingOfTheRuntime(t *testing.T) {
	t.Parallel()
	n := newNode(t, "--simulated-cards=1xT4")
	n.configure("defaults: {handOver: cdi}")
	n.start()
	require.Contains(t, n.object(t).Annotations[api.AnnotationCards], `"simulated":true`)
	answer := n.serve(n.bind("p", app("main", 1024, 0)))[0].answer
	require.Equal(t, "void", answer.GetEnvs()["NVIDIA_VISIBLE_DEVICES"])
	require.Empty(t, answer.GetCdiDevices())
}

func TestAnUnchangedNodeIsNotWrittenTo(t *testing.T) {
	t.Parallel()
	n := simulatedNode(t)
	n.stop()
	var writes atomic.Int32
	n.config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			if request.Method != http.MethodGet {
				writes.Add(1)
			}
			return next.RoundTrip(request)
		})
	})
	n.start()
	n.serve(n.bind("p", app("main", 1024, 0)))
	n.restartKubelet()
	require.Never(t, func() bool { return writes.Load() > 0 }, time.Second, 50*time.Millisecond)
}

func TestWhatIsWipedFromTheNodeComesBack(t *testing.T) {
	t.Parallel()
	n := simulatedNode(t)
	n.patch(`{"metadata":{"annotations":null},"status":{"capacity":{"kerf.sh/vgpu-memory":"0"},"allocatable":null}}`, "status")
	n.awaitCapacity(20, 32768, 200)
	n.awaitFaults("", "")
}

func TestSlotsAreTheSameAfterEitherSideRestarts(t *testing.T) {
	t.Parallel()
	n := simulatedNode(t)
	held, slots := n.serve(n.bind("p", app("init", 1024, 0).asInit(), app("main", 1024, 0))), n.slots()
	for i, restart := range []func(){n.restartKubelet, func() { n.stop(); n.start() }, n.restartKubelet} {
		restart()
		require.Equal(t, slots, n.slots())
		require.NoError(t, n.kubelet.preStart(t.Context(), held[1]))
		n.serve(n.bind(fmt.Sprint("after", i), app("main", 1024, 1)))
	}
}

func TestAStoppingPluginClosesItsNodeAndServesWhatWasAlreadyBound(t *testing.T) {
	t.Parallel()
	n := newNode(t, "--simulated-cards=1xT4")
	n.patch(`{"status":{"capacity":{"kerf.sh/vgpu-number":"10"},"allocatable":{"kerf.sh/vgpu-number":"10"}}}`, "status")
	var stopping atomic.Bool
	closed, served := make(chan struct{}), make(chan struct{})
	n.config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			response, err := next.RoundTrip(request)
			if request.Method == http.MethodPatch && stopping.CompareAndSwap(true, false) {
				close(closed)
				<-served // So that the test does not race the plugin's last second.
			}
			return response, err
		})
	})
	n.start()
	defer close(served)
	n.serve(n.bind("early", app("main", 1024, 0)))
	late := n.bind("late", app("main", 1024, 0))
	stopping.Store(true)
	go n.stopPlugin()

	<-closed
	n.await(func(t *assert.CollectT) {
		assert.Zero(t, n.object(t).Status.Allocatable.Name(api.ResourceNumber, "").Value())
	})
	n.serve(late)
}

func TestANodeFollowsItsPoolAsItsLabelsChange(t *testing.T) {
	t.Parallel()
	n := newNode(t, "--simulated-cards=3xT4")
	n.configure(`
pools:
- {name: dense, nodeSelector: {pool: dense}, slotsPerCard: 20, memoryOvercommit: 1.5, coresOvercommit: 1.15, excludeCards: [0]}
`)
	n.start()
	n.awaitCapacity(30, 3*16384, 300)
	require.Zero(t, n.cards(t)[0].PhysicalMemoryMiB)

	n.patch(`{"metadata":{"labels":{"pool":"dense"}}}`)
	n.awaitCapacity(40, 2*24576, 230)
	require.Equal(t, int64(16384), n.cards(t)[0].PhysicalMemoryMiB)
	require.Empty(t, n.cards(t)[0].SwitchPeers, "its peer is left out")
	n.awaitEvent("CardLeftOut", "listed in excludeCards")
}

func TestNothingThatRunningPodsHoldIsWithdrawn(t *testing.T) {
	t.Parallel()
	n := newNode(t, "--simulated-cards=2xT4")
	n.configure(`
defaults: {memoryOvercommit: 3}
pools: [{name: small, nodeSelector: {pool: small}, slotsPerCard: 1, memoryOvercommit: 1, excludeCards: [1]}]
`)
	n.start()
	held := n.serve(n.bind("p", app("a", 16000, 1), app("b", 16000, 1), app("c", 16000, 1)))

	n.patch(`{"metadata":{"labels":{"pool":"small"}}}`)
	n.awaitFaults("", "left out")
	n.awaitCapacity(3, 48000, 200)
	require.ElementsMatch(t, []string{held[0].ids[0], held[1].ids[0], held[2].ids[0]}, n.slots())

	n.forceDelete(held[0].pod)
	n.awaitCapacity(1, 16384, 100)
}

func TestCardsWithMIGAreLeftOut(t *testing.T) {
	t.Parallel()
	cards := nvml.Cards(2, "NVIDIA A100", 40960)
	cards[0] = cards[0].WithMIG("A100-40GB")
	n := driverNode(t, cards)
	n.start()
	n.awaitCapacity(10, 40960, 100)
	n.awaitEvent("CardLeftOut", "card 0 ("+cards[0].UUID+") is left out: MIG is enabled")
}

// Not parallel, as it touches every node.
func TestCleanupRemovesKerfsPartOfEveryNodeAndNoMore(t *testing.T) {
	nodes := []*node{simulatedNode(t), simulatedNode(t)}
	for _, n := range nodes {
		n.stop()
		n.patch(`{"metadata":{"annotations":{"other":"x"}},"status":{"capacity":{"cpu":"4"},"allocatable":{"cpu":"3"}}}`, "status")
	}
	require.NoError(t, deviceplugin.Cleanup(t.Context(), plane.Config))
	for _, n := range nodes {
		object := n.object(t)
		assert.Equal(t, map[string]string{"other": "x"}, object.Annotations)
		assert.Len(t, object.Status.Capacity, 1)
		assert.Len(t, object.Status.Allocatable, 1)
	}
}

func TestABadSettingStopsThePluginAndIsNamed(t *testing.T) {
	t.Parallel()
	n := newNode(t, "--simulated-cards=1xT4")
	good := n.flags
	for flag, want := range map[string]string{
		"--node-name=":                                            "set --node-name",
		"--state-dir=state":                                       "must be absolute",
		"--probe-interval=0s":                                     "--probe-interval",
		"--limiter-off-namespaces=a b":                            `has "a b"`,
		"--simulated-cards=4xA100-40":                             `did you mean "A100-40GB"`,
		"--limiter-library=" + n.path("x"):                        "pass --limiter=false",
		"--config=" + n.write("bad.yaml", "defaults: {slots: 3}"): `line 1: unknown key "slots"`,
	} {
		n.flags = slices.Concat(good, []string{flag})
		require.ErrorContains(t, n.run(t.Context()), want)
	}
}
