package cluster

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/internal/kueue"
)

// ListKueue lists one of Kueue's resources in a namespace, or in all. The error is NotFound where Kueue is not installed.
func ListKueue[T any](ctx context.Context, c *Client, namespace, resource string) ([]T, error) {
	return List[T](ctx, c, "/apis/"+kueue.APIVersion, namespace, resource, metav1.ListOptions{})
}
