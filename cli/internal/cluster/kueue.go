package cluster

import (
	"context"
	"encoding/json"

	"github.com/kerf-sh/kerf/internal/kueue"
)

// ListKueue lists one of Kueue's resources in a namespace, or in all. The error is NotFound where Kueue is not installed.
func ListKueue[T any](ctx context.Context, c *Client, namespace, resource string) ([]T, error) {
	body, err := c.Kube.CoreV1().RESTClient().Get().AbsPath("/apis", kueue.APIVersion).NamespaceIfScoped(namespace, namespace != "").Resource(resource).
		SetHeader("Accept", "application/json").DoRaw(ctx)
	if err != nil {
		return nil, err
	}
	var list struct{ Items []T }
	err = json.Unmarshal(body, &list)
	return list.Items, err
}
