package api

import (
	"fmt"
	"strconv"
	"strings"
)

// AnnotationMovable, "true" or "false", says whether a pod may be restarted elsewhere to make room. It outranks its queue's word.
const AnnotationMovable = Prefix + "movable"

// ParseMovable reads AnnotationMovable. It returns nil if that is absent.
func ParseMovable(annotations map[string]string) (*bool, error) {
	text, ok := annotations[AnnotationMovable]
	if !ok {
		return nil, nil
	}
	movable, err := strconv.ParseBool(strings.TrimSpace(text))
	if err != nil {
		return nil, fmt.Errorf(`annotation %s is %.80q: write "true" or "false"`, AnnotationMovable, text)
	}
	return &movable, nil
}
