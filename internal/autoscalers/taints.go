package autoscalers

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
)

// Removing reports whether the node is being deleted, or an autoscaler has begun to drain it.
func Removing(node *corev1.Node) bool {
	return node.DeletionTimestamp != nil || slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		return taint.Key == "karpenter.sh/disrupted" || taint.Key == "ToBeDeletedByClusterAutoscaler"
	})
}

// IsStartup reports whether the taint is the one that Kerf removes.
func IsStartup(taint corev1.Taint) bool { return taint.Key == api.StartupTaint }

// Passes reports whether a new node loses the taint without anyone's help.
func Passes(taint corev1.Taint) bool {
	return IsStartup(taint) || taint.Key == corev1.TaintNodeNotReady || taint.Key == "karpenter.sh/unregistered"
}

// Stays reports whether the taint is its node's by design, and says nothing of the node's present state.
func Stays(taint corev1.Taint) bool {
	return !slices.ContainsFunc([]string{
		"node.kubernetes.io/", "node.cloudprovider.kubernetes.io/", "karpenter.sh/",
		"startup-taint.cluster-autoscaler.kubernetes.io/", "ToBeDeletedByClusterAutoscaler", "DeletionCandidateOfClusterAutoscaler",
	}, func(prefix string) bool { return strings.HasPrefix(taint.Key, prefix) })
}
