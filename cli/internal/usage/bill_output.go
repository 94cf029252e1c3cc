package usage

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/kerf-sh/kerf/cli/internal/output"
)

// Describe writes the bill as a table.
func (b *Bill) Describe(text *output.Text) {
	defer b.describeSimulation(text)
	if len(b.Rows) == 0 {
		text.Linef("No pod held a card %s.", b.Period)
		return
	}
	type column struct {
		title  string
		figure func(Hours) *float64
	}
	columns := []column{
		{"GRANTED", func(h Hours) *float64 { return &h.Granted }},
		{"USED", func(h Hours) *float64 { return h.Used }},
		{"LOST", func(h Hours) *float64 { return &h.Lost }},
	}
	if b.Total.Unmeasured > 0 {
		columns = append(columns, column{"UNMEASURED", func(h Hours) *float64 { return &h.Unmeasured }})
	}
	if b.Total.Cost != nil {
		columns = append(columns, column{"COST", func(h Hours) *float64 { return h.Cost }})
	}
	// Figures stand to the right, and none is wider than its total.
	header, widths := []string{strings.ToUpper(strings.TrimPrefix(b.By, labelPrefix))}, []int{}
	for i, column := range columns {
		widths = append(widths, max(len(column.title), len(b.formatIfKnown(column.figure(b.Total)))))
		header = append(header, output.Plain.Of("%*s", widths[i], column.title).Text)
	}
	var rows [][]output.Span
	for i, row := range slices.Concat(b.Rows, []Row{{"TOTAL", b.Total}}) {
		style := output.Plain
		if i == len(b.Rows) {
			style = output.Bold
		}
		cells := []output.Span{style.Of("%s", cmp.Or(row.Name, "<none>"))}
		for j, column := range columns {
			cells = append(cells, style.Of("%*s", widths[j], b.formatIfKnown(column.figure(row.Hours))))
		}
		rows = append(rows, cells)
	}
	text.Linef("Card-hours %s", b.Period)
	text.Table(header, rows)
}

func (c *Coverage) describeSimulation(text *output.Text) {
	if c.Simulated {
		text.Line(output.Dim.Of("Simulated cards and load."))
	}
}

// format gives a small bill more decimals, or a trial of a few minutes would be all zeros.
func (b *Bill) format(figure float64) string {
	decimals := 2
	if b.Total.Granted < 10 {
		decimals = 4
	}
	return strconv.FormatFloat(figure, 'f', decimals, 64)
}

func (b *Bill) formatIfKnown(figure *float64) string {
	if figure == nil {
		return "-"
	}
	return b.format(*figure)
}

// WriteCSV writes the rows with no total, which a spreadsheet's own sum would count again.
func (b *Bill) WriteCSV(to io.Writer) error {
	records := [][]string{{b.By, "granted_card_hours", "used_card_hours", "lost_card_hours", "unmeasured_card_hours", "cost"}}
	for _, row := range b.Rows {
		records = append(records, []string{
			textCell(row.Name), numberCell(&row.Granted), numberCell(row.Used), numberCell(&row.Lost), numberCell(&row.Unmeasured), numberCell(row.Cost),
		})
	}
	return writeCSV(to, records)
}
