package review

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/spelling"
	"github.com/kerf-sh/kerf/internal/workloads"
)

func usersAnnotations() []string {
	return []string{
		api.AnnotationPolicy, api.AnnotationCardModels, api.AnnotationAvoidCardModels, api.AnnotationCardUUIDs,
		api.AnnotationAvoidCardUUIDs, api.AnnotationMinMember, api.AnnotationStrictCores, api.AnnotationIsolation,
		api.AnnotationTopologyRequired, api.AnnotationTopologyPreferred, api.AnnotationMinResources, api.AnnotationMovable, api.AnnotationPreemptible,
	}
}

// podAnnotations adds those that Kerf writes.
func podAnnotations() []string {
	return append(usersAnnotations(), api.AnnotationMemoryPercentages, api.AnnotationGrant, api.AnnotationFence)
}

// checkKeys refuses one of Kerf's keys in a place where it would do nothing. An unknown key gets only
// a warning, since a later release may know it.
func checkKeys(pod *corev1.Pod) (warnings []string, err error) {
	for container := range api.Containers(pod) {
		for _, list := range []corev1.ResourceList{container.Resources.Limits, container.Resources.Requests} {
			for name := range list {
				if strings.HasPrefix(string(name), "kerf.") && !strings.HasPrefix(string(name), api.Prefix) {
					return nil, fmt.Errorf("container %q: %w", container.Name, spelling.Unknown("resource", name, api.Resources()))
				}
			}
		}
	}
	known := slices.Concat(workloads.Labels(), podAnnotations())
	for _, key := range slices.Concat(slices.Sorted(maps.Keys(pod.Labels)), slices.Sorted(maps.Keys(pod.Annotations))) {
		_, isLabel := pod.Labels[key]
		_, isAnnotation := pod.Annotations[key]
		switch {
		case !strings.HasPrefix(key, api.Prefix):
		case slices.Contains(workloads.Labels(), key) && !isLabel:
			return nil, fmt.Errorf("%s is a label, not an annotation: move it to metadata.labels", key)
		case slices.Contains(podAnnotations(), key) && !isAnnotation:
			return nil, fmt.Errorf("%s is an annotation, not a label: move it to metadata.annotations", key)
		case slices.Contains(api.Resources(), corev1.ResourceName(key)):
			return nil, fmt.Errorf("%s is a resource: move it to a container's resources.limits", key)
		case !slices.Contains(known, key):
			warnings = append(warnings, unknownKey(key))
		}
	}
	return warnings, nil
}

func unknownKey(key string) string {
	if near, ok := spelling.Near(key, slices.Concat(workloads.Labels(), usersAnnotations())); ok {
		return fmt.Sprintf("%s means nothing to Kerf: did you mean %s?", key, near)
	}
	return key + " means nothing to Kerf"
}
