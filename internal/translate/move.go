package translate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/compat"
)

// Mobility says whether a pod may be moved, by its annotation and its controller. Only Kubernetes's own controllers are
// known to replace a pod, so under any other it takes the annotation, and its queue's word is not enough.
func Mobility(pod *corev1.Pod) allocator.Mobility {
	movable, err := api.ParseMovable(pod.Annotations)
	switch owner := metav1.GetControllerOfNoCopy(pod); {
	case err != nil || !ptr.Deref(movable, true) || whyFixed(pod) != "":
		return allocator.Fixed
	case movable != nil:
		return allocator.Movable
	case JobOf(pod) != "" || owner.Kind == "ReplicationController" || owner.APIVersion == "apps/v1" && (owner.Kind == "ReplicaSet" || owner.Kind == "StatefulSet"):
		return allocator.MovableIfQueueIs
	}
	return allocator.Fixed
}

func whyFixed(pod *corev1.Pod) string {
	switch owner := metav1.GetControllerOfNoCopy(pod); {
	case owner == nil || owner.Kind == "DaemonSet":
		return "no controller would make it again elsewhere"
	case len(pod.Spec.ResourceClaims) > 0:
		return "no device can be reserved for its replacement's resource claims"
	}
	return ""
}

// CheckMovable says why a pod's annotation, which can be changed once admission has seen it, does not do what it says.
func CheckMovable(pod *corev1.Pod) error {
	movable, err := api.ParseMovable(pod.Annotations)
	if ptr.Deref(movable, false) && whyFixed(pod) != "" {
		return fmt.Errorf("annotation %s does nothing here: %s", api.AnnotationMovable, whyFixed(pod))
	}
	return err
}

// MakeMobile gives what Bound made of a pod a Mobility, and what its replacement will ask for.
// It leaves the pod Fixed unless Kerf placed it, and would place its replacement in the same queue.
func MakeMobile(spec *allocator.Pod, pod *corev1.Pod, mobility allocator.Mobility, dialects compat.Options) {
	if mobility == allocator.Fixed || spec.Adopted || spec.CardsUnknown || spec.Permanent {
		return
	}
	translated, err := dialects.Translate(Unbound(pod))
	if err != nil {
		return
	}
	if next, err := Waiting(cmp.Or(translated, pod)); err == nil && (next.Queue == "" || next.Queue == spec.Queue || spec.Group != "") {
		spec.Mobility, spec.Asks, spec.Selector, spec.Policy = mobility, next.Asks, next.Selector, next.Policy
	}
}

// Unbound returns the pod without its node. The two share memory.
func Unbound(pod *corev1.Pod) *corev1.Pod {
	pod = new(*pod)
	pod.Spec.NodeName = ""
	return pod
}

// JobOf returns the name of the Job that controls the pod, or "".
func JobOf(pod *corev1.Pod) string {
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && owner.Kind == "Job" && owner.APIVersion == batchv1.SchemeGroupVersion.String() {
		return owner.Name
	}
	return ""
}

// IndexFailures returns how often the index of an Indexed Job's pod has failed before.
func IndexFailures(pod *corev1.Pod) int {
	failures, _ := strconv.Atoi(pod.Annotations[batchv1.JobIndexFailureCountAnnotation]) // Other pods have none.
	return failures
}

// CheckReplaces says why a Job might not replace a pod that is evicted, along with so many others of its own.
// A Job counts an eviction as a failure, unless its podFailurePolicy says otherwise.
func CheckReplaces(job *batchv1.Job, indexFailures, others int) error {
	disrupted := func(c batchv1.PodFailurePolicyOnPodConditionsPattern) bool {
		return c.Type == corev1.DisruptionTarget && c.Status == corev1.ConditionTrue
	}
	counted := false
	for _, rule := range ptr.Deref(job.Spec.PodFailurePolicy, batchv1.PodFailurePolicy{}).Rules {
		// The pod's exit code is not known yet, so any rule on codes may match.
		matches := slices.ContainsFunc(rule.OnPodConditions, disrupted)
		switch {
		case !matches && rule.OnExitCodes == nil:
		case rule.Action == batchv1.PodFailurePolicyActionIgnore:
			if matches && !counted {
				return nil
			}
		case rule.Action == batchv1.PodFailurePolicyActionCount:
			counted = true
		case matches || mayBeKilled(rule.OnExitCodes):
			return errors.New("its podFailurePolicy could fail it for an eviction")
		}
	}
	if limit := job.Spec.BackoffLimitPerIndex; limit != nil && indexFailures >= int(*limit) {
		return fmt.Errorf("an eviction would pass its backoffLimitPerIndex of %d", *limit)
	}
	if limit := job.Spec.BackoffLimit; limit != nil && int(job.Status.Failed)+others >= int(*limit) {
		return fmt.Errorf("an eviction would pass its backoffLimit of %d", *limit)
	}
	return nil
}

// mayBeKilled reports whether the requirement is met by the exit code of SIGKILL or of SIGTERM.
func mayBeKilled(codes *batchv1.PodFailurePolicyOnExitCodesRequirement) bool {
	in := codes.Operator == batchv1.PodFailurePolicyOnExitCodesOpIn
	return slices.Contains(codes.Values, 137) == in || slices.Contains(codes.Values, 143) == in
}
