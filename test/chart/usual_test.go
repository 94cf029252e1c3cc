package chart

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const usualValues = "--values=testdata/usual.yaml"

func TestCommonMetadataIsOnEveryObject(t *testing.T) {
	for _, object := range objectsOf(t, usualValues,
		"--set=observability.podMonitor.enabled=true,observability.alerts.enabled=true,criticalPodsQuota=true,openShift=true,autoscaling.enabled=true") {
		name := object.GetKind() + "/" + object.GetName()
		require.Subset(t, object.GetLabels(), map[string]string{"team": "ml", "app.kubernetes.io/name": "kerf"}, name)
		require.Equal(t, "ml: {{ platform }}", object.GetAnnotations()["example.com/owner"], name)
		require.Regexp(t, "^(gpu|own-.*|gpu-.*|kerf-view|kerf-edit|kerf-moves)$", object.GetName())
		if object.GetLabels()[componentLabel] == "cleanup" {
			require.Equal(t, "post-delete", object.GetAnnotations()["helm.sh/hook"], name)
		}
	}
}

func TestEachPodGetsItsOwnValuesAndKeepsItsSelector(t *testing.T) {
	before, after := objectsOf(t).workloads(t), objectsOf(t, usualValues).workloads(t)
	require.Len(t, after, 4)
	for component, each := range after {
		pod := each.Spec.Template
		require.Equal(t, before[component].Spec.Selector, each.Spec.Selector)
		require.Subset(t, pod.Labels, before[component].Spec.Template.Labels)
		require.Subset(t, pod.Labels, map[string]string{"team": "ml", "part": component})
		require.Equal(t, component, pod.Annotations["example.com/part"])
		require.Equal(t, "own-"+component, pod.Spec.ServiceAccountName)
		require.Equal(t, []corev1.LocalObjectReference{{Name: "registry"}}, pod.Spec.ImagePullSecrets)
		require.Regexp(t, `^localhost/kerf:[^@]+@sha256:0123`, pod.Spec.Containers[0].Image)
		if component != "cleanup" {
			require.Equal(t, component, pod.Spec.PriorityClassName)
			require.Contains(t, pod.Spec.Affinity.String(), "example.com/pool")
			require.Contains(t, pod.Spec.Containers[0].Env, corev1.EnvVar{Name: "PART", Value: component})
		}
	}
	plugin := after["device-plugin"].Spec.Template
	require.Equal(t, "NODE_NAME", plugin.Spec.Containers[0].Env[0].Name)
	require.Len(t, plugin.Annotations["checksum/config"], 64)
}

func TestPriorityClasses(t *testing.T) {
	for setting, want := range map[string][]string{
		"scheduler.replicas=2": {"system-cluster-critical", "system-node-critical", ""},
		"scheduler.priorityClassName=,devicePlugin.priorityClassName=": {"", "", ""},
	} {
		pods := podsOf(t, "--set", setting)
		require.Equal(t, want, []string{pods["scheduler"].PriorityClassName, pods["device-plugin"].PriorityClassName, pods["monitor"].PriorityClassName})
	}
}

func TestNameOverrideReplacesOnlyTheChartsName(t *testing.T) {
	scheduler := ofKind[appsv1.Deployment](t, objectsOf(t, "--set=nameOverride=cards"), "Deployment")["scheduler"]
	require.Equal(t, "kerf-cards-scheduler", scheduler.Name)
	require.Equal(t, "kerf", scheduler.Spec.Template.Labels["app.kubernetes.io/name"])
}

func TestOwnAccounts(t *testing.T) {
	accounts := ofKind[corev1.ServiceAccount](t, objectsOf(t, usualValues), "ServiceAccount")
	require.ElementsMatch(t, []string{"device-plugin", "monitor", "cleanup"}, slices.Collect(maps.Keys(accounts)))
	require.Equal(t, "reader", accounts["device-plugin"].Annotations["example.com/role"])
}

func TestUpdateStrategies(t *testing.T) {
	all := objectsOf(t, usualValues)
	daemons := ofKind[appsv1.DaemonSet](t, all, "DaemonSet")
	require.Equal(t, &appsv1.RollingUpdateDaemonSet{MaxSurge: new(intstr.FromInt(0)), MaxUnavailable: new(intstr.FromInt(3))},
		daemons["device-plugin"].Spec.UpdateStrategy.RollingUpdate)
	require.Equal(t, appsv1.DaemonSetUpdateStrategy{Type: "OnDelete"}, daemons["monitor"].Spec.UpdateStrategy)
	require.Equal(t, appsv1.DeploymentStrategy{Type: "Recreate"}, ofKind[appsv1.Deployment](t, all, "Deployment")["scheduler"].Spec.Strategy)

	for setting, want := range map[string][2]int{
		"scheduler.hostNetwork=false": {1, 0},
		"scheduler.hostNetwork=true":  {0, 1},
		"scheduler.updateStrategy.rollingUpdate.maxSurge=0,scheduler.updateStrategy.rollingUpdate.maxUnavailable=2": {0, 2},
	} {
		rollout := ofKind[appsv1.Deployment](t, objectsOf(t, "--set", setting), "Deployment")["scheduler"].Spec.Strategy.RollingUpdate
		require.Equal(t, want, [2]int{rollout.MaxSurge.IntValue(), rollout.MaxUnavailable.IntValue()}, setting)
	}
}

