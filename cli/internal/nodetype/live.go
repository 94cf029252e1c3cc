package nodetype

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/internal/autoscalers"
)

// ReadNode takes from a live node all that others of its type will have too.
func (r *Request) ReadNode(ctx context.Context, client *cluster.Client, name string) error {
	if err := client.Ping(ctx); err != nil {
		return err
	}
	node, err := client.Kube.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	pods, err := client.Kube.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + name})
	if err != nil {
		return fmt.Errorf("finding what the node's DaemonSets take: %w", err)
	}
	return r.takeNode(node, pods.Items)
}

func (r *Request) takeNode(node *corev1.Node, pods []corev1.Pod) error {
	inventory, err := api.InventoryOf(node)
	instanceType := node.Labels[corev1.LabelInstanceTypeStable]
	switch {
	case err != nil:
		return fmt.Errorf("node %s: %w", node.Name, err)
	case len(inventory.AllCards()) == 0:
		return fmt.Errorf("node %s has published no cards: wait for the device plugin, or use --cards", node.Name)
	case instanceType == "" && len(r.Selector) == 0:
		return fmt.Errorf("node %s has no label %s: give the labels that tell its type with --selector", node.Name, corev1.LabelInstanceTypeStable)
	case !labels.ValidatedSetSelector(r.Selector).Matches(labels.Set(node.Labels)):
		return fmt.Errorf("node %s does not have the labels of --selector", node.Name)
	}
	r.Name = cmp.Or(r.Name, instanceType)
	r.live = v1alpha1.NodeTypeSpec{Cards: autoscalers.CardsOf(inventory), Labels: maps.Clone(node.Labels), Allocatable: node.Status.Allocatable.DeepCopy()}
	// Any other label, such as the zone, may differ from node to node.
	maps.DeleteFunc(r.live.Labels, func(key, _ string) bool {
		return !slices.Contains([]string{
			corev1.LabelInstanceTypeStable, corev1.LabelArchStable, corev1.LabelOSStable,
			"nvidia.com/gpu.present", "nvidia.com/gpu.product", "nvidia.com/gpu.family", "nvidia.com/gpu.memory", "nvidia.com/gpu.count",
		}, key)
	})
	r.live.Taints = slices.DeleteFunc(slices.Clone(node.Spec.Taints), func(taint corev1.Taint) bool { return !autoscalers.Stays(taint) })
	maps.DeleteFunc(r.live.Allocatable, func(name corev1.ResourceName, amount resource.Quantity) bool {
		return strings.HasPrefix(string(name), api.Prefix) || amount.IsZero()
	})
	for i := range pods {
		if owner := metav1.GetControllerOf(&pods[i]); owner == nil || owner.Kind != "DaemonSet" && owner.Kind != "Node" || api.Finished(&pods[i]) {
			continue
		}
		requests := resourcehelper.PodRequests(&pods[i], resourcehelper.PodResourcesOptions{})
		requests[corev1.ResourcePods] = resource.MustParse("1")
		for name, amount := range r.live.Allocatable {
			amount.Sub(requests[name])
			r.live.Allocatable[name] = amount
		}
	}
	return nil
}
