package loop

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	policylisters "k8s.io/client-go/listers/policy/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/internal/autoscalers"
)

type objectKind int

const (
	nodeKind objectKind = iota
	namespaceKind
	groupKind
	queueKind
	priorityClassKind
	claimKind
	idleReportKind
	// sliceKind stands for every ResourceSlice. From here on, a change is announced with no key.
	sliceKind
	// ruleKind stands for volumes, disruption budgets and the like, which are read only when a pod is tried.
	ruleKind
)

// objects caches all that the scheduler reads, but pods.
type objects struct {
	builtIn informers.SharedInformerFactory
	// Kerf's own resources are cached untyped, so that one that does not decode cannot stop the list of the rest.
	custom  dynamicinformer.DynamicSharedInformerFactory
	stores  map[objectKind]cache.Store
	budgets policylisters.PodDisruptionBudgetLister
	quotas  quotas
	inbox   *inbox
}

func watchObjects(client kubernetes.Interface, dynamicClient dynamic.Interface, inbox *inbox) (*objects, error) {
	builtIn := informers.NewSharedInformerFactoryWithOptions(client, 0, informers.WithTransform(trim))
	custom := dynamicinformer.NewDynamicSharedInformerFactory(dynamicClient, 0)
	core, storage, budgets := builtIn.Core().V1(), builtIn.Storage().V1(), builtIn.Policy().V1().PodDisruptionBudgets()
	o := &objects{builtIn: builtIn, custom: custom, stores: map[objectKind]cache.Store{}, budgets: budgets.Lister(), inbox: inbox}
	o.quotas.lister = core.ResourceQuotas().Lister()
	var err error
	for kind, informer := range map[objectKind]cache.SharedIndexInformer{
		nodeKind:          core.Nodes().Informer(),
		namespaceKind:     core.Namespaces().Informer(),
		groupKind:         custom.ForResource(v1alpha1.PodGroupResource).Informer(),
		queueKind:         custom.ForResource(v1alpha1.QueueResource).Informer(),
		priorityClassKind: builtIn.Scheduling().V1().PriorityClasses().Informer(),
	} {
		o.stores[kind] = informer.GetStore()
		err = errors.Join(err, o.announce(informer, kind))
	}
	for _, informer := range []cache.SharedIndexInformer{
		budgets.Informer(), core.ResourceQuotas().Informer(), core.PersistentVolumes().Informer(), core.PersistentVolumeClaims().Informer(),
		storage.StorageClasses().Informer(), storage.CSINodes().Informer(), storage.CSIDrivers().Informer(),
		storage.CSIStorageCapacities().Informer(), storage.VolumeAttachments().Informer(),
	} {
		err = errors.Join(err, o.announce(informer, ruleKind))
	}
	return o, err
}

func (o *objects) announce(informer cache.SharedIndexInformer, kind objectKind) error {
	changed := func(item any) {
		key := ""
		if kind < sliceKind {
			key, _ = cache.DeletionHandlingMetaNamespaceKeyFunc(item)
		}
		o.inbox.changed(object{kind, key})
	}
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: changed, DeleteFunc: changed, UpdateFunc: func(_, item any) { changed(item) },
	})
	return err
}

func (o *objects) announceAll() {
	for kind, store := range o.stores {
		for _, key := range store.ListKeys() {
			o.inbox.changed(object{kind, key})
		}
	}
}

// start returns when the caches are full, or the context ends.
func (o *objects) start(ctx context.Context) {
	o.builtIn.StartWithContext(ctx)
	o.custom.Start(ctx.Done())
	o.builtIn.WaitForCacheSyncWithContext(ctx)
	o.custom.WaitForCacheSync(ctx.Done())
}

// Nodes returns the cached nodes, which must not be changed. It works on a standby too, from any goroutine.
func (l *Loop) Nodes() []*corev1.Node {
	nodes, _ := l.objects.builtIn.Core().V1().Nodes().Lister().List(labels.Everything()) // A cache's lists cannot fail.
	return nodes
}

// cached returns the object, or nil.
func cached[T any](o *objects, kind objectKind, key string) *T {
	item, _, _ := o.stores[kind].GetByKey(key) // A store's lookups cannot fail.
	typed, _ := item.(*T)
	return typed
}

// trim drops the bulk that nothing here reads.
func trim(item any) (any, error) {
	if node, ok := item.(*corev1.Node); ok {
		trimmed := &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: node.Name, UID: node.UID, ResourceVersion: node.ResourceVersion, Labels: node.Labels, DeletionTimestamp: node.DeletionTimestamp},
			Spec:       corev1.NodeSpec{Taints: node.Spec.Taints, Unschedulable: node.Spec.Unschedulable},
			Status:     corev1.NodeStatus{Allocatable: node.Status.Allocatable, DeclaredFeatures: node.Status.DeclaredFeatures},
		}
		for _, key := range []string{api.AnnotationCards, api.AnnotationCordonedCards, api.AnnotationKeptFor, autoscalers.KarpenterMark, autoscalers.ClusterAutoscalerMark} {
			if value, ok := node.Annotations[key]; ok {
				metav1.SetMetaDataAnnotation(&trimmed.ObjectMeta, key, value)
			}
		}
		for _, condition := range node.Status.Conditions {
			if condition.Type == corev1.NodeReady {
				trimmed.Status.Conditions = []corev1.NodeCondition{{Type: condition.Type, Status: condition.Status}}
			}
		}
		return trimmed, nil
	}
	if accessor, err := meta.Accessor(item); err == nil {
		accessor.SetManagedFields(nil)
	}
	return item, nil
}
