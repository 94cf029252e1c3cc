package rules

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/nodedeclaredfeatures/features"
	"k8s.io/component-helpers/nodedeclaredfeatures/types"

	"github.com/kerf-sh/kerf/allocator"
)

// maxClasses bounds the classes that are remembered. Forgetting one costs only its verdicts.
const maxClasses = 256

// A class is all the pods with the same tolerations, node selector, required node affinity and node features.
// A node is judged once for them all.
type class struct {
	cycle    *cycle
	features []string
	verdicts map[string]verdict
	// versions is the cluster's when the verdicts were last known to be current.
	versions uint32
}

type verdict struct {
	version uint32
	refusal string
}

// FilterFor returns the pod's class. needed comes from NeededFeatures.
func (r *Rules) FilterFor(pod *corev1.Pod, needed []string) allocator.NodeFilter {
	spec := corev1.PodSpec{Tolerations: pod.Spec.Tolerations, NodeSelector: pod.Spec.NodeSelector}
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil {
		required := affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}}
	}
	encoded, _ := spec.Marshal() // These fields hold only strings and integers.
	encoded = append(encoded, strings.Join(needed, ",")...)
	c := r.classes[string(encoded)]
	if c == nil {
		if len(r.classes) == maxClasses {
			clear(r.classes)
		}
		c = &class{cycle: r.newCycle(&corev1.Pod{Spec: spec}, r.plugins.nodeOnly), features: needed, verdicts: map[string]verdict{}}
		r.classes[string(encoded)] = c
	}
	return c
}

// Reject implements allocator.NodeFilter.
func (c *class) Reject(name string) string {
	cluster := c.cycle.rules.cluster
	if c.versions != cluster.versions {
		for name, known := range c.verdicts {
			if n := cluster.nodes[name]; n == nil || n.version != known.version {
				delete(c.verdicts, name)
			}
		}
		c.versions = cluster.versions
	}
	known, ok := c.verdicts[name]
	if !ok {
		n := cluster.nodes[name]
		known = verdict{n.version, c.cycle.Reject(name)}
		for _, feature := range c.features {
			if known.refusal == "" && !slices.Contains(n.Node().Status.DeclaredFeatures, feature) {
				known.refusal = "is without the feature " + feature
			}
		}
		c.verdicts[name] = known
	}
	return known.refusal
}

// NeededFeatures lists what a node must declare to run the pod, which must be whole.
func NeededFeatures(pod *corev1.Pod) []string {
	var needed []string
	for _, feature := range features.AllFeatures {
		if feature.MaxVersion() == nil && feature.InferForScheduling(&types.PodInfo{Spec: &pod.Spec}) {
			needed = append(needed, feature.Name())
		}
	}
	return needed
}
