package usage

import (
	"fmt"
	"io"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/kerf-sh/kerf/cli/internal/output"
)

// Describe writes the suggestions as a table.
func (s *Suggestions) Describe(text *output.Text) {
	defer s.describeSimulation(text)
	if len(s.Workloads) == 0 {
		text.Linef("No monitor measured a workload %s.", s.Period)
		return
	}
	var rows [][]output.Span
	for _, w := range s.Workloads {
		peakCores, suggested, style := "-", "the same", output.Plain
		if w.Peak.Cores != nil {
			peakCores = strconv.FormatInt(*w.Peak.Cores, 10)
		}
		if w.Suggested != w.Asked {
			suggested = w.Suggested.String()
		}
		if w.Verdict == Refused || w.Verdict == AskMore {
			style = output.Warning
		}
		var cells []output.Span
		for _, cell := range []string{
			w.Namespace, w.Workload, w.Container, strconv.FormatInt(w.Shares, 10), duration.HumanDuration(time.Duration(w.HistorySeconds) * time.Second),
			w.Asked.String(), output.Size(w.Peak.MemoryMiB) + "/" + peakCores, suggested, fmt.Sprintf("%.2f", w.CardsFreed),
		} {
			cells = append(cells, output.Span{Text: cell})
		}
		rows = append(rows, append(cells, style.Of("%s", w.Verdict)))
	}
	text.Linef("Memory/cores on each card, %s", s.Period)
	text.Table([]string{"NAMESPACE", "WORKLOAD", "CONTAINER", "SHARES", "HISTORY", "ASKED", "PEAK", "ASK FOR", "FREES", "VERDICT"}, rows)
	text.Linef("In all, that would free %.2f cards.", s.CardsFreed)
}

// String is exact, and its memory can be pasted into a pod.
func (s Size) String() string {
	if s.MemoryMiB%1024 == 0 {
		return fmt.Sprintf("%dGi/%d", s.MemoryMiB/1024, s.Cores)
	}
	return fmt.Sprintf("%dMi/%d", s.MemoryMiB, s.Cores)
}

// WriteCSV writes a row for each suggestion.
func (s *Suggestions) WriteCSV(to io.Writer) error {
	records := [][]string{{
		"namespace", "workload", "container", "shares", "history_seconds", "asked_memory_mib", "asked_cores",
		"peak_memory_mib", "peak_cores", "suggested_memory_mib", "suggested_cores", "cards_freed", "verdict",
	}}
	for _, w := range s.Workloads {
		record := []string{textCell(w.Namespace), textCell(w.Workload), textCell(w.Container)}
		for _, number := range []*int64{
			&w.Shares, &w.HistorySeconds, &w.Asked.MemoryMiB, &w.Asked.Cores, &w.Peak.MemoryMiB, w.Peak.Cores, &w.Suggested.MemoryMiB, &w.Suggested.Cores,
		} {
			record = append(record, numberCell(number))
		}
		records = append(records, append(record, numberCell(&w.CardsFreed), string(w.Verdict)))
	}
	return writeCSV(to, records)
}
