package test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/clustertest"
	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
)

// An installation is the real chart on a control plane with its controllers, but with no scheduler or kubelet to run a pod.
type installation struct {
	*controlplane.ControlPlane
	kerf shell
}

// run runs kubectl or helm on the cluster.
func (i installation) run(t *testing.T, input, line string) {
	words := strings.Fields(line)
	path, err := controlplane.Binary(words[0])
	require.NoError(t, err)
	command := exec.CommandContext(t.Context(), path, words[1:]...)
	command.Env, command.Stdin = []string{"HOME=" + i.Dir, "KUBECONFIG=" + i.Kubeconfig}, strings.NewReader(input)
	output, err := command.CombinedOutput()
	require.NoError(t, err, string(output))
}

// finds waits until each check's findings match its pattern.
func (i installation) finds(t *testing.T, patterns map[string]string) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		found := i.kerf.diagnoses(c, "")
		for check, pattern := range patterns {
			assert.Regexp(c, pattern, found[check])
		}
	}, patience, pause)
	assert.NotContains(t, i.kerf.run(t, "doctor").stdout, "Install NVIDIA's driver")
}

const clusterPolicies = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: clusterpolicies.nvidia.com}
spec:
  group: nvidia.com
  scope: Cluster
  names: {kind: ClusterPolicy, plural: clusterpolicies}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`

func TestDoctorSaysWhyTheChartsPodsDoNotRun(t *testing.T) {
	plane := controlplane.ForTest(t, controlplane.Options{ControllerManager: true})
	i, client := installation{plane, newShell(t, "KUBECONFIG="+plane.Kubeconfig)}, kubernetes.NewForConfigOrDie(plane.Config)
	node := clustertest.New().Node("n", 40)
	node.Annotations, node.Labels = nil, map[string]string{"nvidia.com/gpu.present": "true", "nvidia.com/gpu.deploy.device-plugin": "false"}
	_, err := client.CoreV1().Nodes().Create(t.Context(), node, metav1.CreateOptions{})
	require.NoError(t, err)
	i.finds(t, map[string]string{"device-plugin": "^problem: the device plugin has no DaemonSet"})

	i.run(t, `{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"kerf","labels":{"pod-security.kubernetes.io/enforce":"baseline"}}}`, "kubectl create -f -")
	i.run(t, "", "kubectl create quota none -n kerf --hard=pods=0")
	// A quota refuses nothing until its controller has written its status.
	i.run(t, "", "kubectl wait quota/none -n kerf --for=jsonpath={.status.hard.pods}=0 --timeout=2m")
	// With no kubelet the node is soon tainted, so every taint is tolerated.
	i.run(t, "", "helm install kerf ../../charts/kerf -n kerf --skip-crds --set nodes.nodeSelector.pool=gpu --set admission.enabled=false --set nodes.tolerations[0].operator=Exists")
	i.finds(t, map[string]string{
		"device-plugin": "^problem: the DaemonSet kerf/kerf-device-plugin runs on no node: .* node selector .*pool=gpu",
		"driver":        `warning: .*: n \(it does not match its node selector .*\nproblem: .*as no device plugin is at work`,
		"scheduler":     "^problem: the Deployment kerf/kerf-scheduler cannot create its pods: .*quota",
	})

	i.run(t, "", "kubectl label node n pool=gpu kubernetes.io/os=linux")
	i.finds(t, map[string]string{
		"device-plugin": "^problem: .* cannot create 1 pod: .*violates PodSecurity",
		"monitor":       "^problem: .* cannot create 1 pod: .*violates PodSecurity",
	})

	i.run(t, "", "kubectl delete quota none -n kerf")
	i.run(t, "", "kubectl label namespace kerf pod-security.kubernetes.io/enforce-")
	i.run(t, "", "kubectl rollout restart daemonset/kerf-device-plugin -n kerf") // To cut its back-off short.
	const crashing = `{"status":{"containerStatuses":[{"name":"device-plugin","state":{"waiting":{"reason":"CrashLoopBackOff"}},` +
		`"lastState":{"terminated":{"exitCode":137,"reason":"OOMKilled"}}}]}}`
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		pods, err := client.CoreV1().Pods("kerf").List(t.Context(), metav1.ListOptions{LabelSelector: "app.kubernetes.io/component=device-plugin"})
		require.NoError(c, err)
		require.Len(c, pods.Items, 1)
		_, err = client.CoreV1().Pods("kerf").Patch(t.Context(), pods.Items[0].Name, "application/merge-patch+json", []byte(crashing), metav1.PatchOptions{}, "status")
		require.NoError(c, err)
		assert.Regexp(c, "^problem: .*kerf/"+pods.Items[0].Name+` \(CrashLoopBackOff: .*OOMKilled`, i.kerf.diagnoses(c, "")["device-plugin"])
	}, patience, pause)

	i.run(t, "", "kubectl annotate node n kerf.sh/cards="+api.Inventory{Cards: []api.Card{{UUID: "GPU-a", Healthy: true}}}.Encode())
	i.run(t, `{"apiVersion":"node.k8s.io/v1","kind":"RuntimeClass","metadata":{"name":"nvidia"},"handler":"nvidia"}`, "kubectl create -f -")
	i.finds(t, map[string]string{"gpu-operator": "^ok", "runtime-class": "^ok"})
	i.run(t, "", "helm upgrade kerf ../../charts/kerf -n kerf --reuse-values --set devicePlugin.defaults.handOver=env")
	i.finds(t, map[string]string{"runtime-class": `^warning: the RuntimeClass nvidia exists.*: n \(env\)`})

	i.run(t, clusterPolicies, "kubectl create -f -")
	i.run(t, "", "kubectl wait --for=condition=Established crd/clusterpolicies.nvidia.com")
	const policy = `{"apiVersion":"nvidia.com/v1","kind":"ClusterPolicy","metadata":{"name":"p"},"spec":{"devicePlugin":{"enabled":%t}}}`
	i.run(t, fmt.Sprintf(policy, true), "kubectl apply -f -")
	i.finds(t, map[string]string{"gpu-operator": "^problem: .*validator keeps failing.*: n\n"})
	i.run(t, fmt.Sprintf(policy, false), "kubectl apply -f -")
	i.finds(t, map[string]string{"gpu-operator": "^ok"})

	t.Run("autoscaler", i.testAutoscaler)
}
