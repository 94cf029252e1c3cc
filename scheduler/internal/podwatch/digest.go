package podwatch

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/compat"
	"github.com/kerf-sh/kerf/internal/translate"
	"github.com/kerf-sh/kerf/scheduler/internal/rules"
)

// A Digest is all that the scheduler keeps of one version of a pod. It is never changed.
type Digest struct {
	// Pod has only what rules.Slim leaves.
	*corev1.Pod
	Allocation allocator.Pod
	// Queued says that the pod is charged to a queue.
	Queued bool
	// PriorityClass is the name that a queued pod gives.
	PriorityClass string
	// Unreadable says why nobody can tell which cards a bound pod holds.
	Unreadable error
	// Phase and Ready are those of a bound pod, by which disruption budgets may not apply to it.
	Phase corev1.PodPhase
	Ready bool
	// ShowsIdle says that a bound pod has the condition api.ConditionIdle.
	ShowsIdle bool
	// Nominee says that the pod is another scheduler's, which is making room for it. It counts as on that node already.
	Nominee bool
	// Pending is nil once the pod has a node, and for a nominee.
	Pending *Pending
	// Mobile is nil unless the pod might be moved.
	Mobile *Mobile
	// NotMovable says why the pod's annotation api.AnnotationMovable does not do what it says.
	NotMovable error
}

// Pending is what matters only until a pod is bound.
type Pending struct {
	// Refusal says why Kerf cannot schedule the pod as it is written.
	Refusal      error
	NodeFeatures []string
	// Reason and Message are those of the PodScheduled condition.
	Reason, Message string
	NominatedNode   string
}

// digest returns nil for a pod that takes no room and is not Kerf's to place.
func digest(pod *corev1.Pod, dialects compat.Options) *Digest {
	if pod.Spec.NodeName != "" {
		spec, queued := translate.Bound(pod, dialects)
		if api.Finished(pod) && (!spec.Succeeded || spec.Group == "") {
			return nil
		}
		bound := &Digest{Pod: rules.Slim(pod), Allocation: spec, Queued: queued, Phase: pod.Status.Phase, ShowsIdle: api.IdleCondition(pod) != nil}
		bound.PriorityClass = pod.Spec.PriorityClassName
		for _, condition := range pod.Status.Conditions {
			bound.Ready = bound.Ready || condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
		}
		if spec.CardsUnknown {
			if _, _, bound.Unreadable = dialects.Adopt(pod); bound.Unreadable == nil {
				_, bound.Unreadable = api.GrantOf(pod)
			}
		}
		return bound
	}
	if pod.DeletionTimestamp != nil || len(pod.Spec.SchedulingGates) > 0 || api.Finished(pod) {
		return nil
	}
	translated, refusal := dialects.Translate(pod)
	if translated != nil {
		pod = translated
	}
	if refusal == nil && pod.Spec.SchedulerName != api.SchedulerName {
		return nominee(pod)
	}
	spec, err := translate.Waiting(pod)
	if refusal == nil {
		refusal = err
	}
	pending := &Pending{Refusal: refusal, NodeFeatures: rules.NeededFeatures(pod), NominatedNode: pod.Status.NominatedNodeName}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled {
			pending.Reason, pending.Message = condition.Reason, condition.Message
		}
	}
	return &Digest{Pod: rules.Slim(pod), Allocation: spec, Queued: true, PriorityClass: pod.Spec.PriorityClassName, Pending: pending}
}

// nominee returns nil unless the pod's scheduler has nominated it for a node.
func nominee(pod *corev1.Pod) *Digest {
	if pod.Status.NominatedNodeName == "" {
		return nil
	}
	slim := rules.Slim(pod)
	// Its volumes and devices are for its own scheduler to choose.
	slim.Spec.Volumes, slim.Spec.ResourceClaims = nil, nil
	return &Digest{Pod: slim, Allocation: translate.Nominated(pod), Nominee: true}
}
