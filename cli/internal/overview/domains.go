package overview

import (
	"slices"
	"strings"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/internal/translate"
)

// domainLabels returns a test for the node labels that say where a node stands:
// those that the scheduler knows, any that is named "rack", and those by which a group asks to be kept together.
func domainLabels(snapshot *cluster.Snapshot) func(label string) bool {
	named := map[string]bool{}
	for _, pod := range snapshot.Pods {
		named[pod.Annotations[api.AnnotationTopologyRequired]], named[pod.Annotations[api.AnnotationTopologyPreferred]] = true, true
	}
	for _, group := range snapshot.Groups {
		if topology := group.Spec.Topology; topology != nil {
			named[topology.Required], named[topology.Preferred] = true, true
		}
	}
	known := translate.DefaultLocalityLabels()
	return func(label string) bool {
		return named[label] || slices.Contains(known, label) || label == "rack" || strings.HasSuffix(label, "/rack")
	}
}
