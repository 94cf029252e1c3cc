package simulate

import (
	"maps"
	"slices"
	"time"

	"github.com/kerf-sh/kerf/cli/internal/output"
	"github.com/kerf-sh/kerf/internal/units"
)

// A JobReport is the result of ReplayJobs. Its percentages are of all the cards' time.
type JobReport struct {
	Jobs    int   `json:"jobs"`
	Seconds int64 `json:"seconds"`
	// LostPercent went to runs that ended in an eviction, and UsefulPercent is the rest of what was allocated.
	UsefulPercent float64 `json:"usefulPercent"`
	LostPercent   float64 `json:"lostPercent"`
	// ShortfallPercent is what tenants wanted within their fair share, and did not have.
	ShortfallPercent float64 `json:"shortfallPercent"`
	// UnfairPercent is the useful time that tenants had above their FairPercent, and others therefore lacked.
	UnfairPercent float64 `json:"unfairPercent"`
	Evictions     int     `json:"evictions"`
	MostEvictions int     `json:"mostEvictionsOfOneJob"`
	Delays
	Tenants []TenantReport `json:"tenants"`
	// Gangs is set if there are racks and gangs.
	Gangs *GangReport `json:"gangs,omitempty"`
	// Moves is set if any job may be moved.
	Moves *MoveReport `json:"moves,omitempty"`
}

// A GangReport is how the jobs that are larger than a node fared.
type GangReport struct {
	Jobs int `json:"jobs"`
	// InOneRack counts those whose pods were all in one rack at their last start.
	InOneRack int `json:"inOneRack"`
	Delays
}

// Delays run from a job's submission to its last start, or else to the end of the replay.
type Delays struct {
	MeanDelaySeconds   int64 `json:"meanDelaySeconds"`
	MedianDelaySeconds int64 `json:"medianDelaySeconds"`
	P99DelaySeconds    int64 `json:"p99DelaySeconds"`
}

// A TenantReport is how one tenant fared.
type TenantReport struct {
	Name             string  `json:"name"`
	Jobs             int     `json:"jobs"`
	AllocatedPercent float64 `json:"allocatedPercent"`
	// UsefulPercent leaves out what it lost. FairPercent is its equal part of all tenants' useful time, or what it asked for if that is less.
	UsefulPercent float64 `json:"usefulPercent"`
	FairPercent   float64 `json:"fairPercent"`
	Delays
}

type tenant struct {
	// wanted counts the cards of its jobs that have not finished, and held those that they have.
	wanted, held int
	// These are in card-seconds.
	allocated, lost float64
}

func (r *jobReplay) advanceTo(next time.Time) {
	seconds, active := next.Sub(r.now).Seconds(), 0
	for _, t := range r.tenants {
		active += min(t.wanted, 1)
	}
	short := 0
	for _, t := range r.tenants {
		t.allocated += float64(t.held) * seconds
		short += max(min(t.wanted, r.cards/max(active, 1))-t.held, 0)
	}
	r.now, r.shortfall = next, r.shortfall+float64(short)*seconds
}

func (r *jobReplay) report(period time.Duration) *JobReport {
	percent := func(cardSeconds float64) float64 { return 100 * cardSeconds / period.Seconds() / float64(r.cards) }
	report := &JobReport{Jobs: len(r.jobs), Seconds: int64(period.Seconds()), ShortfallPercent: percent(r.shortfall)}
	var all, ofLarge, ofGangs []int64
	inOneRack := 0
	byTenant := map[*tenant][]int64{}
	for _, j := range r.jobs {
		started := j.started
		if j.evicted {
			j.tenant.lost += float64(j.Cards) * r.now.Sub(j.started).Seconds()
		}
		if j.evicted || started.IsZero() {
			started = r.now
		}
		delay := int64((started.Sub(j.Submitted) - j.done).Seconds())
		all, byTenant[j.tenant] = append(all, delay), append(byTenant[j.tenant], delay)
		report.Evictions, report.MostEvictions = report.Evictions+j.evictions, max(report.MostEvictions, j.evictions)
		if j.Cards >= r.podCards {
			ofLarge = append(ofLarge, delay)
		}
		if j.Cards > r.podCards {
			if ofGangs = append(ofGangs, delay); len(j.racks) == 1 {
				inOneRack++
			}
		}
	}
	report.Moves = r.moveReport(ofLarge)
	if r.options.RackNodes > 0 && len(ofGangs) > 0 {
		report.Gangs = &GangReport{len(ofGangs), inOneRack, delaysOf(ofGangs)}
	}
	report.Delays = delaysOf(all)
	fair := r.fairTimes()
	for _, name := range slices.Sorted(maps.Keys(r.tenants)) {
		t := r.tenants[name]
		useful := t.allocated - t.lost
		report.UsefulPercent, report.LostPercent = report.UsefulPercent+percent(useful), report.LostPercent+percent(t.lost)
		report.UnfairPercent += percent(max(useful-fair[t], 0))
		report.Tenants = append(report.Tenants, TenantReport{name, len(byTenant[t]), percent(t.allocated), percent(useful), percent(fair[t]), delaysOf(byTenant[t])})
	}
	return report
}

func delaysOf(seconds []int64) Delays {
	slices.Sort(seconds)
	var sum int64
	for _, each := range seconds {
		sum += each
	}
	return Delays{sum / int64(len(seconds)), percentile(seconds, 50), percentile(seconds, 99)}
}

// Describe words the report.
func (r *JobReport) Describe(text *output.Text) {
	text.Linef("%s of %s over %s.", units.Count(r.Jobs, "job"), units.Count(len(r.Tenants), "tenant"), seconds(r.Seconds))
	text.Linef("GPU time: %.2f%% useful, %.2f%% lost to %s (at most %d of one job).", r.UsefulPercent, r.LostPercent, units.Count(r.Evictions, "eviction"), r.MostEvictions)
	text.Linef("Delay: mean %s, median %s, 99th percentile %s.", seconds(r.MeanDelaySeconds), seconds(r.MedianDelaySeconds), seconds(r.P99DelaySeconds))
	text.Linef("Tenants lacked %.2f%% of GPU time that they wanted within their fair share.", r.ShortfallPercent)
	text.Linef("Over the whole period, %.2f%% of GPU time went to tenants beyond their fair part.", r.UnfairPercent)
	if g := r.Gangs; g != nil {
		text.Linef("Gangs: %d of %d in one rack, with a mean delay of %s.", g.InOneRack, g.Jobs, seconds(g.MeanDelaySeconds))
	}
	r.Moves.describe(text)
	var rows [][]output.Span
	for _, t := range r.Tenants {
		rows = append(rows, []output.Span{
			{Text: t.Name}, output.Plain.Of("%d", t.Jobs), output.Plain.Of("%.2f%%", t.AllocatedPercent),
			output.Plain.Of("%.2f%%", t.UsefulPercent), output.Plain.Of("%.2f%%", t.FairPercent),
			output.Plain.Of("%s", seconds(t.MeanDelaySeconds)), output.Plain.Of("%s", seconds(t.P99DelaySeconds)),
		})
	}
	text.Line()
	text.Table([]string{"TENANT", "JOBS", "GPU TIME", "USEFUL", "FAIR", "MEAN DELAY", "99TH PERCENTILE"}, rows)
}
