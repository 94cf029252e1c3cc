package bill

//go:generate go run ./rules ../../charts/kerf/rules/bill.yaml

import (
	"fmt"
	"time"

	"github.com/prometheus/common/model"
	"sigs.k8s.io/yaml"

	"github.com/kerf-sh/kerf/internal/metrics"
)

// Hourly is the window of the rules that the chart ships.
var Hourly = Window{Length: time.Hour, Lag: 5 * time.Minute}

// A Record is a metric that the rules write once for each window. Besides its labels, each series has the label kind.
type Record struct{ Name, Labels string }

// The records. Those by queue and by label are sums of PodRecord, so that a query need not read a series for every pod.
var (
	PodRecord      = Record{"kerf:pod_card_seconds:hourly", "namespace, pod, queue, model, labels"}
	QueueRecord    = Record{"kerf:queue_card_seconds:hourly", "namespace, queue, model"}
	LabelRecord    = Record{"kerf:label_card_seconds:hourly", "namespace, model, labels"}
	WorkloadRecord = Record{"kerf:workload_sizing:hourly", "namespace, workload, container, memory_mib, cores, card_mib, profiles"}
)

// WindowRecord has the start and the end of each window whose records are whole, as the kinds start and end.
const WindowRecord = "kerf:window_timestamp_seconds:hourly"

// ByLabel adds to a query's series the label value, which holds that of one of their pods' labels. The key is a regular expression.
func ByLabel(query, key string) string {
	return fmt.Sprintf(`label_replace(%s, "value", "$1", "labels", %q)`, query, "(?:.*,)?"+key+"=([^,]*).*")
}

type rule struct {
	Record string            `json:"record"`
	Labels map[string]string `json:"labels,omitempty"`
	Expr   string            `json:"expr"`
}

// Rules returns a Prometheus rule file that records one window after another.
func Rules(w Window) ([]byte, error) {
	var rules []rule
	add := func(name, kind, query string) {
		rules = append(rules, rule{name, map[string]string{"kind": kind}, query})
	}
	for _, measure := range []Measure{Granted, Used, Measured, Lost} {
		add(PodRecord.Name, measure.Kind, measure.Query(w))
	}
	for _, sum := range []Record{QueueRecord, LabelRecord} {
		rules = append(rules, rule{Record: sum.Name, Expr: fmt.Sprintf("sum by (kind, %s) (%s)", sum.Labels, PodRecord.Name)})
	}
	for _, measure := range []Measure{PeakMemory, PeakCores, Refused, History} {
		add(WorkloadRecord.Name, measure.Kind, measure.Query(w))
	}
	// With no scrape since the window's end, a later scrape may have more to say of it.
	whole := fmt.Sprintf("\nand on () count_over_time(%s[%s])\nand on () %s{kind=%q}",
		metrics.GrantsKnownSince.Name, model.Duration(w.Lag), QueueRecord.Name, Granted.Kind)
	add(WindowRecord, "start", "vector"+w.start()+whole)
	add(WindowRecord, "end", "vector"+w.end()+whole)
	group := map[string]any{"name": "kerf-bill", "interval": model.Duration(w.Length).String(), "rules": rules}
	return yaml.Marshal(map[string]any{"groups": []any{group}})
}
