package usage

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"github.com/kerf-sh/kerf/internal/bill"
	"github.com/kerf-sh/kerf/internal/metrics"
	"github.com/kerf-sh/kerf/internal/units"
)

const (
	// lookAhead is how far past a period's end the next scrape is looked for.
	lookAhead = 6 * time.Hour
	// usualDelay is how old the latest scrape may be without a remark.
	usualDelay = 2 * time.Minute
	gapsNoted  = 5
)

// Coverage says what a report is about, and what it lacks.
type Coverage struct {
	// Period ends at the latest scrape, if that is before the end that was asked for.
	Period
	// Missing lists the stretches of which no scheduler's scrape tells.
	Missing []Period `json:"missing"`
	// Simulated says that some of the cards do not exist.
	Simulated bool `json:"simulated,omitempty"`
	// Notes say in words all that is missing.
	Notes []string `json:"notes,omitempty"`
}

func (c *Coverage) notef(format string, args ...any) {
	c.Notes = append(c.Notes, fmt.Sprintf(format, args...))
}

// A scrape is one of the leading scheduler. It has every pod that has held a grant since knownSince.
type scrape struct{ at, knownSince time.Time }

func (p *Prometheus) scrapes(ctx context.Context, period Period) ([]scrape, error) {
	matrix, err := p.samples(ctx, metrics.GrantsKnownSince.Name, period)
	if err != nil {
		return nil, err
	}
	var scrapes []scrape
	for _, series := range matrix {
		for _, sample := range series.Values {
			scrapes = append(scrapes, scrape{moment(sample.Timestamp.Time()), fromSeconds(sample.Value)})
		}
	}
	if len(scrapes) == 0 {
		return nil, fmt.Errorf("the Prometheus at %s has no sample of %s %s: does it scrape kerf-scheduler, and keep its data for that long?",
			p.name, metrics.GrantsKnownSince.Name, period)
	}
	slices.SortFunc(scrapes, func(a, b scrape) int { return a.at.Compare(b.at) })
	return scrapes, nil
}

func (p *Prometheus) samples(ctx context.Context, metric string, period Period) (model.Matrix, error) {
	return query[model.Matrix](ctx, p, fmt.Sprintf("%s[%s]", metric, model.Duration(period.length())), period.To)
}

func coverageOf(asked Period, scrapes []scrape) Coverage {
	c := Coverage{Period: Period{asked.From, earlier(asked.To, scrapes[len(scrapes)-1].at)}, Missing: []Period{}}
	known := c.From
	for _, scrape := range scrapes {
		if gap := (Period{known, earlier(scrape.knownSince, c.To)}); gap.length() > 0 {
			c.Missing = append(c.Missing, gap)
		}
		known = scrape.at
	}
	if gap := (Period{c.To, asked.To}); gap.length() > usualDelay {
		c.Missing = append(c.Missing, gap)
	}
	longest := slices.SortedStableFunc(slices.Values(c.Missing), func(a, b Period) int { return cmp.Compare(b.length(), a.length()) })
	for _, gap := range longest[:min(len(longest), gapsNoted)] {
		c.notef("no data %s (%s): of that time, only pods that were scraped afterwards are counted", gap, model.Duration(max(gap.length().Round(time.Second), time.Second)))
	}
	if more := len(longest) - gapsNoted; more > 0 {
		c.notef("%s more with no data; -o json lists all", units.Count(more, "shorter period"))
	}
	return c
}

func (p *Prometheus) hasSimulatedCards(ctx context.Context, period Period) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	series := []string{metrics.CardInfo.Name + `{simulated="true"}`}
	values, warnings, err := p.api.LabelValues(ctx, "simulated", series, period.From, period.To.Add(bill.Linger))
	return len(values) > 0, p.failure(warnings, err)
}
