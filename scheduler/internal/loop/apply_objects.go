package loop

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/klog/v2"

	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/internal/translate"
)

// applyObject passes a change on to the allocator only if it is a real one, since each wakes waiting pods.
func (l *Loop) applyObject(ctx context.Context, o object) {
	switch o.kind {
	case nodeKind:
		l.applyNode(ctx, o.key)
	case namespaceKind:
		l.applyRights(o.key)
		for _, e := range slices.Collect(maps.Keys(l.byNamespace[o.key])) {
			l.offer(e)
		}
		l.allocator.Reconsider()
	case groupKind:
		l.applyGroup(o.key)
	case queueKind:
		l.applyQueue(o.key)
	case priorityClassKind:
		l.applyDefaultPriority()
		for _, key := range l.objects.stores[groupKind].ListKeys() {
			l.applyGroup(key)
		}
	case claimKind:
		l.applyClaim(o.key)
	case idleReportKind:
		l.applyIdleReport(o.key)
	case sliceKind:
		l.claims.SlicesChanged()
		l.allocator.Reconsider()
	case ruleKind:
		l.allocator.Reconsider()
		// The volume plugin has a cache of its own, which may hear of the change after this one.
		l.inbox.doAfter(time.Second, l.allocator.Reconsider)
	}
}

func (l *Loop) applyNode(ctx context.Context, name string) {
	node := cached[corev1.Node](l.objects, nodeKind, name)
	if node == nil {
		delete(l.nodes, name)
		delete(l.unknownCordons, name)
		l.rules.RemoveNode(name)
		l.allocator.RemoveNode(name)
		return
	}
	l.warnOfUnknownCordons(node)
	spec := translate.Node(node, l.LocalityLabels)
	if rulesChanged := l.rules.SetNode(node); !rulesChanged && reflect.DeepEqual(spec, l.nodes[name]) {
		return
	}
	if spec.Closed != "" && spec.Closed != l.nodes[name].Closed {
		klog.FromContext(ctx).Info("A node is closed to new grants", "node", name, "reason", "it "+spec.Closed)
	}
	l.nodes[name] = spec
	l.allocator.SetNode(spec)
}

// decoded returns one of Kerf's own objects, or nil. With an error, as much as could be read is there.
func decoded[T any](o *objects, kind objectKind, key string) (*T, error) {
	raw := cached[unstructured.Unstructured](o, kind, key)
	if raw == nil {
		return nil, nil
	}
	typed := new(T)
	return typed, runtime.DefaultUnstructuredConverter.FromUnstructured(raw.Object, typed)
}

func (l *Loop) applyGroup(key string) {
	object, err := decoded[v1alpha1.PodGroup](l.objects, groupKind, key)
	if object == nil {
		delete(l.groups, key)
		l.allocator.RemoveGroup(key)
		return
	}
	class := cached[schedulingv1.PriorityClass](l.objects, priorityClassKind, object.Spec.PriorityClassName)
	group := translate.Group(object, class)
	if l.tenants.Group(&group, object.Namespace, class); err != nil {
		group.Problem = err.Error()
	}
	// Attempts and Failure come from the status, which only echoes the allocator, so they are left out of the comparison.
	known := l.groups[key]
	known.Attempts, known.Failure = group.Attempts, group.Failure
	if !reflect.DeepEqual(group, known) {
		l.groups[key] = group
		l.allocator.SetGroup(group)
	}
}

func (l *Loop) applyQueue(name string) {
	defer l.requeueAdopted(l.queues[name], name)
	object, err := decoded[v1alpha1.Queue](l.objects, queueKind, name)
	if object == nil {
		delete(l.queues, name)
		l.allocator.RemoveQueue(name)
		return
	}
	queue := translate.Queue(object)
	if err != nil {
		queue.Problem = err.Error()
	}
	if !reflect.DeepEqual(queue, l.queues[name]) {
		l.queues[name] = queue
		l.allocator.SetQueue(queue)
	}
}
