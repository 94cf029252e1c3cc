package api

// AnnotationMovable, "true" or "false", says whether a pod may be restarted elsewhere to make room. It outranks its queue's word.
const AnnotationMovable = Prefix + "movable"

// ParseMovable reads AnnotationMovable. It returns nil if that is absent.
func ParseMovable(annotations map[string]string) (*bool, error) {
	return parseBool(annotations, AnnotationMovable)
}
