// Package model puts a snapshot of a cluster into the allocator's terms, so that commands get the scheduler's own answers.
package model

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/cli/internal/overview"
	"github.com/kerf-sh/kerf/internal/compat"
	"github.com/kerf-sh/kerf/internal/translate"
)

// A Model is an allocator that holds a snapshot's nodes, queues and bound pods.
type Model struct {
	*allocator.Allocator
	// Indices gives each card's index by its UUID.
	Indices map[string]int
	// Waiting counts the pods that wait for Kerf, which are left out.
	Waiting int

	snapshot *cluster.Snapshot
	nodes    map[string]*corev1.Node
	now      time.Time
}

// New returns a model whose clock stands still. It fails only for an unknown policy.
func New(snapshot *cluster.Snapshot, config allocator.Config, now time.Time) (*Model, error) {
	return build(snapshot, config, now, func(*Model, *allocator.Pod, *corev1.Pod) {})
}

// build lets complete change each bound pod before the allocator is given it.
func build(snapshot *cluster.Snapshot, config allocator.Config, now time.Time, complete func(*Model, *allocator.Pod, *corev1.Pod)) (*Model, error) {
	config.Now = func() time.Time { return now }
	a, err := allocator.New(config)
	if err != nil {
		return nil, err
	}
	m := &Model{Allocator: a, Indices: map[string]int{}, snapshot: snapshot, nodes: map[string]*corev1.Node{}, now: now}
	for _, node := range snapshot.Nodes {
		spec := translate.Node(node, translate.DefaultLocalityLabels())
		for _, card := range spec.Cards {
			m.Indices[card.UUID] = card.Index
		}
		m.nodes[node.Name] = node
		m.SetNode(spec)
	}
	for _, queue := range snapshot.Queues {
		m.SetQueue(translate.Queue(queue))
	}
	factors := overview.VolcanoFactors(snapshot.Pods)
	for _, pod := range snapshot.Pods {
		if pod.Spec.NodeName == "" {
			if overview.IsWaiting(pod) {
				m.Waiting++
			}
			continue
		}
		// Cards that another scheduler gave out are taken, whether or not Kerf is set to read its words.
		spec, queued := translate.Bound(pod, compat.Options{Dialects: compat.Dialects(), VolcanoMemoryFactor: factors[pod.Spec.NodeName]})
		if queued {
			m.resolveQueue(&spec)
		}
		if !api.Finished(pod) || spec.Succeeded {
			complete(m, &spec, pod)
			m.SetPod(spec)
		}
	}
	return m, nil
}

// Complete adds to what translate.Waiting made of a pod all that depends on the cluster.
func (m *Model) Complete(spec *allocator.Pod, pod *corev1.Pod) {
	spec.Filter = newNodeFilter(pod, m.nodes)
	m.resolveQueue(spec)
}

func (m *Model) resolveQueue(spec *allocator.Pod) {
	var labels map[string]string
	if namespace := cluster.Find(m.snapshot.Namespaces, "", spec.Namespace); namespace != nil {
		labels = namespace.Labels
	}
	translate.ResolveQueue(spec, labels)
}

// Group describes a PodGroup without its priority and its past, which have no bearing on room.
func (m *Model) Group(object *v1alpha1.PodGroup) allocator.Group {
	group := translate.Group(object, &schedulingv1.PriorityClass{})
	group.Created, group.Eviction, group.Patience, group.Attempts, group.Failure = m.now, nil, allocator.Patience{}, 0, ""
	return group
}
