package chart

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
)

func platform(name string) string { return "--values=" + chartDir + "/platforms/" + name + ".yaml" }

// runsOn says whether the DaemonSets select a node with this label.
func runsOn(t *testing.T, pods map[string]corev1.PodSpec, key, value string) bool {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{corev1.LabelOSStable: "linux", key: value}}}
	selects := func(component string) bool {
		match, err := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: pods[component]}).Match(node)
		require.NoError(t, err)
		return match
	}
	require.Equal(t, selects("device-plugin"), selects("monitor"))
	return selects("device-plugin")
}

func TestPlatforms(t *testing.T) {
	admission, err := filepath.Abs("testdata/critical-pods.yaml")
	require.NoError(t, err)
	in := emptyCluster(t, controlplane.Options{ControllerManager: true, APIServerFlags: []string{"--admission-control-config-file=" + admission}})
	in.must(t, "kubectl", "", "create", "namespace", "kerf-system")
	require.ErrorContains(t, in.tryPod(t, corev1.PodTemplateSpec{Spec: podsOf(t)["device-plugin"]}), "insufficient quota to match these scopes")
	in.must(t, "helm", "", "install", "kerf", chartDir, "--namespace=kerf-system", platform("gke"))
	t.Run("critical pods start from a first install on GKE", in.testCriticalPods)

	effects := map[string]func(*testing.T, map[string]corev1.PodSpec){
		"gke": testGKE, "eks": testEKS, "bottlerocket": in.testBottlerocket, "aks": in.testAKS,
		"k3s": testRuntimeClass, "talos": testRuntimeClass, "k0s": testK0s, "openshift": in.testOpenShift, "gpu-operator": testOperator,
	}
	files, err := filepath.Glob(chartDir + "/platforms/*.yaml")
	require.NoError(t, err)
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".yaml")
		t.Run(name, func(t *testing.T) {
			require.FileExists(t, "../../docs/getting-started/platforms/"+name+".md")
			in.upgrade(t, platform(name))
			if effect := effects[name]; effect != nil {
				effect(t, podsOf(t, platform(name)))
			}
		})
		delete(effects, name)
	}
	require.Empty(t, slices.Collect(maps.Keys(effects)))
}

func (in installation) testCriticalPods(t *testing.T) {
	workloads := objectsOf(t, platform("gke")).workloads(t)
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		pods, err := in.admin.CoreV1().Pods("kerf-system").List(t.Context(), metav1.ListOptions{LabelSelector: componentLabel + "=scheduler"})
		require.NoError(c, err)
		require.Len(c, pods.Items, 2)
		require.NoError(c, in.tryPod(t, workloads["device-plugin"].Spec.Template))
	}, patience, pause)
	require.Empty(t, workloads["cleanup"].Spec.Template.Spec.PriorityClassName, "the Job runs once the quota has gone")
}

func testGKE(t *testing.T, pods map[string]corev1.PodSpec) {
	require.True(t, runsOn(t, pods, "gke-no-default-nvidia-gpu-device-plugin", "true"))
	require.False(t, runsOn(t, pods, "cloud.google.com/gke-accelerator", "nvidia-l4"))
	require.Contains(t, pods["device-plugin"].Containers[0].Args, "--state-dir=/home/kubernetes/bin/kerf")
	require.Contains(t, hostPaths(pods["monitor"]), "/home/kubernetes/bin/kerf")
	require.Contains(t, pods["scheduler"].Containers[0].Args, "--webhook-bind-address=:10250")
}

func testEKS(t *testing.T, pods map[string]corev1.PodSpec) {
	require.True(t, runsOn(t, pods, "eks.amazonaws.com/nodegroup", "gpus"))
	require.False(t, runsOn(t, pods, "eks.amazonaws.com/compute-type", "auto"))
}

func (in installation) testBottlerocket(t *testing.T, _ map[string]corev1.PodSpec) {
	config, err := in.admin.CoreV1().ConfigMaps("kerf-system").Get(t.Context(), "kerf-device-plugin", metav1.GetOptions{})
	require.NoError(t, err)
	require.Contains(t, config.Data["config.yaml"], "handOver: cdi")
}

func (in installation) testAKS(t *testing.T, pods map[string]corev1.PodSpec) {
	for _, kind := range []string{"mutating", "validating"} {
		require.Equal(t, "true kubernetes.azure.com/managedby", in.must(t, "kubectl", "", "get", kind+"webhookconfiguration/kerf-webhook",
			`--output=jsonpath={.metadata.annotations.admissions\.enforcer/disabled} {.webhooks[0].namespaceSelector.matchExpressions[0].key}`))
	}
	require.Contains(t, pods["device-plugin"].Tolerations, corev1.Toleration{Key: "sku", Operator: "Equal", Value: "gpu", Effect: "NoSchedule"})
	require.Contains(t, pods["scheduler"].Containers[0].Args, "--webhook-tolerated-taints=nvidia.com/gpu:NoSchedule,sku=gpu:NoSchedule")
}

func testRuntimeClass(t *testing.T, pods map[string]corev1.PodSpec) {
	require.Contains(t, pods["scheduler"].Containers[0].Args, "--webhook-runtime-class-name=nvidia")
}

func testK0s(t *testing.T, pods map[string]corev1.PodSpec) {
	require.Subset(t, hostPaths(pods["device-plugin"]), []string{"/var/lib/k0s/kubelet/pod-resources", "/var/lib/kubelet/device-plugins"})
}

// OpenShift's admission puts these same questions to the authorizer.
func (in installation) testOpenShift(t *testing.T, pods map[string]corev1.PodSpec) {
	const constraint = "securitycontextconstraints.security.openshift.io/"
	for _, component := range []string{"device-plugin", "monitor"} {
		in.awaitRight(t, account(component), "use", constraint+"privileged")
	}
	for _, component := range []string{"scheduler", "cleanup"} {
		require.False(t, in.may(t, account(component), "use", constraint+"privileged"))
		require.Nil(t, pods[component].Containers[0].SecurityContext.RunAsUser)
		require.True(t, *pods[component].Containers[0].SecurityContext.RunAsNonRoot)
	}
	in.upgrade(t, platform("openshift"), "--set=scheduler.hostNetwork=true")
	in.awaitRight(t, account("scheduler"), "use", constraint+"hostnetwork-v2")
}
