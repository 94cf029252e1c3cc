package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A NodeType is a kind of node with cards that an autoscaler can add. `kerf node-type` writes one.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=kerf
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="the name is used as a label's value, so it may have at most 63 characters"
// +kubebuilder:printcolumn:name="Cards",type=integer,JSONPath=`.spec.cards[0].count`
// +kubebuilder:printcolumn:name="Model",type=string,JSONPath=`.spec.cards[0].model`
// +kubebuilder:printcolumn:name="Price",type=string,JSONPath=`.spec.price`
// +kubebuilder:printcolumn:name="Max-Nodes",type=integer,JSONPath=`.spec.maxNodes`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type NodeType struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec NodeTypeSpec `json:"spec"`
}

// NodeTypeSpec describes a node before it exists.
type NodeTypeSpec struct {
	// NodeSelector tells nodes of this type from all others, by labels that the autoscaler knows beforehand.
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:MaxProperties=16
	NodeSelector map[string]string `json:"nodeSelector"`
	// Labels are others that every such node has. What a pod asks of a label that is not stated is left to the autoscaler.
	// +kubebuilder:validation:MaxProperties=64
	Labels map[string]string `json:"labels,omitempty"`
	// Taints are those that stay on such a node.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	Taints []corev1.Taint `json:"taints,omitempty"`
	// Allocatable is what is left for pods once DaemonSets have theirs. If left out, pods is 110 and ephemeral-storage is not counted.
	// +kubebuilder:validation:MaxProperties=32
	// +kubebuilder:validation:XValidation:rule="'cpu' in self && 'memory' in self",message="give both cpu and memory"
	Allocatable corev1.ResourceList `json:"allocatable"`
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	Cards []NodeTypeCards `json:"cards"`
	// Price is in any unit that all types have in common. If left out, it is the GiB of the cards' memory.
	Price *resource.Quantity `json:"price,omitempty"`
	// MaxNodes is the most that the autoscaler allows of this type. If left out, Kerf learns of that only by asking in vain.
	// +kubebuilder:validation:Minimum=0
	MaxNodes *int32 `json:"maxNodes,omitempty"`
}

// NodeTypeCards are some like cards, with the figures that the device plugin will publish for each.
type NodeTypeCards struct {
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=64
	Count int32 `json:"count"`
	// +kubebuilder:validation:MinLength=1
	Model string `json:"model"`
	// +kubebuilder:validation:Minimum=1
	MemoryMiB int64 `json:"memoryMiB"`
	// PhysicalMemoryMiB is set only under overcommit.
	// +kubebuilder:validation:Minimum=1
	PhysicalMemoryMiB int64 `json:"physicalMemoryMiB,omitempty"`
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:default=100
	Cores int64 `json:"cores,omitempty"`
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:default=10
	Slots int64 `json:"slots,omitempty"`
	// MIGProfiles puts the cards in MIG mode, where their profiles decide Cores and Slots.
	// +listType=atomic
	MIGProfiles []MIGProfile `json:"migProfiles,omitempty"`
	// MIGInstances is for cards in MIG mode that someone else cuts.
	// +listType=atomic
	MIGInstances []MIGInstance `json:"migInstances,omitempty"`
}

// A MIGProfile is as in a node's inventory.
type MIGProfile struct {
	Name      string `json:"name"`
	MemoryMiB int64  `json:"memoryMiB"`
	Cores     int64  `json:"cores"`
	Size      int    `json:"size"`
	// +listType=atomic
	Starts []int `json:"starts"`
}

// A MIGInstance is as in a node's inventory.
type MIGInstance struct {
	Profile string `json:"profile"`
	Start   int    `json:"start"`
	Size    int    `json:"size"`
}

// NodeTypeList is a list of NodeTypes.
//
// +kubebuilder:object:root=true
type NodeTypeList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NodeType `json:"items"`
}
