// Package cluster keeps the monitor's copy of its nodes and their pods, and writes their IdleReports.
package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

// AllNodes is the name that stands for every node.
const AllNodes = "*"

// A Node is a node and the pods bound to it, by namespace and name. Both are trimmed, shared and read-only.
type Node struct {
	*corev1.Node
	Pods []*corev1.Pod
}

// A View follows some nodes. It keeps its last state while the API server is away.
type View struct {
	names       []string
	nodes, pods cache.SharedInformer
}

// Watch follows the named nodes until the context ends.
func Watch(ctx context.Context, config *rest.Config, names []string, adopt Adopt) (*View, error) {
	client, err := coreClient(config)
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster: %w", err)
	}
	nodes, pods := fields.Everything(), fields.OneTermNotEqualSelector("spec.nodeName", "")
	if len(names) == 1 && names[0] != AllNodes {
		nodes, pods = fields.OneTermEqualSelector("metadata.name", names[0]), fields.OneTermEqualSelector("spec.nodeName", names[0])
	}
	view := &View{
		names: names,
		nodes: cache.NewSharedInformer(cache.NewListWatchFromClient(client, "nodes", metav1.NamespaceAll, nodes), &corev1.Node{}, 0),
		pods:  cache.NewSharedInformer(cache.NewListWatchFromClient(client, "pods", metav1.NamespaceAll, pods), &corev1.Pod{}, 0),
	}
	for _, informer := range []cache.SharedInformer{view.nodes, view.pods} {
		if err := informer.SetTransform(adopt.trim); err != nil {
			return nil, err
		}
		go informer.RunWithContext(ctx)
	}
	return view, nil
}

// coreClient knows the core group alone: a clientset would load every group's types into each node's memory.
func coreClient(config *rest.Config) (*rest.RESTClient, error) {
	scheme := runtime.NewScheme()
	if err := corev1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.APIPath, config.GroupVersion = "/api", &corev1.SchemeGroupVersion
	config.ContentType = runtime.ContentTypeProtobuf
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	return rest.RESTClientFor(config)
}

// WaitUntilFilled reports whether the first lists arrived before the context ended.
func (v *View) WaitUntilFilled(ctx context.Context) bool {
	return cache.WaitForCacheSync(ctx.Done(), v.nodes.HasSynced, v.pods.HasSynced)
}

// Nodes returns those of the nodes that exist, by name.
func (v *View) Nodes() []Node {
	podsOn := map[string][]*corev1.Pod{}
	for _, pod := range sorted[*corev1.Pod](v.pods) {
		podsOn[pod.Spec.NodeName] = append(podsOn[pod.Spec.NodeName], pod)
	}
	var nodes []Node
	for _, node := range sorted[*corev1.Node](v.nodes) {
		if slices.Contains(v.names, AllNodes) || slices.Contains(v.names, node.Name) {
			nodes = append(nodes, Node{node, podsOn[node.Name]})
		}
	}
	return nodes
}

func sorted[T metav1.Object](informer cache.SharedInformer) []T {
	var objects []T
	for _, item := range informer.GetStore().List() {
		if object, ok := item.(T); ok {
			objects = append(objects, object)
		}
	}
	slices.SortFunc(objects, func(a, b T) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return objects
}
