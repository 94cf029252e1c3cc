package podwatch

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/internal/translate"
	"github.com/kerf-sh/kerf/scheduler/internal/rules"
)

// Mobile is what matters only of a bound pod that might be moved.
type Mobile struct {
	NodeFeatures []string
	// Job names its controller if that is a Job, and IndexFailures is how often its index there has failed before.
	Job           string
	IndexFailures int
}

// ExpectMovableQueues is for when a queue is first seen to be movable. Until then, only the pods that say so themselves
// have the larger digest that a move needs.
func (w *Watch) ExpectMovableQueues() {
	if !w.source.movableQueues.Swap(true) {
		w.Relist()
	}
}

// digest makes a pod's Digest. For a bound pod that might be moved, it adds what the replacement would need.
func (s source) digest(pod *corev1.Pod) *Digest {
	d := digest(pod, s.dialects)
	if d == nil || pod.Spec.NodeName == "" || !d.Queued {
		return d
	}
	d.NotMovable = translate.CheckMovable(pod)
	if mobility := translate.Mobility(pod); mobility == allocator.Movable || s.movableQueues.Load() {
		translate.MakeMobile(&d.Allocation, pod, mobility, s.dialects)
	}
	if d.Allocation.Mobility != allocator.Fixed {
		rules.KeepPlacement(d.Pod, pod)
		d.Mobile = &Mobile{NodeFeatures: rules.NeededFeatures(pod), Job: translate.JobOf(pod), IndexFailures: translate.IndexFailures(pod)}
	}
	return d
}
