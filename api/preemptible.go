package api

// AnnotationPreemptible, when "false", keeps a pod from being preempted within its queue, and has the queue's guarantee cover it first.
const AnnotationPreemptible = Prefix + "preemptible"

// Preemptible reads a pod's annotations. A pod is, unless they clearly say otherwise.
func Preemptible(annotations map[string]string) (bool, error) {
	preemptible, err := parseBool(annotations, AnnotationPreemptible)
	return preemptible == nil || *preemptible, err
}
