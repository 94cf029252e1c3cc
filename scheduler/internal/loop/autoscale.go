package loop

import (
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/scheduler/internal/autoscale"
)

// Autoscaling holds the settings of the support for autoscalers, which is off without a Template.
type Autoscaling struct {
	Template types.NamespacedName
	Timeout  time.Duration
}

// autoscaling joins the loop to an autoscale.Controller, which runs beside it.
type autoscaling struct {
	controller *autoscale.Controller
	changed    chan struct{}
	// notes belongs to the loop's goroutine.
	notes map[string]autoscale.Note
}

func (l *Loop) setUpAutoscaling(ctx context.Context) error {
	if l.Autoscaling.Template.Name == "" {
		return nil
	}
	settings := autoscale.Settings{
		Allocator: l.Allocator, LocalityLabels: l.LocalityLabels, Timeout: l.Autoscaling.Timeout,
		Replacement: autoscale.Replacements(l.Client, l.Dialects), Job: autoscale.Jobs(l.Client),
	}
	settings.Allocator.Quotas = l.objects.quotas
	planner, err := autoscale.NewPlanner(ctx, l.Client, l.objects.builtIn, settings)
	if err != nil {
		return err
	}
	informer := l.objects.custom.ForResource(v1alpha1.NodeTypeResource).Informer()
	l.autoscaling = &autoscaling{changed: make(chan struct{}, 1)}
	l.autoscaling.controller = &autoscale.Controller{
		Client: l.Client, Planner: planner, Template: l.Autoscaling.Template, Changed: l.autoscaling.changed, Leads: l.Lease.Held,
		Read: func(ctx context.Context) (*autoscale.Cluster, error) {
			return askLoop(ctx, l, func() *autoscale.Cluster { return l.clusterToScale(informer.GetStore()) })
		},
		Tell: func(notes map[string]autoscale.Note) { l.inbox.do(func() { l.takeNotes(notes) }) },
		Warn: func(kind *v1alpha1.NodeType, message string) {
			l.recordLater(reference("NodeType", kind), corev1.EventTypeWarning, "NotAskedFor", message)
		},
	}
	wake := func(any) { l.autoscaling.wake() }
	_, err = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: wake, DeleteFunc: wake, UpdateFunc: func(_, item any) { wake(item) }})
	return err
}

func (a *autoscaling) wake() {
	if a == nil {
		return
	}
	select {
	case a.changed <- struct{}{}:
	default:
	}
}

func (l *Loop) clusterToScale(nodeTypes cache.Store) *autoscale.Cluster {
	s := l.snapshot()
	cluster := &autoscale.Cluster{Now: s.header.Time, Snapshot: s.Snapshot, Queues: slices.Collect(maps.Values(s.queues))}
	for i := range s.Pods {
		digest := entryOf(&s.Pods[i].Pod).digest
		pod := autoscale.Pod{Pod: digest.Pod}
		if digest.Pending != nil {
			pod.NodeFeatures = digest.Pending.NodeFeatures
		}
		s.Pods[i].Object = pod
	}
	for _, node := range l.objects.stores[nodeKind].List() {
		cluster.Nodes = append(cluster.Nodes, node.(*corev1.Node))
	}
	for _, raw := range nodeTypes.List() {
		// The API server has checked it against the schema.
		if kind := new(v1alpha1.NodeType); runtime.DefaultUnstructuredConverter.FromUnstructured(raw.(*unstructured.Unstructured).Object, kind) == nil {
			cluster.Types = append(cluster.Types, kind)
		}
	}
	return cluster
}

// takeNotes explains again the pods whose note has changed.
func (l *Loop) takeNotes(notes map[string]autoscale.Note) {
	earlier := l.autoscaling.notes
	l.autoscaling.notes = notes
	for _, some := range []map[string]autoscale.Note{earlier, notes} {
		for id := range some {
			if e := l.entries[types.UID(id)]; e != nil && e.waiting != nil && e.reason != "" && earlier[id] != notes[id] {
				l.explain(e, e.told.reason, e.told.message)
			}
		}
	}
}

// reword keeps autoscalers from acting on a pod with cards, which they would misjudge, and adds what is being done for it.
func (a *autoscaling) reword(e *entry, reason, message string) (string, string) {
	if a == nil || reason != api.ReasonUnschedulable {
		return reason, message
	}
	note := a.notes[string(e.digest.UID)]
	switch {
	case note.OverLimit:
		return api.ReasonQueueLimit, note.Message
	case len(e.digest.Allocation.Asks) == 0:
		return reason, message
	case note.Message != "":
		message += "; " + note.Message
	}
	return api.ReasonNoRoom, message
}
