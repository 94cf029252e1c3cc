// Package v1alpha1 holds the PodGroup, Queue, NodeType, QueueReport and IdleReport resources.
//
// +kubebuilder:object:generate=true
// +groupName=kerf.sh
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

//go:generate go tool controller-gen object crd paths=. output:crd:dir=../../charts/kerf/crds

// The API group and its resources.
var (
	GroupVersion        = schema.GroupVersion{Group: "kerf.sh", Version: "v1alpha1"}
	PodGroupResource    = GroupVersion.WithResource("podgroups")
	QueueResource       = GroupVersion.WithResource("queues")
	NodeTypeResource    = GroupVersion.WithResource("nodetypes")
	QueueReportResource = GroupVersion.WithResource("queuereports")
	IdleReportResource  = GroupVersion.WithResource("idlereports")
)

// AddToScheme registers the resources.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &PodGroup{}, &PodGroupList{}, &Queue{}, &QueueList{}, &QueueReport{}, &QueueReportList{}, &IdleReport{}, &IdleReportList{})
	scheme.AddKnownTypes(GroupVersion, &NodeType{}, &NodeTypeList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
