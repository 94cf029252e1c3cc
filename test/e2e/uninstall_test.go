//go:build e2e

package e2e

import (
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
)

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

// requireHooksSpareALiveInstallation starts the cleanup Job as `helm template | kubectl apply` does.
func requireHooksSpareALiveInstallation(t *testing.T) {
	hooks, err := run("helm", "", "get", "hooks", "kerf", "--namespace", kerfNamespace)
	require.NoError(t, err)
	kubectl(t, hooks, "apply", "-f", "-")
	kubectl(t, "", "wait", "job/kerf-cleanup", "--namespace", kerfNamespace, "--for=condition=Complete", "--timeout", patience.String())
	log := kubectl(t, "", "logs", "job/kerf-cleanup", "--namespace", kerfNamespace)
	require.Contains(t, log, "still installed")
	require.NotContains(t, log, "Removed")
}

func TestUninstallLeavesOnlyWhatTheManualLists(t *testing.T) {
	restoreLater(t)
	s := newSpace(t)
	resident := s.start(pod("resident", app("main", "4Gi")))[0]

	requireHooksSpareALiveInstallation(t)

	require.NoError(t, helm("uninstall", "kerf"))

	config := rest.CopyConfig(cluster.Config)
	config.WarningHandler = rest.NoWarnings{}
	objects := metadata.NewForConfigOrDie(config)
	eventually(t, func(c *assert.CollectT) {
		require.ElementsMatch(c, []string{
			"customresourcedefinitions/nodetypes.kerf.sh", "customresourcedefinitions/queuereports.kerf.sh",
			"customresourcedefinitions/idlereports.kerf.sh", "customresourcedefinitions/podgroups.kerf.sh", "customresourcedefinitions/queues.kerf.sh", "apiservices/v1alpha1.kerf.sh",
			"namespaces/kerf-system", "serviceaccounts/default", "configmaps/kube-root-ca.crt", "leases/kerf-scheduler",
		}, leftovers(c, func(resource schema.GroupVersionResource) []metav1.PartialObjectMetadata {
			list, err := objects.Resource(resource).List(t.Context(), metav1.ListOptions{})
			require.NoError(c, err)
			return list.Items
		}))
		node := theNode(c)
		require.Zero(c, allocatable(node, api.ResourceNumber))
		delete(node.Status.Capacity, api.ResourceNumber)
		delete(node.Status.Allocatable, api.ResourceNumber)
		node.ManagedFields, node.Status.Images = nil, nil
		require.NotContains(c, strings.ToLower(node.String()), "kerf")
	})
	s.create(pod("ordinary", plain("main")))
	s.await("ordinary", corev1.PodRunning)
	requireRoomFor(t, resident, 4096)

	upgrade(t)
	s.start(pod("after-reinstall", app("main", "5Gi")))
	s.requireUndisturbed(resident)
}
