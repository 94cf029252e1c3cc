package usage

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/common/model"

	"github.com/kerf-sh/kerf/internal/bill"
	"github.com/kerf-sh/kerf/internal/commalist"
	"github.com/kerf-sh/kerf/internal/metrics"
)

// Suggest says what each workload that was measured in the period should ask for.
func (h *History) Suggest(ctx context.Context, minHistory time.Duration) (*Suggestions, error) {
	containers, err := h.observations(ctx)
	if err != nil {
		return nil, err
	}
	s := &Suggestions{Coverage: h.Coverage, Workloads: []Suggestion{}}
	for container, seen := range containers {
		s.Workloads = append(s.Workloads, suggestFor(container, seen, minHistory)...)
	}
	slices.SortFunc(s.Workloads, mostFreedFirst)
	for _, each := range s.Workloads {
		s.CardsFreed = rounded(s.CardsFreed + each.CardsFreed)
	}
	return s, nil
}

func (h *History) observations(ctx context.Context) (map[container][]*observation, error) {
	record := bill.WorkloadRecord
	of := func(measure bill.Measure) request { return request{record, measure, record.Labels, nil} }
	answers, err := h.read(ctx, of(bill.PeakMemory), of(bill.PeakCores), of(bill.Refused), of(bill.History))
	if err != nil {
		return nil, err
	}
	// The inner max keeps a monitor that was just replaced from counting beside its successor.
	running, err := query[model.Vector](ctx, h.prometheus,
		fmt.Sprintf("sum by (%[1]s) (max by (node, %[1]s) (%[2]s{%[3]s}))", record.Labels, metrics.WorkloadShares.Name, h.matchers()), h.To)
	if err != nil {
		return nil, err
	}
	containers, known := map[container][]*observation{}, map[model.Fingerprint]*observation{}
	for _, sample := range answers[0] {
		series := sample.Metric
		if known[series.Fingerprint()] == nil {
			number := func(label model.LabelName) int64 {
				value, _ := strconv.ParseInt(string(series[label]), 10, 64) // The monitor writes only numbers there.
				return value
			}
			o := &observation{asked: Size{number("memory_mib"), number("cores")}, cardMiB: number("card_mib"), cores: math.NaN()}
			o.profiles = parseProfiles(string(series["profiles"]))
			c := container{string(series["namespace"]), string(series["workload"]), string(series["container"])}
			known[series.Fingerprint()], containers[c] = o, append(containers[c], o)
		}
	}
	each := func(samples model.Vector, take func(o *observation, value float64)) {
		for _, sample := range samples {
			if o := known[sample.Metric.Fingerprint()]; o != nil {
				take(o, float64(sample.Value))
			}
		}
	}
	each(answers[0], func(o *observation, bytes float64) { o.memoryBytes = max(o.memoryBytes, bytes) })
	each(answers[1], func(o *observation, cores float64) {
		if math.IsNaN(o.cores) || cores > o.cores {
			o.cores = cores
		}
	})
	each(answers[2], func(o *observation, refused float64) { o.refused = o.refused || refused > 0 })
	each(answers[3], func(o *observation, seconds float64) { o.history += time.Duration(seconds * float64(time.Second)) })
	each(running, func(o *observation, shares float64) { o.shares = int64(shares) })
	return containers, nil
}

func parseProfiles(list string) (profiles []Size) {
	for _, entry := range commalist.Split(list) {
		var size Size
		if _, err := fmt.Sscanf(entry, "%d/%d", &size.MemoryMiB, &size.Cores); err == nil {
			profiles = append(profiles, size)
		}
	}
	return profiles
}
