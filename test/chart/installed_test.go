package chart

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
)

// An installation is the chart on a control plane with no kubelet, so none of its pods run.
type installation struct {
	*controlplane.ControlPlane
	admin kubernetes.Interface
}

func (in installation) must(t *testing.T, tool, stdin string, args ...string) string {
	t.Helper()
	output, err := run(t, tool, strings.NewReader(stdin), append(args, "--kubeconfig", in.Kubeconfig)...)
	require.NoError(t, err)
	return output
}

func (in installation) as(user rest.ImpersonationConfig) kubernetes.Interface {
	config := rest.CopyConfig(in.Config)
	config.Impersonate = user
	return kubernetes.NewForConfigOrDie(config)
}

func TestInstalledChart(t *testing.T) {
	in := emptyCluster(t, controlplane.Options{})
	in.must(t, "helm", "", "install", "kerf", chartDir, "--namespace=kerf-system", "--create-namespace", "--values=testdata/everything.yaml")

	t.Run("a device plugin changes only Kerf's part of its own node", in.testNodePolicy)
	t.Run("a monitor reports idle pods only for its own node", in.testIdleReportPolicy)
	t.Run("only the scheduler writes a grant, and nobody changes one", in.testGrantPolicy)
	t.Run("the scheduler meets the restricted pod security standard", in.testRestricted)
	t.Run("no account reads other Secrets or makes pods", in.testAccounts)
	t.Run("the scheduler's Lease and binds have kube-scheduler's API priority", in.testAPIPriority)
	t.Run("a second release is refused", in.testSecondRelease)
	t.Run("CRDs are upgraded as the manual says and keep their objects", in.testCRDUpgrade)
}

func (in installation) testRestricted(t *testing.T) {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: "restricted", Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}
	_, err := in.admin.CoreV1().Namespaces().Create(t.Context(), namespace, metav1.CreateOptions{})
	require.NoError(t, err)
	for component, spec := range podsOf(t, "--set=dashboard.enabled=true") {
		require.True(t, *spec.Containers[0].SecurityContext.ReadOnlyRootFilesystem, component)
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: component}, Spec: spec}
		_, err := in.admin.CoreV1().Pods(namespace.Name).Create(t.Context(), pod, metav1.CreateOptions{})
		if component == "scheduler" || component == "dashboard" || component == "cleanup" {
			require.NoError(t, err)
		} else {
			require.ErrorContains(t, err, "violates PodSecurity")
		}
	}
}

func (in installation) testAccounts(t *testing.T) {
	for _, component := range []string{"scheduler", "device-plugin", "monitor", "dashboard"} {
		core := in.as(rest.ImpersonationConfig{UserName: account(component)}).CoreV1()
		_, err := core.Pods("").List(t.Context(), metav1.ListOptions{})
		require.NoError(t, err, component)
		_, err = core.Secrets("kerf-system").Get(t.Context(), "sh.helm.release.v1.kerf.v1", metav1.GetOptions{})
		require.ErrorContains(t, err, "forbidden", component)
		_, err = core.Pods("default").Create(t.Context(), plainPod("p"), metav1.CreateOptions{})
		require.ErrorContains(t, err, "forbidden", component)
	}
}

// Each release's policy would refuse the other's bindings, and so no pod would get a card.
func (in installation) testSecondRelease(t *testing.T) {
	_, err := run(t, "helm", nil, "install", "second", chartDir, "--kubeconfig", in.Kubeconfig)
	require.ErrorContains(t, err, `current value is "kerf"`)
}

func (in installation) testCRDUpgrade(t *testing.T) {
	// An earlier release, whose Queue had a field of another name in place of `reclaimable`, installed by Helm.
	earlier := filepath.Join(t.TempDir(), "kerf")
	require.NoError(t, os.CopyFS(earlier, os.DirFS(chartDir)))
	file := filepath.Join(earlier, "crds", "kerf.sh_queues.yaml")
	definition, err := os.ReadFile(file)
	require.NoError(t, err)
	require.Contains(t, string(definition), " reclaimable:")
	require.NoError(t, os.WriteFile(file, []byte(strings.ReplaceAll(string(definition), " reclaimable:", " former:")), 0o600))
	in.must(t, "helm", "", "uninstall", "kerf", "--namespace=kerf-system", "--no-hooks")
	in.must(t, "kubectl", "", "delete", "crd", "queues.kerf.sh")
	in.must(t, "helm", "", "install", "kerf", earlier, "--namespace=kerf-system")
	in.must(t, "kubectl", `{"apiVersion":"kerf.sh/v1alpha1","kind":"Queue","metadata":{"name":"vision"},"spec":{"weight":3}}`, "create", "-f-")
	setNewField := func() string {
		return in.must(t, "kubectl", "", "patch", "queues.kerf.sh", "vision", "--type=merge", `--patch={"spec":{"reclaimable":false}}`,
			"--output=jsonpath={.spec.weight} {.spec.reclaimable}")
	}
	require.Equal(t, "3 ", setNewField())

	in.must(t, "kubectl", in.must(t, "helm", "", "show", "crds", chartDir), "apply", "--server-side", "--force-conflicts", "-f-")
	in.must(t, "helm", "", "upgrade", "kerf", chartDir, "--namespace=kerf-system")

	require.Eventually(t, func() bool { return setNewField() == "3 false" }, patience, pause)
}
