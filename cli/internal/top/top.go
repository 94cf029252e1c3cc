// Package top lays out cards, pods, queues and domains as tables of granted beside used.
package top

import (
	"strconv"

	"github.com/kerf-sh/kerf/cli/internal/output"
	"github.com/kerf-sh/kerf/cli/internal/overview"
)

// unknown stands for a figure that is not known, as when no monitor has measured it.
const unknown = "-"

const noCards = "No cards to show. `kerf doctor` checks the install."

// A List is the rows of one table, as -o json gives them.
type List[T any] struct {
	Simulated bool `json:"simulated"`
	// Notes say what could not be read.
	Notes []string `json:"notes"`
	Items []T      `json:"items"`
}

func listOf[T any](o *overview.Overview, items []T) List[T] {
	return List[T]{Simulated: o.Simulated, Notes: o.Notes, Items: append([]T{}, items...)}
}

// write adds the table, or else the line that stands for an empty one.
func (l List[T]) write(text *output.Text, empty string, header []string, row func(T) []output.Span) {
	if len(l.Items) == 0 {
		text.Linef("%s", empty)
		return
	}
	rows := make([][]output.Span, len(l.Items))
	for i, item := range l.Items {
		rows[i] = row(item)
	}
	text.Table(header, rows)
	if l.Simulated {
		text.Line(output.Warning.Of("Simulated cards and load."))
	}
}

func cell(text string) output.Span { return output.Span{Text: text} }

func number[N int | int32 | int64](n N) output.Span { return cell(strconv.FormatInt(int64(n), 10)) }

func usedMemory(h overview.Holding) output.Span {
	if h.Used == nil {
		return cell(unknown)
	}
	return cell(atLeast(h.Unmeasured) + output.Size(h.Used.MemoryMiB))
}

// atLeast marks a sum that leaves some parts out.
func atLeast(unmeasured int) string {
	if unmeasured > 0 {
		return "≥"
	}
	return ""
}

// cores reads "used/granted".
func cores(h overview.Holding) output.Span {
	if h.Used == nil || h.CoresUnknown {
		return output.Plain.Of("%s/%d", unknown, h.Granted.Cores)
	}
	return output.Plain.Of("%s%d/%d", atLeast(h.CoresUnmeasured), h.Used.Cores, h.Granted.Cores)
}

func memoryBar(h overview.Holding, totalMiB int64) output.Span {
	var used int64
	if h.Used != nil {
		used = h.Used.MemoryMiB
	}
	return output.Bar(used, h.Granted.MemoryMiB, totalMiB)
}

const (
	memoryTitle = "█ USED ▒ GRANTED"
	coresTitle  = "CORES USED/GRANTED"
)
