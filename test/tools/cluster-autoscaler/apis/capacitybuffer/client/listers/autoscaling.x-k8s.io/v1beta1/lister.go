// Package v1beta1 is declared only so that Cluster Autoscaler's core compiles.
package v1beta1

import (
	"k8s.io/apimachinery/pkg/labels"
	buffers "k8s.io/autoscaler/cluster-autoscaler/apis/capacitybuffer/autoscaling.x-k8s.io/v1beta1"
)

type CapacityBufferLister interface {
	CapacityBuffers(string) CapacityBufferLister
	List(labels.Selector) ([]*buffers.CapacityBuffer, error)
}
