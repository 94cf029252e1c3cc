// Package surroundings looks up what a foreign manifest leaves to the objects around it:
// its controller, its namespace, that namespace's quotas, and Kueue's queues.
package surroundings

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/compat"
	"github.com/kerf-sh/kerf/internal/workloads"
)

// A Reader answers from the API server, or from a cache where the objects are few.
type Reader struct {
	Dialects     compat.Options
	Kinds        workloads.Table
	Cached, Live client.Reader
	// Kueue says that Kueue admits the work that Kerf places. Only then is Inventories set.
	Kueue       bool
	Inventories *Inventories
}

// Inherited returns the annotations of a pod's controller over those of its namespace, or for KAI what its topmost owner says.
func (r Reader) Inherited(ctx context.Context, pod *corev1.Pod) (map[string]string, error) {
	if r.Dialects.ReadsTopOwner(pod) {
		owners, err := r.owners(ctx, pod)
		if len(owners) == 0 {
			return nil, err
		}
		return r.Kinds.ForKAI(owners[len(owners)-1], r.Dialects)
	}
	if !r.Dialects.Inherits(pod) {
		return nil, nil
	}
	namespace, err := r.namespace(ctx, pod.Namespace)
	if err != nil {
		return nil, err
	}
	inherited := map[string]string{}
	maps.Copy(inherited, namespace.Annotations)

	owner := metav1.GetControllerOf(pod)
	readable := []string{"apps/v1/ReplicaSet", "apps/v1/StatefulSet", "apps/v1/DaemonSet", "batch/v1/Job"}
	if owner == nil || !slices.Contains(readable, owner.APIVersion+"/"+owner.Kind) {
		return inherited, nil
	}
	controller := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: owner.APIVersion, Kind: owner.Kind}}
	if err := r.Live.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: owner.Name}, controller); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading %s %s: %w", owner.Kind, owner.Name, err)
	}
	maps.Copy(inherited, controller.Annotations)
	return inherited, nil
}

// Queues are the queues that a namespace can have.
type Queues struct {
	// Labelled is the one that its operator chose, and Annotated the one chosen in Volcano's words.
	Labelled, Annotated string
	// Quota stands in for the ResourceQuotas named in Sources.
	Quota   string
	Sources []string
}

// QueuesOf returns the namespace's queues.
func (r Reader) QueuesOf(ctx context.Context, name string) (Queues, error) {
	if !r.Dialects.RenamesResourcesIn(name) {
		return Queues{}, nil
	}
	namespace, err := r.namespace(ctx, name)
	if err != nil {
		return Queues{}, err
	}
	var quotas corev1.ResourceQuotaList
	if err := r.Cached.List(ctx, &quotas, client.InNamespace(name)); err != nil {
		return Queues{}, fmt.Errorf("listing ResourceQuotas: %w", err)
	}
	queue, sources := r.Dialects.QuotaQueue(name, quotas.Items)
	queues := Queues{Labelled: namespace.Labels[api.LabelQueue], Annotated: compat.VolcanoQueueIn(namespace.Annotations), Sources: sources}
	if len(sources) > 0 {
		queues.Quota = queue.Name
	}
	return queues, nil
}

// Fallback returns the queue to name for work that names none, or "" to leave it to the namespace's label.
func (q Queues) Fallback(dialectDefault string) string {
	switch {
	case q.Labelled != "":
		return ""
	case q.Quota != "":
		return q.Quota
	}
	return dialectDefault
}

// Escapes warns if work in the named queue, or in the namespace's if it names none, is outside the quotas.
func (q Queues) Escapes(named string) []string {
	if q.Quota == "" || cmp.Or(named, q.Labelled) == q.Quota {
		return nil
	}
	return []string{fmt.Sprintf("the GPU limits of ResourceQuota %s bind through the queue %s; this is in %s, whose limits apply instead",
		strings.Join(q.Sources, ", "), q.Quota, cmp.Or(named, q.Labelled))}
}

// namespace asks the API server for one that is too new for the cache.
func (r Reader) namespace(ctx context.Context, name string) (*corev1.Namespace, error) {
	namespace, key := &corev1.Namespace{}, client.ObjectKey{Name: name}
	if r.Cached.Get(ctx, key, namespace) == nil {
		return namespace, nil
	}
	if err := r.Live.Get(ctx, key, namespace); err != nil {
		return nil, fmt.Errorf("reading the namespace: %w", err)
	}
	return namespace, nil
}
