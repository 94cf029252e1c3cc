package podwatch

import (
	"context"
	"slices"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/kerf-sh/kerf/internal/compat"
)

const pageSize = 1000

type source struct {
	client   corev1client.PodInterface
	dialects compat.Options
	// observer may be nil.
	observer Observer
	// movableQueues says that some queue has been seen to be movable.
	movableQueues *atomic.Bool
}

// list reads consistently, and digests page by page so that whole pods are never all in memory.
func (s source) list(ctx context.Context, fieldSelector string) (digests []*Digest, version string, err error) {
	options := metav1.ListOptions{Limit: pageSize, FieldSelector: fieldSelector}
	for {
		page, err := s.client.List(ctx, options)
		if err != nil {
			return nil, "", err
		}
		for i := range page.Items {
			s.tell(&page.Items[i], false)
			if d := s.digest(&page.Items[i]); d != nil {
				digests = append(digests, d)
			}
		}
		if options.Continue = page.Continue; page.Continue == "" {
			return digests, page.ResourceVersion, nil
		}
	}
}

// ListPending asks the API server itself for the pods that wait for Kerf, and as of which resourceVersion.
func (w *Watch) ListPending(ctx context.Context) ([]*Digest, string, error) {
	digests, version, err := w.source.list(ctx, "spec.nodeName=")
	return slices.DeleteFunc(digests, func(d *Digest) bool { return d.Nominee }), version, err
}

func (s source) listWatch() cache.ListerWatcher {
	return pagedListWatch{&cache.ListWatch{
		WatchFuncWithContext: s.client.Watch,
		ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
			digests, version, err := s.list(ctx, "")
			list := &internalversion.List{ListMeta: metav1.ListMeta{ResourceVersion: version}}
			for _, d := range digests {
				list.Items = append(list.Items, d)
			}
			return list, err
		},
	}}
}

// pagedListWatch makes the reflector use the list above, and not a streamed one.
type pagedListWatch struct{ *cache.ListWatch }

func (pagedListWatch) IsWatchListSemanticsUnSupported() bool { return true }
