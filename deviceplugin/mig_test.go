package deviceplugin_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/gpu"
	"github.com/kerf-sh/kerf/internal/gpu/simulated/mig"
	"github.com/kerf-sh/kerf/internal/testbed/nvml"
)

var (
	smallAt0  = api.MIGInstance{Profile: "1g.5gb", Start: 0, Size: 1}
	mediumAt0 = api.MIGInstance{Profile: "2g.10gb", Start: 0, Size: 2}
	mediumAt2 = api.MIGInstance{Profile: "2g.10gb", Start: 2, Size: 2}
)

// A migNode has the real program, and one A100 in MIG mode.
type migNode struct {
	*node
	card *mig.Card
}

func a100() nvml.Card { return nvml.Cards(1, "NVIDIA A100-SXM4-40GB", 40960)[0].WithMIG("A100-40GB") }

func newMIGNode(t *testing.T, settings string, flags ...string) migNode {
	t.Helper()
	card := a100()
	n := migNode{driverNode(t, []nvml.Card{card}, append(flags, "--probe-interval=1s")...), card.MIG}
	n.configure("defaults: {" + settings + "}")
	return n
}

func (n migNode) start() {
	n.Helper()
	n.launch()
	n.awaitSlots()
	n.await(func(t *assert.CollectT) { assert.True(t, n.published(t).Healthy) })
}

func (n migNode) published(t require.TestingT) api.MIGCard {
	inventory, err := api.InventoryOf(n.object(t))
	require.NoError(t, err)
	require.Len(t, inventory.MIGCards, 1)
	return inventory.MIGCards[0]
}

// bind grants an instance to each container. All but the last are init containers.
func (n migNode) bind(name string, places ...api.MIGInstance) *corev1.Pod {
	n.Helper()
	card, containers, shares := n.published(n), []container{}, map[string][]api.Share{}
	for i, at := range places {
		profile, _ := card.Profile(at.Profile)
		containers = append(containers, container{name: fmt.Sprint("c", i), init: i < len(places)-1, memoryMiB: 1024, cards: []int{0}})
		shares[containers[i].name] = []api.Share{{UUID: card.UUID, MemoryMiB: profile.MemoryMiB, Cores: profile.Cores, MIG: at}}
	}
	pod := n.create(n.spec(name, containers...))
	return n.annotate(pod, api.AnnotationGrant, api.Grant{PodUID: pod.UID, Node: n.name, Containers: shares}.Encode())
}

func (n migNode) remove(pod *corev1.Pod) {
	n.kubelet.drop(pod)
	n.forceDelete(pod)
}

// uuids returns those of the card's instances, by place. A half-made one has none.
func (n migNode) uuids() (uuids []string) {
	instances, _ := n.card.Instances()
	for _, instance := range instances {
		if uuids = append(uuids, ""); len(instance.Computes) > 0 {
			uuids[len(uuids)-1] = instance.Computes[0].UUID
		}
	}
	return uuids
}

func (n migNode) awaitInstances(count int) {
	n.Helper()
	n.await(func(t *assert.CollectT) { assert.Len(t, n.uuids(), count) })
}

// awaitClosed waits until each closed place's reason contains its text.
func (n migNode) awaitClosed(reasons ...string) {
	n.Helper()
	n.await(func(t *assert.CollectT) {
		closed := n.published(t).Closed
		require.Len(t, closed, len(reasons))
		for i, reason := range reasons {
			assert.Contains(t, closed[i].Reason, reason)
		}
	})
}

func visible(held holding) string { return held.answer.GetEnvs()["NVIDIA_VISIBLE_DEVICES"] }

func TestAnInstanceIsCutAtAllocateAndDestroyedWithItsPod(t *testing.T) {
	t.Parallel()
	n := newMIGNode(t, "mig: onDemand, memoryOvercommit: 2")
	n.start()
	n.awaitCapacity(7, 40960, 100)
	before := n.published(n)
	require.Len(t, before.Profiles, 6, "1g.5gb+me is left out")
	require.Equal(t, api.MIGProfile{Name: "2g.10gb", MemoryMiB: 9856, Cores: 28, Size: 2, Starts: []int{0, 2, 4}}, before.Profiles[1])
	require.Empty(t, n.cards(n), "an earlier scheduler sees no card")

	first, second := n.serve(n.bind("first", mediumAt2))[0], n.serve(n.bind("second", mediumAt0, mediumAt0))
	require.Equal(t, []string{visible(second[0]), visible(first)}, n.uuids())
	require.Equal(t, visible(second[0]), visible(second[1]), "an init container passes its instance on")
	require.Empty(t, first.limiterDir(), "the limiter does not slow an instance")
	require.Equal(t, before, n.published(n))

	third := n.bind("third", smallAt0)
	n.requireRefused(third, "1g.5gb at slice 0 overlaps an instance of pod "+n.name+"/second")
	n.requireRefused(n.bind("misplaced", api.MIGInstance{Profile: "2g.10gb", Start: 5, Size: 2}), "does not offer")
	plain := n.create(n.spec("plain", app("main", 1024, 0)))
	grant := api.Grant{PodUID: plain.UID, Node: n.name, Containers: map[string][]api.Share{"main": {{UUID: before.UUID, MemoryMiB: 1024}}}}
	n.requireRefused(n.annotate(plain, api.AnnotationGrant, grant.Encode()), "is in MIG mode")

	n.setPhase(first.pod, corev1.PodSucceeded)
	n.awaitInstances(1)
	n.stop()
	n.remove(second[0].pod)
	n.start()
	n.awaitInstances(0)
}

