package api

import corev1 "k8s.io/api/core/v1"

// ConditionIdle shows a pod's owner how it stands under its queue's idle setting. The scheduler writes it, and never reads
// what it says. It is False with ReasonIdleSoon, and then True with the setting's action as its reason.
const ConditionIdle corev1.PodConditionType = Prefix + "idle"

// The reasons of the Events on a pod that leaves its cards unused.
const (
	ReasonIdleSoon      = "IdleSoon"
	ReasonIdle          = "Idle"
	ReasonEvictedAsIdle = "EvictedAsIdle"
)

// IdleCondition returns the pod's ConditionIdle, or nil.
func IdleCondition(pod *corev1.Pod) *corev1.PodCondition {
	for i := range pod.Status.Conditions {
		if condition := &pod.Status.Conditions[i]; condition.Type == ConditionIdle {
			return condition
		}
	}
	return nil
}