func TestTheSchedulersPortsAndSpread(t *testing.T) {
	scheduler := objectsOf(t, usualValues).workloads(t)["scheduler"].Spec
	pod := scheduler.Template.Spec
	require.True(t, pod.HostNetwork)
	require.Subset(t, pod.Containers[0].Args,
		[]string{"--metrics-bind-address=:18080", "--health-probe-bind-address=:18081", "--webhook-bind-address=:19443"})
	require.Equal(t, []corev1.ContainerPort{
		{Name: "metrics", ContainerPort: 18080}, {Name: "health", ContainerPort: 18081}, {Name: "webhook", ContainerPort: 19443},
	}, pod.Containers[0].Ports)

	require.Len(t, pod.TopologySpreadConstraints, 2)
	require.Equal(t, scheduler.Selector, pod.TopologySpreadConstraints[0].LabelSelector)
	require.Equal(t, map[string]string{"team": "ml"}, pod.TopologySpreadConstraints[1].LabelSelector.MatchLabels)
}

func TestTheNamespaceSelectorNarrowsEveryWebhook(t *testing.T) {
	all := objectsOf(t, usualValues)
	for _, kind := range []string{"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"} {
		webhooks := ofKind[admissionv1.ValidatingWebhookConfiguration](t, all, kind)["webhook"].Webhooks
		require.NotEmpty(t, webhooks)
		for _, webhook := range webhooks {
			want := "!frozen,gpus in (true)"
			if strings.HasPrefix(webhook.Name, "hami.") {
				want += ",hami.io/webhook notin (ignore),kubernetes.io/metadata.name in (a,b)"
			}
			require.Equal(t, want, metav1.FormatLabelSelector(webhook.NamespaceSelector), webhook.Name)
		}
	}
}

func TestNetworkPoliciesOpenOnlyTheWebhookAndTheMetrics(t *testing.T) {
	require.Empty(t, ofKind[networkingv1.NetworkPolicy](t, objectsOf(t), "NetworkPolicy"))

	all := objectsOf(t, usualValues)
	policies := ofKind[networkingv1.NetworkPolicy](t, all, "NetworkPolicy")
	open := map[string][]string{}
	for component, each := range all.workloads(t) {
		policy := policies[component].Spec
		require.Equal(t, component, policy.PodSelector.MatchLabels[componentLabel])
		require.Subset(t, each.Spec.Template.Labels, policy.PodSelector.MatchLabels)
		require.Equal(t, "192.0.2.0/28", policy.Egress[0].To[0].IPBlock.CIDR)
		for _, rule := range policy.Ingress {
			port := rule.Ports[0].Port.String()
			open[component] = append(open[component], port)
			require.Contains(t, rule.From[0].String(), map[string]string{"metrics": "monitoring", "webhook": "192.0.2.0/28"}[port])
		}
	}
	require.Equal(t, map[string][]string{"scheduler": {"metrics", "webhook"}, "monitor": {"metrics"}}, open)

	unnamed := ofKind[networkingv1.NetworkPolicy](t, objectsOf(t, "--set=networkPolicy.enabled=true"), "NetworkPolicy")["scheduler"].Spec
	require.Equal(t, []networkingv1.NetworkPolicyEgressRule{{}}, unnamed.Egress)
	require.Empty(t, unnamed.Ingress[0].From)
}

func TestSwitchesLeaveTheirObjectsOut(t *testing.T) {
	for _, object := range objectsOf(t, usualValues, "--set=cleanup.enabled=false,scheduler.flowSchemas=false") {
		require.NotContains(t, object.GetAnnotations(), "helm.sh/hook")
		require.NotEqual(t, "FlowSchema", object.GetKind())
	}
}

func TestOnlyPodResourcesFollowsTheKubeletsRoot(t *testing.T) {
	require.Subset(t, hostPaths(podsOf(t, "--set=nodes.kubeletDir=/data/kubelet")["device-plugin"]),
		[]string{"/data/kubelet/pod-resources", "/var/lib/kubelet/device-plugins"})
	require.Subset(t, hostPaths(podsOf(t, "--set=nodes.devicePluginsDir=/data/plugins")["device-plugin"]),
		[]string{"/var/lib/kubelet/pod-resources", "/data/plugins"})
}
