package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A PodGroup is a set of pods that start together. Pods join it with the label kerf.sh/pod-group.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=kpg,categories=kerf
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Min",type=integer,JSONPath=`.spec.minMember`
// +kubebuilder:printcolumn:name="Placed",type=integer,JSONPath=`.status.placed`
// +kubebuilder:printcolumn:name="Waiting",type=integer,JSONPath=`.status.waiting`
// +kubebuilder:printcolumn:name="Queue",type=string,JSONPath=`.status.queue`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.message`
type PodGroup struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   PodGroupSpec   `json:"spec"`
	Status PodGroupStatus `json:"status,omitempty"`
}

// PodGroupSpec says how many members must fit at once, and how hard to try.
//
// +kubebuilder:validation:XValidation:rule="!has(self.minMember) || !has(self.taskGroups) || self.taskGroups.map(t, has(t.minMember) ? t.minMember : 0).sum() <= self.minMember",message="the task groups' minimums add up to more than minMember"
// +kubebuilder:validation:XValidation:rule="has(self.minMember) || has(self.taskGroups)",message="give minMember or taskGroups"
type PodGroupSpec struct {
	// MinMember is how many pods must fit before any is bound. It defaults to the sum of the task groups' minimums.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10000
	MinMember int32 `json:"minMember,omitempty"`
	// MinResources is all that the job needs, members not yet made included. The group starts only when all of it fits,
	// and room is then kept for the rest. kerf.sh/vgpu-memory is a total in bytes, and kerf.sh/vgpu-number without it is whole cards.
	// +kubebuilder:validation:MaxProperties=12
	// +kubebuilder:validation:XValidation:rule="self.all(k, size(string(self[k])) <= 24)",message="write each amount in at most 24 characters"
	// +kubebuilder:validation:XValidation:rule="self.all(k, !string(self[k]).matches('[eE]'))",message="write each amount with no exponent"
	MinResources corev1.ResourceList `json:"minResources,omitempty"`
	// Queue is charged for every member, whatever their labels say.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Queue string `json:"queue,omitempty"`
	// PriorityClassName gives the group's priority. Without it the group has its members' highest.
	PriorityClassName string `json:"priorityClassName,omitempty"`
	// Preemptible, when false, gives every member the effect of the annotation kerf.sh/preemptible: "false".
	Preemptible *bool `json:"preemptible,omitempty"`
	// MaxPendingSeconds fails the group if it has not started this long after its first member began to wait.
	// +kubebuilder:validation:Minimum=1
	MaxPendingSeconds int32             `json:"maxPendingSeconds,omitempty"`
	SchedulingPolicy  *SchedulingPolicy `json:"schedulingPolicy,omitempty"`
	Topology          *Topology         `json:"topology,omitempty"`
	// TaskGroups are the roles within the group. Pods take one with the label kerf.sh/task-group.
	// +listType=map
	// +listMapKey=groupName
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:XValidation:rule="self.all(t, !has(t.placement) || !has(t.placement.near) || self.exists(o, o.groupName == t.placement.near))",message="placement.near must name a task group of this PodGroup"
	TaskGroups []TaskGroup `json:"taskGroups,omitempty"`
}

// Topology keeps a group together. Each field is the key of a node label, and the nodes with one value of it are a domain.
type Topology struct {
	// Required keeps all members in one domain.
	// +kubebuilder:validation:MaxLength=317
	Required string `json:"required,omitempty"`
	// Preferred uses as few domains as there is room in.
	// +kubebuilder:validation:MaxLength=317
	Preferred string `json:"preferred,omitempty"`
}

// The names of the scheduling policies.
const (
	TryOnce    = "TryOnce"
	MaxRetry   = "MaxRetry"
	TryReserve = "TryReserve"
	TryPreempt = "TryPreempt"
)

// SchedulingPolicy says what a group does when it does not fit.
//
// +kubebuilder:validation:XValidation:rule="!has(self.parameters) || self.name != 'TryOnce' || size(self.parameters) == 0",message="TryOnce takes no parameters"
// +kubebuilder:validation:XValidation:rule="!has(self.parameters) || self.name != 'MaxRetry' || self.parameters.all(k, k in ['maxRetries', 'retrySeconds'])",message="MaxRetry takes the parameters maxRetries and retrySeconds"
// +kubebuilder:validation:XValidation:rule="!has(self.parameters) || !(self.name in ['TryReserve', 'TryPreempt']) || self.parameters.all(k, k == 'timeoutSeconds')",message="TryReserve and TryPreempt take the parameter timeoutSeconds"
type SchedulingPolicy struct {
	// +kubebuilder:validation:Enum=TryOnce;MaxRetry;TryReserve;TryPreempt
	Name string `json:"name"`
	// +kubebuilder:validation:MaxProperties=8
	Parameters map[string]Parameter `json:"parameters,omitempty"`
}

// A Parameter is a positive whole number, written as a string.
//
// +kubebuilder:validation:Pattern=`^[1-9][0-9]{0,8}$`
type Parameter string

// A TaskGroup is one role within a group.
type TaskGroup struct {
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	GroupName string `json:"groupName"`
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=10000
	MinMember int32      `json:"minMember,omitempty"`
	Placement *Placement `json:"placement,omitempty"`
	// Topology is for this role's pods, within any domain of the group's.
	Topology *Topology `json:"topology,omitempty"`
}

// Placement says where a role's pods go.
type Placement struct {
	// Spread requires each of the role's pods to be on a different node.
	Spread bool `json:"spread,omitempty"`
	// Near prefers the nodes of the named role, and then nodes close to them.
	// +kubebuilder:validation:MaxLength=63
	Near string `json:"near,omitempty"`
}

// A Phase is the state of a group.
type Phase string

// The phases of a group.
const (
	// PhasePending groups are below their minimum.
	PhasePending Phase = "Pending"
	// PhaseScheduled groups have their minimum on nodes.
	PhaseScheduled Phase = "Scheduled"
	// PhaseSucceeded groups have no members left but ones that succeeded.
	PhaseSucceeded Phase = "Succeeded"
	// PhaseFailed groups have given up, until their spec changes or their pods are replaced.
	PhaseFailed Phase = "Failed"
	// PhaseInvalid groups have a spec that cannot be followed.
	PhaseInvalid Phase = "Invalid"
)

// PodGroupStatus is what the scheduler last saw.
type PodGroupStatus struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	Phase              Phase `json:"phase,omitempty"`
	// Reason and Message explain a wait or a failure, as on the members' PodScheduled conditions.
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
	Queue   string `json:"queue,omitempty"`
	// +optional
	Placed int32 `json:"placed"`
	// +optional
	Waiting int32 `json:"waiting"`
	// +optional
	Succeeded int32 `json:"succeeded"`
	// Attempts counts the failed attempts under TryOnce and MaxRetry.
	Attempts int32 `json:"attempts,omitempty"`
}

// PodGroupList is a list of PodGroups.
//
// +kubebuilder:object:root=true
type PodGroupList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []PodGroup `json:"items"`
}
