package model

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/internal/compat"
	"github.com/kerf-sh/kerf/internal/translate"
)

// NewMoving is New for an allocator that moves pods, as if every job had waited long enough. It holds the snapshot's groups too.
// The Object of each pod is the snapshot's.
func NewMoving(snapshot *cluster.Snapshot, config allocator.Config, mobility func(*corev1.Pod) allocator.Mobility, now time.Time) (*Model, error) {
	config.Moves.After = 0
	// Pods with one filter share their work, and those of one controller nearly always have the same.
	filters := map[string]*nodeFilter{}
	m, err := build(snapshot, config, now, func(m *Model, spec *allocator.Pod, pod *corev1.Pod) {
		if translate.MakeMobile(spec, pod, mobility(pod), compat.Options{Dialects: compat.Dialects()}); spec.Mobility != allocator.Fixed {
			filter := newNodeFilter(translate.Unbound(pod), m.nodes)
			if !filter.sameAs(filters[spec.Run]) {
				filters[spec.Run] = filter
			}
			spec.Filter = filters[spec.Run]
		}
		spec.Object = pod
	})
	if err != nil {
		return nil, err
	}
	for _, object := range snapshot.Groups {
		group := m.Group(object)
		group.Eviction = translate.Group(object, &schedulingv1.PriorityClass{}).Eviction
		m.SetGroup(group)
	}
	return m, nil
}

// AddWaiting adds a pod that waits for Kerf, and reports false if its request is invalid.
func (m *Model) AddWaiting(pod *corev1.Pod) bool {
	spec, err := Waiting(pod)
	if err == nil {
		// The API server's clock may be ahead of this one.
		if m.Complete(&spec, pod); spec.Created.After(m.now) {
			spec.Created = m.now
		}
		spec.Object = pod
		m.SetPod(spec)
	}
	return err == nil
}

// Waiting describes an unbound pod as admission would leave it.
func Waiting(pod *corev1.Pod) (allocator.Pod, error) {
	plain := pod.DeepCopy()
	if err := api.Normalize(plain); err != nil {
		return allocator.Pod{}, err
	}
	return translate.Waiting(plain)
}
