package doctor

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/internal/autoscalers"
	"github.com/kerf-sh/kerf/internal/units"
)

const (
	describeType      = "Apply what `kerf node-type` prints for each, and follow its comments."
	enableAutoscaling = "Set the chart value autoscaling.enabled=true."
)

// listOf reads a kind that the cluster may not have.
func listOf[T any](ctx context.Context, e *examination, groupPath, resource string, options metav1.ListOptions) ([]T, error) {
	items, err := cluster.List[T](ctx, e.client, groupPath, metav1.NamespaceAll, resource, options)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return items, err
}

// checkAutoscaler finds an autoscaler that has not been told of Kerf's nodes, and a Kerf that has not been told of the autoscaler's.
func (e *examination) checkAutoscaler(ctx context.Context) string {
	types, noTypes := listOf[v1alpha1.NodeType](ctx, e, "/apis/kerf.sh/v1alpha1", "nodetypes", metav1.ListOptions{})
	pools, noPools := listOf[nodePool](ctx, e, "/apis/karpenter.sh/v1", "nodepools", metav1.ListOptions{})
	statuses, noStatus := listOf[struct{}](ctx, e, "/api/v1", "configmaps", metav1.ListOptions{FieldSelector: "metadata.name=cluster-autoscaler-status"})
	templates, noTemplate := listOf[struct{}](ctx, e, "/api/v1", "podtemplates", metav1.ListOptions{LabelSelector: "app.kubernetes.io/name=kerf,app.kubernetes.io/component=stand-in"})
	if err := errors.Join(noTypes, noPools, noStatus, noTemplate); err != nil {
		e.warnUnread("the autoscalers' objects", err)
		return ""
	}
	switch found := len(pools)+len(statuses) > 0; {
	case len(templates) > 0 && len(types) == 0:
		e.record(Problem, "there is no NodeType, so no pod with cards gets a new node", "Apply what `kerf node-type` prints for each type of node.")
	case len(templates) == 0 && len(types) > 0:
		e.record(Problem, "there are NodeTypes, but Kerf's support for autoscalers is off", enableAutoscaling)
	case len(templates) == 0 && found:
		e.record(Warning, "an autoscaler runs here, and Kerf's support for it is off. If it manages nodes with cards, it may buy useless ones, and evict pods toward room that does not exist", enableAutoscaling)
	}
	if len(templates) == 0 {
		e.recordLeftovers()
	}
	e.checkNodeTypes(types)
	if len(pools) > 0 {
		e.checkKarpenter(ctx, types, pools)
	}
	if len(statuses) > 0 {
		e.checkClusterAutoscaler(ctx)
	}
	if len(types) == 0 {
		return "no autoscaler was found"
	}
	return "nothing shows an autoscaler to lack what it needs of " + units.Count(len(types), "NodeType")
}

// recordLeftovers finds what only a scheduler that supports autoscalers would remove.
func (e *examination) recordLeftovers() {
	var marked, tainted []string
	for _, node := range e.snapshot.Nodes {
		if why, _ := autoscalers.Kept(node); why != "" {
			marked = append(marked, node.Name)
		}
		if slices.ContainsFunc(node.Spec.Taints, autoscalers.IsStartup) {
			tainted = append(tainted, node.Name)
		}
	}
	e.recordAll(Warning, marked, "nodes still have the marks by which Kerf kept autoscalers from removing them",
		fmt.Sprintf("`kubectl annotate node NODE %s- %s- %s-`.", api.AnnotationKeptFor, autoscalers.KarpenterMark, autoscalers.ClusterAutoscalerMark))
	e.recordAll(Problem, tainted, "nodes have Kerf's startup taint, which nothing will remove", enableAutoscaling)
}

func (e *examination) checkNodeTypes(types []v1alpha1.NodeType) {
	var invalid, unlike, untyped []string
	for _, node := range e.snapshot.Nodes {
		inventory, _ := api.InventoryOf(node) // The device-plugin check reports one that cannot be read.
		cards := autoscalers.CardsOf(inventory)
		i := slices.IndexFunc(types, func(t v1alpha1.NodeType) bool { return autoscalers.IsOfType(node, &t.Spec) })
		if len(cards) > 0 && i < 0 && node.Labels[nodePoolLabel] != "" {
			untyped = append(untyped, node.Name)
		}
		if len(cards) == 0 || i < 0 {
			continue
		}
		if blank, err := autoscalers.Blank(&types[i].Spec); err == nil && !isLike(node, cards, blank) {
			unlike = append(unlike, fmt.Sprintf("%s (%s)", node.Name, types[i].Name))
		}
	}
	for i := range types {
		if _, err := autoscalers.Blank(&types[i].Spec); err != nil {
			invalid = append(invalid, fmt.Sprintf("%s (%v)", types[i].Name, err))
		}
	}
	e.recordAll(Problem, invalid, "NodeTypes that cannot be used", describeType)
	e.recordAll(Warning, unlike, "nodes whose cards or taints are not those of their NodeType", "Apply what `kerf node-type --from-node NODE` prints.")
	e.recordAll(Problem, untyped, "Karpenter's nodes have cards, but are of no NodeType", describeType)
}

func isLike(node *corev1.Node, cards []v1alpha1.NodeTypeCards, blank *corev1.Node) bool {
	stated, _ := api.InventoryOf(blank) // Blank has read it.
	unstated := func(taint corev1.Taint) bool {
		return autoscalers.Stays(taint) && !slices.ContainsFunc(blank.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) })
	}
	return reflect.DeepEqual(cards, autoscalers.CardsOf(stated)) && !slices.ContainsFunc(node.Spec.Taints, unstated)
}

// checkClusterAutoscaler goes by symptoms, as its node groups' tags are in the cloud.
func (e *examination) checkClusterAutoscaler(ctx context.Context) {
	var unready, untold []string
	for _, node := range e.snapshot.Nodes {
		labelled := slices.ContainsFunc([]string{"k8s.amazonaws.com/accelerator", "kubernetes.azure.com/accelerator", "cloud.google.com/gke-accelerator"},
			func(label string) bool { return metav1.HasLabel(node.ObjectMeta, label) })
		if labelled && node.Annotations[api.AnnotationCards] != "" && node.Status.Allocatable.Name("nvidia.com/gpu", "").IsZero() {
			unready = append(unready, node.Name)
		}
	}
	e.recordAll(Problem, unready, "Cluster Autoscaler takes a node with its cloud's accelerator label, and no nvidia.com/gpu, to be unready",
		"Leave that label off the node group.")
	for _, pod := range e.snapshot.Pods {
		nodeType := pod.Labels[api.LabelNodeType]
		if nodeType == "" || slices.Contains(untold, nodeType) {
			continue
		}
		events, err := e.client.Kube.CoreV1().Events(pod.Namespace).List(ctx, metav1.ListOptions{FieldSelector: "involvedObject.uid=" + string(pod.UID)})
		if err != nil {
			e.warnUnread("the stand-in pods' Events", err)
			return
		}
		if slices.ContainsFunc(events.Items, func(event corev1.Event) bool {
			return event.Reason == "NotTriggerScaleUp" && strings.Contains(event.Message, "Insufficient "+api.Prefix)
		}) {
			untold = append(untold, nodeType)
		}
	}
	e.recordAll(Problem, untold, "Cluster Autoscaler adds no node of these NodeTypes, as it has not been told of their cards", describeType)
}
