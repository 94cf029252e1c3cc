package main

import (
	"cmp"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

const (
	tag       = "kerf"
	gridWidth = 24
)

// A board is one dashboard.
type board struct {
	uid, title, description string
	// since is the time range with which it opens, if not an hour, and refresh how often it is redrawn, if not twice a minute.
	since, refresh string
	variables      variables
	texts          []*dashboard.TextBoxVariableBuilder
	sections       []section
}

type variables []*dashboard.QueryVariableBuilder

// A section is a titled row. Each of its lines is divided evenly between its panels.
type section struct {
	title string
	lines [][]panel
}

// A panel is built once its place is known.
type panel func(id, width uint32) cog.Builder[dashboard.Panel]

//nolint:staticcheck // The SDK prefers its second format, which only the newest Grafana reads.
func (b board) build() (dashboard.Dashboard, error) {
	builder := dashboard.NewDashboardBuilder("Kerf / " + b.title)
	builder.Uid(b.uid).Description(b.description).Tags([]string{tag})
	builder.Time("now-"+cmp.Or(b.since, "1h"), "now").Refresh(cmp.Or(b.refresh, "30s")).Tooltip(dashboard.DashboardCursorSyncCrosshair)
	builder.Link(dashboard.NewDashboardLinkBuilder("Kerf").Type(dashboard.DashboardLinkTypeDashboards).Tags([]string{tag}).KeepTime(true))
	builder.WithVariable(dashboard.NewDatasourceVariableBuilder("datasource").Label("Data source").Type("prometheus"))
	for _, variable := range b.variables {
		builder.WithVariable(variable)
	}
	for _, text := range b.texts {
		builder.WithVariable(text)
	}
	var id uint32
	for _, section := range b.sections {
		id++
		builder.WithRow(dashboard.NewRowBuilder(section.title).Id(id))
		for _, line := range section.lines {
			for _, panel := range line {
				id++
				builder.WithPanel(panel(id, uint32(gridWidth/len(line))))
			}
		}
	}
	built, err := builder.Build()
	for i := range built.Links {
		built.Links[i].Placement = nil // The SDK's default hides them in a menu, and its builder has no other value.
	}
	return built, err
}

func datasource() common.DataSourceRef {
	return common.DataSourceRef{Type: new("prometheus"), Uid: new("${datasource}")}
}

// oneOf lets the viewer pick a value of a label, among the series that match.
func oneOf(label, title, series string) *dashboard.QueryVariableBuilder {
	query := "label_values(" + series + ", " + label + ")"
	return dashboard.NewQueryVariableBuilder(label).Label(title).Datasource(datasource()).
		Query(dashboard.StringOrMap{String: &query}).Definition(query).
		Refresh(dashboard.VariableRefreshOnTimeRangeChanged).Sort(dashboard.VariableSortAlphabeticalAsc)
}

// anyOf lets the viewer pick several, and starts with all.
func anyOf(label, title, series string) *dashboard.QueryVariableBuilder {
	return startingAt("$__all", oneOf(label, title, series).Multi(true).IncludeAll(true).AllValue(".*"))
}

// typed lets the viewer write a value.
func typed(name, title, first string) *dashboard.TextBoxVariableBuilder {
	option := dashboard.StringOrArrayOfString{String: &first}
	return dashboard.NewTextBoxVariableBuilder(name).Label(title).
		DefaultValue(dashboard.StringOrMap{String: &first}).Current(dashboard.VariableOption{Text: option, Value: option})
}

func startingAt(value string, variable *dashboard.QueryVariableBuilder) *dashboard.QueryVariableBuilder {
	option := dashboard.StringOrArrayOfString{String: &value}
	return variable.Current(dashboard.VariableOption{Text: option, Value: option})
}