func TestAPodThatWantsAnInstanceGetsNoPlainShare(t *testing.T) {
	t.Parallel()
	n := simulatedNode(t)
	n.requireRefused(n.annotate(n.bind("p", app("main", 1024, 0)), api.AnnotationIsolation, api.IsolationMIG), "its grant names no instance")
}

func TestAPlaceThatCannotBeFreedIsClosedBeforeAPodFailsForIt(t *testing.T) {
	t.Parallel()
	n := newMIGNode(t, "mig: onDemand", "--allocate-timeout=10s")
	n.start()
	former := n.serve(n.bind("former", mediumAt0))[0]
	require.NoError(t, n.card.Run(0, gpu.Process{PID: 7}))
	n.remove(former.pod)
	next := n.bind("next", smallAt0)
	n.requireRefused(next, "a process still uses it")
	require.Len(t, n.published(n).Closed, 1)
	n.awaitEvent("PlaceClosed", "slices 0 to 1 of card 0")
	n.remove(next)

	n.card.SetQuirks(mig.Quirks{Watched: true})
	require.NoError(t, n.card.Run(0))
	n.stop()
	n.start()
	n.awaitClosed("destroying the compute instance: it is in use")
	require.Equal(t, []string{visible(former)}, n.uuids())

	n.card.SetQuirks(mig.Quirks{})
	n.awaitClosed()
	n.awaitEvent("PlaceOpened", "slices 0 to 1 of card 0")
	n.serve(n.bind("last", smallAt0))
}

func TestAPlaceWhereCuttingFailsIsClosedUntilATrialSucceeds(t *testing.T) {
	t.Parallel()
	n := newMIGNode(t, "mig: onDemand", "--allocate-timeout=10s")
	n.card.SetQuirks(mig.Quirks{FailsComputes: true})
	n.start()
	pod := n.bind("p", mediumAt2)
	n.requireRefused(pod, "making a compute instance")
	require.Len(t, n.published(n).Closed, 1)
	n.setPhase(pod, corev1.PodFailed)
	n.awaitInstances(0)
	n.awaitClosed("a 2g.10gb could not be cut there")

	n.card.SetQuirks(mig.Quirks{})
	n.awaitClosed()
	n.awaitInstances(0)
	n.card.SetQuirks(mig.Quirks{Unprivileged: true})
	n.awaitEvent("CardUnhealthy", "Insufficient Permissions")
}

func TestThePluginKilledInEachChangeLeaksNothing(t *testing.T) {
	t.Parallel()
	n := newMIGNode(t, "mig: onDemand")
	_, err := n.card.Cut("1g.5gb")
	require.NoError(t, err)
	strangers := n.uuids()
	n.start()
	n.awaitClosed(api.ClosedByAnotherOwner)
	for _, fatal := range []string{"create", "createCompute", "destroyCompute", "destroy"} {
		process := n.process
		kill := sync.OnceFunc(process.Kill)
		n.driver.AfterMIGCall(func(name string) {
			if name == fatal {
				kill()
			}
		})
		pod := n.bind(strings.ToLower(fatal), mediumAt2)
		_, err := n.kubelet.admit(n.Context(), pod)
		require.Equal(t, strings.HasPrefix(fatal, "create"), err != nil, "%s: %v", fatal, err)
		n.remove(pod)
		<-process.Done()
		n.stop()
		n.start()
		n.await(func(t *assert.CollectT) { assert.Equal(t, strangers, n.uuids(), fatal) })
	}
}

func TestAfterARebootAContainerGetsItsOwnInstanceOrNone(t *testing.T) {
	t.Parallel()
	card := nvml.Cards(1, "NVIDIA H100", 81920)[0]
	card.MIG = mig.New(card.UUID, mig.Models()["H100-80GB"])
	n := migNode{driverNode(t, []nvml.Card{card}, "--probe-interval=1s"), card.MIG}
	n.configure("defaults: {mig: onDemand, enableMIG: true}")
	n.start()
	held := n.serve(n.bind("p", api.MIGInstance{Profile: "2g.20gb", Start: 2, Size: 2}))[0]

	n.stop()
	n.card.Reset() // This turns MIG mode off too.
	n.start()
	n.await(func(t *assert.CollectT) { assert.NoError(t, n.kubelet.preStart(n.Context(), held)) })
	require.Equal(t, []string{visible(held)}, n.uuids())

	n.stop()
	n.card.Reset()
	n.card.SetQuirks(mig.Quirks{Renumbers: true})
	require.NoError(t, os.RemoveAll(n.path("state")))
	n.start()
	n.await(func(t *assert.CollectT) {
		assert.ErrorContains(t, n.kubelet.preStart(n.Context(), held), visible(held)+" no longer leads to it")
	})
}

