package trace

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// maxHeaderLine leaves room for a title.
	maxHeaderLine = 30
	maxLineBytes  = 64 << 10
)

// A layout is the columns of one kind of list.
type layout struct {
	noun               string
	most               int
	required, optional []string
}

// A header says where a file's columns are.
type header struct {
	// above counts the lines before it, and offset their bytes.
	above, offset int
	separator     rune
	titles        []string
	missing       []string
}

// read calls visit for each row that is not empty, and stops at the first that it fails.
func (l layout) read(file string, from io.Reader, visit func(*row)) error {
	text, err := readText(from, "CSV")
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	head, err := l.findHeader(text)
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	r := &row{file: file, header: head, reader: newReader(text[head.offset:], head.separator)}
	for count := 0; r.next(); count++ {
		if count == l.most {
			return fmt.Errorf("%s: it has more than %d %ss, which is the limit", file, l.most, l.noun)
		}
		visit(r)
	}
	return r.err
}

func readText(from io.Reader, format string) ([]byte, error) {
	raw, err := io.ReadAll(io.LimitReader(from, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(raw) > MaxBytes {
		return nil, fmt.Errorf("it is larger than %d MiB, which is the limit", MaxBytes>>20)
	}
	text, _, err := transform.Bytes(textunicode.BOMOverride(transform.Nop), raw)
	if err != nil || bytes.IndexByte(text, 0) >= 0 {
		return nil, fmt.Errorf("it is not text: save it as %s in UTF-8", format)
	}
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	number := 0
	for line := range bytes.Lines(text) {
		if number++; len(line) > maxLineBytes {
			return nil, fmt.Errorf("line %d is longer than %d KiB, which is the limit", number, maxLineBytes>>10)
		}
	}
	return text, nil
}

func newReader(text []byte, separator rune) *csv.Reader {
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = separator, -1, true
	// With tabs, this would swallow empty cells.
	reader.TrimLeadingSpace = separator != '\t'
	return reader
}

// findHeader returns the first line that, with some separator, names every required column.
func (l layout) findHeader(text []byte) (header, error) {
	nearest := header{missing: l.required}
	var above, offset int
	for line := range bytes.Lines(text) {
		for _, separator := range ",;\t|" {
			head := header{above: above, offset: offset, separator: separator, titles: titlesOf(line, separator)}
			head.missing = slices.DeleteFunc(slices.Clone(l.required), func(column string) bool { return slices.Contains(head.titles, column) })
			if len(head.missing) == 0 {
				return head, l.checkRepeats(head)
			}
			if len(head.missing) < len(nearest.missing) {
				nearest = head
			}
		}
		if above, offset = above+1, offset+len(line); above == maxHeaderLine {
			break
		}
	}
	wanted := fmt.Sprintf("a %s list has the columns %s", l.noun, strings.Join(l.required, ","))
	if nearest.titles == nil {
		return header{}, fmt.Errorf("no header was found in its first %d lines; %s", maxHeaderLine, wanted)
	}
	return header{}, fmt.Errorf("the header on line %d lacks %s; %s", nearest.above+1, strings.Join(nearest.missing, " and "), wanted)
}

func (l layout) checkRepeats(head header) error {
	for _, column := range slices.Concat(l.required, l.optional) {
		if first := slices.Index(head.titles, column); slices.Contains(head.titles[first+1:], column) {
			return fmt.Errorf("the header on line %d has %s twice", head.above+1, column)
		}
	}
	return nil
}

func titlesOf(line []byte, separator rune) []string {
	cells, err := newReader(line, separator).Read()
	if err != nil {
		return nil
	}
	for i, cell := range cells {
		cells[i] = title(cell)
	}
	return cells
}

// title turns "CPU Milli" into "cpu_milli".
func title(cell string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(cell), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "_")
}
