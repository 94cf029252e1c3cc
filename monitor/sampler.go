package monitor

import (
	"context"
	"log/slog"
	"time"

	"github.com/kerf-sh/kerf/internal/inspection"
	"github.com/kerf-sh/kerf/monitor/internal/cluster"
	"github.com/kerf-sh/kerf/monitor/internal/export"
	"github.com/kerf-sh/kerf/monitor/internal/idle"
	"github.com/kerf-sh/kerf/monitor/internal/report"
	"github.com/kerf-sh/kerf/monitor/internal/tally"
)

// A meter adds what is used to a report of what is granted.
type meter interface {
	Measure(ctx context.Context, node *report.Node)
}

type sampler struct {
	view     *cluster.View
	meter    meter
	findings inspection.Store
	totals   *tally.Tally
	exporter *export.Server
	tracker  *idle.Tracker
	reporter *idle.Reporter
}

// problems maps each thing that cannot be read to the cause.
type problems map[string]string

func (s sampler) run(ctx context.Context, interval time.Duration) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	var known problems
	for {
		nodes, found := s.sample(ctx)
		if ctx.Err() != nil {
			return
		}
		s.reporter.Offer(s.tracker.Observe(nodes, time.Now()))
		s.totals.Add(nodes, time.Now())
		s.exporter.Publish(nodes)
		found.logChanges(known)
		known = found
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

func (s sampler) sample(ctx context.Context) ([]*report.Node, problems) {
	var nodes []*report.Node
	found := problems{}
	for _, seen := range s.view.Nodes() {
		node, err := report.New(seen.Node, seen.Pods)
		if err != nil {
			found["the inventory of node "+node.Name] = err.Error()
		}
		if len(node.Cards) > 0 {
			s.meter.Measure(ctx, node)
		}
		if !node.Simulated {
			addFindings(s.findings, node, found)
		}
		for _, card := range node.Cards {
			if card.Err != nil {
				found["card "+card.UUID] = card.Err.Error()
			}
		}
		nodes = append(nodes, node)
	}
	if len(nodes) == 0 {
		found["the node"] = "the cluster has no node of the name in --node-name"
	}
	return nodes, found
}

// logChanges says each thing once, so that a lasting fault does not fill the log.
func (p problems) logChanges(before problems) {
	for what, cause := range p {
		if before[what] != cause {
			slog.Warn("Cannot read "+what, "cause", cause)
		}
	}
	for what := range before {
		if _, still := p[what]; !still {
			slog.Info("No more trouble reading " + what)
		}
	}
}
