package bill

import (
	"fmt"
	"time"

	"github.com/prometheus/common/model"

	"github.com/kerf-sh/kerf/internal/metrics"
)

// A Window is a stretch of time that ends Lag before its query is evaluated.
// The lag lets the scrapes after its end say which pods came and went just before.
type Window struct{ Length, Lag time.Duration }

// A Measure is one figure of a window.
type Measure struct {
	// Kind is the value of the label kind in a record.
	Kind string
	// Combine is the PromQL aggregation that joins its values, over series and over windows.
	Combine string
	Query   func(Window) string
}

// The card-seconds of each pod, with the labels of PodRecord.
var (
	Granted = Measure{"granted", "sum", func(w Window) string {
		return byPod(w.cards("max") + "\n* on (uid) group_left () " + w.secondsHeld())
	}}
	// Used takes a pod's mean use for all the time that it held its grant, which bridges a monitor's restart.
	Used = Measure{"used", "sum", func(w Window) string {
		return byPod(w.cards("group") + "\n* on (uid) group_left () " + w.secondsHeld() + "\n* on (uid, model) group_left () " + w.meanUse())
	}}
	// Measured is the part of Granted during which use was measured.
	Measured = Measure{"measured", "sum", func(w Window) string {
		// After a long break in the scrapes, a counter seems new and all of its total falls in this window.
		seconds := fmt.Sprintf("clamp_max(%s, %g)", w.growth(metrics.PodMeasured), (w.Length + Linger).Seconds())
		return byPod(w.cards("max") + "\n* on (uid, model) group_left () " + seconds)
	}}
	// Lost is all that a pod had been granted, in the window in which it was evicted.
	Lost = Measure{"lost", "sum", func(w Window) string {
		evicted := w.over("max", "uid", metrics.PodEnd.Name+`{evicted="true"}`)
		ended := fmt.Sprintf("(%s > %s <= %s\n  and %s)", w.podEnd(), w.start(), w.end(), evicted)
		return byPod(w.cards("max") + "\n* on (uid) group_left () (" + ended + "\n  - " + w.podStart() + " > 0)")
	}}
)

// The figures of each size of share in each workload, with the labels of WorkloadRecord.
var (
	PeakMemory = peak("memory_peak_bytes", metrics.WorkloadPeakMemory)
	PeakCores  = peak("cores_peak_ratio", metrics.WorkloadPeakCores)
	Refused    = peak("memory_refused", metrics.WorkloadRefused)
	// History is the time in which any such share was measured. Replicas do not make it longer.
	History = Measure{"history_seconds", "sum", func(w Window) string {
		// Prometheus 2 counts a step at both ends of a range, so the range is a moment short.
		step := min(time.Minute, max(w.Length/60, time.Millisecond)).Truncate(time.Millisecond)
		return fmt.Sprintf("count_over_time((group by (%s) (%s))[%s:%s] offset %s) * %g", WorkloadRecord.Labels,
			metrics.WorkloadShares.Name, model.Duration(max(w.Length-time.Millisecond, step)), model.Duration(step), model.Duration(w.Lag), step.Seconds())
	}}
)

func peak(kind string, metric metrics.Definition) Measure {
	return Measure{kind, "max", func(w Window) string { return w.over("max", WorkloadRecord.Labels, metric.Name) }}
}

func byPod(query string) string { return "sum by (" + PodRecord.Labels + ") (\n" + query + ")" }

func (w Window) start() string { return ago(w.Length + w.Lag) }
func (w Window) end() string   { return ago(w.Lag) }

func ago(age time.Duration) string { return fmt.Sprintf("(time() - %.15g)", age.Seconds()) }

// over takes the extreme of all samples since the window began. That also joins the series of successive leaders.
func (w Window) over(extreme, labels, series string) string {
	return fmt.Sprintf("%[1]s by (%[2]s) (%[1]s_over_time(%[3]s[%[4]s]))", extreme, labels, series, model.Duration(w.Length+w.Lag))
}

// cards has one series for each pod and model, even if two leaders saw the pod with different labels.
// The aggregation max gives its cards, and group gives 1.
func (w Window) cards(aggregation string) string {
	return fmt.Sprintf("topk by (uid, model) (1, %s by (uid, %s) (max_over_time(%s[%s])))",
		aggregation, PodRecord.Labels, metrics.PodCards.Name, model.Duration(w.Length+w.Lag))
}

func (w Window) podStart() string { return w.over("max", "uid", metrics.PodStart.Name) }
func (w Window) podEnd() string   { return w.over("min", "uid", metrics.PodEnd.Name) }

func (w Window) secondsHeld() string {
	return fmt.Sprintf("(\n  clamp_max(%s\n    or %s, %s)\n  - clamp_min(%s, %s) > 0)",
		w.podEnd(), w.over("max", "uid", metrics.PodHeld.Name), w.end(), w.podStart(), w.start())
}

// meanUse falls back on the pod's whole life if the window has no measurement, as when it began after the window's last scrape.
func (w Window) meanUse() string {
	total := func(counter metrics.Definition) string {
		return fmt.Sprintf("sum by (uid, model) (max_over_time(%s[%s]))", counter.Name, model.Duration(w.Length+w.Lag))
	}
	return fmt.Sprintf("(\n  %s\n  / (%s > 0)\n  or %s\n  / (%s > 0))",
		w.growth(metrics.PodUsed), w.growth(metrics.PodMeasured), total(metrics.PodUsed), total(metrics.PodMeasured))
}

// growth stands in for increase(), which would drop all that a short pod had used before its first scrape.
func (w Window) growth(counter metrics.Definition) string {
	last := fmt.Sprintf("max_over_time(%s[%s] offset %s)", counter.Name, model.Duration(w.Length), model.Duration(w.Lag))
	before := fmt.Sprintf("max_over_time(%s[%s] offset %s)", counter.Name, model.Duration(Linger), model.Duration(w.Length+w.Lag))
	return fmt.Sprintf("sum by (uid, model) (%[1]s\n    - %[2]s\n    or %[1]s)", last, before)
}
