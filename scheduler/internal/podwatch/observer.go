package podwatch

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// An Observer sees each pod whole and at once, where Changes folds a short pod's start and end into nothing. It must not block.
type Observer interface {
	// Saw is given a version of a pod, which is its last if it is gone.
	Saw(pod *corev1.Pod, gone bool)
	// Listed follows the pods of a whole list, and can say which of the unfinished ones it had.
	Listed(has func(types.UID) bool)
}

// Tell sets the watch's one observer. Call it before Run.
func (w *Watch) Tell(observer Observer) { w.source.observer = observer }

func (s source) tell(pod *corev1.Pod, gone bool) {
	if s.observer != nil {
		s.observer.Saw(pod, gone)
	}
}
