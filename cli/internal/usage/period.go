package usage

import (
	"fmt"
	"strings"
	"time"

	"github.com/prometheus/common/model"
)

// A Period is a stretch of time.
type Period struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// ParsePeriod reads the flags --since and --until, of which the second may be empty. No period goes past now.
func ParsePeriod(since, until string, now time.Time) (period Period, err error) {
	if period.From, err = parseMoment(since, now); err != nil {
		return period, fmt.Errorf("--since %w", err)
	}
	if period.To = moment(now); until != "" {
		if period.To, err = parseMoment(until, now); err != nil {
			return period, fmt.Errorf("--until %w", err)
		}
	}
	if period.To = earlier(period.To, moment(now)); period.length() <= 0 {
		return period, fmt.Errorf("the period %s is empty: --since must be before --until, and in the past", period)
	}
	return period, nil
}

func parseMoment(text string, now time.Time) (time.Time, error) {
	text = strings.TrimSpace(text)
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		at, err = time.Parse(time.DateOnly, text)
	}
	if age, notAnAge := model.ParseDuration(text); notAnAge == nil {
		at, err = now.Add(-time.Duration(age)), nil
	}
	switch {
	case err != nil:
		return at, fmt.Errorf("is %q: write an age such as 30d or 12h, a date such as 2026-01-31, or a moment such as 2026-01-31T09:00:00+01:00", text)
	case at.Unix() < 0:
		return at, fmt.Errorf("is %q, which is before 1970", text)
	}
	return moment(at), nil
}

// moment is as exact as Prometheus's times are.
func moment(t time.Time) time.Time { return t.Round(time.Millisecond).UTC() }

func fromSeconds(seconds model.SampleValue) time.Time {
	return moment(time.UnixMicro(int64(seconds * 1e6)))
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

func (p Period) length() time.Duration { return p.To.Sub(p.From) }

func (p Period) String() string {
	return fmt.Sprintf("from %s to %s UTC", p.From.Format(time.DateTime), p.To.Format(time.DateTime))
}
