package cluster

import (
	"context"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
)

// NamespaceNames lists the namespaces, for completion: on failure there are none.
func (c *Client) NamespaceNames(ctx context.Context) []string {
	return source{part: Namespaces, client: c.Kube.CoreV1().RESTClient()}.names(ctx)
}

// NodeNames lists the nodes, for completion.
func (c *Client) NodeNames(ctx context.Context) []string {
	return source{part: Nodes, client: c.Kube.CoreV1().RESTClient()}.names(ctx)
}

// CardNames lists the indices and UUIDs of a node's cards, for completion.
func (c *Client) CardNames(ctx context.Context, nodeName string) []string {
	node, err := c.Kube.CoreV1().Nodes().Get(ctx, nodeName, metav1.GetOptions{})
	if err != nil {
		return nil
	}
	inventory, _ := api.InventoryOf(node) // One that cannot be read has no cards.
	var names []string
	for _, card := range inventory.AllCards() {
		names = append(names, strconv.Itoa(card.Index), card.UUID)
	}
	return names
}

// PodAndGroupNames lists the pods and PodGroups of the current namespace, for completion.
func (c *Client) PodAndGroupNames(ctx context.Context) []string {
	pods := source{part: Pods, client: c.Kube.CoreV1().RESTClient(), namespace: c.Namespace}
	groups := source{part: Groups, client: c.kerf, namespace: c.Namespace}
	return append(pods.names(ctx), groups.names(ctx)...)
}

func (s source) names(ctx context.Context) []string {
	objects, err := s.list(ctx)
	if err != nil {
		return nil
	}
	var names []string
	for _, object := range objects {
		if object, ok := object.(metav1.Object); ok {
			names = append(names, object.GetName())
		}
	}
	return names
}
