package cluster

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
)

// Adopt reads the grant that another system gave a pod.
type Adopt func(*corev1.Pod) (grant api.Grant, found bool, err error)

// record gives an adopted pod's copy a grant of the ordinary kind, while the fields that it is read from are still there.
func (adopt Adopt) record(pod *corev1.Pod) {
	if metav1.HasAnnotation(pod.ObjectMeta, api.AnnotationGrant) {
		return
	}
	if grant, found, err := adopt(pod); found && err == nil {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, api.AnnotationGrant, grant.Encode())
	}
}

// trim keeps only what the monitor reads, so that its memory does not depend on what users put in their pods.
func (adopt Adopt) trim(object any) (any, error) {
	switch object := object.(type) {
	case *corev1.Node:
		node := &corev1.Node{ObjectMeta: trimMeta(object.ObjectMeta)}
		node.Labels = object.Labels // They choose its pool, and so its driver.
		return node, nil
	case *corev1.Pod:
		adopt.record(object)
		return &corev1.Pod{
			ObjectMeta: trimPodMeta(object),
			Spec: corev1.PodSpec{
				NodeName:            object.Spec.NodeName,
				InitContainers:      trimEach(object.Spec.InitContainers, trimContainer),
				Containers:          trimEach(object.Spec.Containers, trimContainer),
				EphemeralContainers: make([]corev1.EphemeralContainer, len(object.Spec.EphemeralContainers)),
			},
			Status: corev1.PodStatus{
				Phase:                      object.Status.Phase,
				InitContainerStatuses:      trimEach(object.Status.InitContainerStatuses, trimStatus),
				ContainerStatuses:          trimEach(object.Status.ContainerStatuses, trimStatus),
				EphemeralContainerStatuses: trimEach(object.Status.EphemeralContainerStatuses, trimStatus),
			},
		}, nil
	}
	return object, nil
}

func trimMeta(meta metav1.ObjectMeta) metav1.ObjectMeta {
	trimmed := metav1.ObjectMeta{Namespace: meta.Namespace, Name: meta.Name, UID: meta.UID, ResourceVersion: meta.ResourceVersion}
	for key, value := range meta.Annotations {
		if strings.Contains(key, api.Prefix) || key == corev1.MirrorPodAnnotationKey {
			metav1.SetMetaDataAnnotation(&trimmed, key, value)
		}
	}
	return trimmed
}

// trimPodMeta also keeps what names the pod's workload.
func trimPodMeta(pod *corev1.Pod) metav1.ObjectMeta {
	meta := trimMeta(pod.ObjectMeta)
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		meta.OwnerReferences = []metav1.OwnerReference{*owner}
		metav1.SetMetaDataLabel(&meta, appsv1.DefaultDeploymentUniqueLabelKey, pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
	}
	return meta
}

func trimContainer(container corev1.Container) corev1.Container {
	return corev1.Container{Name: container.Name, RestartPolicy: container.RestartPolicy}
}

func trimStatus(status corev1.ContainerStatus) corev1.ContainerStatus {
	trimmed := corev1.ContainerStatus{Name: status.Name, ContainerID: status.ContainerID}
	trimmed.State.Running = status.State.Running
	if ended := status.State.Terminated; ended != nil {
		trimmed.State.Terminated = &corev1.ContainerStateTerminated{ExitCode: ended.ExitCode}
	}
	return trimmed
}

func trimEach[T any](items []T, trim func(T) T) []T {
	trimmed := make([]T, len(items))
	for i, item := range items {
		trimmed[i] = trim(item)
	}
	return trimmed
}
