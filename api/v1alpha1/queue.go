package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A Queue is a tenant: the unit of fairness and quota. Pods join it with the label kerf.sh/queue.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,shortName=kq,categories=kerf
// +kubebuilder:validation:XValidation:rule="!has(self.spec) || !has(self.spec.parent) || self.spec.parent != self.metadata.name",message="a queue cannot be its own parent"
// +kubebuilder:printcolumn:name="Parent",type=string,JSONPath=`.spec.parent`
// +kubebuilder:printcolumn:name="Weight",type=integer,JSONPath=`.spec.weight`
// +kubebuilder:printcolumn:name="GPU-Memory",type=string,JSONPath=`.status.granted.kerf\.sh/vgpu-memory`
// +kubebuilder:printcolumn:name="Share%",type=integer,JSONPath=`.status.sharePercent`
// +kubebuilder:printcolumn:name="Fair%",type=integer,JSONPath=`.status.fairSharePercent`
// +kubebuilder:printcolumn:name="Placed",type=integer,JSONPath=`.status.placed`
// +kubebuilder:printcolumn:name="Waiting",type=integer,JSONPath=`.status.waiting`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.message`
// +kubebuilder:printcolumn:name="Warning",type=string,JSONPath=`.status.warning`
type Queue struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:default={}
	Spec   QueueSpec   `json:"spec,omitempty"`
	Status QueueStatus `json:"status,omitempty"`
}

