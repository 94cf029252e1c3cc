package tally

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/bill"
	"github.com/kerf-sh/kerf/internal/metrics"
	"github.com/kerf-sh/kerf/monitor/internal/report"
)

// A podKey is one pod on the cards of one model.
type podKey struct{ namespace, name, uid, model string }

type podTotals struct {
	seen                 time.Time
	cardSeconds, seconds float64
}

func (t *Tally) addPods(node *report.Node, elapsed time.Duration) {
	type use struct{ memoryMiB, cores float64 }
	cards, granted, unreadable := map[podKey]float64{}, map[podKey]bool{}, map[podKey]bool{}
	for _, card := range node.Cards {
		uses := map[podKey]use{}
		for _, container := range card.Containers {
			key := podKey{container.Namespace, container.Pod, string(container.PodUID), card.Model}
			uses[key] = use{uses[key].memoryMiB + float64(container.Use.MemoryBytes)/api.MiB, uses[key].cores + container.Use.Cores}
			granted[key] = granted[key] || !container.Ungranted()
			// An instance's compute is its pod's alone, so its memory says too little of its use.
			unreadable[key] = unreadable[key] || card.Err != nil || container.Use.CoresUnknown && !container.Share.MIG.IsZero()
		}
		for key, use := range uses {
			cards[key] += bill.Cards(use.memoryMiB, card.Physical(), min(1, use.cores))
		}
	}
	for key, used := range cards {
		if !granted[key] {
			continue
		}
		if t.pods[key] == nil {
			t.pods[key] = &podTotals{}
		}
		pod := t.pods[key]
		if pod.seen = t.latest; !unreadable[key] {
			pod.cardSeconds += used * elapsed.Seconds()
			pod.seconds += elapsed.Seconds()
		}
	}
}

func (t *Tally) collectPods(out chan<- prometheus.Metric) {
	for key, pod := range t.pods {
		counter := func(d metrics.Definition, value float64) {
			out <- prometheus.MustNewConstMetric(t.descs[d.Name], prometheus.CounterValue, value, key.namespace, key.name, key.uid, key.model, t.start)
		}
		counter(metrics.PodUsed, pod.cardSeconds)
		counter(metrics.PodMeasured, pod.seconds)
	}
}
