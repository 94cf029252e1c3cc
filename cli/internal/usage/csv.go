package usage

import (
	"encoding/csv"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/kerf-sh/kerf/cli/internal/output"
)

// altered matches what a spreadsheet would run as a formula, or would turn into another number or a date: 007, 1e5, 1.10, 2026-01.
var altered = regexp.MustCompile(`^\s*[-+=@]|^(0\d+|\d{12,}|\d+([-./eE]\d+)+)$`)

// textCell keeps text as text, by the apostrophe that spreadsheets take for that.
func textCell(text string) string {
	// A spreadsheet that expects semicolons starts a new cell at one, which could then be a formula.
	text = strings.ReplaceAll(output.Printable(text), ";", ",")
	if altered.MatchString(text) {
		return "'" + text
	}
	return text
}

// numberCell is empty for nil.
func numberCell[N int64 | float64](number *N) string {
	if number == nil {
		return ""
	}
	return strconv.FormatFloat(float64(*number), 'f', -1, 64)
}

func writeCSV(to io.Writer, records [][]string) error { return csv.NewWriter(to).WriteAll(records) }
