package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/statetimeline"
)

const instanceLegend = "{{profile}} at slice {{start}} of card {{card}}"

func instances() section {
	return section{"MIG instances", [][]panel{{
		sliceTimeline,
		list("Instances", "A row for each that stands on a card. One with no pod is free, or in a closed place.",
			[]string{"card", "start", "profile", "namespace", "pod"},
			column{"Slices", count, `kerf_instance_slices` + chosenCards},
			column{"Memory", bytes, `kerf_instance_memory_total_bytes` + chosenCards},
			column{"Memory used", ratio, `kerf_instance_memory_used_bytes` + chosenCards + ` / kerf_instance_memory_total_bytes`},
			column{"Utilisation", ratio, `kerf_instance_utilization_ratio` + chosenCards}),
	}, {
		graph("Memory by instance", "As the driver counts it.", bytes, solid(instanceLegend, `kerf_instance_memory_used_bytes`+chosenCards)),
		graph("Utilisation by instance", "Of the instance's own time. Ampere cards do not measure it.", ratio,
			solid(instanceLegend, `kerf_instance_utilization_ratio`+chosenCards)),
	}}}
}

// sliceTimeline draws each card as a stack of bands, one for each of its memory slices.
func sliceTimeline(id, width uint32) cog.Builder[dashboard.Panel] {
	state := func(text, color string) dashboard.ValueMappingResult {
		return dashboard.ValueMappingResult{Text: &text, Color: &color}
	}
	states := dashboard.NewValueMap()
	states.Options = map[string]dashboard.ValueMappingResult{"0": state("free", "green"), "1": state("granted", "blue"), "2": state("closed", "red")}
	return statetimeline.NewPanelBuilder().Id(id).Span(width).Height(10).Datasource(datasource()).
		Title("Slices").Description("The memory slices of the cards in MIG mode. `kerf top cards` says why one is closed.").
		Mappings([]dashboard.ValueMapping{{ValueMap: states}}).MergeValues(true).ShowValue(common.VisibilityModeAuto).RowHeight(0.9).FillOpacity(70).
		WithTarget(target(0, `max by (card, slice) (kerf_card_slice_state`+chosenCards+`)`).Range().LegendFormat("card {{card}} slice {{slice}}"))
}
