package usage

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func minute(n int) time.Time { return moment(time.Unix(int64(n)*60, 0)) }

func minutes(from, to int) Period { return Period{minute(from), minute(to)} }

func TestEachMomentIsReadOnce(t *testing.T) {
	var scrapes []scrape
	for n := range 1000 {
		if n < 290 || n >= 400 {
			scrapes = append(scrapes, scrape{at: minute(n)})
		}
	}
	for name, c := range map[string]struct {
		starts []int
		want   string
	}{
		"no rules":                 {nil, "30-500 at 505"},
		"both edges":               {[]int{0, 60, 120, 180, 240, 300, 360, 420, 480}, "30-60 at 65, 60-480 of 125-485, 480-500 at 505"},
		"Prometheus was down":      {[]int{60, 120, 360}, "30-60 at 65, 60-180 of 125-185, 180-360 at 405, 360-420 of 425-425, 420-500 at 505"},
		"the rules changed phase":  {[]int{30, 70, 130}, "30-90 of 95-95, 90-130 at 135, 130-190 of 195-195, 190-500 at 505"},
		"the rules run too often":  {[]int{30, 60, 90, 120}, "30-90 of 95-95, 90-150 of 155-155, 150-500 at 505"},
		"a window ends the period": {[]int{440}, "30-440 at 445, 440-500 of 505-505"},
	} {
		var windows []part
		for _, start := range c.starts {
			windows = append(windows, part{Period: minutes(start, start+60), written: minutes(start+65, start+65)})
		}
		span := func(p Period) string { return fmt.Sprintf("%d-%d", p.From.Unix()/60, p.To.Unix()/60) }
		var got []string
		for _, p := range cut(minutes(30, 500), windows, scrapes) {
			if p.recorded() {
				got = append(got, span(p.Period)+" of "+span(p.written))
			} else {
				got = append(got, fmt.Sprint(span(p.Period), " at ", p.askAt.Unix()/60))
			}
		}
		assert.Equal(t, c.want, strings.Join(got, ", "), name)
	}
}

func TestOnlyTimeThatNoScrapeTellsOfIsMissing(t *testing.T) {
	coverage := coverageOf(minutes(0, 100), []scrape{
		{minute(20), minute(15)},
		{minute(28), minute(18)}, // A standby took over.
		{minute(30), minute(29)}, // The only scheduler was restarted.
		{minute(90), minute(80)}, // Prometheus was down.
	})
	assert.Equal(t, []Period{minutes(0, 15), minutes(28, 29), minutes(30, 80), minutes(90, 100)}, coverage.Missing)
	assert.Equal(t, minutes(0, 90), coverage.Period)
	assert.Contains(t, coverage.Notes[0], "no data from 1970-01-01 00:30:00 to 1970-01-01 01:20:00 UTC (50m)")
	assert.Empty(t, coverageOf(minutes(10, 21), []scrape{{minute(20), minute(10)}}).Missing)
}

func TestPeriodsAreAgesDatesOrMoments(t *testing.T) {
	now := time.Date(2026, 3, 31, 12, 0, 0, 0, time.UTC)
	for flags, want := range map[[2]string]string{
		{"30d", ""}:                          "from 2026-03-01 12:00:00 to 2026-03-31 12:00:00 UTC",
		{"2026-02-01", "2026-03-01"}:         "from 2026-02-01 00:00:00 to 2026-03-01 00:00:00 UTC",
		{"2026-03-01", "2026-04-01"}:         "from 2026-03-01 00:00:00 to 2026-03-31 12:00:00 UTC",
		{"2026-03-31T09:00:00+01:00", "90m"}: "from 2026-03-31 08:00:00 to 2026-03-31 10:30:00 UTC",
		{"30", ""}:                           `--since is "30": write an age`,
		{"1d", "01/02/2026"}:                 `--until is "01/02/2026": write an age`,
		{"1d", "2d"}:                         "is empty",
		{"2027-01-01", ""}:                   "is empty",
		{"200y", ""}:                         "before 1970",
	} {
		if period, err := ParsePeriod(flags[0], flags[1], now); err != nil {
			assert.ErrorContains(t, err, want)
		} else {
			assert.Equal(t, want, period.String())
		}
	}
}
