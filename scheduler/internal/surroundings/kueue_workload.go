package surroundings

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/kueue"
)

// RequestsOf translates a pod, and returns what it then asks for. That is nothing if it will be refused.
func (r Reader) RequestsOf(pod *corev1.Pod) []api.Request {
	if _, err := r.Dialects.Pod(pod, nil); err != nil {
		return nil
	}
	requests, _ := api.ParseRequests(pod)
	return requests
}

// PlainPodsOf returns the annotations of the pods that own a Workload, by pod set. Kueue copies only their specs,
// and a percentage or a choice of model is not in there.
func (r Reader) PlainPodsOf(ctx context.Context, namespace string, workload *kueue.Workload) (map[string][]map[string]string, error) {
	owners := map[types.UID]bool{}
	for _, owner := range workload.OwnerReferences {
		if owner.APIVersion == "v1" && owner.Kind == "Pod" {
			owners[owner.UID] = true
		}
	}
	if len(owners) == 0 || len(workload.Spec.PodSets) == 0 {
		return nil, nil
	}
	options := []client.ListOption{client.InNamespace(namespace), client.HasLabels{kueue.LabelManaged}}
	if len(workload.OwnerReferences) == 1 {
		options = append(options, client.MatchingFields{metav1.ObjectNameField: workload.OwnerReferences[0].Name})
	}
	pods := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "PodList"}}
	if err := r.Live.List(ctx, pods, options...); err != nil {
		return nil, fmt.Errorf("listing the Workload's pods: %w", err)
	}
	sets := map[string][]map[string]string{}
	for _, pod := range pods.Items {
		set := pod.Annotations[kueue.AnnotationRole]
		if len(workload.Spec.PodSets) == 1 {
			set = workload.Spec.PodSets[0].Name
		}
		// Only Kerf's own are kept, so that like pods are counted once.
		maps.DeleteFunc(pod.Annotations, func(key, _ string) bool { return !strings.HasPrefix(key, api.Prefix) })
		if owners[pod.UID] && !slices.ContainsFunc(sets[set], func(other map[string]string) bool { return maps.Equal(other, pod.Annotations) }) {
			sets[set] = append(sets[set], pod.Annotations)
		}
	}
	return sets, nil
}

// OverheadOf returns the overhead that a pod of this spec will have.
func (r Reader) OverheadOf(ctx context.Context, spec *corev1.PodSpec) (corev1.ResourceList, error) {
	if len(spec.Overhead) > 0 || spec.RuntimeClassName == nil || *spec.RuntimeClassName == "" {
		return spec.Overhead, nil
	}
	class := &nodev1.RuntimeClass{}
	if err := r.Live.Get(ctx, client.ObjectKey{Name: *spec.RuntimeClassName}, class); err != nil || class.Overhead == nil {
		return nil, client.IgnoreNotFound(err)
	}
	return class.Overhead.PodFixed, nil
}

// flavorsOf returns the flavors in which a LocalQueue has GPU memory.
func (r Reader) flavorsOf(ctx context.Context, namespace, queue string) ([]kueue.ResourceFlavor, error) {
	local, err := readKueue[kueue.LocalQueue](ctx, r.Live, "LocalQueue", client.ObjectKey{Namespace: namespace, Name: queue})
	if err != nil {
		return nil, err
	}
	cluster, err := readKueue[kueue.ClusterQueue](ctx, r.Live, "ClusterQueue", client.ObjectKey{Name: local.Spec.ClusterQueue})
	if err != nil {
		return nil, err
	}
	var flavors []kueue.ResourceFlavor
	for name := range cluster.Quotas(api.ResourceMemory) {
		flavor, err := readKueue[kueue.ResourceFlavor](ctx, r.Live, "ResourceFlavor", client.ObjectKey{Name: name})
		if err != nil {
			return nil, err
		}
		flavors = append(flavors, flavor)
	}
	return flavors, nil
}

// readKueue returns an empty object for one that is missing. Kueue itself says so on the Workload.
func readKueue[T any](ctx context.Context, reader client.Reader, kind string, key client.ObjectKey) (typed T, _ error) {
	if key.Name == "" {
		return typed, nil
	}
	object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": kueue.APIVersion, "kind": kind}}
	if err := reader.Get(ctx, key, object); client.IgnoreNotFound(err) != nil {
		return typed, fmt.Errorf("reading %s %s: %w", kind, key.Name, err)
	}
	text, err := object.MarshalJSON()
	if err == nil {
		err = json.Unmarshal(text, &typed)
	}
	return typed, err
}
