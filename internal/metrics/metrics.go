// Package metrics defines every metric that Kerf exports, so that the programs, the dashboards
// and the reference page cannot disagree.
package metrics

import "github.com/prometheus/client_golang/prometheus"

// A Type is a Prometheus metric type.
type Type string

// The types in use.
const (
	Gauge     Type = "gauge"
	Counter   Type = "counter"
	Histogram Type = "histogram"
)

// A Definition describes one metric.
type Definition struct {
	Name   string
	Type   Type
	Help   string
	Labels []string
}

// Desc returns the definition as a collector needs it.
func (d Definition) Desc() *prometheus.Desc {
	return prometheus.NewDesc(d.Name, d.Help, d.Labels, nil)
}
