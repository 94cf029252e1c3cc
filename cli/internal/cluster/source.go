package cluster

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/pager"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
)

// A source is one kind of object, to be listed once or watched.
type source struct {
	part    Part
	client  rest.Interface
	example runtime.Object
	// namespace is empty for all.
	namespace string
	// labels selects among the objects.
	labels string
}

func (c *Client) sources(ctx context.Context) []source {
	core := c.Kube.CoreV1().RESTClient()
	return []source{
		{part: Nodes, client: core, example: &corev1.Node{}},
		source{part: Pods, client: core, example: &corev1.Pod{}}.narrowed(ctx, c.Namespace),
		source{part: Groups, client: c.kerf, example: &v1alpha1.PodGroup{}}.narrowed(ctx, c.Namespace),
		{part: Queues, client: c.kerf, example: &v1alpha1.Queue{}},
		source{part: Reports, client: c.kerf, example: &v1alpha1.QueueReport{}}.narrowed(ctx, c.Namespace),
		{part: Namespaces, client: core, example: &corev1.Namespace{}},
	}
}

func (c *Client) evictions(ctx context.Context) source {
	return source{part: Evictions, client: c.Kube.CoreV1().RESTClient(), example: &corev1.Event{}, labels: api.LabelEvictionCause}.narrowed(ctx, c.Namespace)
}

// narrowed keeps to one namespace if the user may not list all.
func (s source) narrowed(ctx context.Context, namespace string) source {
	if _, err := s.page(ctx, metav1.ListOptions{Limit: 1}); apierrors.IsForbidden(err) {
		s.namespace = namespace
	}
	return s
}

func (s source) request(options metav1.ListOptions) *rest.Request {
	options.LabelSelector = s.labels
	_, builtIn := s.example.(interface{ Marshal() ([]byte, error) })
	return s.client.Get().UseProtobufAsDefaultIfPreferred(builtIn).
		Namespace(s.namespace).Resource(string(s.part)).VersionedParams(&options, metav1.ParameterCodec)
}

func (s source) page(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	return s.request(options).Do(ctx).Get()
}

func (s source) list(ctx context.Context) ([]runtime.Object, error) {
	var objects []runtime.Object
	err := pager.New(s.page).EachListItem(ctx, metav1.ListOptions{}, func(object runtime.Object) error {
		trim(object)
		objects = append(objects, object)
		return nil
	})
	return objects, err
}

// listWatch calls watching whenever a watch has begun, or has failed to.
func (s source) listWatch(watching func(error)) *cache.ListWatch {
	return &cache.ListWatch{
		ListWithContextFunc: s.page,
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.Watch = true
			events, err := s.request(options).Watch(ctx)
			watching(err)
			return events, err
		},
	}
}

// trim drops the bulkiest fields that nothing reads.
func trim(object any) {
	if object, ok := object.(metav1.Object); ok {
		object.SetManagedFields(nil)
		delete(object.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	}
	if node, ok := object.(*corev1.Node); ok {
		node.Status.Images = nil
	}
}

// gaps says what is missing after a list that ended in err, which may be nil.
func (s source) gaps(err error) []Gap {
	gap := Gap{Part: s.part, Forbidden: err == nil || apierrors.IsForbidden(err)}
	switch {
	case err == nil && (s.namespace == "" || s.part == Reports):
		return nil
	case err == nil:
		gap.Except, gap.Message = s.namespace, fmt.Sprintf("you may list %s only in namespace %s", s.part, s.namespace)
	case gap.Forbidden && s.namespace != "":
		gap.Message = fmt.Sprintf("you may not list %s in namespace %s", s.part, s.namespace)
	case gap.Forbidden:
		gap.Message = fmt.Sprintf("you may not list %s", s.part)
	case apierrors.IsNotFound(err):
		gap.Message = fmt.Sprintf("the cluster has no %s.%s resource: Kerf's CRDs are not installed", s.part, v1alpha1.GroupVersion.Group)
	default:
		gap.Message = fmt.Sprintf("cannot list %s: %s", s.part, Cause(err))
	}
	return []Gap{gap}
}
