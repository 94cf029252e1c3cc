package export

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/kerf-sh/kerf/internal/metrics"
)

// A series writes samples that have the same label values.
type series struct {
	descs  map[string]*prometheus.Desc
	out    chan<- prometheus.Metric
	labels []string
}

func (s series) with(labels ...string) series {
	s.labels = slices.Concat(s.labels, labels)
	return s
}

func (s series) set(definition metrics.Definition, value float64) {
	kind := prometheus.GaugeValue
	if definition.Type == metrics.Counter {
		kind = prometheus.CounterValue
	}
	// Labels come from JSON and from names that the API server checked, so they are valid UTF-8.
	s.out <- prometheus.MustNewConstMetric(s.descs[definition.Name], kind, value, s.labels...)
}

func (s series) setIfMeasured(definition metrics.Definition, value *float64) {
	if value != nil {
		s.set(definition, *value)
	}
}

func (s series) flag(definition metrics.Definition, on bool) {
	if on {
		s.set(definition, 1)
	} else {
		s.set(definition, 0)
	}
}
