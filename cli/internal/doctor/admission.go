package doctor

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
)

// tryPod creates a pod as a dry run, which goes through every webhook and stores nothing.
// The pod meets the strictest Pod Security level, and has the limits that a quota may demand.
func (e *examination) tryPod(ctx context.Context, meta metav1.ObjectMeta) (*corev1.Pod, error) {
	meta.GenerateName = "kerf-doctor-"
	pod := &corev1.Pod{
		ObjectMeta: meta,
		Spec: corev1.PodSpec{Containers: []corev1.Container{{
			Name: "main", Image: "never-pulled",
			Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{
				api.ResourceMemory: resource.MustParse("1024"), corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("128Mi"),
			}},
			SecurityContext: &corev1.SecurityContext{
				RunAsNonRoot: new(true), AllowPrivilegeEscalation: new(false),
				Capabilities:   &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
				SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			},
		}}},
	}
	return e.client.Kube.CoreV1().Pods(e.client.Namespace).Create(ctx, pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
}

func (e *examination) trialLacksRuntimeClass() bool {
	return apierrors.IsForbidden(e.trialErr) && strings.Contains(e.trialErr.Error(), "pod rejected: RuntimeClass")
}

func (e *examination) checkWebhook(context.Context) string {
	subject := fmt.Sprintf("a trial pod (a dry run in namespace %s)", e.client.Namespace)
	switch {
	case e.trialLacksRuntimeClass():
		return "it answers, and names a runtime class"
	case apierrors.IsInternalError(e.trialErr):
		e.record(Problem, subject+" failed, as any pod that asks for a card would: "+cluster.Cause(e.trialErr),
			"The scheduler serves Kerf's webhook: see "+e.logsOf(scheduler)+", and let the API server reach its port 9443.")
	case e.trialErr != nil:
		e.record(Skipped, subject+" was not accepted: "+cluster.Cause(e.trialErr), "Name a namespace where you may create pods, with -n.")
	case e.trial.Spec.SchedulerName != api.SchedulerName:
		e.record(Problem, subject+" that asks for "+string(api.ResourceMemory)+" was not handed to Kerf",
			"Set the chart value admission.enabled to true, or try another namespace with -n if this one is exempt.")
	}
	return subject + " was rewritten and handed to Kerf"
}
