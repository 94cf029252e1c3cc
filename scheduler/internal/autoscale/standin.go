package autoscale

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kerf-sh/kerf/api"
)

const (
	// standInScheduler is no scheduler's name, so a stand-in never runs.
	standInScheduler = "kerf-stand-in"
	labelOffer       = api.Prefix + "offer"
	// unschedulable is the status on which autoscalers act.
	unschedulable = `{"status":{"conditions":[{"type":"PodScheduled","status":"False","reason":"Unschedulable",` +
		`"message":"this pod never runs: it asks an autoscaler for one empty node"}]}}`
)

// withdraw deletes the stand-ins that the plan does not want, and returns the rest by the key of their Want.
func (c *Controller) withdraw(ctx context.Context, plan Plan) (map[string][]*corev1.Pod, error) {
	pods := c.Client.CoreV1().Pods(c.Template.Namespace)
	all, err := pods.List(ctx, metav1.ListOptions{LabelSelector: labelOffer, FieldSelector: "spec.schedulerName=" + standInScheduler})
	if err != nil {
		return nil, fmt.Errorf("listing the stand-in pods: %w", err)
	}
	// The newest are kept and the oldest deleted, as a node that has come was bought for one of the oldest.
	slices.SortFunc(all.Items, func(a, b corev1.Pod) int { return b.CreationTimestamp.Compare(a.CreationTimestamp.Time) })
	kept := map[string][]*corev1.Pod{}
	for i := range all.Items {
		pod := &all.Items[i]
		key := pod.Labels[labelOffer]
		switch want := plan.Wants[key]; {
		case pod.DeletionTimestamp != nil:
		case want != nil && len(kept[key]) < want.Nodes && want.coveredBy(pod):
			kept[key] = append(kept[key], pod)
		default:
			err = errors.Join(err, client.IgnoreNotFound(pods.Delete(ctx, pod.Name, metav1.DeleteOptions{})))
		}
	}
	return kept, err
}

func (w *Want) coveredBy(standIn *corev1.Pod) bool {
	requests := standIn.Spec.Containers[0].Resources.Requests
	return requests.Cpu().MilliValue() >= w.MilliCPU && requests.Memory().Value() >= w.MemoryBytes
}

// ask makes the stand-ins that are missing.
func (c *Controller) ask(ctx context.Context, want *Want, existing []*corev1.Pod) error {
	pods := c.Client.CoreV1().Pods(c.Template.Namespace)
	if len(existing) < want.Nodes {
		template, err := c.Client.CoreV1().PodTemplates(c.Template.Namespace).Get(ctx, c.Template.Name, metav1.GetOptions{})
		if err != nil {
			return fmt.Errorf("reading the stand-in pods' template: %w", err)
		}
		for len(existing) < want.Nodes {
			pod, err := pods.Create(ctx, want.standIn(template), metav1.CreateOptions{})
			if err != nil {
				return fmt.Errorf("making a stand-in pod: %w", err)
			}
			existing = append(existing, pod)
		}
	}
	for _, pod := range existing {
		if !slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Reason == api.ReasonUnschedulable }) {
			if _, err := pods.Patch(ctx, pod.Name, types.StrategicMergePatchType, []byte(unschedulable), metav1.PatchOptions{}, "status"); err != nil {
				return fmt.Errorf("marking a stand-in pod as unschedulable: %w", err)
			}
		}
	}
	return nil
}

// standIn requests every slot of the type, so that it fits no node on which a card is in use.
// The template owns it, so it goes when the chart's support for autoscalers does.
func (w *Want) standIn(template *corev1.PodTemplate) *corev1.Pod {
	pod := &corev1.Pod{Spec: *template.Template.Spec.DeepCopy(), ObjectMeta: metav1.ObjectMeta{
		GenerateName: template.Name + "-", Annotations: template.Template.Annotations,
		Labels:          labels.Merge(template.Template.Labels, labels.Set{api.LabelNodeType: w.kind.Name, labelOffer: w.key}),
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "PodTemplate", Name: template.Name, UID: template.UID, Controller: new(true)}},
	}}
	spec := &pod.Spec
	spec.SchedulerName, spec.NodeSelector = standInScheduler, w.kind.Spec.NodeSelector
	if setRequired(spec, w.open); w.zone != "" {
		spec.NodeSelector = labels.Merge(spec.NodeSelector, labels.Set{corev1.LabelTopologyZone: w.zone})
	}
	for _, taint := range w.kind.blank.Spec.Taints {
		api.Tolerate(pod, taint)
	}
	needs := corev1.ResourceList{
		api.ResourceNumber:    w.kind.blank.Status.Allocatable[api.ResourceNumber],
		corev1.ResourceCPU:    *resource.NewMilliQuantity(w.MilliCPU, resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(w.MemoryBytes, resource.BinarySI),
	}
	spec.Containers[0].Resources = corev1.ResourceRequirements{Requests: needs, Limits: needs}
	return pod
}
