package review

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/workloads"
)

// A workload is what Jobs, StatefulSets and Deployments have in common.
type workload struct {
	meta     *metav1.ObjectMeta
	template *corev1.PodTemplateSpec
	// spec is all that the gang's shape depends on.
	spec any
	// members is how many pods it starts together.
	members int32
}

// Workload stamps a workload's scheduling on its pod template, and refuses one whose pods could never start.
func (r Reviewer) Workload(ctx context.Context, request admission.Request) (Verdict, error) {
	if kind := r.Kinds.Find(schema.GroupKind{Group: request.Kind.Group, Kind: request.Kind.Kind}); kind != nil {
		return r.operatorsWorkload(ctx, request, kind)
	}
	switch request.Kind.Kind {
	case "Job":
		return reviewWorkload(ctx, r, request, r.shapeJob, func(job *batchv1.Job) workload {
			return workload{&job.ObjectMeta, &job.Spec.Template, &job.Spec, workloads.JobMembers(&job.Spec)}
		})
	case "StatefulSet":
		return reviewWorkload(ctx, r, request, shapeStatefulSet, func(set *appsv1.StatefulSet) workload {
			return workload{&set.ObjectMeta, &set.Spec.Template, &set.Spec, ptr.Deref(set.Spec.Replicas, 1)}
		})
	case "Deployment":
		return reviewWorkload(ctx, r, request, shapeDeployment, func(deployment *appsv1.Deployment) workload {
			return workload{&deployment.ObjectMeta, &deployment.Spec.Template, &deployment.Spec, ptr.Deref(deployment.Spec.Replicas, 1)}
		})
	}
	return Verdict{}, fmt.Errorf("a %s is not a workload that Kerf knows", request.Kind.Kind)
}

func reviewWorkload[T any](ctx context.Context, r Reviewer, request admission.Request, shape func(object, old *T) error, view func(*T) workload) (Verdict, error) {
	before, _, _ := decode[T](request)
	object, old, err := decode[T](request)
	if err != nil {
		return Verdict{}, err
	}
	current, previous := view(object), workload{meta: &metav1.ObjectMeta{}}
	if old != nil {
		previous = view(old)
	}
	// Whatever is wrong with a workload already, its finalizers and bookkeeping must still be writable.
	if current.meta.DeletionTimestamp != nil || old != nil && current.sameAs(previous) {
		return Verdict{}, nil
	}
	// It is only part of a gang, and any of Kerf's labels and annotations on it are copies of its owner's.
	if r.Kinds.Labelling(current.template.Labels) != nil {
		return Verdict{}, nil
	}
	verdict := Verdict{before: before, after: object}
	if request.Kind.Kind == "Job" && old != nil {
		if !workloads.SameMarks(current.meta, previous.meta) {
			verdict.Warnings = append(verdict.Warnings, "a Job's group and queue are fixed when it is created; this change does not reach its pods")
		}
	} else if verdict.Warnings, err = workloads.Stamp(current.meta, previous.meta, &current.template.ObjectMeta, int(current.members)); err != nil {
		return Verdict{}, err
	}
	warnings, err := r.tryTemplate(ctx, request.Namespace, current)
	if err != nil {
		return Verdict{}, fmt.Errorf("spec.template: %w", err)
	}
	verdict.Warnings = append(verdict.Warnings, warnings...)
	return verdict, shape(object, old)
}

// tryTemplate says now what the webhook would later say of each pod, where only the controller would hear it.
func (r Reviewer) tryTemplate(ctx context.Context, namespace string, w workload) ([]string, error) {
	template := w.template.DeepCopy()
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Namespace = namespace
	translated, err := r.Dialects.Pod(pod, w.meta.Annotations)
	if err != nil {
		return nil, err
	}
	warnings, err := r.rewrite(pod)
	return slices.Concat(translated.Warnings, warnings, r.mistypedQueue(ctx, namespace, pod.Labels[api.LabelQueue])), err
}

func (w workload) sameAs(other workload) bool {
	return workloads.SameMarks(w.meta, other.meta) && equality.Semantic.DeepEqual(w.spec, other.spec)
}
