package kueue

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
)

// AnnotationCardMemory gives the size of a ResourceFlavor's cards, for when it has no node to tell.
const AnnotationCardMemory = api.Prefix + "card-memory"

// A ResourceFlavor is a kind of node.
type ResourceFlavor struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct{ NodeLabels map[string]string }
}

// CardMiB reads AnnotationCardMemory, and returns 0 without it.
func (f *ResourceFlavor) CardMiB() (int64, error) {
	text, ok := f.Annotations[AnnotationCardMemory]
	if !ok {
		return 0, nil
	}
	if size, err := resource.ParseQuantity(strings.TrimSpace(text)); err == nil {
		// No card is under 1 GiB, so such a number lacks its unit.
		if mib, err := api.ParseMemory(size); err == nil && mib >= 1024 {
			return mib, nil
		}
	}
	return 0, fmt.Errorf("ResourceFlavor %s has the annotation %s: %.40q: write one card's memory, like 80Gi", f.Name, AnnotationCardMemory, text)
}
