package autoscale

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/lru"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/compat"
	"github.com/kerf-sh/kerf/internal/translate"
	"github.com/kerf-sh/kerf/scheduler/internal/rules"
)

// maxReplacements bounds those that are remembered.
const maxReplacements = 4096

// A Replacement is the pod that a controller would make in place of a bound one. Its Object is a Pod.
type Replacement struct {
	allocator.Pod
	// movable is the pod's own word, or nil. byDefault holds where its queue says nothing either.
	movable   *bool
	byDefault bool
}

// Replacements returns a Settings.Replacement. It reads each version of a pod once, since the scheduler forgets what a pod asked for once that is bound.
func Replacements(client kubernetes.Interface, dialects compat.Options) func(context.Context, *corev1.Pod) *Replacement {
	known := lru.New(maxReplacements)
	return func(ctx context.Context, bound *corev1.Pod) *Replacement {
		key := string(bound.UID) + bound.ResourceVersion
		if replacement, found := known.Get(key); found {
			return replacement.(*Replacement)
		}
		pod, err := client.CoreV1().Pods(bound.Namespace).Get(ctx, bound.Name, metav1.GetOptions{})
		if err != nil || pod.UID != bound.UID {
			return nil
		}
		replacement := replacementOf(pod, dialects)
		if name := translate.JobOf(pod); name != "" && replacement != nil {
			job, err := client.BatchV1().Jobs(pod.Namespace).Get(ctx, name, metav1.GetOptions{})
			if err != nil {
				return nil
			}
			// Any of its other pods may be evicted too.
			if translate.CheckReplaces(job, translate.IndexFailures(pod), max(int(job.Status.Active)-1, 0)) != nil {
				replacement = nil
			}
		}
		known.Add(key, replacement)
		return replacement
	}
}

func replacementOf(bound *corev1.Pod, dialects compat.Options) *Replacement {
	translated, err := dialects.Translate(translate.Unbound(bound))
	pod := cmp.Or(translated, translate.Unbound(bound))
	if err != nil || pod.Spec.SchedulerName != api.SchedulerName || translate.Mobility(pod) == allocator.Fixed {
		return nil
	}
	spec, err := translate.Waiting(pod)
	if err != nil {
		return nil
	}
	spec.Object = Pod{rules.Slim(pod), rules.NeededFeatures(pod)}
	movable, _ := api.ParseMovable(pod.Annotations) // Mobility has read it.
	// A service loses little by a restart, and a Job all that it has done.
	return &Replacement{spec, movable, translate.JobOf(pod) == ""}
}

// mayRestart goes by the pod's word, or else that of the nearest queue which has one.
func (t *trial) mayRestart(pod *allocator.Pod, replacement *Replacement) bool {
	if replacement == nil || t.allocator.Protected(pod.ID) {
		return false
	}
	movable := replacement.movable
	for _, queue := range t.lineage(pod.Queue) {
		movable = cmp.Or(movable, t.queues[queue].Movable)
	}
	return *cmp.Or(movable, &replacement.byDefault)
}
