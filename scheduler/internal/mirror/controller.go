package mirror

import (
	"context"
	"fmt"
	"hash/crc32"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// A step brings one mirror up to date, and may ask to be run again after a while.
type step func(ctx context.Context, key client.ObjectKey) (again time.Duration, err error)

// control runs a controller until the context ends. Unlike the manager's own, it can be stopped when a CRD goes.
func (m *mirrors) control(ctx context.Context, name string, run step, sources ...source.Source) error {
	control, err := controller.NewUnmanaged(name, controller.Options{
		SkipNameValidation: new(true), MaxConcurrentReconciles: 4, Logger: m.manager.GetLogger(),
		Reconciler: reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
			again, err := run(ctx, request.NamespacedName)
			if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
				return reconcile.Result{RequeueAfter: 200 * time.Millisecond}, nil // The cache is a moment behind.
			} else if err != nil {
				return reconcile.Result{}, err
			}
			return reconcile.Result{RequeueAfter: again}, nil
		}),
	})
	if err != nil {
		return err
	}
	for _, each := range sources {
		if err := control.Watch(each); err != nil {
			return err
		}
	}
	if err := control.Start(ctx); ctx.Err() == nil {
		return err
	}
	return nil
}

// enqueue handles an object by the key of its mirror, which is nameless if it has none.
func enqueue(keyOf func(client.Object) client.ObjectKey) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []reconcile.Request {
		if key := keyOf(object); key.Name != "" {
			return []reconcile.Request{{NamespacedName: key}}
		}
		return nil
	})
}

func (m *mirrors) watch(kind client.Object, keyOf func(client.Object) client.ObjectKey) source.Source {
	return source.Kind(m.manager.GetCache(), kind, enqueue(keyOf))
}

// warn tells the owner of a foreign object what Kerf does not honour.
func (m *mirrors) warn(about runtime.Object, warnings ...string) {
	for _, warning := range warnings {
		// Events with one action are folded into a series, so each warning needs its own.
		m.events.Eventf(about, nil, corev1.EventTypeWarning, "NotHonoured", actionFor(warning), "%.1000s", warning)
	}
}

func actionFor(warning string) string {
	return fmt.Sprintf("Translate-%08x", crc32.ChecksumIEEE([]byte(warning)))
}
