package rules

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Slim keeps of a pod only what the plugins read, since one is held for every pod in the cluster.
// The result shares memory with the original.
func Slim(pod *corev1.Pod) *corev1.Pod {
	slim := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: pod.Name, Namespace: pod.Namespace, UID: pod.UID, ResourceVersion: pod.ResourceVersion,
			Labels: pod.Labels, DeletionTimestamp: pod.DeletionTimestamp,
		},
		Spec: corev1.PodSpec{
			NodeName: pod.Spec.NodeName, Affinity: pod.Spec.Affinity, ResourceClaims: pod.Spec.ResourceClaims,
			InitContainers: withHostPorts(pod.Spec.InitContainers), Containers: withHostPorts(pod.Spec.Containers),
		},
		Status: corev1.PodStatus{ResourceClaimStatuses: pod.Status.ResourceClaimStatuses},
	}
	for _, volume := range pod.Spec.Volumes {
		if v := &volume.VolumeSource; v.Projected == nil && v.ConfigMap == nil && v.Secret == nil && v.DownwardAPI == nil &&
			v.EmptyDir == nil && v.HostPath == nil && v.Image == nil {
			slim.Spec.Volumes = append(slim.Spec.Volumes, volume)
		}
	}
	if pod.Spec.NodeName == "" {
		KeepPlacement(slim, pod)
	}
	return slim
}

// KeepPlacement adds to what Slim made of a pod the rules that matter only while a node is looked for.
func KeepPlacement(slim, pod *corev1.Pod) {
	slim.Spec.NodeSelector, slim.Spec.Tolerations = pod.Spec.NodeSelector, pod.Spec.Tolerations
	slim.Spec.TopologySpreadConstraints = pod.Spec.TopologySpreadConstraints
}

func withHostPorts(containers []corev1.Container) []corev1.Container {
	var kept []corev1.Container
	for i := range containers {
		if c := &containers[i]; slices.ContainsFunc(c.Ports, func(port corev1.ContainerPort) bool { return port.HostPort > 0 }) {
			kept = append(kept, corev1.Container{Name: c.Name, Ports: c.Ports, RestartPolicy: c.RestartPolicy})
		}
	}
	return kept
}
