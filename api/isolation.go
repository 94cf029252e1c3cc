package api

import (
	"encoding/json"
	"fmt"
	"strings"
)

const (
	// AnnotationIsolation, when it is IsolationMIG, makes each of a pod's shares a MIG instance.
	AnnotationIsolation = Prefix + "isolation"
	// IsolationMIG is its one value.
	IsolationMIG = "mig"
	// AnnotationMIGProfiles maps container names to the one profile that each will take, as JSON.
	// Admission writes it for a resource such as nvidia.com/mig-1g.10gb.
	AnnotationMIGProfiles = Prefix + "mig-profiles"
)

// WantsMIG reads AnnotationIsolation.
func WantsMIG(annotations map[string]string) (bool, error) {
	text := strings.TrimSpace(annotations[AnnotationIsolation])
	if text != "" && !strings.EqualFold(text, IsolationMIG) {
		return false, fmt.Errorf("annotation %s is %.80q: write %q, or leave it out for a share that the limiter holds", AnnotationIsolation, text, IsolationMIG)
	}
	return text != "", nil
}

// isolate marks the requests of a pod that wants MIG instances.
func isolate(requests []Request, annotations map[string]string) error {
	mig, err := WantsMIG(annotations)
	if err != nil {
		return err
	}
	var profiles map[string]string
	if text, ok := annotations[AnnotationMIGProfiles]; ok {
		if !mig {
			return fmt.Errorf("annotation %s needs %s: %s", AnnotationMIGProfiles, AnnotationIsolation, IsolationMIG)
		}
		if err := json.Unmarshal([]byte(text), &profiles); err != nil {
			return fmt.Errorf(`annotation %s must look like {"main":"1g.10gb"}: %w`, AnnotationMIGProfiles, err)
		}
	}
	for i := range requests {
		requests[i].MIG, requests[i].Profile = mig, profiles[requests[i].Container]
	}
	return nil
}
