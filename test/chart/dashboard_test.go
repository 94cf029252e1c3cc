package chart

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
)

func TestTheDashboardIsOffByDefault(t *testing.T) {
	for _, object := range objectsOf(t, "--set=networkPolicy.enabled=true") {
		assert.NotEqual(t, "dashboard", object.GetLabels()[componentLabel], object.GetKind())
	}
}

func TestTheIngressLeadsToTheDashboardUnderItsPath(t *testing.T) {
	all := objectsOf(t, "--values=testdata/everything.yaml", "--set=networkPolicy.enabled=true,networkPolicy.dashboardFrom[0].ipBlock.cidr=192.0.2.0/28")
	pod, service := all.workloads(t)["dashboard"].Spec.Template, ofKind[corev1.Service](t, all, "Service")["dashboard"]
	ingress := ofKind[networkingv1.Ingress](t, all, "Ingress")["dashboard"]
	route, container := ingress.Spec.Rules[0].HTTP.Paths[0], pod.Spec.Containers[0]

	assert.Equal(t, []string{ingress.Spec.Rules[0].Host}, ingress.Spec.TLS[0].Hosts)
	assert.Equal(t, "/gpus", route.Path)
	assert.Equal(t, service.Name, route.Backend.Service.Name)
	assert.Equal(t, service.Spec.Ports[0].Name, route.Backend.Service.Port.Name)
	assert.Equal(t, container.Ports[0].Name, service.Spec.Ports[0].TargetPort.StrVal)
	assert.Subset(t, pod.Labels, service.Spec.Selector)
	assert.Subset(t, container.Args, []string{"--shared", "--base-path=/gpus/"})
	assert.Equal(t, "dashboard-tls", pod.Spec.Volumes[0].Secret.SecretName)

	policy := ofKind[networkingv1.NetworkPolicy](t, all, "NetworkPolicy")["dashboard"].Spec
	assert.Subset(t, pod.Labels, policy.PodSelector.MatchLabels)
	require.Len(t, policy.Ingress, 1)
	assert.Equal(t, container.Ports[0].Name, policy.Ingress[0].Ports[0].Port.StrVal)
	assert.Equal(t, "192.0.2.0/28", policy.Ingress[0].From[0].IPBlock.CIDR)
}
