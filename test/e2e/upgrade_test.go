//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/test/image"
	"github.com/kerf-sh/kerf/test/standin/nvml"
)

// importNextRelease loads an image of the same programs whose limiter differs, by a trailing byte.
func importNextRelease(t *testing.T, tag string) {
	next := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(next, "bin"), 0o755))
	for _, name := range []string{"LICENSE", "bin/kerf-scheduler", "bin/kerf-device-plugin", "bin/kerf-monitor"} {
		source, err := filepath.Abs(filepath.Join(root, name))
		require.NoError(t, err)
		require.NoError(t, os.Symlink(source, filepath.Join(next, name)))
	}
	library, err := os.ReadFile(root + "/bin/libkerf.so")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(next+"/bin/libkerf.so", append(library, 0), 0o755))
	built, err := image.Kerf(next, tag)
	require.NoError(t, err)
	require.NoError(t, importImage(built, "localhost/kerf:"+tag))
}

// limiterOf returns the file on the node that is mounted as the pod's limiter.
func limiterOf(t *testing.T, pod *corev1.Pod) string {
	mounts, err := os.ReadFile(fmt.Sprintf("/proc/%d/mountinfo", hostPID(t, pod)))
	require.NoError(t, err)
	library := regexp.MustCompile(`\S*/libkerf-\S+`).FindString(string(mounts))
	require.NotEmpty(t, library, "%s has no limiter:\n%s", pod.Name, mounts)
	return library
}

func TestUpgradeAndRollbackRestartNoWorkload(t *testing.T) {
	restoreLater(t)
	s := newSpace(t)
	importNextRelease(t, "next")
	residents := append(s.startResidents(), s.start(pod("churning", app("main", "2Gi"), func(p *corev1.Pod) {
		// Ends, and so restarts, if an allocation ever goes the wrong way.
		p.Spec.Containers[0].Command[2] = strings.Replace(p.Spec.Containers[0].Command[2], "exec cuda-probe info hold",
			"while cuda-probe info alloc 2048 && ! cuda-probe alloc 2050; do sleep 0.2; done", 1)
	}))...)
	holder := residents[0]
	cards := usualCards()
	cards[0].Processes = []nvml.Process{{PID: hostPID(t, holder), MemoryMiB: 1024}}
	setCards(t, cards)
	requireResidentsWell := func() {
		t.Helper()
		s.requireUndisturbed(residents...)
		requireRoomFor(t, holder, 3072)
		awaitFigures(t, "pod", holder.Name, map[string]float64{
			"kerf_container_memory_granted_bytes": 4096 * mebibyte,
			"kerf_container_memory_used_bytes":    1024 * mebibyte,
			"kerf_container_unlimited":            0,
		})
	}

	upgrade(t, "image.tag=next")
	upgraded := s.start(pod("upgraded", app("main", "5Gi")))[0]
	require.NotEqual(t, limiterOf(t, holder), limiterOf(t, upgraded))
	residents = append(residents, upgraded)
	requireResidentsWell()

	require.NoError(t, helm("rollback", "kerf"))
	awaitKerf(t)
	require.Equal(t, limiterOf(t, holder), limiterOf(t, s.start(pod("rolled-back", app("main", "6Gi")))[0]))
	requireResidentsWell()
	requireRoomFor(t, s.crash(upgraded), 5120)
}

// leftovers lists the objects in Kerf's namespace or named after it, but for events.
func leftovers(t require.TestingT, list func(schema.GroupVersionResource) []metav1.PartialObjectMetadata) (names []string) {
	served, err := client.Discovery().ServerPreferredResources()
	require.NoError(t, err)
	for _, group := range served {
		version, err := schema.ParseGroupVersion(group.GroupVersion)
		require.NoError(t, err)
		for _, resource := range group.APIResources {
			if resource.Name == "events" || !slices.Contains(resource.Verbs, "watch") {
				continue
			}
			for _, object := range list(version.WithResource(resource.Name)) {
				if object.Namespace == kerfNamespace || strings.Contains(object.Name, "kerf") {
					names = append(names, resource.Name+"/"+object.Name)
				}
			}
		}
	}
	return names
}

func TestUninstallLeavesOnlyWhatTheManualLists(t *testing.T) {
	restoreLater(t)
	s := newSpace(t)
	resident := s.start(pod("resident", app("main", "4Gi")))[0]

	require.NoError(t, helm("uninstall", "kerf"))

	config := rest.CopyConfig(cluster.Config)
	config.WarningHandler = rest.NoWarnings{}
	objects := metadata.NewForConfigOrDie(config)
	eventually(t, func(c *assert.CollectT) {
		require.ElementsMatch(c, []string{
			"customresourcedefinitions/podgroups.kerf.sh", "customresourcedefinitions/queues.kerf.sh", "apiservices/v1alpha1.kerf.sh",
			"namespaces/kerf-system", "serviceaccounts/default", "configmaps/kube-root-ca.crt", "leases/kerf-scheduler",
		}, leftovers(c, func(resource schema.GroupVersionResource) []metav1.PartialObjectMetadata {
			list, err := objects.Resource(resource).List(t.Context(), metav1.ListOptions{})
			require.NoError(c, err)
			return list.Items
		}))
		node := theNode(c)
		require.NotContains(c, node.Annotations, api.AnnotationCards)
		for _, figures := range []corev1.ResourceList{node.Status.Capacity, node.Status.Allocatable} {
			require.NotContains(c, figures, api.ResourceMemory)
			require.NotContains(c, figures, api.ResourceCores)
		}
		require.Zero(c, allocatable(node, api.ResourceNumber))
	})
	s.create(pod("ordinary", plain("main")))
	s.await("ordinary", corev1.PodRunning)
	requireRoomFor(t, resident, 4096)

	upgrade(t)
	s.start(pod("after-reinstall", app("main", "5Gi")))
	s.requireUndisturbed(resident)
}

func TestOneValueGivesSimulatedCards(t *testing.T) {
	t.Cleanup(func() { awaitCapacity(t, usualCards()) })
	restoreLater(t)
	s := newSpace(t)
	upgrade(t, "simulatedCards=2xA100-40GB")
	var inventory api.Inventory
	eventually(t, func(c *assert.CollectT) {
		var err error
		inventory, err = api.InventoryOf(theNode(c))
		require.NoError(c, err)
		require.True(c, inventory.Simulated)
	})
	require.Len(t, inventory.Cards, 2)

	s.create(pod("trial", plain("main", "4Gi"), annotated(api.AnnotationCardUUIDs, inventory.Cards[1].UUID)))
	s.await("trial", corev1.PodRunning)
	awaitFigures(t, "uuid", inventory.Cards[1].UUID, map[string]float64{"kerf_card_memory_granted_bytes": 4096 * mebibyte})
}