func TestInstancesThatSomeoneElseCutAreUsedAndLeftStanding(t *testing.T) {
	t.Parallel()
	n := newMIGNode(t, "mig: existing")
	for _, profile := range []string{"2g.10gb", "1g.5gb+me"} {
		_, err := n.card.Cut(profile)
		require.NoError(t, err)
	}
	_, err := n.card.CreateInstance(n.card.Model().Profiles[2].ID, 4, 4)
	require.NoError(t, err)
	before := n.uuids()
	n.start()
	n.awaitClosed("not one whole compute instance")
	require.True(t, n.published(n).Fixed)
	require.Equal(t, []api.MIGInstance{mediumAt0, {Profile: "1g.5gb+me", Start: 2, Size: 1}}, n.published(n).Instances)

	held := n.serve(n.bind("p", mediumAt0))[0]
	require.Equal(t, before[0], visible(held))
	n.requireRefused(n.bind("uncut", api.MIGInstance{Profile: "1g.5gb", Start: 3, Size: 1}), "does not offer")
	require.NoError(t, n.card.Run(0, gpu.Process{PID: 7}))
	n.remove(held.pod)
	n.awaitClosed("used by a process of no pod", "not one whole")
	require.NoError(t, n.card.Run(0))
	n.awaitClosed("not one whole")
	require.Equal(t, before, n.uuids())
}

func TestMIGModeIsTurnedOnOnlyForIdleCardsAndAResetIsAskedFor(t *testing.T) {
	t.Parallel()
	cards := nvml.Cards(4, "NVIDIA A100", 40960)
	for i := range 3 {
		cards[i].MIG = mig.New(cards[i].UUID, mig.Models()["A100-40GB"])
	}
	cards[1].Processes = []nvml.Process{{PID: 7}}
	n := driverNode(t, cards, "--probe-interval=1s")
	n.configure("pools: [{name: mig, nodeSelector: {pool: mig}, mig: onDemand, enableMIG: true}]")
	n.start()
	held := n.serve(n.bind("p", app("main", 1024, 0)))[0]

	n.patch(`{"metadata": {"labels": {"pool": "mig"}}}`)
	n.awaitFaults("once it is idle", "once it is idle", "after a reset", "")
	n.awaitEvent("CardNeedsReset", "nvidia-smi --gpu-reset --id 2")
	for i := range 2 {
		_, pending := cards[i].MIG.Mode()
		require.False(t, pending, "card %d is in use", i)
	}
	n.forceDelete(held.pod)
	cards[2].MIG.Reset()
	n.awaitFaults("after a reset", "once it is idle", "")
	n.await(func(t *assert.CollectT) { assert.True(t, migNode{node: n}.published(t).Healthy) })
}

func TestAnInstanceIsHandedOverAsDeviceNodes(t *testing.T) {
	t.Parallel()
	if unix.Mknod(filepath.Join(t.TempDir(), "node"), unix.S_IFCHR, 1) != nil {
		t.Skip("making a device node takes root")
	}
	card := a100()
	card.Minor = 1
	n := migNode{hostNode(t, "", []nvml.Card{card}), card.MIG}
	n.configure("defaults: {mig: onDemand}")
	n.flags = append(n.flags, "--probe-interval=1s")
	n.launch()
	n.awaitEvent("CardUnhealthy", "the node has no /proc/driver/nvidia-caps/mig-minors")
	require.NoError(t, nvml.WriteCapabilities(n.path("host/proc"), 2))
	n.await(func(t *assert.CollectT) { assert.True(t, n.published(t).Healthy) })
	n.awaitSlots()

	held := n.serve(n.bind("p", mediumAt2))[0]
	minor := nvml.CapabilityMinor(1, 4)
	own := []string{n.path(fmt.Sprint("state/nvidia-caps/nvidia-cap", minor)), n.path(fmt.Sprint("state/nvidia-caps/nvidia-cap", minor+1))}
	require.Equal(t, append([]string{"/dev/nvidiactl", "/dev/nvidia-uvm", "/dev/nvidia1"}, own...), deviceNodes(held.answer))
	var made unix.Stat_t
	require.NoError(t, unix.Stat(own[1], &made))
	require.EqualValues(t, unix.Mkdev(510, uint32(minor+1)), made.Rdev)
}
