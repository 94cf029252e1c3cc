package dashboard_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/cli/internal/clustertest"
	"github.com/kerf-sh/kerf/internal/testbed/binaries"
)

const axeVersion = "4.14.1"

func (p page) isInView(selector string) bool {
	return evaluate[bool](p, fmt.Sprintf(`(({top, bottom, right}) => top >= 0 && bottom > top && bottom <= innerHeight && right <= innerWidth)(document.querySelector(%q).getBoundingClientRect())`, selector))
}

func (b browser) fitsALaptopAndAPhone(t *testing.T) {
	p := b.open(t, serve(t, fixed(busy())))
	p.resize(1280, 800)
	assert.True(t, p.isInView("#idle-section"))
	assert.True(t, p.isInView(".wait a"))
	assert.Empty(t, evaluate[[]string](p, `[...document.querySelectorAll("main *")].filter((e) => /auto|scroll/.test(getComputedStyle(e).overflowY)).map((e) => e.id)`))

	p.resize(390, 800)
	p.await(`document.querySelector("#nodes.narrow")`)
	assert.LessOrEqual(t, evaluate[int](p, `document.documentElement.scrollWidth`), 390)
	p.search("x7k2p")
	assert.True(t, p.isInView(".share"), "the result of a search")
	assert.Empty(t, evaluate[[]string](p, `[...document.querySelectorAll(".node h3 span, .shortened > :last-child")].filter((e) => e.scrollWidth > e.clientWidth).map((e) => e.textContent)`))
	assert.True(t, p.isInView(".share .shortened > :last-child"), "the end of a long name")
	p.search("worker-1")
	assert.True(t, p.isInView(".wait a"), "the result of a search")

	p.search("x7k2p")
	p.click(".card a")
	assert.Empty(t, evaluate[[]string](p, `(() => {
		const broken = [], texts = document.createTreeWalker(detail, NodeFilter.SHOW_TEXT);
		while (texts.nextNode()) for (const {0: word, index} of texts.currentNode.data.matchAll(/\w+/g)) {
			const range = new Range();
			range.setStart(texts.currentNode, index);
			range.setEnd(texts.currentNode, index + word.length);
			if (new Set([...range.getClientRects()].map((line) => line.top)).size > 1) broken.push(word);
		}
		return broken;
	})()`))
	assert.True(t, evaluate[bool](p, `detail.scrollWidth <= detail.clientWidth`))
}

func (b browser) keepsTheFocusWithItsItem(t *testing.T) {
	withIdlers := func(sizes ...int) *clustertest.Cluster {
		c := clustertest.New()
		for n := range 29 {
			c.Node(fmt.Sprintf("node-%02d", n), 80, 80, 80, 80)
		}
		for i, size := range sizes {
			c.Pod(fmt.Sprint("pod-", i), fmt.Sprintf("vgpu-memory=%dGi", size)).On("node-00", i%4)
		}
		return c
	}
	const focused = `document.activeElement.textContent`
	source, replace := changing(withIdlers(10, 5))
	p := b.open(t, serve(t, source))
	p.do(chromedp.KeyEvent("\t\t\t\t"), chromedp.KeyEvent(kb.Enter), chromedp.KeyEvent("\t"))
	assert.Contains(t, evaluate[string](p, focused), "namespace:team", "the first queue, by its skip link")
	p.do(chromedp.KeyEvent(kb.Enter))
	assert.Equal(t, "Queue namespace:team", evaluate[string](p, focused))
	p.do(chromedp.KeyEvent(kb.Escape))
	p.await(`document.activeElement.matches(".queue") && !location.search`)

	p.do(chromedp.Focus(".idler"))
	replace(withIdlers(10, 20, 30, 40, 50))
	p.awaitText(".idler", "pod-4")
	assert.Contains(t, evaluate[string](p, focused), "pod-0", "though it is no longer among the idlest")

	replace(withIdlers())
	p.await(`document.activeElement.id === "idle-section"`)
}

func (b browser) meetsWCAG(t *testing.T) {
	if _, err := exec.LookPath("npm"); err != nil {
		t.Skip("no npm on PATH: install it to fetch axe-core")
	}
	dir, err := binaries.NPM("axe-core", axeVersion)
	require.NoError(t, err)
	axe, err := os.ReadFile(filepath.Join(dir, "axe.min.js"))
	require.NoError(t, err)

	c := busy()
	c.Snapshot().Gaps = []cluster.Gap{{Part: cluster.Usage, Message: "a note"}}
	c.Pod("typo", "").Label(api.LabelQueue, "visoin").Told(api.ReasonQueueUnavailable, "no such queue")
	p := b.open(t, serve(t, fixed(c)))
	p.await(`document.querySelectorAll(".help").length === 2`)
	p.do(chromedp.Evaluate[chromedp.Void](string(axe) + ";null"))
	check := func(theme, state string) {
		assert.Empty(t, evaluate[[]string](p, fmt.Sprintf(`(async () => {
			document.documentElement.dataset.theme = %q;
			const { violations } = await axe.run({ runOnly: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"], resultTypes: ["violations"], preload: false });
			return violations.flatMap(({ id, nodes }) => nodes.map((node) => id + " at " + node.target + ": " + node.failureSummary));
		})()`, theme)), "%s, %s", state, theme)
	}
	check("light", "the page")
	check("dark", "the page")
	p.click(`.queue[href$="vision"]`)
	check("light", "a queue")
	p.resize(390, 800)
	p.click("#detail .pod a")
	p.awaitText("#detail", "is not waiting")
	check("dark", "a pod on a phone")
}

// tellsFillsApart checks what axe-core does not: the contrast of graphics, in the colour of any queue.
func (b browser) tellsFillsApart(t *testing.T) {
	p := b.open(t, serve(t, fixed(small())))
	least := evaluate[float64](p, `(async () => {
		const { colour } = await import("./colour.js"), share = document.querySelector(".share");
		const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
		const luminance = (element) => {
			pen.fillStyle = getComputedStyle(element).backgroundColor;
			pen.fillRect(0, 0, 1, 1);
			const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((c) => (c <= 10 ? c / 255 / 12.92 : ((c / 255 + 0.055) / 1.055) ** 2.4));
			return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
		};
		const ratios = ["light", "dark"].flatMap((theme) => ["", ..."abcdefghijklmnopqrstuvwxyz"].flatMap((queue) => {
			document.documentElement.dataset.theme = theme;
			share.style.cssText = Object.entries(colour(queue)).map((entry) => entry.join(":")).join(";");
			const [free, granted, used] = [document.querySelector(".bar .free"), share.querySelector(".granted"), share.querySelector(".used")].map(luminance);
			return [free / granted, granted / used].map((ratio) => Math.max(ratio, 1 / ratio));
		}));
		return Math.min(...ratios);
	})()`)
	assert.GreaterOrEqual(t, least, 3.0)
}
