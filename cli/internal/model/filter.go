package model

import (
	"reflect"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	schedulinghelper "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// A nodeFilter judges cordons, taints, node selectors and node affinity for one pod.
type nodeFilter struct {
	nodes    map[string]*corev1.Node
	spec     *corev1.PodSpec
	affinity nodeaffinity.RequiredNodeAffinity
}

func newNodeFilter(pod *corev1.Pod, nodes map[string]*corev1.Node) *nodeFilter {
	return &nodeFilter{nodes, &pod.Spec, nodeaffinity.GetRequiredNodeAffinity(pod)}
}

// sameAs reports whether another filter, which may be nil, is for a pod with the same rules.
func (f *nodeFilter) sameAs(other *nodeFilter) bool {
	rules := func(spec *corev1.PodSpec) []any { return []any{spec.NodeSelector, spec.Affinity, spec.Tolerations} }
	return other != nil && reflect.DeepEqual(rules(f.spec), rules(other.spec))
}

// Reject implements allocator.NodeFilter.
func (f *nodeFilter) Reject(name string) string {
	node := f.nodes[name]
	if matches, _ := f.affinity.Match(node); !matches || f.spec.NodeName != "" && f.spec.NodeName != name {
		return "is not selected by the pod"
	}
	taints := node.Spec.Taints
	if node.Spec.Unschedulable {
		taints = slices.Concat([]corev1.Taint{{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}}, taints)
	}
	hard := func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }
	switch taint, found := schedulinghelper.FindMatchingUntoleratedTaint(logr.Discard(), taints, f.spec.Tolerations, hard, true); {
	case !found:
		return ""
	case taint.Key == corev1.TaintNodeUnschedulable:
		return "is cordoned"
	default:
		return "has the taint " + taint.ToString()
	}
}
