package dashboard_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kerf-sh/kerf/cli/internal/clustertest"
)

func (b browser) drawsSlices(t *testing.T) {
	p := b.open(t, serve(t, fixed(clustertest.Sliced())))
	assert.Equal(t, []string{"", "", "", "", "medium", "small", "", "2g.10gb", "", "", "large"}, p.texts(".slices .share"))
	assert.Len(t, p.texts(".share.closed"), 1)
	// Where each granted instance starts and ends, in slices.
	edges := evaluate[[]float64](p, `[...document.querySelectorAll(".slices .share:not(.vacant)")].flatMap((e) => {
		const own = e.getBoundingClientRect(), bar = e.parentElement.getBoundingClientRect();
		return [own.left, own.right].map((x) => 8 * (x - bar.left) / bar.width);
	})`)
	assert.InDeltaSlice(t, []float64{4, 6, 6, 7, 4, 8}, edges, 0.1)
	assert.Contains(t, p.texts(".card")[0], "room for a 2g.10gb")
	assert.NotContains(t, p.texts(".card")[0], "busy", "an A100 in MIG mode does not measure that")

	p.click(`[data-filter="trouble"]`)
	assert.Equal(t, []string{"Card 0"}, p.texts(".card:not(.faded) b"))

	p.click(".card a")
	assert.Contains(t, p.text("#detail[open] .pod"), "2g.10gb at slice 4")
	assert.Contains(t, p.texts("#detail dl div"), "Closedin use")
}
