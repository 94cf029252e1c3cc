package main

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"

	"github.com/kerf-sh/kerf/internal/bill"
)

const plainNumber = "locale"

func costs() board {
	return board{
		uid:         "kerf-bill",
		title:       "Bill",
		description: "Card-hours granted, used and lost to eviction, from the hourly recording rules. `kerf usage` is exact to the second.",
		since:       "30d",
		refresh:     "1h",
		variables:   variables{anyOf("namespace", "Namespace", bill.QueueRecord.Name)},
		texts:       []*dashboard.TextBoxVariableBuilder{typed("label", "Pod label", "team")},
		sections:    []section{totals(), accounts()},
	}
}

func recorded(record bill.Record, measure bill.Measure) string {
	return fmt.Sprintf(`%s{kind=%q, namespace=~"$namespace"}`, record.Name, measure.Kind)
}

func cardHours(record bill.Record, measure bill.Measure) string {
	return `sum_over_time(` + recorded(record, measure) + `[$__range]) / 3600`
}

func totals() section {
	total := func(measure bill.Measure) string { return `sum(` + cardHours(bill.QueueRecord, measure) + `)` }
	// An hour's card-seconds, over the seconds in it, are cards.
	cards := func(measure bill.Measure) string {
		return `sum by (queue) (last_over_time(` + recorded(bill.QueueRecord, measure) + `[1h]) / 3600)`
	}
	return section{"In all", [][]panel{{
		figure("Card-hours granted", "Half a card counts half.", plainNumber, total(bill.Granted)),
		figure("Card-hours used", "What the pods' real use of memory and cores comes to.", plainNumber, total(bill.Used)),
		figure("Card-hours lost to eviction", "All that evicted pods had been granted since they started.", plainNumber, total(bill.Lost)+` or vector(0)`),
	}, {
		figure("Time recorded", "The part of the time range that these figures cover. Below 100%, data is missing or no pod had a card.", ratio,
			`clamp_max((sum(count_over_time(`+bill.WindowRecord+`{kind="end"}[$__range])) or vector(0)) * 3600 / $__range_s, 1)`),
		figure("Use measured", "The part of the granted time in which a monitor measured use.", ratio,
			`clamp_max(`+total(bill.Measured)+` / `+total(bill.Granted)+`, 1)`),
	}, {
		graph("Cards by queue", "The mean of each hour: used, against granted (dashed).", count,
			solid("{{queue}}", cards(bill.Used)), dashed("{{queue}} granted", cards(bill.Granted))),
	}}}
}

func accounts() section {
	table := func(title, label string, hours func(bill.Measure) string) panel {
		sum := func(measure bill.Measure) string { return `sum by (` + label + `) (` + hours(measure) + `)` }
		return list(title, "Card-hours in the time range.", []string{label},
			column{"Granted", plainNumber, sum(bill.Granted)},
			column{"Used", plainNumber, sum(bill.Used)},
			column{"Used of granted", ratio, sum(bill.Used) + ` / ` + sum(bill.Granted)},
			column{"Lost to eviction", plainNumber, sum(bill.Lost) + ` or 0 * ` + sum(bill.Granted)})
	}
	plain := func(measure bill.Measure) string { return cardHours(bill.QueueRecord, measure) }
	labelled := func(measure bill.Measure) string { return bill.ByLabel(cardHours(bill.LabelRecord, measure), "$label") }
	return section{"Who had it", [][]panel{
		{table("By queue", "queue", plain), table("By namespace", "namespace", plain)},
		{table("By model", "model", plain), table("By the pod label $label", "value", labelled)},
	}}
}