// QueueSpec says what a queue is owed and what it may take.
type QueueSpec struct {
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Parent string `json:"parent,omitempty"`
	// Weight is the queue's part of its parent, against its siblings' weights.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:default=1
	Weight int32 `json:"weight,omitempty"`
	// Guarantee is what the queue can always take back. It takes the first five keys of Limit.
	// +kubebuilder:validation:MaxProperties=5
	// +kubebuilder:validation:XValidation:rule="self.all(k, k in ['cpu', 'memory', 'kerf.sh/vgpu-memory', 'kerf.sh/vgpu-cores', 'kerf.sh/vgpu-number'])",message="the resources are cpu, memory, kerf.sh/vgpu-memory, kerf.sh/vgpu-cores and kerf.sh/vgpu-number"
	// +kubebuilder:validation:XValidation:rule="!('kerf.sh/vgpu-memory' in self) || sign(quantity(string(self['kerf.sh/vgpu-memory']))) == 0 || !quantity(string(self['kerf.sh/vgpu-memory'])).isLessThan(quantity('64Mi'))",message="kerf.sh/vgpu-memory is in bytes here and seems to lack a unit: write it like 160Gi"
	Guarantee corev1.ResourceList `json:"guarantee,omitempty"`
	// Limit caps the total of cpu, memory, kerf.sh/vgpu-memory (in bytes), kerf.sh/vgpu-cores, kerf.sh/vgpu-number (shares),
	// pods, and any other resource that pods request, in this queue and those below it. Zero means zero.
	// +kubebuilder:validation:MaxProperties=12
	// +kubebuilder:validation:XValidation:rule="self.all(k, k in ['cpu', 'memory', 'kerf.sh/vgpu-memory', 'kerf.sh/vgpu-cores', 'kerf.sh/vgpu-number', 'pods', 'ephemeral-storage'] || k.startsWith('hugepages-') || k.contains('/') && !k.startsWith('kerf.'))",message="the resources are cpu, memory, kerf.sh/vgpu-memory, kerf.sh/vgpu-cores and kerf.sh/vgpu-number, pods, and others that pods can request"
	// +kubebuilder:validation:XValidation:rule="!('kerf.sh/vgpu-memory' in self) || sign(quantity(string(self['kerf.sh/vgpu-memory']))) == 0 || !quantity(string(self['kerf.sh/vgpu-memory'])).isLessThan(quantity('64Mi'))",message="kerf.sh/vgpu-memory is in bytes here and seems to lack a unit: write it like 160Gi"
	Limit corev1.ResourceList `json:"limit,omitempty"`
	// Cards holds guarantees and limits by model, which apply beside the totals.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	Cards []CardQuota `json:"cards,omitempty"`
	// Priority puts the queue before those of a lower one, and lets it evict their pods if they are reclaimable,
	// but never below their guarantee. Left out, it is the parent's, or 0.
	Priority *int32 `json:"priority,omitempty"`
	// NeverEvict keeps its pods from being evicted for any other, whatever their priority. Left out, it is the parent's.
	NeverEvict *bool `json:"neverEvict,omitempty"`
	// MinRunSeconds does so for the pods that have run for less than this. Left out, it is the parent's.
	// +kubebuilder:validation:Minimum=0
	MinRunSeconds *int32 `json:"minRunSeconds,omitempty"`
	// Reclaimable lets other queues evict what this one has borrowed.
	// +kubebuilder:default=true
	Reclaimable *bool `json:"reclaimable,omitempty"`
	// ReclaimableFor is what a reclaimable queue gives way to: a FairShare, a higher priority or a guarantee, which is the default, or only a Guarantee.
	// +kubebuilder:validation:Enum=FairShare;Guarantee
	ReclaimableFor string `json:"reclaimableFor,omitempty"`
	// Movable lets Kerf restart the pods of this queue, and of those below it, elsewhere to make room. Unset, it is the parent's,
	// and false at the top. A pod's annotation kerf.sh/movable outranks it.
	Movable *bool `json:"movable,omitempty"`
	// Namespaces may use this queue and those below it. Empty means all.
	// +listType=set
	Namespaces []string `json:"namespaces,omitempty"`
	// NodeSelector keeps the pods of this queue, and of those below it, on the nodes with these labels.
	// +kubebuilder:validation:MaxProperties=16
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`
	// NodeRequirements do the same for several values of a label, or keep the pods off some.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	NodeRequirements []NodeRequirement `json:"nodeRequirements,omitempty"`
	// Idle applies to the pods of this queue, and of those below it that do not set their own.
	Idle *IdlePolicy `json:"idle,omitempty"`
}

// The values of ReclaimableFor.
const (
	ForFairShare = "FairShare"
	ForGuarantee = "Guarantee"
)

// A NodeRequirement is as in a pod's node affinity.
type NodeRequirement struct {
	Key string `json:"key"`
	// +kubebuilder:validation:Enum=In;NotIn
	Operator corev1.NodeSelectorOperator `json:"operator"`
	// +kubebuilder:validation:MinItems=1
	// +listType=atomic
	Values []string `json:"values"`
}

// QueueStatus is what the scheduler last saw, for this queue and those below it.
type QueueStatus struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Message says why the queue cannot be used, or which limit holds its pods.
	Message string              `json:"message,omitempty"`
	Granted corev1.ResourceList `json:"granted,omitempty"`
	// Quotas has an entry for each resource with a guarantee or a limit.
	// +listType=atomic
	Quotas []Quota `json:"quotas,omitempty"`
	// Warning says that its guarantee cannot be kept beside the others, or that it has a quota of a model that no card is.
	Warning string `json:"warning,omitempty"`
	// Cards has one for each of the spec's.
	// +listType=atomic
	Cards []CardQuotaStatus `json:"cards,omitempty"`
	// Priority, NeverEvict and MinRunSeconds are the queue's own, or those that it inherits.
	Priority      int32 `json:"priority,omitempty"`
	NeverEvict    bool  `json:"neverEvict,omitempty"`
	MinRunSeconds int32 `json:"minRunSeconds,omitempty"`
	// PastSharePercent is SharePercent as a mean over time, where the scheduler has a --fair-share-half-life.
	PastSharePercent int32 `json:"pastSharePercent,omitempty"`
	// SharePercent is the queue's largest share of any one resource of the cluster.
	// +optional
	SharePercent int32 `json:"sharePercent"`
	// FairSharePercent is what its weight earns it among the queues that have pods.
	// +optional
	FairSharePercent int32 `json:"fairSharePercent"`
	// +optional
	Placed int32 `json:"placed"`
	// +optional
	Waiting int32 `json:"waiting"`
}

// A Quota is what a queue has of one resource, beside what it is guaranteed and limited to.
type Quota struct {
	Resource  corev1.ResourceName `json:"resource"`
	Granted   resource.Quantity   `json:"granted"`
	Guarantee *resource.Quantity  `json:"guarantee,omitempty"`
	Limit     *resource.Quantity  `json:"limit,omitempty"`
}

// QueueList is a list of Queues.
//
// +kubebuilder:object:root=true
type QueueList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Queue `json:"items"`
}
