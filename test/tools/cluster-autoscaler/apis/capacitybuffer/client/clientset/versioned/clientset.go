// Package versioned is declared only so that Cluster Autoscaler's core compiles.
package versioned

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/autoscaler/cluster-autoscaler/apis/capacitybuffer/autoscaling.x-k8s.io/v1beta1"
	"k8s.io/client-go/rest"
)

type Interface interface {
	AutoscalingV1beta1() Interface
	CapacityBuffers(string) Interface
	UpdateStatus(context.Context, *v1beta1.CapacityBuffer, metav1.UpdateOptions) (*v1beta1.CapacityBuffer, error)
}

func NewForConfig(*rest.Config) (Interface, error) { panic("capacity buffers are off") }
