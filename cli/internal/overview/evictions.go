package overview

import (
	"slices"
	"strconv"
	"time"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
)

// An Eviction is one that the API server still has the Event of. A move is one whose cause is consolidation.
type Eviction struct {
	Namespace string    `json:"namespace"`
	Pod       string    `json:"pod"`
	Queue     string    `json:"queue"`
	Node      string    `json:"node"`
	Cause     string    `json:"cause"`
	Message   string    `json:"message"`
	At        time.Time `json:"at"`
	// CardSeconds is the work that was lost.
	CardSeconds int64 `json:"cardSeconds"`
}

// evictionsOf lists the latest first.
func evictionsOf(snapshot *cluster.Snapshot) []Eviction {
	evictions := []Eviction{}
	for _, event := range snapshot.Evictions {
		if lost, err := strconv.ParseInt(event.Annotations[api.AnnotationLostCardSeconds], 10, 64); err == nil {
			evictions = append(evictions, Eviction{
				Namespace: event.Namespace, Pod: event.InvolvedObject.Name, Queue: event.Annotations[api.AnnotationEvictedQueue],
				Node: event.Annotations[api.AnnotationEvictedFrom], Cause: event.Labels[api.LabelEvictionCause],
				Message: event.Message, At: event.LastTimestamp.Time, CardSeconds: lost,
			})
		}
	}
	slices.SortStableFunc(evictions, func(a, b Eviction) int { return b.At.Compare(a.At) })
	return evictions
}
