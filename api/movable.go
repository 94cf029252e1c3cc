package api

// AnnotationMovable says, as "true" or "false", whether a pod may be restarted elsewhere to make room. It outranks its queue's setting.
const AnnotationMovable = Prefix + "movable"

// ParseMovable reads AnnotationMovable. It returns nil if that is absent.
func ParseMovable(annotations map[string]string) (*bool, error) {
	return parseBool(annotations, AnnotationMovable)
}
