// Package tally adds up the monitor's samples, for the bill and for right-sizing. Scrapes alone would miss short pods and brief peaks.
package tally

import (
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/kerf-sh/kerf/internal/bill"
	"github.com/kerf-sh/kerf/internal/metrics"
	"github.com/kerf-sh/kerf/monitor/internal/report"
)

// A Tally is a prometheus.Collector of all the reports that it has been given. It is safe for concurrent use.
type Tally struct {
	// start tells this run's counters from those of the last.
	start string
	descs map[string]*prometheus.Desc

	mu     sync.Mutex
	latest time.Time
	pods   map[podKey]*podTotals
	shares map[shareKey]*sharePeaks
}

// New returns the tally of a monitor that starts at this moment.
func New(start time.Time) *Tally {
	t := &Tally{
		start: strconv.FormatInt(start.UnixMilli(), 10), descs: map[string]*prometheus.Desc{},
		pods: map[podKey]*podTotals{}, shares: map[shareKey]*sharePeaks{},
	}
	for _, definition := range slices.Concat(metrics.PodUse(), metrics.Workload()) {
		t.descs[definition.Name] = definition.Desc()
	}
	return t
}

// Add takes the reports to hold for all the time since the last ones.
func (t *Tally) Add(nodes []*report.Node, now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	var elapsed time.Duration
	if !t.latest.IsZero() {
		elapsed = now.Sub(t.latest)
	}
	t.latest = now
	for _, node := range nodes {
		t.addPods(node, elapsed)
		t.addShares(node, elapsed)
	}
	maps.DeleteFunc(t.pods, func(_ podKey, pod *podTotals) bool { return now.Sub(pod.seen) > bill.Linger })
	maps.DeleteFunc(t.shares, func(_ shareKey, share *sharePeaks) bool { return now.Sub(share.seen) > bill.Linger })
}

// Describe implements prometheus.Collector.
func (t *Tally) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range t.descs {
		out <- desc
	}
}

// Collect implements prometheus.Collector.
func (t *Tally) Collect(out chan<- prometheus.Metric) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.collectPods(out)
	t.collectWorkloads(out)
}
