package v1alpha1

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kerf-sh/kerf/internal/spelling"
)

// An IdlePolicy says what becomes of a pod that leaves its cards unused.
type IdlePolicy struct {
	// AfterSeconds is how long a pod may use none of its cards. Its owner gets an Event from half of that.
	// +kubebuilder:validation:Minimum=1
	AfterSeconds int32 `json:"afterSeconds"`
	// Action is Warn to tell the owner, Yield to make the pod also the first victim of any pod that waits, or Evict.
	// +kubebuilder:validation:Enum=Warn;Yield;Evict
	// +kubebuilder:default=Warn
	Action string `json:"action,omitempty"`
}

// The values of an IdlePolicy's Action.
const (
	IdleWarn  = "Warn"
	IdleYield = "Yield"
	IdleEvict = "Evict"
)

func (p *IdlePolicy) check() error {
	switch actions := []string{IdleWarn, IdleYield, IdleEvict}; {
	case p == nil:
	case p.AfterSeconds < 1:
		return fmt.Errorf("idle.afterSeconds is %d: write a positive whole number", p.AfterSeconds)
	case p.Action != "" && !slices.Contains(actions, p.Action):
		return spelling.Unknown("idle.action", p.Action, actions)
	}
	return nil
}

// An IdleReport lists the pods of one node that are not using their cards. It has the node's name, and exists only while
// there are such pods. The node's monitor writes it, and the scheduler reads it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:printcolumn:name="Measured",type=date,JSONPath=`.measuredAt`
// +kubebuilder:printcolumn:name="Valid-Seconds",type=integer,JSONPath=`.validSeconds`
type IdleReport struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	MeasuredAt metav1.MicroTime `json:"measuredAt"`
	// ValidSeconds is how long the report counts, unless it is renewed.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=3600
	ValidSeconds int32 `json:"validSeconds"`
	// +kubebuilder:validation:MaxItems=1024
	// +listType=atomic
	Pods []UnusedPod `json:"pods"`
}

// MaxUnusedPods is the most that an IdleReport lists.
const MaxUnusedPods = 1024

// An UnusedPod has been measured to use none of its cards, without a break, for so long.
type UnusedPod struct {
	// UID is the pod's.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=64
	UID types.UID `json:"uid"`
	// +kubebuilder:validation:Minimum=0
	Seconds int32 `json:"seconds"`
}

// IdleReportList is a list of IdleReports.
//
// +kubebuilder:object:root=true
type IdleReportList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []IdleReport `json:"items"`
}
