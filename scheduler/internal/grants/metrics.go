package grants

import (
	"maps"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/bill"
	"github.com/kerf-sh/kerf/internal/metrics"
)

// Describe implements prometheus.Collector. It describes nothing, as the series come and go with the lease.
func (h *History) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (h *History) Collect(out chan<- prometheus.Metric) {
	if !h.config.Leading() {
		return
	}
	now := h.config.Now()
	h.mu.Lock()
	h.expire(now)
	pods, since := maps.Clone(h.pods), h.since
	h.mu.Unlock()

	descs := map[string]*prometheus.Desc{}
	for _, definition := range metrics.Grants() {
		descs[definition.Name] = definition.Desc()
	}
	gauge := func(d metrics.Definition, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(descs[d.Name], prometheus.GaugeValue, value, labels...)
	}
	gauge(metrics.GrantsKnownSince, max(seconds(since), seconds(now.Add(-bill.Linger))))

	h.scraping.Lock()
	defer h.scraping.Unlock()
	inventories := map[string][]api.Card{}
	for uid, pod := range pods {
		if !h.settle(pod.holder, inventories) {
			continue
		}
		for model, cards := range pod.cards {
			gauge(metrics.PodCards, cards, pod.namespace, pod.name, string(uid), pod.queue, model, pod.labels)
		}
		gauge(metrics.PodStart, seconds(pod.start), pod.namespace, pod.name, string(uid))
		if pod.end.IsZero() {
			gauge(metrics.PodHeld, seconds(now), pod.namespace, pod.name, string(uid))
		} else {
			gauge(metrics.PodEnd, seconds(pod.end), pod.namespace, pod.name, string(uid), strconv.FormatBool(pod.evicted))
		}
	}
}

func seconds(moment time.Time) float64 { return float64(moment.UnixMilli()) / 1000 }
