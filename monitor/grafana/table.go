package main

import (
	"slices"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/table"
)

// A column is one query of a table.
type column struct {
	title, unit, query string
}

// list is a table with a row for each combination of the labels, largest first by the first column.
// Grafana merges rows whose labels are equal, so each query is cut down to just these.
func list(title, description string, labels []string, columns ...column) panel {
	return func(id, width uint32) cog.Builder[dashboard.Panel] {
		builder := table.NewPanelBuilder().Id(id).Span(width).Height(10).Datasource(datasource()).
			Title(title).Description(description).Filterable(true).
			SortBy([]cog.Builder[common.TableSortByFieldState]{common.NewTableSortByFieldStateBuilder().DisplayName(columns[0].title).Desc(true)})
		order, titles := map[string]int{}, map[string]string{}
		for i, label := range labels {
			order[label] = i
		}
		for i, column := range columns {
			query := "max by (" + strings.Join(labels, ", ") + ") (" + column.query + ")"
			builder.WithTarget(target(i, query).Instant().Format(prometheus.PromQueryFormatTable))
			field := "Value #" + refID(i)
			order[field], titles[field] = len(labels)+i, column.title
			builder.OverrideByName(column.title, cell(column.unit))
		}
		if slices.Contains(labels, "node") {
			builder.OverrideByName("node", []dashboard.DynamicConfigValue{{Id: "links", Value: []map[string]string{{
				"title": "Show the node's cards",
				"url":   "/d/" + nodeUID + "?var-node=${__value.raw}&${datasource:queryparam}&${__url_time_range}",
			}}}})
		}
		return builder.
			WithTransformation(dashboard.DataTransformerConfig{Id: "merge", Options: struct{}{}}).
			WithTransformation(dashboard.DataTransformerConfig{Id: "organize", Options: map[string]any{
				"excludeByName": map[string]bool{"Time": true}, "indexByName": order, "renameByName": titles,
			}})
	}
}

// cell draws a ratio as a bar.
func cell(unit string) []dashboard.DynamicConfigValue {
	properties := []dashboard.DynamicConfigValue{{Id: "unit", Value: unit}}
	if unit != ratio {
		return properties
	}
	return append(properties,
		dashboard.DynamicConfigValue{Id: "min", Value: 0},
		dashboard.DynamicConfigValue{Id: "max", Value: 1},
		dashboard.DynamicConfigValue{Id: "decimals", Value: 0},
		dashboard.DynamicConfigValue{Id: "color", Value: map[string]string{"mode": "fixed", "fixedColor": "blue"}},
		dashboard.DynamicConfigValue{Id: "custom.cellOptions", Value: map[string]string{"type": "gauge", "mode": "basic"}},
	)
}
