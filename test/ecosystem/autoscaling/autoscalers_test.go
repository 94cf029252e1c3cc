//go:build e2e

package autoscaling

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/testbed/binaries"
	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
)

// An autoscaler is run as its how-to page says.
type autoscaler interface {
	obtain() (string, error)
	// start leaves it ignorant of the cards, but gives Kerf its NodeTypes. tell then does the rest.
	start(*site)
	tell(*site)
}

// run starts the autoscaler's program, in place of any that runs.
func (s *site) run(a autoscaler, name string, env []string, args ...string) {
	dir, err := a.obtain()
	require.NoError(s.t, err)
	if s.autoscaler != nil {
		s.autoscaler.Kill()
	}
	command := exec.Command(filepath.Join(dir, name), args...)
	command.Env = append(os.Environ(), append(env, "KUBECONFIG="+s.cluster.Kubeconfig)...)
	s.autoscaler, err = controlplane.StartCommand(filepath.Join(s.cluster.Dir, name+".log"), command)
	require.NoError(s.t, err)
}

type karpenter struct{}

func (karpenter) obtain() (string, error) {
	return binaries.Autoscaler("karpenter", "pkg/apis/crds", "kwok/apis/crds")
}

func (k karpenter) start(s *site) {
	dir, err := k.obtain()
	require.NoError(s.t, err)
	require.NoError(s.t, s.cluster.InstallCRDs(filepath.Join(dir, "pkg/apis/crds"), filepath.Join(dir, "kwok/apis/crds")))
	var catalogue []string
	for _, m := range machines() {
		catalogue = append(catalogue, fmt.Sprintf(`{"name": %q, "architecture": "amd64", "operatingSystems": ["linux"],
			"resources": {"cpu": "64", "memory": "512Gi", "pods": "110"}, "offerings": [{"Price": %s, "Available": true, "Requirements": [
			{"key": "karpenter.sh/capacity-type", "operator": "In", "values": ["on-demand"]},
			{"key": "topology.kubernetes.io/zone", "operator": "In", "values": ["a"]}]}]}`, m.name, m.price))
		nodeType, _, _ := strings.Cut(s.describe(m, "karpenter"), "---\napiVersion: karpenter.sh")
		s.apply(nodeType)
	}
	path := filepath.Join(s.cluster.Dir, "instance-types.json")
	require.NoError(s.t, os.WriteFile(path, []byte("["+strings.Join(catalogue, ",")+"]"), 0o600))
	s.apply(`---
{apiVersion: karpenter.kwok.sh/v1alpha1, kind: KWOKNodeClass, metadata: {name: default}}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: cards}
spec:
  disruption: {consolidationPolicy: WhenEmptyOrUnderutilized, consolidateAfter: 0s, budgets: [{nodes: 100%}]}
  template:
    spec:
      nodeClassRef: {group: karpenter.kwok.sh, kind: KWOKNodeClass, name: default}
      requirements: [{key: kubernetes.io/os, operator: In, values: [linux]}]
      taints: [{key: nvidia.com/gpu, effect: NoSchedule}]
      startupTaints: [{key: ` + api.StartupTaint + `, effect: NoSchedule}]`)
	s.run(k, "karpenter", nil, "--instance-types-file-path="+path, "--disable-leader-election", "--metrics-port=0", "--health-probe-port=0", "--feature-gates=NodeOverlay=true")
}

func (karpenter) tell(s *site) {
	for _, m := range machines() {
		s.apply(s.describe(m, "karpenter"))
	}
}

type clusterAutoscaler struct{}

func (clusterAutoscaler) obtain() (string, error) { return binaries.Autoscaler("cluster-autoscaler") }

func (c clusterAutoscaler) start(s *site) {
	for _, m := range machines() {
		s.apply(s.describe(m, "aws"))
	}
	c.runWith(s, func(machine) string { return "" })
}

// tell puts in the kwok provider's templates what AWS's would read from the tags.
func (c clusterAutoscaler) tell(s *site) {
	c.runWith(s, func(m machine) (resources string) {
		tags := regexp.MustCompile(`k8s.io/cluster-autoscaler/node-template/resources/(\S+)=(\S+)`).FindAllStringSubmatch(s.describe(m, "aws"), -1)
		assert.Len(s.t, tags, 3)
		for _, tag := range tags {
			resources += fmt.Sprintf("%s: %q, ", tag[1], tag[2])
		}
		return resources
	})
}

func (c clusterAutoscaler) runWith(s *site, resources func(machine) string) {
	var templates []string
	for _, m := range machines() {
		templates = append(templates, fmt.Sprintf(`apiVersion: v1
kind: Node
metadata: {name: %s, labels: {node.kubernetes.io/instance-type: %[1]s}, annotations: {note: template}}
spec: {taints: [{key: nvidia.com/gpu, effect: NoSchedule}, {key: %s, effect: NoSchedule}]}
status:
  capacity: {%[3]s cpu: 64, memory: 512Gi, pods: 110}
  allocatable: {%[3]s cpu: 64, memory: 512Gi, pods: 110}`, m.name, api.StartupTaint, resources(m)))
	}
	s.apply(fmt.Sprintf(`---
{apiVersion: v1, kind: ConfigMap, metadata: {namespace: kube-system, name: kwok-provider-config}, data: {config: %q}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {namespace: kube-system, name: templates}, data: {templates: %q}}`,
		"readNodesFrom: configmap\nconfigmap: {name: templates}\nnodegroups: {fromNodeLabelKey: node.kubernetes.io/instance-type}\nnodes: {skipTaint: true}",
		strings.Join(templates, "\n---\n")))
	s.run(c, "cluster-autoscaler", []string{"KWOK_PROVIDER_MODE=local", "POD_NAMESPACE=kube-system"},
		"--cloud-provider=kwok", "--kubeconfig="+s.cluster.Kubeconfig, "--scan-interval=1s", "--scale-down-unneeded-time=10s",
		"--scale-down-delay-after-add=0s", "--unremovable-node-recheck-timeout=1s", "-v=2")
}
