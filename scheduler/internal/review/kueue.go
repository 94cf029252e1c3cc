package review

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/kueue"
	"github.com/kerf-sh/kerf/internal/workloads"
	"github.com/kerf-sh/kerf/scheduler/internal/surroundings"
)

// KueueWorkload makes Kueue charge a Workload cards times size. The job that it stands for is left as it was written.
// It refuses nothing: a mistake in a pod is refused with the pod, where its author hears of it.
func (r Reviewer) KueueWorkload(ctx context.Context, request admission.Request) (Verdict, error) {
	before, _, _ := decode[kueue.Workload](request)
	workload, _, err := decode[kueue.Workload](request)
	if err != nil {
		return Verdict{}, err
	}
	members, err := r.PlainPodsOf(ctx, request.Namespace, workload)
	if err != nil {
		return Verdict{}, outage{err}
	}
	cards := r.CardsOfQueue(ctx, request.Namespace, workload.Spec.QueueName)
	for i := range workload.Spec.PodSets {
		set := &workload.Spec.PodSets[i]
		if err := r.count(ctx, request.Namespace, set, members[set.Name], cards); err != nil {
			return Verdict{}, outage{fmt.Errorf("counting the cards of pod set %s: %w", set.Name, err)}
		}
	}
	metav1.SetMetaDataLabel(&workload.ObjectMeta, kueue.LabelCounted, "true")
	return Verdict{before: before, after: workload}, nil
}

// count writes the pod set's overhead. Members are the annotations of its plain pods, if it has such.
// Those can differ in a percentage, and each is then charged the largest.
func (r Reviewer) count(ctx context.Context, namespace string, set *kueue.PodSet, members []map[string]string, cards surroundings.Cards) error {
	set.Uncount()
	if len(members) == 0 {
		members = append(members, set.Template.Annotations)
	}
	var totals corev1.ResourceList
	for _, annotations := range members {
		pod := set.Pod(namespace)
		pod.Annotations = annotations
		own, err := r.totals(pod, cards)
		if err != nil {
			return err
		}
		if own.Name(api.ResourceMemory, "").Cmp(totals[api.ResourceMemory]) > 0 {
			totals = own
		}
	}
	if totals == nil {
		return nil
	}
	pod := set.Pod(namespace)
	workloads.DefaultRequests(pod)
	overhead := kueue.Overhead(resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}), totals)
	// Kueue looks up the RuntimeClass's overhead only for a pod set that has none.
	others, err := r.OverheadOf(ctx, &pod.Spec)
	maps.Copy(overhead, others)
	set.Template.Spec.Overhead = overhead
	return err
}

// totals returns nothing for a pod that asks for no card, or that will be refused.
func (r Reviewer) totals(pod *corev1.Pod, cards surroundings.Cards) (_ corev1.ResourceList, err error) {
	requests := r.RequestsOf(pod)
	var cardMiB int64
	if slices.ContainsFunc(requests, func(request api.Request) bool { return request.MemoryPercent > 0 }) {
		cardMiB, err = cards.LargestFor(pod)
	}
	return kueue.Totals(pod, requests, cardMiB), err
}
