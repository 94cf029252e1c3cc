package api

const (
	// StartupTaint keeps pods off a new node until its cards are published, when the scheduler removes it.
	// Cluster Autoscaler knows a startup taint by this prefix, and Karpenter takes any key.
	StartupTaint = "startup-taint.cluster-autoscaler.kubernetes.io/kerf"
	// AnnotationKeptFor says why the scheduler keeps autoscalers from removing a node.
	AnnotationKeptFor = Prefix + "kept-for"
	// LabelNodeType is on a stand-in pod, and names the NodeType that it asks for.
	LabelNodeType = Prefix + "node-type"
	// ReasonNoRoom takes the place of ReasonUnschedulable on a pod with cards, where stand-in pods ask for nodes on its behalf.
	ReasonNoRoom = "NoRoom"
)
