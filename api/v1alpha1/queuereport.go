package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// QueueReportName is the name of a namespace's one QueueReport.
const QueueReportName = "queues"

// A QueueReport shows a namespace its queues and its pods' places in line, and names no other namespace or its pods.
// The scheduler writes it, for those who may not read Queues.
//
// +kubebuilder:object:root=true
// +kubebuilder:printcolumn:name="Default",type=string,JSONPath=`.status.defaultQueue`
// +kubebuilder:printcolumn:name="Changed",type=date,JSONPath=`.status.lastChangeTime`
type QueueReport struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Status QueueReportStatus `json:"status,omitempty"`
}

// QueueReportStatus is what the scheduler last saw.
type QueueReportStatus struct {
	// +optional
	LastChangeTime metav1.Time `json:"lastChangeTime,omitzero"`
	// DefaultQueue is that of the namespace's pods that name none.
	DefaultQueue string `json:"defaultQueue"`
	// Queues are the default, those that the namespace has pods in or that list it, and those above them.
	// +listType=atomic
	Queues []ReportedQueue `json:"queues,omitempty"`
	// Omitted counts the queues that there was no room for.
	Omitted int32 `json:"omitted,omitempty"`
	// Reserved is the room on cards that is held for the namespace's pods, up to 1,024 entries.
	// +listType=atomic
	Reserved []ReservedRoom `json:"reserved,omitempty"`
}

// A ReservedRoom is what is held of one card for one pod. Pods that have yet to leave may still be in it.
type ReservedRoom struct {
	// Pod is empty for a member that the Group has yet to make.
	Pod   string `json:"pod,omitempty"`
	Group string `json:"group,omitempty"`
	Queue string `json:"queue"`
	// Replacement says that the pod is being moved, and the room is for the one that replaces it.
	Replacement bool   `json:"replacement,omitempty"`
	Node        string `json:"node"`
	UUID        string `json:"uuid"`
	MemoryMiB   int64  `json:"memoryMiB"`
	Cores       int64  `json:"cores"`
	// Slices has a bit for each memory slice that is held of a card in MIG mode.
	Slices int32 `json:"slices,omitempty"`
}

// A ReportedQueue is one queue as a namespace may see it.
type ReportedQueue struct {
	Name string `json:"name"`
	// Missing says that there is no such Queue, and Closed that the namespace may not use it. Nothing more is told of a closed one.
	Missing bool `json:"missing,omitempty"`
	Closed  bool `json:"closed,omitempty"`
	// Spec is the Queue's, less its namespaces. An implicit queue has none.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Spec *QueueSpec `json:"spec,omitempty"`
	// Status is as on a Queue.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Status *QueueStatus `json:"status,omitempty"`
	// Line is absent unless pods of the namespace wait in this very queue.
	Line *Line `json:"line,omitempty"`
}

// A Line is the pods that wait in one queue, in the order of their turns.
type Line struct {
	// Length counts the pods of every namespace.
	Length int32 `json:"length"`
	// Newest is when the youngest of this namespace's was created. Younger ones are not counted yet.
	// +optional
	Newest metav1.Time `json:"newest,omitzero"`
	// Places are those of the namespace's first pods. One member stands for a gang.
	// +listType=atomic
	Places []Place `json:"places,omitempty"`
	// Samples are evenly spaced among the rest, if there are more.
	// +listType=atomic
	Samples []Place `json:"samples,omitempty"`
}

// A Place is where a pod stands in line.
type Place struct {
	Pod string `json:"pod"`
	// Ahead counts the pods that have their turns before it.
	Ahead int32 `json:"ahead"`
}

// QueueReportList is a list of QueueReports.
//
// +kubebuilder:object:root=true
type QueueReportList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []QueueReport `json:"items"`
}
