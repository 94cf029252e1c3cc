package nvidia_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/internal/gpu"
	"github.com/kerf-sh/kerf/internal/gpu/simulated"
	"github.com/kerf-sh/kerf/internal/gpu/simulated/mig"
	"github.com/kerf-sh/kerf/internal/testbed/nvml"
)

// onBothDrivers runs a test through go-nvml and on a simulated card, which must behave alike.
func onBothDrivers(t *testing.T, spec string, test func(t *testing.T, driver gpu.Driver, uuid string, card *mig.Card)) {
	uuid := simulated.UUID("n", 0)
	for _, name := range []string{"NVML", "simulated"} {
		t.Run(name, func(t *testing.T) {
			made, err := simulated.New("n", spec)
			require.NoError(t, err)
			if name == "simulated" {
				test(t, made, uuid, made.MIG(uuid))
			} else {
				test(t, open(t, []nvml.Card{{UUID: uuid, Model: spec, MemoryMiB: 81920, MIG: made.MIG(uuid)}}), uuid, made.MIG(uuid))
			}
		})
	}
}

func instancesOf(t *testing.T, driver gpu.Driver, uuid string) []gpu.Instance {
	t.Helper()
	instances, err := driver.Instances(uuid)
	require.NoError(t, err)
	return instances
}

func TestProfilesAreReadPastTheGapsInTheirIndices(t *testing.T) {
	onBothDrivers(t, "1xA100-40GB:mig", func(t *testing.T, driver gpu.Driver, uuid string, _ *mig.Card) {
		profiles, err := driver.Profiles(uuid)
		require.NoError(t, err)
		require.Len(t, profiles, 7)
		require.Equal(t, gpu.Profile{Name: "2g.10gb", MemoryMiB: 9856, SMs: 28, Size: 2, Starts: []int{0, 2, 4}, Most: 3}, profiles[1])
		require.Equal(t, gpu.Profile{Name: "1g.10gb", MemoryMiB: 9856, SMs: 14, Size: 2, Starts: []int{0, 2, 4, 6}, Most: 4}, profiles[6])
	})
}

func TestAnInstanceIsMadeAndDestroyedInStepsAndItsNamesPassOn(t *testing.T) {
	onBothDrivers(t, "1xA100-40GB:mig", func(t *testing.T, driver gpu.Driver, uuid string, card *mig.Card) {
		id, err := driver.CreateInstance(uuid, "3g.20gb", 4)
		require.NoError(t, err)
		require.Equal(t, []gpu.Instance{{ID: 2, Profile: "3g.20gb", Start: 4, Size: 4}}, instancesOf(t, driver, uuid), "a half-made instance is listed")
		require.NoError(t, driver.CreateCompute(uuid, id))
		require.NoError(t, card.Run(4, gpu.Process{PID: 7, MemoryBytes: 5 << 30}))
		first := instancesOf(t, driver, uuid)[0]
		require.Regexp(t, "^MIG-", first.UUID)
		require.EqualValues(t, 5<<30, first.MemoryUsedBytes)
		require.Equal(t, []gpu.Process{{PID: 7, MemoryBytes: 5 << 30, NoUtilization: true}}, first.Processes)

		require.ErrorIs(t, driver.DestroyCompute(uuid, id, 0), gpu.ErrInUse)
		require.NoError(t, card.Run(4))
		require.ErrorIs(t, driver.DestroyInstance(uuid, id), gpu.ErrInUse)
		require.NoError(t, driver.DestroyCompute(uuid, id, 0))
		require.NoError(t, driver.DestroyInstance(uuid, id))
		require.ErrorContains(t, driver.DestroyInstance(uuid, id), "Not Found")

		id, err = driver.CreateInstance(uuid, "3g.20gb", 4)
		require.NoError(t, err)
		require.NoError(t, driver.CreateCompute(uuid, id))
		require.Equal(t, first.UUID, instancesOf(t, driver, uuid)[0].UUID)
	})
}

func TestWhatACardWouldRefuseIsRefused(t *testing.T) {
	onBothDrivers(t, "1xA100-40GB:mig=2g.10gb", func(t *testing.T, driver gpu.Driver, uuid string, card *mig.Card) {
		create := func(profile string, start int) error {
			_, err := driver.CreateInstance(uuid, profile, start)
			return err
		}
		require.ErrorIs(t, create("2g.10gb", 0), gpu.ErrPlaceTaken)
		require.ErrorIs(t, create("1g.5gb", 1), gpu.ErrPlaceTaken)
		require.ErrorContains(t, create("2g.10gb", 3), "Invalid Argument")
		require.ErrorContains(t, create("2g.20gb", 2), "no profile")
		require.NoError(t, create("1g.5gb+me", 2))
		require.ErrorIs(t, create("1g.5gb+me", 3), gpu.ErrPlaceTaken)
		require.Error(t, driver.CreateCompute(uuid, instancesOf(t, driver, uuid)[0].ID), "it has one already")

		card.SetQuirks(mig.Quirks{Unprivileged: true})
		require.ErrorContains(t, create("1g.5gb", 6), "Insufficient Permissions")
		_, err := driver.Instances(uuid)
		require.ErrorContains(t, err, "Insufficient Permissions")
	})
}

func TestAnInstanceThatNoOneComputeInstanceSpansHasNoUUID(t *testing.T) {
	onBothDrivers(t, "1xA100-40GB:mig", func(t *testing.T, driver gpu.Driver, uuid string, card *mig.Card) {
		id, err := driver.CreateInstance(uuid, "3g.20gb", 0)
		require.NoError(t, err)
		for _, want := range [][]int{{0}, {0, 1}} {
			_, err = card.CreateCompute(id, 1)
			require.NoError(t, err)
			require.Equal(t, []gpu.Instance{{ID: id, Profile: "3g.20gb", Size: 4, ComputeIDs: want}}, instancesOf(t, driver, uuid))
		}
	})
}

func TestAmpereNeedsAResetAndMeasuresNothing(t *testing.T) {
	onBothDrivers(t, "1xA30", func(t *testing.T, driver gpu.Driver, uuid string, card *mig.Card) {
		require.ErrorIs(t, driver.EnableMIG(uuid), gpu.ErrResetNeeded)
		_, err := driver.Instances(uuid)
		require.ErrorIs(t, err, gpu.ErrMIGOff)
		card.Reset()
		id, err := card.Cut("2g.12gb")
		require.NoError(t, err)
		require.Len(t, instancesOf(t, driver, uuid), 1)
		driver.InstanceUtilization(uuid, []int{id})
		require.Empty(t, driver.InstanceUtilization(uuid, []int{id}))
	})
}

func TestHopperChangesModeAtOnceAndMeasuresEachInstance(t *testing.T) {
	onBothDrivers(t, "1xH100-80GB", func(t *testing.T, driver gpu.Driver, uuid string, card *mig.Card) {
		require.NoError(t, driver.EnableMIG(uuid))
		busy, _ := card.Cut("2g.20gb")
		idle, _ := card.Cut("1g.10gb")
		require.NoError(t, card.Run(0, gpu.Process{PID: 7, Utilization: 0.5}))
		driver.InstanceUtilization(uuid, []int{busy, idle})
		require.Equal(t, map[int]float64{busy: 0.5, idle: 0}, driver.InstanceUtilization(uuid, []int{busy, idle}))
		card.Reset()
		_, err := driver.Profiles(uuid)
		require.ErrorIs(t, err, gpu.ErrMIGOff)
	})
}
