package mirror

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/kerf-sh/kerf/internal/compat"
)

func metaFor(key client.ObjectKey, source string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Labels: map[string]string{compat.LabelMirrorOf: source}}
}

func isMirrorOf(object client.Object, source string) bool {
	return object.GetLabels()[compat.LabelMirrorOf] == source
}

// put makes or updates a mirror, and leaves its present state in the argument.
// An object of the same name that is not this source's mirror is the user's own, and is left as it is.
func (m *mirrors) put(ctx context.Context, mirror client.Object, source string, fill func()) (changed bool, err error) {
	labels := mirror.GetLabels()
	mirror.SetLabels(nil)
	result, err := controllerutil.CreateOrUpdate(ctx, m.client, mirror, func() error {
		if mirror.GetResourceVersion() == "" {
			mirror.SetLabels(labels)
		}
		if isMirrorOf(mirror, source) {
			fill()
		}
		return nil
	})
	return result != controllerutil.OperationResultNone, err
}

// drop deletes the source's mirror, if there is one. Kind is an empty object.
func (m *mirrors) drop(ctx context.Context, key client.ObjectKey, kind client.Object, source string) error {
	if err := m.client.Get(ctx, key, kind); err != nil || !isMirrorOf(kind, source) {
		return client.IgnoreNotFound(err)
	}
	return client.IgnoreNotFound(m.client.Delete(ctx, kind, client.Preconditions{ResourceVersion: new(kind.GetResourceVersion())}))
}

// writeStatus sets these fields of a foreign object's status, unless it has them already.
func (f *follower) writeStatus(ctx context.Context, foreign *unstructured.Unstructured, fields map[string]any) error {
	changed := foreign.DeepCopy()
	for name, value := range fields {
		if err := unstructured.SetNestedField(changed.Object, value, "status", name); err != nil {
			return err
		}
	}
	if patch, err := client.MergeFrom(foreign).Data(changed); err != nil || string(patch) == "{}" {
		return err
	}
	// The lock turns a write that rests on a stale status into a conflict.
	patch, err := client.MergeFromWithOptions(foreign, client.MergeFromWithOptimisticLock{}).Data(changed)
	if err != nil {
		return err
	}
	var subresource []string
	if f.hasStatus {
		subresource = []string{"status"}
	}
	_, err = f.dynamic.Resource(f.resource()).Namespace(foreign.GetNamespace()).
		Patch(ctx, foreign.GetName(), types.MergePatchType, patch, metav1.PatchOptions{}, subresource...)
	return client.IgnoreNotFound(err)
}
