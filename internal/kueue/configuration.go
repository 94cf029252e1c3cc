package kueue

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/yaml"

	"github.com/kerf-sh/kerf/api"
)

// A transformation changes a pod's requests before Kueue charges them.
type transformation struct {
	Input, MultiplyBy corev1.ResourceName
	Strategy          string
	Outputs           corev1.ResourceList
}

// transformations are those of docs/how-to/kueue/configuration.yaml.
func transformations() []transformation {
	const replace = "Replace"
	return []transformation{
		{Input: api.ResourceMemory, Strategy: replace, MultiplyBy: ResourceMemoryMultiplier, Outputs: corev1.ResourceList{api.ResourceMemory: count(api.MiB)}},
		{Input: ResourceMemoryTotal, Strategy: replace, Outputs: corev1.ResourceList{api.ResourceMemory: count(1)}},
		{Input: ResourceMemoryMultiplier, Strategy: replace},
		{Input: api.ResourceMemoryPercentage, Strategy: replace},
	}
}

// Untransformed returns the resources for which Kueue's configuration file lacks the transformation that Kerf needs.
func Untransformed(configuration []byte) (inputs []string, _ error) {
	var file struct {
		Resources struct{ Transformations []transformation }
	}
	if err := yaml.Unmarshal(configuration, &file); err != nil {
		return nil, err
	}
	for _, needed := range transformations() {
		if !slices.ContainsFunc(file.Resources.Transformations, func(given transformation) bool { return equality.Semantic.DeepEqual(given, needed) }) {
			inputs = append(inputs, string(needed.Input))
		}
	}
	return inputs, nil
}

// Misconfigured reports whether Kueue is seen to have judged the Workload without the transformations: it has
// charged MiB for bytes, or looked for a quota on a resource that they replace.
func (w *Workload) Misconfigured() bool {
	for _, assignment := range w.Status.Admission.PodSetAssignments {
		if assignment.ResourceUsage.Name(api.ResourceMemory, "").Value()%api.MiB != 0 {
			return true
		}
	}
	refusal := w.Refusal()
	return slices.ContainsFunc([]corev1.ResourceName{ResourceMemoryTotal, api.ResourceMemoryPercentage}, func(name corev1.ResourceName) bool {
		return strings.Contains(refusal, "resource "+string(name)+" unavailable")
	})
}
