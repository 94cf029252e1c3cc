// Package kueue knows Kueue's objects, as far as Kerf reads them, and how to make its quota count cards times size.
package kueue

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// APIVersion is the one in which Kerf reads Kueue's objects.
const APIVersion = "kueue.x-k8s.io/v1beta2"

const prefix = "kueue.x-k8s.io/"

// What Kueue puts on pods.
const (
	// Gate holds a pod until its Workload is admitted.
	Gate = prefix + "admission"
	// LabelManaged is on each pod that Kueue makes a Workload of.
	LabelManaged = prefix + "managed"
	// LabelPodSet is on the pods of an admitted Job or operator's object, and names their part of it.
	LabelPodSet = prefix + "podset"
	// AnnotationParent is on the pods of a Deployment, StatefulSet or LeaderWorkerSet, which cannot be suspended.
	AnnotationParent = prefix + "pod-suspending-parent"
	// AnnotationRole names the pod set of a pod in a pod group.
	AnnotationRole = prefix + "role-hash"
	// AnnotationSlice is on the pods of an elastic job.
	AnnotationSlice = prefix + "workload-slice-name"
)

// LabelJobUID is on the Workloads of all but a pod group.
const LabelJobUID = prefix + "job-uid"

// What users tell Kueue.
const (
	// LabelGroup may be an annotation too.
	LabelGroup          = prefix + "pod-group-name"
	AnnotationGroupSize = prefix + "pod-group-total-count"
	// AnnotationFastAdmission has a pod group admitted before all its pods exist.
	AnnotationFastAdmission = prefix + "pod-group-fast-admission"
	// AnnotationMinParallelism lets Kueue lower a Job's parallelism.
	AnnotationMinParallelism = prefix + "job-min-parallelism"
)

// GroupOf returns the name of the pod's pod group, which is also its Workload's, or "".
func GroupOf(pod *metav1.ObjectMeta) string {
	return cmp.Or(pod.Annotations[LabelGroup], pod.Labels[LabelGroup])
}

// A Workload is what Kueue admits.
type Workload struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		QueueName string   `json:"queueName,omitempty"`
		Active    *bool    `json:"active,omitempty"`
		PodSets   []PodSet `json:"podSets"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
		Admission  struct {
			PodSetAssignments []struct {
				ResourceUsage corev1.ResourceList `json:"resourceUsage"`
			} `json:"podSetAssignments"`
		} `json:"admission"`
	} `json:"status,omitzero"`
}

// A PodSet is pods that are alike.
type PodSet struct {
	Name     string                 `json:"name"`
	Count    int                    `json:"count"`
	Template corev1.PodTemplateSpec `json:"template"`
}

// The conditions of a Workload. It has quota reserved, and is admitted once it has passed any admission checks too.
const (
	QuotaReserved = "QuotaReserved"
	Admitted      = "Admitted"
	Finished      = "Finished"
)

// Is reports whether the condition holds.
func (w *Workload) Is(condition string) bool {
	return meta.IsStatusConditionTrue(w.Status.Conditions, condition)
}

// Refusal returns Kueue's reason for reserving no quota, or "".
func (w *Workload) Refusal() string {
	if condition := meta.FindStatusCondition(w.Status.Conditions, QuotaReserved); condition != nil && condition.Status == metav1.ConditionFalse {
		return condition.Message
	}
	return ""
}

// A LocalQueue is a namespace's way to a ClusterQueue.
type LocalQueue struct {
	Spec struct{ ClusterQueue string }
}

// A ClusterQueue has quotas, flavor by flavor.
type ClusterQueue struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		ResourceGroups []struct {
			Flavors []struct {
				Name      string
				Resources []struct {
					Name         corev1.ResourceName
					NominalQuota resource.Quantity
				}
			}
		}
	}
}

// Quotas returns the nominal quotas of a resource, by flavor.
func (q *ClusterQueue) Quotas(name corev1.ResourceName) map[string]resource.Quantity {
	quotas := map[string]resource.Quantity{}
	for _, group := range q.Spec.ResourceGroups {
		for _, flavor := range group.Flavors {
			for _, each := range flavor.Resources {
				if each.Name == name {
					quotas[flavor.Name] = each.NominalQuota
				}
			}
		}
	}
	return quotas
}
