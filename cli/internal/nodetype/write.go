package nodetype

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/internal/autoscalers"
)

// Autoscalers lists those that Write knows. All but the first are Cluster Autoscaler's clouds.
func Autoscalers() []string { return []string{"karpenter", "aws", "azure", "gce"} }

// Write prints the objects to apply, and as comments what must be set elsewhere.
func Write(out io.Writer, nodeType *v1alpha1.NodeType, autoscaler string) error {
	blank, err := autoscalers.Blank(&nodeType.Spec)
	if err != nil {
		return err
	}
	capacity := map[string]string{}
	for _, name := range autoscalers.Resources() {
		// Plain digits, as 1k would not do in a tag.
		capacity[string(name)] = fmt.Sprint(blank.Status.Allocatable.Name(name, "").Value())
	}
	objects, notes := []any{nodeType}, []string{}
	if autoscaler == "karpenter" {
		objects = append(objects, overlay(nodeType, capacity))
		notes = append(notes, "Karpenter needs its feature gate NodeOverlay=true, and in the NodePool's spec.template.spec:",
			"  startupTaints: [{key: "+api.StartupTaint+", effect: NoSchedule}]")
	} else {
		notes = append(notes, "Have the node group's kubelets register with the taint "+api.StartupTaint+"=true:NoSchedule.")
		notes = append(notes, tags(autoscaler, &nodeType.Spec, capacity)...)
	}
	documents := []string{"# " + strings.Join(notes, "\n# ") + "\n"}
	for _, object := range objects {
		document, err := yaml.Marshal(object)
		if err != nil {
			return err
		}
		documents = append(documents, string(document))
	}
	_, err = io.WriteString(out, strings.Join(documents, "---\n"))
	return err
}

func overlay(nodeType *v1alpha1.NodeType, capacity map[string]string) any {
	var requirements []corev1.NodeSelectorRequirement
	for _, key := range slices.Sorted(maps.Keys(nodeType.Spec.NodeSelector)) {
		requirements = append(requirements, corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{nodeType.Spec.NodeSelector[key]}})
	}
	return map[string]any{
		"apiVersion": "karpenter.sh/v1alpha1", "kind": "NodeOverlay", "metadata": map[string]string{"name": "kerf-" + nodeType.Name},
		"spec": map[string]any{"requirements": requirements, "capacity": capacity},
	}
}

// tags says what Cluster Autoscaler cannot learn from a node group that has no node.
func tags(cloud string, spec *v1alpha1.NodeTypeSpec, capacity map[string]string) (lines []string) {
	if cloud == "gce" {
		var pairs []string
		for _, name := range slices.Sorted(maps.Keys(capacity)) {
			pairs = append(pairs, name+"="+capacity[name])
		}
		return []string{"Add this to AUTOSCALER_ENV_VARS, in the kube-env of its instance template:", "  extended_resources=" + strings.Join(pairs, ",")}
	}
	lines = []string{map[string]string{"aws": "Give its Auto Scaling group these tags:", "azure": "Give its scale set these tags:"}[cloud]}
	add := func(kind, name, value string) {
		key := "k8s.io/cluster-autoscaler/node-template/" + kind + "/" + name
		if cloud == "azure" {
			key = strings.NewReplacer("_", "~2", "/", "_").Replace(key)
		}
		lines = append(lines, "  "+key+"="+value)
	}
	for _, name := range slices.Sorted(maps.Keys(capacity)) {
		add("resources", name, capacity[name])
	}
	for _, key := range slices.Sorted(maps.Keys(spec.NodeSelector)) {
		if key != corev1.LabelInstanceTypeStable {
			add("label", key, spec.NodeSelector[key])
		}
	}
	for _, taint := range spec.Taints {
		add("taint", taint.Key, taint.Value+":"+string(taint.Effect))
	}
	return lines
}
