package served

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kerf-sh/kerf/deviceplugin/internal/cluster"
	"github.com/kerf-sh/kerf/internal/limiter"
)

// Sweep removes the records and the limiter's files of pods that are gone or finished.
func (r *Records) Sweep(ctx context.Context, view *cluster.View, store limiter.Store) error {
	stored, err := store.Pods()
	if err != nil {
		return err
	}
	ended := sets.New(stored...)
	for _, record := range r.All() {
		ended.Insert(record.PodUID)
	}
	spare := func(live []*corev1.Pod) {
		for _, pod := range live {
			ended.Delete(pod.UID)
		}
	}
	if spare(view.Pods()); len(ended) == 0 {
		return nil
	}
	// The cache may not yet have heard of a pod that was served a moment ago.
	live, err := view.FreshPods(ctx)
	if err != nil {
		return err
	}
	spare(live)
	for pod := range ended {
		err = errors.Join(err, store.Remove(pod), r.Remove(pod))
	}
	return err
}
