// Package v1beta1 declares what Cluster Autoscaler's core names of CapacityBuffer, so that it compiles.
// The feature is off, and no value of these types is ever made.
package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

type LocalObjectRef struct{ Name string }

type CapacityBuffer struct {
	runtime.Object
	metav1.ObjectMeta
	Spec, Status struct {
		PodTemplateRef, ScalableRef *LocalObjectRef
		PodTemplateGeneration       *int64
		Replicas                    *int32
		ProvisioningStrategy        *string
		Conditions                  []metav1.Condition
	}
}

func (*CapacityBuffer) DeepCopy() *CapacityBuffer { panic("capacity buffers are off") }
