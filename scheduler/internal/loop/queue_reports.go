package loop

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/scheduler/internal/queuereport"
)

// stateForTenants copies what their QueueReports are made from.
func (l *Loop) stateForTenants() queuereport.State {
	state := queuereport.State{
		Queues: l.allocator.Summary().Queues, Lines: l.allocator.Lines(), Rooms: l.allocator.Rooms(),
		Bound: map[queuereport.Use]struct{}{}, Pods: len(l.entries),
		Object: func(name string) *v1alpha1.Queue {
			object, _ := decoded[v1alpha1.Queue](l.objects, queueKind, name) // The status says what is wrong with it.
			return object
		},
	}
	for _, e := range l.entries {
		if e.digest.Queued && e.digest.Pending == nil {
			state.Bound[queuereport.Use{Namespace: e.digest.Namespace, Queue: e.digest.Allocation.Queue}] = struct{}{}
		}
	}
	for _, item := range l.objects.stores[namespaceKind].List() {
		state.Namespaces = append(state.Namespaces, item.(*corev1.Namespace))
	}
	return state
}
