package top

import (
	"strings"

	"github.com/kerf-sh/kerf/cli/internal/output"
	"github.com/kerf-sh/kerf/cli/internal/overview"
)

const (
	slicesTitle = "MIG: [GRANTED] (FREE) × CLOSED"
	// sliceWidth has room for "[1g]".
	sliceWidth = 4
)

// drawSlices draws each instance as wide as its memory slices.
func drawSlices(layout *overview.Layout) output.Span {
	if layout == nil {
		return cell("")
	}
	var drawing strings.Builder
	for _, place := range layout.Places {
		switch {
		case place.Tenant != nil:
			drawing.WriteString("[" + label(place) + "]")
		case place.Closed != "":
			drawing.WriteString(strings.Repeat(" ×  ", place.Size))
		case place.Profile != "":
			drawing.WriteString("(" + label(place) + ")")
		default:
			drawing.WriteString(" ·  ")
		}
	}
	return output.Accent.Of("%s", drawing.String())
}

// label fills the place with as much of its profile's name as fits.
func label(place overview.Place) string {
	width, name := sliceWidth*place.Size-len("[]"), place.Profile
	if len(name) > width {
		name, _, _ = strings.Cut(name, ".")
	}
	return string([]rune(name + strings.Repeat(" ", width))[:width])
}

// closedPlaces says why, once for each reason.
func closedPlaces(layout *overview.Layout) (notes string) {
	for i := 0; layout != nil && i < len(layout.Places); i++ {
		if reason := layout.Places[i].Closed; reason != "" && !strings.Contains(notes, reason) {
			notes += "[closed: " + reason + "] "
		}
	}
	return notes
}
