package nvidia_test

import (
	"context"
	"log"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/internal/gpu"
	"github.com/kerf-sh/kerf/internal/gpu/nvidia"
	"github.com/kerf-sh/kerf/internal/testbed/nvml"
)

// standIn is shared because a process can load only one NVML.
var standIn *nvml.StandIn

func TestMain(m *testing.M) {
	root, err := os.MkdirTemp("", "driver-root")
	if err == nil {
		standIn, err = nvml.InstallWithMemoryLimits(root)
	}
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(root) }()
	m.Run()
}

func open(t *testing.T, cards []nvml.Card) gpu.Driver {
	t.Helper()
	require.NoError(t, standIn.Set(cards...))
	driver, err := nvidia.Open(standIn.Root)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, driver.Close()) })
	return driver
}

func TestCardsHaveTheirUsableMemoryPlaceAndLinks(t *testing.T) {
	cards := []nvml.Card{
		{UUID: "GPU-a", Model: "NVIDIA A100", MemoryMiB: 40960, ReservedMiB: 600, NVLinkGroup: 1, SwitchGroup: 1},
		{UUID: "GPU-b", Model: "Tesla T4", MemoryMiB: 15360, NUMA: -1, SwitchGroup: 1, Minor: -1},
		{UUID: "GPU-c", Model: "NVIDIA A100", MemoryMiB: 40960, NUMA: 3, NVLinkGroup: 1, Minor: 5},
	}
	cards[2] = cards[2].WithMIG("A100-40GB")
	found, err := open(t, cards).Cards()
	require.NoError(t, err)
	require.Equal(t, []gpu.Card{
		{UUID: "GPU-a", Model: "NVIDIA A100", MemoryBytes: 40360 << 20, Minor: new(0), NVLinkPeers: []int{2}, SwitchPeers: []int{1}},
		{UUID: "GPU-b", Index: 1, Model: "Tesla T4", MemoryBytes: 15360 << 20, NUMA: -1, SwitchPeers: []int{0}},
		{UUID: "GPU-c", Index: 2, Model: "NVIDIA A100", MemoryBytes: 40960 << 20, NUMA: 3, Minor: new(5), MIG: true, MIGCapable: true, NVLinkPeers: []int{0}},
	}, found)
}

func TestCardsHaveTheirComputeModeAndMayHaveNoMemory(t *testing.T) {
	cards := nvml.Cards(4, "Tesla T4", 15360)
	cards[1].ComputeMode, cards[2].ComputeMode, cards[3].NoMemory = nvml.ExclusiveProcess, nvml.Prohibited, true
	found, err := open(t, cards).Cards()
	require.NoError(t, err)
	for i, mode := range []gpu.ComputeMode{"", gpu.ExclusiveProcess, gpu.Prohibited, ""} {
		require.Equal(t, mode, found[i].ComputeMode)
		require.Equal(t, i == 3, found[i].NoMemory)
	}
}

