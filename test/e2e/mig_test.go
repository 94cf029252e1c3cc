//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/gpu"
	"github.com/kerf-sh/kerf/internal/gpu/simulated/mig"
	"github.com/kerf-sh/kerf/internal/limiter"
	"github.com/kerf-sh/kerf/internal/testbed/nvml"
)

const cutsOnDemand = "devicePlugin.defaults.mig=onDemand"

// showCapabilities lays the kernel module's tables over the cluster's own /proc.
func showCapabilities() error {
	const made = driverRoot + "/proc"
	return errors.Join(nvml.WriteCapabilities(made, len(usualCards())+1),
		unix.Mount(made+"/driver", "/proc/driver", "", unix.MS_BIND, ""), unix.Mount(made+"/devices", "/proc/devices", "", unix.MS_BIND, ""))
}

// addMIGCard gives the node one more card, in MIG mode, until the test ends.
func addMIGCard(t *testing.T, cards []nvml.Card) (all []nvml.Card, added nvml.Card) {
	added = nvml.Cards(len(cards)+1, cards[0].Model, largeMiB)[len(cards)].WithMIG("A100-40GB")
	all = slices.Concat(cards, []nvml.Card{added})
	setCards(t, all)
	return all, added
}

func isolated(name, memory string) *corev1.Pod {
	return pod(name, plain("main", memory), annotated(api.AnnotationIsolation, api.IsolationMIG))
}

// awaitOwnInstance waits for the pod to run, and checks that its container can open the instance of its grant and nothing else.
func (s space) awaitOwnInstance(name string, card nvml.Card) (*corev1.Pod, api.MIGInstance) {
	s.t.Helper()
	s.await(name, corev1.PodRunning)
	s.awaitLog(name, "main", "cards:")
	pod := s.get(s.t, name)
	grant, err := api.GrantOf(pod)
	require.NoError(s.t, err)
	granted := grant.Containers["main"][0].MIG
	instances, _ := card.MIG.Instances()
	i := slices.IndexFunc(instances, func(each mig.Instance) bool {
		return each.Profile.Name == granted.Profile && each.Start == granted.Start && len(each.Computes) == 1
	})
	require.GreaterOrEqual(s.t, i, 0, "the card has no %s", granted)

	inside, minor := fmt.Sprintf("/proc/%d/root", hostPID(s.t, pod)), nvml.CapabilityMinor(card.Minor, instances[i].ID)
	cards, _ := filepath.Glob(inside + "/dev/nvidia[0-9]*")
	capabilities, _ := filepath.Glob(inside + "/dev/nvidia-caps/*")
	require.ElementsMatch(s.t, []string{
		fmt.Sprint(inside, "/dev/nvidia", card.Minor),
		fmt.Sprint(inside, "/dev/nvidia-caps/nvidia-cap", minor), fmt.Sprint(inside, "/dev/nvidia-caps/nvidia-cap", minor+1),
	}, append(cards, capabilities...))
	_, err = os.Stat(inside + limiter.MountPoint)
	require.ErrorIs(s.t, err, os.ErrNotExist, "an instance has no limiter")
	return pod, granted
}

func awaitInstances(t *testing.T, card nvml.Card, count int) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) {
		instances, _ := card.MIG.Instances()
		require.Len(c, instances, count)
	})
}

func TestInstancesAreCutHandedOverAndDestroyed(t *testing.T) {
	_, card := addMIGCard(t, usualCards())
	s := newSpace(t)
	s.create(isolated("small", "4Gi"), isolated("medium", "16Gi"))
	small, at := s.awaitOwnInstance("small", card)
	require.Equal(t, "1g.5gb", at.Profile)
	s.awaitOwnInstance("medium", card)

	require.NoError(t, card.MIG.Run(at.Start, gpu.Process{PID: hostPID(t, small), MemoryBytes: 3000 * mebibyte}))
	awaitFigures(t, "pod", "small", map[string]float64{
		"kerf_instance_memory_used_bytes": 3000 * mebibyte, "kerf_container_memory_used_bytes": 3000 * mebibyte, "kerf_container_unlimited": 0,
	})
	require.NoError(t, card.MIG.Run(at.Start))

	// It needs all the card, so it starts only if both instances are destroyed in time.
	s.create(isolated("whole", "32Gi"))
	require.NoError(t, s.pods.Delete(t.Context(), "small", metav1.DeleteOptions{}))
	s.remove("medium")
	s.awaitOwnInstance("whole", card)
	s.remove("whole")
	awaitInstances(t, card, 0)
}
