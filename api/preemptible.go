package api

// AnnotationPreemptible is "false" on a pod that its own queue must not preempt, and that the queue's guarantee covers first.
const AnnotationPreemptible = Prefix + "preemptible"

// Preemptible reads a pod's annotations. A pod is, unless they clearly say otherwise.
func Preemptible(annotations map[string]string) (bool, error) {
	preemptible, err := parseBool(annotations, AnnotationPreemptible)
	return preemptible == nil || *preemptible, err
}
