package review

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
)

// unlikelyIsolation warns where the annotation for instances does not do what its writer would expect.
func unlikelyIsolation(pod *corev1.Pod, requests []api.Request, inGroup bool) (warnings []string) {
	// A workload's annotation reaches its launcher too, which has no card.
	if mig, _ := api.WantsMIG(pod.Annotations); mig && len(requests) == 0 && !inGroup {
		return []string{fmt.Sprintf("%s isolates nothing here: no container asks for %s", api.AnnotationIsolation, api.ResourceMemory)}
	}
	for _, request := range requests {
		if request.MIG && request.MemoryPercent == 100 && request.Cores > 0 && request.Cores < 100 {
			warnings = append(warnings, fmt.Sprintf("container %q asks for all of the memory, so its instance is the whole card: for a smaller one, give %s",
				request.Container, api.ResourceMemory))
		}
	}
	return warnings
}
