package chart

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/autoscalers"
	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
)

// runCleanup does what the Job's pod would: it runs the Job's command under the Job's account.
func (in installation) runCleanup(t *testing.T) string {
	job, err := in.admin.BatchV1().Jobs("kerf-system").Get(t.Context(), "kerf-cleanup", metav1.GetOptions{})
	require.NoError(t, err)
	pod := job.Spec.Template.Spec
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, controlplane.WriteKubeconfig(in.tokenOf(t, pod.ServiceAccountName), kubeconfig))
	command := pod.Containers[0].Command
	program, err := controlplane.Program(command[0])
	require.NoError(t, err)
	output, err := exec.CommandContext(t.Context(), program, append(command[1:], "--kubeconfig", kubeconfig)...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

func TestCleanupWaitsForTheUninstall(t *testing.T) {
	in := emptyCluster(t, controlplane.Options{})
	offer := func() {
		in.must(t, "kubectl", "", "annotate", "node/n", api.AnnotationCards+"={}")
	}
	offered := func() bool {
		node, err := in.admin.CoreV1().Nodes().Get(t.Context(), "n", metav1.GetOptions{})
		require.NoError(t, err)
		return node.Annotations[api.AnnotationCards] != ""
	}
	in.must(t, "kubectl", `{"apiVersion":"v1","kind":"Node","metadata":{"name":"n"}}`, "create", "-f-")
	in.must(t, "kubectl", "", "create", "namespace", "kerf-system")
	offer()

	manifests, err := render(t, "--namespace=kerf-system")
	require.NoError(t, err)
	for range 2 {
		in.must(t, "kubectl", manifests, "apply", "-f-")
	}
	in.awaitRight(t, account("cleanup"), "list", "daemonsets.apps")
	require.Contains(t, in.runCleanup(t), "still installed")
	require.True(t, offered())

	// With no garbage collector here, the DaemonSet stays, as it does while its pods end.
	in.must(t, "kubectl", "", "delete", "daemonset/kerf-device-plugin", "--namespace=kerf-system", "--cascade=foreground", "--wait=false")
	node, err := in.admin.CoreV1().Nodes().Get(t.Context(), "n", metav1.GetOptions{})
	require.NoError(t, err)
	require.NoError(t, autoscalers.Keep(t.Context(), in.admin.CoreV1().Nodes(), node, "work"))
	in.runCleanup(t)
	require.False(t, offered())
	require.NotContains(t, in.must(t, "kubectl", "", "get", "node/n", "--output=yaml"), autoscalers.KarpenterMark)

	// The first release's Job could not list DaemonSets.
	offer()
	in.must(t, "kubectl", "", "patch", "clusterrole/kerf-cleanup", "--type=json", `--patch=[{"op":"remove","path":"/rules/2"}]`)
	require.Eventually(t, func() bool { return !in.may(t, account("cleanup"), "list", "daemonsets.apps") }, patience, pause)
	require.Contains(t, in.runCleanup(t), "cannot be listed")
	require.False(t, offered())
}
