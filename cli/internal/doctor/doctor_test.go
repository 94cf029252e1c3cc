package doctor

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/clustertest"
	"github.com/kerf-sh/kerf/cli/internal/overview"
)

// A patient is a healthy cluster with one node and one pod, for a test to spoil.
type patient struct {
	*clustertest.Cluster
	node *corev1.Node
	pod  *clustertest.Pod
}

func newPatient() patient {
	c := clustertest.New()
	return patient{c, c.Node("n", 40), c.Pod("p", "vgpu-memory=30Gi").On("n", 0).Using(clustertest.GiB, 0)}
}

func (p patient) usage() *api.CardUsage { return &p.Snapshot().Usage["n"].Cards[0] }

func (p patient) container() *corev1.Container { return &p.pod.Spec.Containers[0] }

// findings runs the checks that need only a snapshot. The others are tested against an API server, in cli/test.
func (p patient) findings() []Finding {
	e := &examination{snapshot: p.Snapshot(), overview: overview.Of(p.Snapshot())}
	for _, check := range []func(context.Context) string{
		e.checkResources, e.checkDevicePlugin, e.checkCards, e.checkCompetitors, e.checkExposure, e.checkGrants, e.checkUse,
	} {
		check(context.Background())
	}
	return e.findings
}

func TestEachFaultIsFoundOnceAndHasAFix(t *testing.T) {
	tests := []struct {
		message string
		status  Status
		spoil   func(patient)
	}{
		{"n card 0 (XID 79)", Problem, func(p patient) {
			clustertest.EditCard(p.node, 0, func(card *api.Card) { card.Healthy, card.Fault = false, "XID 79" })
		}},
		{"unknown version 9", Problem, func(p patient) { p.node.Annotations[api.AnnotationCards] = `{"version":9}` }},
		{"not registered with the kubelet", Problem, func(p patient) { delete(p.node.Status.Allocatable, api.ResourceNumber) }},
		{"offer less memory", Problem, func(p patient) { delete(p.node.Status.Allocatable, api.ResourceMemory) }},
		{"not ready", Warning, func(p patient) { p.node.Status.Conditions = nil }},
		{"n (nvidia.com/gpu)", Problem, func(p patient) { p.node.Status.Allocatable["nvidia.com/gpu"] = resource.MustParse("1") }},
		{"NVIDIA_VISIBLE_DEVICES=all", Problem, func(p patient) { p.container().Env = []corev1.EnvVar{{Name: visibleDevices, Value: "all"}} }},
		{"a mount at", Problem, func(p patient) {
			p.container().VolumeMounts = []corev1.VolumeMount{{MountPath: "/var/run/nvidia-container-devices/all"}}
		}},
		{"cdi.k8s.io", Problem, func(p patient) { p.pod.Annotate("cdi.k8s.io/x", "nvidia.com/gpu=all") }},
		{"(privileged)", Warning, func(p patient) { p.container().SecurityContext = &corev1.SecurityContext{Privileged: new(true)} }},
		{"mounts /dev", Warning, func(p patient) {
			p.pod.Spec.Volumes = []corev1.Volume{{Name: "v", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/dev/"}}}}
			p.container().VolumeMounts = []corev1.VolumeMount{{Name: "v"}}
		}},
		{"no valid grant: team/q", Problem, func(p patient) { p.Pod("q", "vgpu-memory=1Gi").Spec.NodeName = "n" }},
		{"no longer lists: team/q on n", Problem, func(p patient) { p.Pod("q", "vgpu-memory=1Gi").On("n", 5) }},
		{"50 GiB of 40 GiB", Problem, func(p patient) { p.Pod("q", "vgpu-memory=20Gi").On("n", 0) }},
		{"not granted: team/q container main (2Gi of n card 0)", Problem, func(p patient) { p.Pod("q", "").On("n", 0).Using(2048, 0) }},
		{"more memory than they were granted", Problem, func(p patient) { p.Pod("q", "vgpu-memory=1Gi").On("n", 0).Using(2048, 0) }},
		{"no limiter", Warning, func(p patient) { p.usage().Containers[0].Unlimited = true }},
		{"outside any pod", Warning, func(p patient) { p.usage().UnattributedBytes = 1 << 30 }},
		{"GPU is lost", Problem, func(p patient) { p.usage().Error = "GPU is lost" }},
		{"the driver does not list it", Problem, func(p patient) { p.usage().UUID = "GPU-other" }},
		{"no monitor reports on these nodes: n", Skipped, func(p patient) { clear(p.Snapshot().Usage) }},
		{"q (too much)", Warning, func(p patient) { p.Queue("q", "").Status.Warning = "too much" }},
		{"q (parent gone)", Warning, func(p patient) { p.Queue("q", "gone") }},
	}
	for _, test := range tests {
		t.Run(test.message, func(t *testing.T) {
			p := newPatient()
			test.spoil(p)
			findings := p.findings()
			require.Len(t, findings, 1)
			assert.Contains(t, findings[0].Message, test.message)
			assert.Equal(t, test.status, findings[0].Status)
			assert.NotEmpty(t, findings[0].Fix)
		})
	}
}

func TestWhatIsMeantToBeSoIsNoFinding(t *testing.T) {
	p := newPatient()
	p.container().Env = []corev1.EnvVar{{Name: visibleDevices, Value: "void"}}
	p.node.Status.Allocatable["nvidia.com/gpu"] = resource.MustParse("0")
	p.usage().Containers[0].Unlimited, p.usage().Containers[0].Enforcement = true, api.EnforcementDriver
	agent := p.Pod("agent", "")
	agent.Spec.NodeName, agent.OwnerReferences = "n", []metav1.OwnerReference{{Kind: "DaemonSet", Controller: new(true)}}
	agent.Spec.Containers[0].SecurityContext = &corev1.SecurityContext{Privileged: new(true)}
	p.Pod("done", "vgpu-memory=40Gi").On("n", 0).Status.Phase = corev1.PodSucceeded
	assert.Empty(t, p.findings())
}

func TestTheExitStatusTellsAProblemFromADoubt(t *testing.T) {
	status := func(statuses ...Status) int {
		var findings []Finding
		for _, status := range statuses {
			findings = append(findings, Finding{Status: status})
		}
		return reportOf(findings, false).ExitStatus()
	}
	assert.Equal(t, []int{0, 1, 2}, []int{status(OK, Warning), status(Skipped, Problem), status(OK, Skipped)})
}