func TestMemoryLimitsAreByCardAndCgroup(t *testing.T) {
	cards := nvml.Cards(4, "Tesla T4", 15360)
	cards[2].LimitsResult, cards[3].LimitsResult = nvml.NotSupported, nvml.NoPermission
	driver, cgroup := open(t, cards), t.TempDir()
	limits := gpu.MemoryLimits{SoftBytes: 1 << 30, HardBytes: 4 << 30}

	require.NoError(t, driver.SetMemoryLimits(cards[0].UUID, cgroup, limits))
	for i, want := range []gpu.MemoryLimits{limits, {}} {
		got, err := driver.MemoryLimits(cards[i].UUID, cgroup)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	_, err := driver.MemoryLimits(cards[2].UUID, cgroup)
	require.ErrorIs(t, err, gpu.ErrNoMemoryLimits)
	require.ErrorIs(t, driver.SetMemoryLimits(cards[2].UUID, cgroup, limits), gpu.ErrNoMemoryLimits)
	require.ErrorContains(t, driver.SetMemoryLimits(cards[3].UUID, cgroup, limits), "Insufficient Permissions")
	require.ErrorContains(t, driver.SetMemoryLimits(cards[0].UUID, cgroup+"/gone", limits), "/gone: Operating System Error")
}

func TestALostCardHidesNoOther(t *testing.T) {
	cards := nvml.Cards(3, "Tesla T4", 15360)
	cards[1].Lost = true
	driver := open(t, cards)

	found, err := driver.Cards()
	require.ErrorContains(t, err, "card 1: opening it: GPU is lost")
	require.Len(t, found, 2)
	require.Equal(t, 2, found[1].Index)
	_, err = driver.Read(cards[1].UUID)
	require.ErrorContains(t, err, "GPU is lost")
	require.NoError(t, driver.Probe(cards[2].UUID))
}

func TestReadingsAndProcesses(t *testing.T) {
	cards := nvml.Cards(2, "Tesla T4", 15360)
	cards[0].Utilization, cards[0].Temperature, cards[0].PowerMilliwatts = 75, 61, 52500
	cards[0].Processes = []nvml.Process{{PID: 30, MemoryMiB: 100}, {PID: 20, MemoryMiB: 200, Utilization: 250}, {PID: 10, MemoryMiB: 300, Utilization: 25}}
	driver := open(t, cards)

	reading, err := driver.Read(cards[0].UUID)
	require.NoError(t, err)
	require.Equal(t, gpu.Reading{MemoryUsedBytes: 600 << 20, Utilization: new(0.75), TemperatureCelsius: new(61.0), PowerWatts: new(52.5)}, reading)
	processes, err := driver.Processes(cards[0].UUID, time.Time{})
	require.NoError(t, err)
	require.Equal(t, []gpu.Process{
		{PID: 10, MemoryBytes: 300 << 20, Utilization: 0.25}, {PID: 20, MemoryBytes: 200 << 20, Utilization: 1}, {PID: 30, MemoryBytes: 100 << 20},
	}, processes)

	reading, err = driver.Read(cards[1].UUID)
	require.NoError(t, err)
	require.Equal(t, gpu.Reading{Utilization: new(0.0)}, reading, "what is not measured is not zero")
	processes, err = driver.Processes(cards[1].UUID, time.Now())
	require.NoError(t, err)
	require.Empty(t, processes)
}

func TestProcessesKeepTheirMemoryWhateverIsWrongWithUtilisation(t *testing.T) {
	const notSupported, noPermission, noSamples, unknown = 3, 4, 7, 999
	cards := nvml.Cards(1, "Tesla T4", 15360)
	cards[0].Processes = []nvml.Process{{PID: 10, MemoryMiB: 300}}
	driver := open(t, cards)
	for result, unmeasured := range map[int]bool{notSupported: true, noPermission: true, unknown: true, noSamples: false} {
		cards[0].UtilizationResult = result
		require.NoError(t, standIn.Set(cards...))
		processes, err := driver.Processes(cards[0].UUID, time.Time{})
		require.NoError(t, err)
		require.Equal(t, []gpu.Process{{PID: 10, MemoryBytes: 300 << 20, NoUtilization: unmeasured}}, processes, result)
	}
}

func TestDriversThatOverrunTheListOfProcessesAreNotAskedForIt(t *testing.T) {
	defer func() { standIn.Release = "" }()
	cards := nvml.Cards(1, "Tesla T4", 15360)
	for release, sound := range map[string]bool{"525.60.13": true, "535.54.03": false, "535.86.10": false, "535.98": true, "535.104.05": true} {
		standIn.Release = release
		if _, err := open(t, cards).Processes(cards[0].UUID, time.Time{}); sound {
			require.NoError(t, err, release)
		} else {
			require.ErrorContains(t, err, "driver "+release+" cannot list processes safely: install 535.98 or later")
		}
	}
}

func TestProbesNameWhatIsWrong(t *testing.T) {
	cards := nvml.Cards(3, "Tesla T4", 15360)
	cards[0].ECCErrors, cards[1].RemapPending, cards[2].Lost = 1, true, true
	driver := open(t, cards)
	for i, fault := range []string{"uncorrectable ECC errors", "waiting to be retired", "GPU is lost"} {
		require.ErrorContains(t, driver.Probe(cards[i].UUID), fault)
	}
}

func TestEventsNameTheirCardEvenWhenItIsLost(t *testing.T) {
	cards := nvml.Cards(2, "Tesla T4", 15360)
	driver := open(t, cards)
	events, ended := make(chan gpu.Event, 100), make(chan error)
	ctx, cancel := context.WithCancel(t.Context())
	go func() { ended <- driver.Watch(ctx, func(event gpu.Event) { events <- event }) }()
	defer func() { cancel(); require.NoError(t, <-ended) }()

	// Only events that follow the subscription are reported, and the last card is subscribed last.
	require.Eventually(t, func() bool {
		cards[1].XIDs = append(cards[1].XIDs, 13)
		return standIn.Set(cards...) == nil && len(events) > 0
	}, time.Minute, 500*time.Millisecond)
	cards[0].Lost, cards[0].XIDs = true, []int{0, 79}
	require.NoError(t, standIn.Set(cards...))

	var got []gpu.Event
	for len(got) < 2 {
		if event := <-events; event.XID != 13 {
			got = append(got, event)
		}
	}
	require.Equal(t, []gpu.Event{{UUID: cards[0].UUID}, {UUID: cards[0].UUID, XID: 79}}, got)
}

func TestAMissingDriverIsNamed(t *testing.T) {
	_, err := nvidia.Open(t.TempDir())
	require.ErrorIs(t, err, gpu.ErrNoDriver)
	require.ErrorContains(t, err, "no libnvidia-ml.so.1 under the driver root")

	require.NoError(t, standIn.Unload())
	_, err = nvidia.Open(standIn.Root)
	require.ErrorIs(t, err, gpu.ErrNoDriver)
	require.ErrorContains(t, err, "Driver Not Loaded")

	require.NoError(t, standIn.Mismatch())
	_, err = nvidia.Open(standIn.Root)
	require.ErrorIs(t, err, gpu.ErrNoDriver)
	require.ErrorIs(t, err, gpu.ErrMismatch)
}
