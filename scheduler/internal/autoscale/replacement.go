package autoscale

import (
	"cmp"
	"context"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/lru"
	"k8s.io/utils/ptr"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/compat"
	"github.com/kerf-sh/kerf/internal/translate"
	"github.com/kerf-sh/kerf/scheduler/internal/rules"
)

const (
	// maxReplacements bounds the cache of Replacements.
	maxReplacements = 4096
	rereadJobsAfter = 30 * time.Second
)

// A Replacement is the pod that a controller would make in place of a bound one. Its Object is a Pod.
type Replacement struct {
	allocator.Pod
	// movable is the pod's annotation, or nil.
	movable *bool
	// job names its controller if that is a Job, and indexFailures is how often its index there has failed before.
	job           string
	indexFailures int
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
	return &Replacement{spec, movable, translate.JobOf(pod), translate.IndexFailures(pod)}
}

// mayRestart goes by the pod's annotation, or else by the nearest queue that sets movable.
func (t *trial) mayRestart(ctx context.Context, pod *allocator.Pod, replacement *Replacement) bool {
	if replacement == nil || t.allocator.Protected(pod.ID) {
		return false
	}
	movable := replacement.movable
	for _, queue := range t.lineage(pod.Queue) {
		movable = cmp.Or(movable, t.queues[queue].Movable)
	}
	// A service loses little by a restart, and a Job all that it has done.
	if replacement.job == "" {
		return ptr.Deref(movable, true)
	}
	return ptr.Deref(movable, false) && t.jobReplaces(ctx, pod, replacement)
}

// jobs holds the Jobs that have been read since a time, by namespace and name.
type jobs struct {
	since time.Time
	known map[types.NamespacedName]*batchv1.Job
}

// Jobs returns a Settings.Job that asks the API server.
func Jobs(client kubernetes.Interface) func(ctx context.Context, namespace, name string) *batchv1.Job {
	return func(ctx context.Context, namespace, name string) *batchv1.Job {
		job, err := client.BatchV1().Jobs(namespace).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return nil
		}
		return job
	}
}

// jobReplaces reports whether the pod's Job would survive its eviction. That changes as the Job's other pods fail.
func (t *trial) jobReplaces(ctx context.Context, pod *allocator.Pod, replacement *Replacement) bool {
	if t.cluster.Now.Sub(t.jobs.since) >= rereadJobsAfter {
		t.jobs = jobs{t.cluster.Now, map[types.NamespacedName]*batchv1.Job{}}
	}
	key := types.NamespacedName{Namespace: pod.Namespace, Name: replacement.job}
	job, known := t.jobs.known[key]
	if !known {
		job = t.Job(ctx, key.Namespace, key.Name)
		t.jobs.known[key] = job
	}
	// Any of its other pods may be evicted too.
	return job != nil && translate.CheckReplaces(job, replacement.indexFailures, max(int(job.Status.Active)-1, 0)) == nil
}
