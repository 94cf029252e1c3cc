// Package autoscalers holds what Kerf, Karpenter and Cluster Autoscaler say to each other: marks and taints on nodes,
// and what a NodeType stands for.
package autoscalers

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/kerf-sh/kerf/api"
)

// The annotations that keep each autoscaler from removing a node.
const (
	KarpenterMark         = "karpenter.sh/do-not-disrupt"
	ClusterAutoscalerMark = "cluster-autoscaler.kubernetes.io/scale-down-disabled"
)

// Keep puts both marks on the node, with the reason. An empty reason takes them off, but leaves one that was there before.
func Keep(ctx context.Context, nodes corev1client.NodeInterface, node *corev1.Node, why string) error {
	// With its UID, so that a node which has gone is not made again.
	marked := corev1apply.Node(node.Name).WithUID(node.UID)
	if why != "" {
		marked.WithAnnotations(map[string]string{api.AnnotationKeptFor: why, KarpenterMark: "true", ClusterAutoscalerMark: "true"})
	}
	_, err := nodes.Apply(ctx, marked, metav1.ApplyOptions{FieldManager: "kerf-autoscaling", Force: true})
	return err
}

// Kept returns the reason that Keep gave, and whether the marks still agree with it.
func Kept(node *corev1.Node) (why string, intact bool) {
	why = node.Annotations[api.AnnotationKeptFor]
	return why, why == "" || node.Annotations[KarpenterMark] == "true" && node.Annotations[ClusterAutoscalerMark] == "true"
}
