package nodetype

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
)

func typed(cards ...string) Request {
	return Request{Name: "Standard_NC64as", Cards: cards, SlotsPerCard: 10, Allocatable: map[string]string{"cpu": "60", "memory": "400Gi"}}
}

func decode[T any](t *testing.T, text string) (value T) {
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), &value))
	return value
}

func TestEachAutoscalerIsToldTheTotalsInItsOwnForm(t *testing.T) {
	request := typed("10xTesla T4:15000Mi")
	request.Taints = []string{"a.io/b_c=d:NoSchedule"}
	nodeType, err := request.NodeType()
	require.NoError(t, err)
	for autoscaler, parts := range map[string][]string{
		"karpenter": {"kind: NodeOverlay", `kerf.sh/vgpu-memory: "150000"`, "- Standard_NC64as", "name: kerf-standard-nc64as"},
		"aws":       {"k8s.io/cluster-autoscaler/node-template/resources/kerf.sh/vgpu-cores=1000\n", "node-template/taint/a.io/b_c=d:NoSchedule"},
		"azure":     {"k8s.io_cluster-autoscaler_node-template_resources_kerf.sh_vgpu-number=100\n", "node-template_taint_a.io_b~2c=d:NoSchedule"},
		"gce":       {"extended_resources=kerf.sh/vgpu-cores=1000,kerf.sh/vgpu-memory=150000,kerf.sh/vgpu-number=100\n"},
	} {
		var out strings.Builder
		require.NoError(t, Write(&out, nodeType, autoscaler))
		for _, part := range append(parts, "kind: NodeType", api.StartupTaint) {
			assert.Contains(t, out.String(), part)
		}
	}
}

func TestCardsMayBeTypedAsNvidiaSMIPrintsThem(t *testing.T) {
	for _, cards := range []string{"4xNVIDIA A10G:23028Mi", " 4 x NVIDIA A10G : 23028 MiB ", "4XNVIDIA A10G:23028"} {
		request := typed(cards)
		nodeType, err := request.NodeType()
		require.NoError(t, err)
		assert.Equal(t, []v1alpha1.NodeTypeCards{{Count: 4, Model: "NVIDIA A10G", MemoryMiB: 23028, Cores: 100, Slots: 10}}, nodeType.Spec.Cards)
	}
}

func TestAmountsMayHaveSpacesAndNameAnyResourceThatANodeHas(t *testing.T) {
	request := typed("1xT4:15Gi")
	request.Allocatable = map[string]string{"cpu": "4 ", " memory": "16Gi", "hugepages-2Mi": "1Gi", "vpc.amazonaws.com/efa": "4"} //nolint:gocritic // The space is what a user typed.
	nodeType, err := request.NodeType()
	require.NoError(t, err)
	assert.Equal(t, decode[corev1.ResourceList](t, "{cpu: 4, memory: 16Gi, hugepages-2Mi: 1Gi, vpc.amazonaws.com/efa: 4}"), nodeType.Spec.Allocatable)
}

func TestAMistakeIsNamed(t *testing.T) {
	for message, change := range map[string]func(*Request){
		"write COUNTxMODEL:MEMORY":  func(r *Request) { r.Cards = []string{"4xA100"} },
		"one card with its unit":    func(r *Request) { r.Cards = []string{"4xA100:40"} },
		"from 1 to 64 cards":        func(r *Request) { r.Cards = []string{"99999999999xA100:40Gi"} },
		"lists 80 cards":            func(r *Request) { r.Cards = []string{"40xA:40Gi", "40xB:40Gi"} },
		"and memory with its unit":  func(r *Request) { r.Allocatable["memory"] = "400" },
		`has "cpu=many"`:            func(r *Request) { r.Allocatable["cpu"] = "many" },
		`--price is "$5"`:           func(r *Request) { r.Price = "$5" },
		"write KEY:EFFECT":          func(r *Request) { r.Taints = []string{"gpu"} },
		`has the effect "Never"`:    func(r *Request) { r.Taints = []string{"gpu:Never"} },
		"labels: Invalid value":     func(r *Request) { r.Labels = map[string]string{"a": "b\nc"} },
		"cannot name a NodeType":    func(r *Request) { r.Name = "a b" },
		"name the instance type":    func(r *Request) { r.Name = "" },
		"--slots-per-card is 0":     func(r *Request) { r.SlotsPerCard = 0 },
		"--slots-per-card is 1001":  func(r *Request) { r.SlotsPerCard = 1001 },
		"GB could be read two ways": func(r *Request) { r.Cards = []string{"8xH100:80GB"} },
		"M could be read two ways":  func(r *Request) { r.Cards = []string{"4xA10G:23028M"} },
		`unknown resource "pod"`:    func(r *Request) { r.Allocatable["pod"] = "58" },
		"--labels has a=c, but": func(r *Request) {
			r.Selector, r.Labels = map[string]string{"a": "b"}, map[string]string{"a": "c"}
		},
	} {
		request := typed("4xA100:40Gi")
		change(&request)
		_, err := request.NodeType()
		assert.ErrorContains(t, err, message)
	}
}

func TestALiveNodeGivesOnlyWhatOthersOfItsTypeWillHave(t *testing.T) {
	node := decode[corev1.Node](t, `
metadata:
  name: gpu-1
  labels: {node.kubernetes.io/instance-type: g5.xlarge, kubernetes.io/arch: amd64, topology.kubernetes.io/zone: a, kubernetes.io/hostname: gpu-1}
spec: {taints: [{key: nvidia.com/gpu, effect: NoSchedule}, {key: node.kubernetes.io/unschedulable, effect: NoSchedule}]}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 58, hugepages-2Mi: 0, kerf.sh/vgpu-number: 8}}`)
	request := Request{SlotsPerCard: 10}
	require.ErrorContains(t, request.takeNode(&node, nil), "has published no cards")

	card := api.Card{UUID: "a", Model: "A10G", MemoryMiB: 40000, PhysicalMemoryMiB: 20000, Cores: 100, Slots: 4, Healthy: true}
	faulty := card
	faulty.UUID, faulty.Healthy = "b", false
	node.Annotations = map[string]string{api.AnnotationCards: api.Inventory{Cards: []api.Card{card, faulty}}.Encode()}
	require.NoError(t, request.takeNode(&node, decode[[]corev1.Pod](t, `
- {metadata: {ownerReferences: [{kind: DaemonSet, controller: true}]}, spec: {containers: [{resources: {requests: {cpu: 500m}}}]}}
- {spec: {containers: [{resources: {requests: {cpu: 2}}}]}}`)))
	nodeType, err := request.NodeType()
	require.NoError(t, err)
	text, err := yaml.Marshal(nodeType.Spec)
	require.NoError(t, err)
	assert.YAMLEq(t, `
nodeSelector: {node.kubernetes.io/instance-type: g5.xlarge}
labels: {kubernetes.io/arch: amd64}
taints: [{key: nvidia.com/gpu, effect: NoSchedule}]
allocatable: {cpu: 3500m, memory: 16Gi, pods: "57"}
cards: [{count: 2, model: A10G, memoryMiB: 40000, physicalMemoryMiB: 20000, cores: 100, slots: 4}]`, string(text))
}
