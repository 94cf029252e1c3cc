package dashboard

import (
	"bytes"
	"encoding/json"
	"unicode/utf8"
)

// patch returns a JSON list that makes the text next out of old. Its entries come in threes: how many bytes of old to
// skip, which may be negative; how many to keep; and a text to put after them. web/feed.js applies it.
//
// Any two texts give a correct patch. It is short for JSON in which objects have kept their names and changed their
// figures, since both are cut where an object begins, and a piece that old has only once shows where to go on from.
func patch(old, next []byte) []byte {
	const repeated = -1
	places := map[string]int{}
	for at, text := 0, string(old); at < len(old); {
		piece := text[at : at+len(firstPiece(old[at:]))]
		if _, seen := places[piece]; seen {
			places[piece] = repeated
		} else {
			places[piece] = at
		}
		at += len(piece)
	}
	var edits editor
	for at := 0; len(next) > 0; {
		piece, former := firstPiece(next), firstPiece(old[at:])
		if !bytes.Equal(piece, former) {
			if place, ok := places[string(piece)]; ok && place != repeated {
				at, former = place, piece
			}
		}
		head, tail := commonEnds(former, piece)
		edits.keep(at, head)
		edits.text = append(edits.text, piece[head:len(piece)-tail]...)
		edits.keep(at+len(former)-tail, tail)
		at, next = at+len(former), next[len(piece):]
	}
	edits.flush()
	text, _ := json.Marshal(edits.list) // It holds only numbers and strings.
	return text
}

func firstPiece(text []byte) []byte {
	if end := bytes.IndexByte(text[min(1, len(text)):], '{'); end >= 0 {
		return text[:end+1]
	}
	return text
}

// commonEnds returns how many bytes the two share at the start, and then at the end, without splitting a character of b.
func commonEnds(a, b []byte) (head, tail int) {
	shorter := min(len(a), len(b))
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head > 0 && head < len(b) && !utf8.RuneStart(b[head]) {
		head--
	}
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	for tail > 0 && !utf8.RuneStart(b[len(b)-tail]) {
		tail--
	}
	return head, tail
}

// An editor joins neighbouring steps of a patch into one.
type editor struct {
	list []any
	// listedEnd is where, in the old text, the last step of the list stopped keeping.
	listedEnd int
	// The step in the making keeps from start to end, and then adds text.
	start, end int
	text       []byte
}

func (e *editor) keep(at, length int) {
	if length == 0 {
		return
	}
	if at != e.end || len(e.text) > 0 {
		e.flush()
		e.start = at
	}
	e.end = at + length
}

func (e *editor) flush() {
	e.list = append(e.list, e.start-e.listedEnd, e.end-e.start, string(e.text))
	e.listedEnd, e.text = e.end, e.text[:0]
}
