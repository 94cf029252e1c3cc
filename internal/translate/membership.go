package translate

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kerf-sh/kerf/api"
)

// replicaSetGroups starts the name of a group that is one ReplicaSet's pods.
const replicaSetGroups = "replicaset:"

// controllersGroup names the gang of a pod that has a minimum and no group label, or returns "".
// No label can hold a colon, so the name is no PodGroup's.
func controllersGroup(pod *corev1.Pod, minimum int) string {
	owner := metav1.GetControllerOfNoCopy(pod)
	switch {
	case owner == nil && minimum == 1 && pod.Annotations[api.AnnotationTopologyRequired]+pod.Annotations[api.AnnotationTopologyPreferred] != "":
		return "pod:" + pod.Name
	case owner == nil || minimum == 0:
		return ""
	}
	// Were each of a Deployment's ReplicaSets a gang, a rollout would wait for a few new pods, and they for the rest.
	if deployment, ok := strings.CutSuffix(owner.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]); ok && owner.Kind == "ReplicaSet" {
		return fmt.Sprintf("deployment:%s:%d", deployment, minimum)
	}
	// The UID tells a Job from an earlier one of its name.
	return fmt.Sprintf("%s:%s:%.8s", strings.ToLower(owner.Kind), owner.Name, owner.UID)
}

// grantedGroup returns the group of a pod whose grant names this one. An earlier release's grants name a Deployment's
// ReplicaSet, and their pods must be one gang with those that replace them.
func grantedGroup(pod *corev1.Pod, granted string, minimum int) string {
	if group := controllersGroup(pod, minimum); strings.HasPrefix(granted, replicaSetGroups) && strings.HasPrefix(group, "deployment:") {
		return group
	}
	return granted
}

// selfAffinity lists the node labels by which the pod must join pods with labels like its own.
func selfAffinity(pod *corev1.Pod) string {
	if pod.Spec.Affinity == nil || pod.Spec.Affinity.PodAffinity == nil {
		return ""
	}
	var keys []string
	for _, term := range pod.Spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
		selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
		ownNamespace := len(term.Namespaces) == 0 || slices.Contains(term.Namespaces, pod.Namespace)
		if err == nil && ownNamespace && selector.Matches(labels.Set(pod.Labels)) {
			keys = append(keys, term.TopologyKey)
		}
	}
	slices.Sort(keys)
	return strings.Join(keys, ",")
}
