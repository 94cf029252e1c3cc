package api

import corev1 "k8s.io/api/core/v1"

// Prefix starts every name that Kerf owns.
const Prefix = "kerf.sh/"

// SchedulerName is the spec.schedulerName of the pods that Kerf places.
const SchedulerName = "kerf"

// What a container asks for. All but the percentage are also node capacity.
const (
	ResourceMemory           corev1.ResourceName = Prefix + "vgpu-memory"
	ResourceMemoryPercentage corev1.ResourceName = Prefix + "vgpu-memory-percentage"
	ResourceCores            corev1.ResourceName = Prefix + "vgpu-cores"
	ResourceNumber           corev1.ResourceName = Prefix + "vgpu-number"
)

// Pod annotations that users write.
const (
	AnnotationPolicy          = Prefix + "policy"
	AnnotationCardModels      = Prefix + "card-models"
	AnnotationAvoidCardModels = Prefix + "avoid-card-models"
	AnnotationCardUUIDs       = Prefix + "card-uuids"
	AnnotationAvoidCardUUIDs  = Prefix + "avoid-card-uuids"
	AnnotationMinMember       = Prefix + "min-member"
	// AnnotationMinResources holds, as JSON, what a PodGroup's minResources would.
	AnnotationMinResources = Prefix + "min-resources"
	// AnnotationTopologyRequired and AnnotationTopologyPreferred name a node label, as a PodGroup's topology does.
	AnnotationTopologyRequired  = Prefix + "topology-required"
	AnnotationTopologyPreferred = Prefix + "topology-preferred"
	// AnnotationStrictCores, when "true", holds containers to their cores even on an idle card.
	AnnotationStrictCores = Prefix + "strict-cores"
)

// AllMembers is the value of AnnotationMinMember that stands for every pod that a workload starts together. Admission writes the number.
const AllMembers = "all"

// Pod labels that users write. LabelQueue is read from namespaces too.
const (
	LabelPodGroup  = Prefix + "pod-group"
	LabelTaskGroup = Prefix + "task-group"
	LabelQueue     = Prefix + "queue"
)

// Namespace annotations that administrators write. The scheduler reads them only with --restrict-tenants.
const (
	// AnnotationTrusted, when "true", lifts every restriction.
	AnnotationTrusted = Prefix + "trusted"
	// AnnotationPriorityClasses lists those that its pods and groups may name.
	AnnotationPriorityClasses = Prefix + "priority-classes"
)

// Annotations that Kerf writes.
const (
	// AnnotationCards holds a node's Inventory.
	AnnotationCards = Prefix + "cards"
	// AnnotationGrant holds a pod's Grant.
	AnnotationGrant = Prefix + "grant"
	// AnnotationMemoryPercentages maps container names to percentages, as JSON.
	AnnotationMemoryPercentages = Prefix + "memory-percentages"
	// AnnotationFence is changed on a pending pod so that a bind sent earlier can no longer land.
	AnnotationFence = Prefix + "fence"
)

// ConditionSurvivor is on a pod that has outlived a member of its gang which succeeded and was deleted.
const ConditionSurvivor corev1.PodConditionType = Prefix + "survivor"

// ImplicitQueuePrefix and a namespace name the queue of pods that chose none.
const ImplicitQueuePrefix = "namespace:"

// Reasons on a waiting pod's PodScheduled condition. Autoscalers act on ReasonUnschedulable alone,
// so it is kept for waits that another node could end.
const (
	ReasonUnschedulable     = corev1.PodReasonUnschedulable
	ReasonInvalidRequest    = "InvalidRequest"
	ReasonQueueLimit        = "QueueLimit"
	ReasonQueueUnavailable  = "QueueUnavailable"
	ReasonGroupUnavailable  = "GroupUnavailable"
	ReasonWaitingForMembers = "WaitingForMembers"
	ReasonGroupFailed       = "GroupFailed"
	ReasonPreempting        = "Preempting"
	ReasonNamespaceQuota    = "NamespaceQuota"
)

// Policies lists the values of AnnotationPolicy.
func Policies() []string {
	return []string{"best-fit", "idle-first", "worst-fit", "first-fit", "numa-first", "least-waste"}
}

// Resources lists what a container may ask for.
func Resources() []corev1.ResourceName {
	return []corev1.ResourceName{ResourceMemory, ResourceMemoryPercentage, ResourceCores, ResourceNumber}
}
