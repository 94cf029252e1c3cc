package test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/api"
)

func karpenterKind(kind, plural, version string) string {
	return fmt.Sprintf(`---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %s.karpenter.sh},
 spec: {group: karpenter.sh, scope: Cluster, names: {kind: %s, plural: %[1]s},
  versions: [{name: %[3]s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}
`, plural, kind, version)
}

// testAutoscaler follows the doctor's advice step by step. It needs the node n.
func (i installation) testAutoscaler(t *testing.T) {
	finds := func(pattern string) {
		t.Helper()
		i.finds(t, map[string]string{"autoscaler": pattern})
	}
	inventory := api.Inventory{Cards: []api.Card{{UUID: "GPU-a", Model: "A10G", MemoryMiB: 23028, Cores: 100, Slots: 10, Healthy: true}}}
	i.run(t, "", "kubectl annotate --overwrite node n kerf.sh/cards="+inventory.Encode())
	finds("^ok: no autoscaler was found")
	i.run(t, karpenterKind("NodePool", "nodepools", "v1")+karpenterKind("NodeOverlay", "nodeoverlays", "v1alpha1"), "kubectl apply -f-")
	i.run(t, "", "kubectl wait --for=condition=Established crd/nodepools.karpenter.sh crd/nodeoverlays.karpenter.sh")
	i.run(t, "---\n{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: cards}}", "kubectl apply -f-")
	i.run(t, "", "kubectl label node n karpenter.sh/nodepool=cards node.kubernetes.io/instance-type=big")
	i.run(t, "", "kubectl annotate node n "+api.AnnotationKeptFor+"=work")
	finds("(?s)Kerf's support for it is off.*still have the marks.*: n\n.*are of no NodeType: n\n")

	i.run(t, `{"apiVersion": "v1", "kind": "PodTemplate", "template": {"spec": {"containers": [{"name": "main", "image": "none"}]}},
		"metadata": {"name": "stand-in", "labels": {"app.kubernetes.io/name": "kerf", "app.kubernetes.io/component": "stand-in"}}}`, "kubectl apply -f-")
	finds("^problem: there is no NodeType")

	i.run(t, i.kerf.run(t, "node-type big --for aws --cards 9xOther:8Gi --allocatable cpu=1,memory=1Gi").stdout, "kubectl apply -f-")
	finds(`(?s)not those of their NodeType: n \(big\).*no NodeOverlay with the capacity.*lack Kerf's startup taint.*: cards`)

	described := i.kerf.run(t, "node-type --for karpenter --from-node n --allocatable cpu=1,memory=1Gi")
	require.Contains(t, described.stdout, "NodeOverlay", described.stderr)
	i.run(t, described.stdout, "kubectl apply -f-")
	i.run(t, "", `kubectl patch nodepool cards --type=merge --patch={"spec":{"template":{"spec":{"startupTaints":[{"key":"`+api.StartupTaint+`"}]}}}}`)
	finds("^problem: Karpenter has not accepted these NodeOverlays: kerf-big")
	i.run(t, "", `kubectl patch nodeoverlay kerf-big --type=merge --patch={"status":{"conditions":[{"type":"Ready","status":"True"}]}}`)
	finds("^ok: ")

	i.run(t, "", "kubectl create configmap cluster-autoscaler-status --namespace=kube-system")
	i.run(t, "", "kubectl label node n k8s.amazonaws.com/accelerator=a10g")
	finds("^problem: Cluster Autoscaler takes a node with its cloud's accelerator label.*: n\n")
	assert.Contains(t, i.kerf.run(t, "node-type --for karpenter --from-node gone").stderr, `"gone" not found`)
}
