package controlplane

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// AwaitPriorityClass waits until new pods get the value of a class that has just been made.
// Admission reads classes from a cache alone, so until then it refuses a pod, or uses an earlier class of that name.
func (c *ControlPlane) AwaitPriorityClass(ctx context.Context, class *schedulingv1.PriorityClass) error {
	client, err := kubernetes.NewForConfig(c.Config)
	if err != nil {
		return err
	}
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "dry-run-"},
		Spec:       corev1.PodSpec{PriorityClassName: class.Name, Containers: []corev1.Container{{Name: "main", Image: "none"}}},
	}
	return c.apiServer.Await(ctx, func(ctx context.Context) error {
		admitted, err := client.CoreV1().Pods(metav1.NamespaceDefault).Create(ctx, pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if err == nil && *admitted.Spec.Priority != class.Value {
			return fmt.Errorf("a pod of the PriorityClass %s still gets %d", class.Name, *admitted.Spec.Priority)
		}
		return err
	})
}
