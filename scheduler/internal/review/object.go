package review

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/internal/compat"
	"github.com/kerf-sh/kerf/internal/quota"
)

// Object checks PodGroups and Queues, Kerf's and foreign, and warns of ResourceQuotas that will not do what they seem to.
func (r Reviewer) Object(ctx context.Context, request admission.Request) (Verdict, error) {
	object, old, err := decode[unstructured.Unstructured](request)
	if err != nil || old != nil && equality.Semantic.DeepEqual(object.Object["spec"], old.Object["spec"]) {
		return Verdict{}, err
	}
	var verdict Verdict
	switch kind := object.GroupVersionKind().GroupKind(); kind {
	case v1alpha1.GroupVersion.WithKind(compat.KindPodGroup).GroupKind():
		err = checkGroup(request)
	case v1alpha1.GroupVersion.WithKind(compat.KindQueue).GroupKind():
		verdict.Warnings, err = r.checkQueue(ctx, request)
	case schema.GroupKind{Kind: "ResourceQuota"}:
		verdict.Warnings, err = r.checkQuota(request)
	default:
		verdict.Warnings, err = r.checkForeign(object)
	}
	return verdict, err
}

func checkGroup(request admission.Request) error {
	group, old, err := decode[v1alpha1.PodGroup](request)
	if err != nil {
		return err
	}
	if old == nil && len(group.Name) > validation.LabelValueMaxLength {
		return fmt.Errorf("pods join by the label %s, so the name can have at most %d characters", api.LabelPodGroup, validation.LabelValueMaxLength)
	}
	for _, role := range group.Spec.TaskGroups {
		if faults := validation.IsValidLabelValue(role.GroupName); len(faults) > 0 {
			return fmt.Errorf("task group %q cannot be a value of the label %s: %s", role.GroupName, api.LabelTaskGroup, faults[0])
		}
	}
	return group.Spec.Validate()
}

func (r Reviewer) checkQueue(ctx context.Context, request admission.Request) ([]string, error) {
	queue, _, err := decode[v1alpha1.Queue](request)
	if err != nil {
		return nil, err
	}
	var warnings []string
	for _, name := range slices.Sorted(maps.Keys(queue.Spec.Limit)) {
		if r.Dialects.Renames(name) {
			warnings = append(warnings, fmt.Sprintf("the limit on %s does not count the pods that Kerf translates: limit their kerf.sh/ resources too", name))
		}
	}
	hasQuota := len(queue.Spec.Guarantee)+len(queue.Spec.Limit)+len(queue.Spec.Cards) > 0
	if err := queue.Spec.Validate(); err != nil || queue.Spec.Parent == "" && !hasQuota {
		return warnings, err
	}
	var others v1alpha1.QueueList
	if err := r.Live.List(ctx, &others); err != nil {
		return nil, outage{fmt.Errorf("listing the other queues: %w", err)}
	}
	// It comes last, so that it replaces its former self.
	all, parents := append(slices.Clip(others.Items), *queue), map[string]string{}
	for _, other := range all {
		parents[other.Name] = other.Spec.Parent
	}
	if err := v1alpha1.CheckAncestry(queue.Name, func(name string) string { return parents[name] }); err != nil {
		return nil, fmt.Errorf("queue %q: %w", queue.Name, err)
	}
	if hasQuota && r.WarnOfQueue != nil {
		if warning := r.WarnOfQueue(queue.Name, all); warning != "" {
			warnings = append(warnings, warning)
		}
	}
	if _, ok := parents[queue.Spec.Parent]; !ok && queue.Spec.Parent != "" {
		warnings = append(warnings, fmt.Sprintf("the parent %q does not exist yet; this queue's pods wait until it does", queue.Spec.Parent))
	}
	return warnings, nil
}

func (r Reviewer) checkQuota(request admission.Request) (warnings []string, err error) {
	object, _, err := decode[corev1.ResourceQuota](request)
	if err != nil {
		return nil, err
	}
	for _, key := range quota.Miscounted(object) {
		warnings = append(warnings, fmt.Sprintf("%s will not hold: a ResourceQuota cannot count cards times size, percentages or the memory of whole cards; set a limit on a Queue", key))
	}
	queue, _ := r.Dialects.QuotaQueue(request.Namespace, []corev1.ResourceQuota{*object})
	return append(warnings, queue.Warnings...), nil
}

func (r Reviewer) checkForeign(object *unstructured.Unstructured) ([]string, error) {
	kind, known := r.Dialects.KindOf(object.GroupVersionKind().GroupKind())
	switch {
	case known && kind.Kind == compat.KindQueue && !compat.IsRoot(object):
		queue, err := r.Dialects.Queue(object)
		return queue.Warnings, err
	case known && kind.Kind == compat.KindPodGroup && r.Dialects.EnabledIn(kind.Dialect, object.GetNamespace()):
		group, err := r.Dialects.Group(object)
		return group.Warnings, err
	}
	return nil, nil
}
