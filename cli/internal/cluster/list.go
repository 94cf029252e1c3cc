package cluster

import (
	"context"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// List reads a resource that is in no Snapshot, such as another project's, into a type that need have only the fields of interest.
// The group's path is like /apis/nvidia.com/v1, and the namespace is empty for all. The error is NotFound where the resource is not served.
func List[T any](ctx context.Context, c *Client, groupPath, namespace, resource string, options metav1.ListOptions) ([]T, error) {
	body, err := c.Kube.CoreV1().RESTClient().Get().AbsPath(groupPath).NamespaceIfScoped(namespace, namespace != "").Resource(resource).
		SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion).SetHeader("Accept", "application/json").DoRaw(ctx)
	if err != nil {
		return nil, err
	}
	var list struct{ Items []T }
	err = json.Unmarshal(body, &list)
	return list.Items, err
}
