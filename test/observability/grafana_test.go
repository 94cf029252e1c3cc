package observability

import (
	"context"
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"time"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A dashboard has the fields of Grafana's JSON from which Grafana makes its queries.
type dashboard struct {
	Title  string
	Panels []struct {
		Title, Type string
		Targets     []target
	}
	Templating struct{ List []variable }
}

type target struct {
	Expr, LegendFormat string
	Instant            bool
}

type variable struct {
	Name, Type, Query, AllValue string
	Current                     struct{ Value string }
}

// A view is a value for each of a dashboard's variables.
type view map[string]string

func (v view) expand(t require.TestingT, query string) string {
	return os.Expand(query, func(name string) string {
		if name == "1" { // PromQL's own, in label_replace.
			return "$1"
		}
		require.Contains(t, v, name, "in %s", query)
		return v[name]
	})
}

// A viewer asks Prometheus what Grafana would.
type viewer struct {
	ctx        context.Context
	prometheus promv1.API
	since      time.Time
}

// views returns the dashboard as it opens, once for each value of any variable that has no default.
func (g viewer) views(t require.TestingT, board dashboard) []view {
	views := []view{{"__rate_interval": "5m", "__range": "1h", "__range_s": "3600"}}
	for _, variable := range board.Templating.List {
		if variable.Type == "textbox" {
			for _, view := range views {
				view[variable.Name] = variable.Current.Value
			}
		}
		if variable.Type != "query" {
			continue
		}
		var next []view
		for _, before := range views {
			for _, value := range g.values(t, variable, before) {
				after := maps.Clone(before)
				after[variable.Name] = value
				next = append(next, after)
			}
		}
		views = next
	}
	return views
}

func (g viewer) values(t require.TestingT, variable variable, chosen view) []string {
	parts := regexp.MustCompile(`^label_values\((.*), (\w+)\)$`).FindStringSubmatch(chosen.expand(t, variable.Query))
	require.NotNil(t, parts, variable.Query)
	found, _, err := g.prometheus.LabelValues(g.ctx, parts[2], parts[1:2], g.since, time.Now())
	require.NoError(t, err)
	require.NotEmpty(t, found, variable.Query)
	var values []string
	for _, value := range found {
		values = append(values, string(value))
	}
	switch current := variable.Current.Value; current {
	case "":
		return values
	case "$__all":
		return []string{variable.AllValue}
	default:
		require.Contains(t, values, current)
		return []string{current}
	}
}

// checkPanels fails for each query that shows nothing, and for each legend that names a label which is not there.
func (g viewer) checkPanels(t require.TestingT, board dashboard) {
	for _, view := range g.views(t, board) {
		for _, panel := range board.Panels {
			assert.Equal(t, panel.Type == "row", len(panel.Targets) == 0, panel.Title)
			for _, target := range panel.Targets {
				query := view.expand(t, target.Expr)
				shown := g.series(t, query, target.Instant)
				assert.NotEmpty(t, shown, "%s: %s: %s", board.Title, panel.Title, query)
				for _, label := range regexp.MustCompile(`{{(\w+)}}`).FindAllStringSubmatch(target.LegendFormat, -1) {
					for _, series := range shown {
						assert.Contains(t, series, model.LabelName(label[1]), "the legend of %s", query)
					}
				}
			}
		}
	}
}

// series returns those that have a number to show: a quantile of nothing is NaN, and draws nothing.
func (g viewer) series(t require.TestingT, query string, instant bool) (shown []model.Metric) {
	span := promv1.Range{Start: g.since, End: time.Now(), Step: time.Second}
	if instant {
		span.Start = span.End
	}
	result, _, err := g.prometheus.QueryRange(g.ctx, query, span)
	require.NoError(t, err, query)
	matrix, _ := result.(model.Matrix)
	for _, stream := range matrix {
		if slices.ContainsFunc(stream.Values, func(pair model.SamplePair) bool { return !math.IsNaN(float64(pair.Value)) }) {
			shown = append(shown, stream.Metric)
		}
	}
	return shown
}
