package usage

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"golang.org/x/sync/errgroup"
)

const seriesSteps = 120

// A TimeSeries is what was granted and used at evenly spaced moments, by the names of its series. A moment with no data is nil.
type TimeSeries struct {
	From   time.Time             `json:"from"`
	To     time.Time             `json:"to"`
	Series map[string][]*float64 `json:"series"`
}

// A Subject holds the query for each series of a TimeSeries.
type Subject map[string]string

// PodSubject is one pod's containers.
func PodSubject(namespace, name string) Subject {
	return containers(fmt.Sprintf("namespace=%q,pod=%q", namespace, name))
}

// QueueSubject is the containers of all the queues.
func QueueSubject(names []string) Subject {
	var patterns []string
	for _, name := range names {
		patterns = append(patterns, regexp.QuoteMeta(name))
	}
	return containers(fmt.Sprintf("queue=~%q", strings.Join(patterns, "|")))
}

// NodeSubject is one node's cards.
func NodeSubject(name string) Subject {
	return subject("kerf_card", "utilization_ratio", "uuid", fmt.Sprintf("node=%q", name))
}

func containers(selector string) Subject {
	return subject("kerf_container", "cores_used_ratio", "node, uuid, namespace, pod, container", selector)
}

// subject counts each thing once, though a monitor that has been replaced leaves its series behind for a while.
func subject(prefix, coresUsed, identity, selector string) Subject {
	sum := func(metric, scale string) string {
		return fmt.Sprintf("sum(max by (%s) (%s_%s{%s})) %s", identity, prefix, metric, selector, scale)
	}
	return Subject{
		"grantedMemoryMiB": sum("memory_granted_bytes", "/ 2^20"), "usedMemoryMiB": sum("memory_used_bytes", "/ 2^20"),
		"grantedCores": sum("cores_granted_ratio", "* 100"), "usedCores": sum(coresUsed, "* 100"),
	}
}

// TimeSeries reads the period of that length which ends now.
func (p *Prometheus) TimeSeries(ctx context.Context, subject Subject, length time.Duration, now time.Time) (TimeSeries, error) {
	now = now.Truncate(time.Second)
	result := TimeSeries{From: now.Add(-length), To: now, Series: map[string][]*float64{}}
	steps := promv1.Range{Start: result.From, End: result.To, Step: length / seriesSteps}
	var queries errgroup.Group
	for name, text := range subject {
		points := make([]*float64, seriesSteps+1)
		result.Series[name] = points
		queries.Go(func() error { return p.fill(ctx, points, text, steps) })
	}
	return result, queries.Wait()
}

func (p *Prometheus) fill(ctx context.Context, points []*float64, text string, steps promv1.Range) error {
	value, warnings, err := p.api.QueryRange(ctx, text, steps)
	matrix, ok := value.(model.Matrix)
	if err == nil && !ok {
		err = errors.New("its answer is of the wrong type")
	}
	for _, series := range matrix {
		for _, sample := range series.Values {
			if i := int(sample.Timestamp.Time().Sub(steps.Start) / steps.Step); i >= 0 && i < len(points) {
				points[i] = new(float64(sample.Value))
			}
		}
	}
	return p.failure(warnings, err)
}
