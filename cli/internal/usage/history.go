package usage

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kerf-sh/kerf/internal/bill"
)

const (
	queriesInFlight = 4
	// rounding is how far the end of one recorded window may be from the start of the next.
	rounding = 2 * time.Millisecond
)

// A History is a period, cut into parts that have records and parts that must be worked out from the scrapes.
type History struct {
	Coverage
	prometheus *Prometheus
	// namespace is empty for all.
	namespace string
	parts     []part
}

type part struct {
	Period
	// written is from the first of its records to the last. It is zero if it has none.
	written Period
	// askAt is when its queries are evaluated, if it has no records.
	askAt time.Time
}

func (p part) recorded() bool { return !p.written.To.IsZero() }

// Open finds what Prometheus has of the period, for one namespace or, if that is empty, for all.
func Open(ctx context.Context, prometheus *Prometheus, period Period, namespace string, now time.Time) (*History, error) {
	if namespace != "" && len(validation.IsDNS1123Label(namespace)) > 0 {
		return nil, fmt.Errorf("%q is not the name of a namespace", namespace)
	}
	searched := Period{period.From, earlier(period.To.Add(lookAhead), moment(now))}
	scrapes, err := prometheus.scrapes(ctx, searched)
	if err != nil {
		return nil, err
	}
	h := &History{Coverage: coverageOf(period, scrapes), prometheus: prometheus, namespace: namespace}
	if h.Simulated, err = prometheus.hasSimulatedCards(ctx, h.Period); err != nil {
		return nil, err
	}
	marks, err := prometheus.samples(ctx, bill.WindowRecord, searched)
	if err != nil {
		return nil, err
	}
	switch {
	case len(marks) > 2:
		h.notef("several Prometheus servers have written records, which cannot be added up, so every scrape is read")
		marks = nil
	case len(marks) == 0 && h.To.Sub(scrapes[0].at) > 3*bill.Hourly.Length:
		h.notef("no hour with a pod in it was recorded, so every scrape is read, which is slow: set the chart's observability.recordingRules.enabled")
	}
	h.parts = cut(h.Period, recordedWindows(marks), scrapes)
	return h, nil
}

func recordedWindows(marks model.Matrix) (windows []part) {
	starts := map[model.Time]time.Time{}
	var ends []model.SamplePair
	for _, series := range marks {
		if series.Metric["kind"] == "end" {
			ends = series.Values
			continue
		}
		for _, sample := range series.Values {
			starts[sample.Timestamp] = fromSeconds(sample.Value)
		}
	}
	for _, end := range ends {
		written := moment(end.Timestamp.Time())
		windows = append(windows, part{Period: Period{starts[end.Timestamp], fromSeconds(end.Value)}, written: Period{written, written}})
	}
	return windows
}

// cut covers each moment of the period once. A window that overlaps another, or the period's edge, is left out.
func cut(period Period, windows []part, scrapes []scrape) (parts []part) {
	covered := period.From
	coverUpTo := func(end time.Time) {
		if end.Sub(covered) <= rounding {
			return
		}
		// The first scrape after its end knows how it ended, and the monitors' follow.
		next, _ := slices.BinarySearchFunc(scrapes, end, func(s scrape, t time.Time) int { return s.at.Compare(t) })
		parts = append(parts, part{Period: Period{covered, end}, askAt: scrapes[next].at.Add(bill.Hourly.Lag)})
	}
	// follows says that no record was written between the last part's and this window's.
	follows := false
	for _, window := range windows {
		if covered.Sub(window.From) > rounding || window.To.After(period.To) {
			follows = false
			continue
		}
		coverUpTo(window.From)
		if last := len(parts) - 1; follows && parts[last].recorded() {
			parts[last].To, parts[last].written.To = window.To, window.written.To
		} else {
			parts = append(parts, window)
		}
		covered, follows = window.To, true
	}
	coverUpTo(period.To)
	return parts
}

// A request asks for a measure by some labels.
type request struct {
	record  bill.Record
	measure bill.Measure
	by      string
	// relabel may add labels to a query's series first.
	relabel func(query string) string
}

// read returns, for each request, the samples of all the parts. They have yet to be combined.
func (h *History) read(ctx context.Context, requests ...request) ([]model.Vector, error) {
	answers := make([][]model.Vector, len(requests))
	asking, ctx := errgroup.WithContext(ctx)
	asking.SetLimit(queriesInFlight)
	for i, request := range requests {
		answers[i] = make([]model.Vector, len(h.parts))
		for j, part := range h.parts {
			asking.Go(func() (err error) {
				text, at := h.queryOf(request, part)
				answers[i][j], err = query[model.Vector](ctx, h.prometheus, text, at)
				return err
			})
		}
	}
	err := asking.Wait()
	vectors := make([]model.Vector, len(requests))
	for i := range answers {
		vectors[i] = slices.Concat(answers[i]...)
	}
	return vectors, err
}

func (h *History) queryOf(r request, p part) (text string, at time.Time) {
	if p.recorded() {
		at = p.written.To
		text = fmt.Sprintf("%s_over_time(%s{%s}[%s])", r.measure.Combine, r.record.Name,
			h.matchers(fmt.Sprintf("kind=%q", r.measure.Kind)), model.Duration(p.written.length()+time.Millisecond))
	} else {
		at = p.askAt
		text = r.measure.Query(bill.Window{Length: p.length(), Lag: at.Sub(p.To)})
		if h.namespace != "" {
			text = fmt.Sprintf(`(%s) and on (namespace) label_replace(vector(1), "namespace", %q, "", "")`, text, h.namespace)
		}
	}
	if r.relabel != nil {
		text = r.relabel(text)
	}
	return fmt.Sprintf("%s by (%s) (%s)", r.measure.Combine, r.by, text), at
}

// matchers adds that of the namespace.
func (h *History) matchers(others ...string) string {
	if h.namespace != "" {
		others = append(others, fmt.Sprintf("namespace=%q", h.namespace))
	}
	return strings.Join(others, ", ")
}
