package api

import (
	"fmt"
	"strings"
)

const (
	// AnnotationIsolation makes each of a pod's shares a MIG instance.
	AnnotationIsolation = Prefix + "isolation"
	// IsolationMIG is its one value.
	IsolationMIG = "mig"
)

// WantsMIG reads AnnotationIsolation.
func WantsMIG(annotations map[string]string) (bool, error) {
	text := strings.TrimSpace(annotations[AnnotationIsolation])
	if text != "" && !strings.EqualFold(text, IsolationMIG) {
		return false, fmt.Errorf("annotation %s is %.80q: write %q, or leave it out for a share that the limiter holds", AnnotationIsolation, text, IsolationMIG)
	}
	return text != "", nil
}
