package review

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/compat"
	"github.com/kerf-sh/kerf/internal/translate"
	"github.com/kerf-sh/kerf/internal/units"
)

// Below this a share cannot even hold a CUDA context, so its unit is probably a mistake.
const smallestLikelyMiB = 64

// Pod translates a new pod, rewrites it to the plain form, and hands it to Kerf's scheduler.
func (r Reviewer) Pod(ctx context.Context, request admission.Request) (Verdict, error) {
	before, _, err := decode[corev1.Pod](request)
	if err != nil {
		return Verdict{}, err
	}
	before.Namespace = request.Namespace
	pod := before.DeepCopy()
	warnings, err := r.admit(ctx, pod)
	return Verdict{Warnings: warnings, before: before, after: pod}, err
}

func (r Reviewer) admit(ctx context.Context, pod *corev1.Pod) ([]string, error) {
	inherited, err := r.Inherited(ctx, pod)
	if err != nil {
		return nil, outage{err}
	}
	translated, err := r.Dialects.Pod(pod, inherited)
	if err != nil {
		return nil, err
	}
	if err := r.JoinKueueGang(ctx, pod); err != nil {
		return nil, outage{err}
	}
	r.Kinds.Group(&pod.ObjectMeta)
	warnings, err := r.rewrite(pod)
	if err != nil {
		return nil, err
	}
	warnings = append(translated.Warnings, warnings...)
	if pod.Spec.SchedulerName != api.SchedulerName {
		return warnings, nil
	}
	if err := checkGangCanForm(pod); err != nil {
		return nil, err
	}
	warnings = append(warnings, r.mistypedQueue(ctx, pod.Namespace, pod.Labels[api.LabelQueue])...)
	ofQueue, err := r.fillInQueue(ctx, pod, translated.DefaultQueue)
	return append(warnings, ofQueue...), err
}

// rewrite is all of admission that needs nothing but the pod, and so can be tried on a template.
func (r Reviewer) rewrite(pod *corev1.Pod) (warnings []string, err error) {
	if warnings, err = checkKeys(pod); err != nil {
		return nil, err
	}
	options, err := api.ParseOptions(pod.Annotations)
	if err != nil {
		return nil, err
	}
	if _, err := translate.MinResources(pod.Annotations); err != nil {
		return nil, err
	}
	if err := api.Normalize(pod); err != nil {
		return nil, err
	}
	requests, err := api.ParseRequests(pod)
	if err != nil {
		return nil, err
	}
	// A manifest copied from a running pod carries that pod's grant.
	delete(pod.Annotations, api.AnnotationGrant)
	warnings = slices.Concat(warnings, hideUngrantedCards(pod, requests), compat.Unread(pod))

	for _, key := range []string{api.AnnotationTopologyRequired, api.AnnotationTopologyPreferred, api.AnnotationMinResources} {
		if pod.Annotations[key] != "" && options.MinMember == 0 && pod.Labels[api.LabelPodGroup] == "" {
			return nil, fmt.Errorf("%s is for a group, but the pod is in none: add %s or %s", key, api.AnnotationMinMember, api.LabelPodGroup)
		}
	}
	inGroup := options.MinMember > 0 || pod.Labels[api.LabelPodGroup] != ""
	warnings = append(warnings, unlikelyIsolation(pod, requests, inGroup)...)
	wantsKerf := len(requests) > 0 || inGroup || pod.Labels[api.LabelQueue] != ""
	switch {
	case !wantsKerf:
		return warnings, nil
	case len(requests) > 0 && pod.Spec.NodeName != "":
		return nil, fmt.Errorf("spec.nodeName skips the scheduler, so the pod would get no card: use nodeSelector {%s: %s}", corev1.LabelHostname, pod.Spec.NodeName)
	case pod.Spec.SchedulerName == "" || pod.Spec.SchedulerName == corev1.DefaultSchedulerName:
		pod.Spec.SchedulerName = api.SchedulerName
	case pod.Spec.SchedulerName != api.SchedulerName:
		warnings = append(warnings, fmt.Sprintf("the pod names the scheduler %q, but only %q grants cards and reads Kerf's groups and queues",
			pod.Spec.SchedulerName, api.SchedulerName))
	}
	if len(requests) > 0 {
		r.suitNodesWithCards(pod)
	}
	return append(warnings, unlikelySizes(requests)...), nil
}

func (r Reviewer) suitNodesWithCards(pod *corev1.Pod) {
	if pod.Spec.RuntimeClassName == nil && r.RuntimeClassName != "" {
		pod.Spec.RuntimeClassName = &r.RuntimeClassName
	}
	for _, taint := range r.ToleratedTaints {
		api.Tolerate(pod, taint)
	}
}

func unlikelySizes(requests []api.Request) (warnings []string) {
	for _, request := range requests {
		if request.MemoryMiB > 0 && request.MemoryMiB < smallestLikelyMiB {
			warnings = append(warnings, fmt.Sprintf("container %q asks for only %s of GPU memory; for gibibytes write %dGi",
				request.Container, units.MiB(request.MemoryMiB), request.MemoryMiB))
		}
	}
	return warnings
}

func checkGangCanForm(pod *corev1.Pod) error {
	if minimum(&pod.ObjectMeta) > 1 && pod.Labels[api.LabelPodGroup] == "" && metav1.GetControllerOf(pod) == nil {
		return errors.New("annotation " + api.AnnotationMinMember + " needs other members, but the pod has no controller: give them all the same label " + api.LabelPodGroup)
	}
	return nil
}

// minimum is 0 where the annotation is missing, or is one that rewrite refuses.
func minimum(object *metav1.ObjectMeta) int {
	options, _ := api.ParseOptions(object.Annotations)
	return options.MinMember
}

// fillInQueue keeps a namespace's quota on foreign resources binding, and otherwise applies the dialect's default.
func (r Reviewer) fillInQueue(ctx context.Context, pod *corev1.Pod, dialectDefault string) ([]string, error) {
	queues, err := r.QueuesOf(ctx, pod.Namespace)
	if err != nil {
		return nil, outage{err}
	}
	if fallback := queues.Fallback(dialectDefault); fallback != "" && pod.Labels[api.LabelQueue] == "" {
		metav1.SetMetaDataLabel(&pod.ObjectMeta, api.LabelQueue, fallback)
	}
	return queues.Escapes(pod.Labels[api.LabelQueue]), nil
}
