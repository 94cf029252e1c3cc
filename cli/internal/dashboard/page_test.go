package dashboard_test

import (
	"context"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/cli/internal/clustertest"
	"github.com/kerf-sh/kerf/cli/internal/dashboard"
)

// TestPage shares one browser between its parts, as starting it takes longer than they do.
func TestPage(t *testing.T) {
	b := startBrowser(t)
	for name, test := range map[string]func(*testing.T){
		"DrawsSharesToScale":             b.drawsSharesToScale,
		"DrawsTheSlicesOfAMIGCard":       b.drawsSlices,
		"SearchesAndFilters":             b.searchesAndFilters,
		"ShowsACordonedCardAsNotFree":    b.showsACordon,
		"FollowsATenantBehindAProxy":     b.followsATenantBehindAProxy,
		"FollowsChanges":                 b.followsChanges,
		"ShowsTextFromTheClusterAsText":  b.showsTextAsText,
		"SwitchesAndKeepsItsTheme":       b.switchesTheme,
		"ClaimsNoUseWithoutAMonitor":     b.claimsNoUse,
		"ClaimsNothingThatItMayNotRead":  b.claimsNothingUnread,
		"SaysWhenItsServerHasGone":       b.saysWhenGone,
		"DrawsOnlyTheNodesInViewOfA1000": b.drawsOnlyWhatIsInView,
	} {
		t.Run(name, test)
	}
}

func (b browser) drawsSharesToScale(t *testing.T) {
	c := small()
	c.Snapshot().Usage["north"].Cards[0].UnattributedBytes = 2 << 30
	p := b.open(t, serve(t, fixed(c)))
	assert.Equal(t, []string{"notebook", "trainer"}, p.texts(".share:not(.stray)"))
	parts := evaluate[[]float64](p, `[...document.querySelectorAll(".share, .share .used")].map((e) => e.offsetWidth / e.parentElement.offsetWidth)`)
	assert.InDeltaSlice(t, []float64{10.0 / 40, 1.0 / 10, 20.0 / 40, 15.0 / 20, 2.0 / 40}, parts, 0.01)
	assert.Equal(t, []string{"XID 79"}, p.texts(".unhealthy .pill"))
	assert.Contains(t, p.texts(".queue"), "vision17%fair 50%")
	assert.Equal(t, []string{"1 of 2 members fit"}, p.texts(".wait p"))
	assert.Equal(t, []string{"team/notebook", "team/trainer"}, p.texts(".idler b"))
	assert.Equal(t, []string{"Simulated cards and load"}, p.texts("#simulated:not([hidden])"))

	point := evaluate[[]float64](p, `(({x, y}) => [x + 5, y + 5])(document.querySelector(".share").getBoundingClientRect())`)
	p.do(chromedp.MouseEvent("mouseMoved", point[0], point[1]))
	p.await(`document.querySelector("#tooltip:not([hidden])")?.textContent.includes("1 GiB used of 10 GiB granted")`)
	p.do(chromedp.MouseEvent("mouseMoved", 1, 1))
	p.await(`document.querySelector("#tooltip[hidden]")`)

	p.do(chromedp.Click(".card"))
	assert.Contains(t, p.texts("#detail[open] td"), "15 GiB used of 20 GiB granted")
	assert.Contains(t, p.texts("#detail dl div"), "Used by no pod2 GiB")
	point = evaluate[[]float64](p, `(({x, y}) => [x + 5, y + 5])(document.querySelector("#detail .share").getBoundingClientRect())`)
	p.do(chromedp.MouseEvent("mouseMoved", point[0], point[1]))
	p.await(`document.querySelector("#tooltip:not([hidden])")`)
	assert.False(t, evaluate[bool](p, `document.querySelector("#tooltip").checkVisibility()`), "a tip shows from under the dialog")
}

func (b browser) searchesAndFilters(t *testing.T) {
	url := serve(t, fixed(small()))
	p := b.open(t, url)
	p.do(chromedp.Evaluate[chromedp.Void](`dispatchEvent(new KeyboardEvent("keydown", {key: "/"}))`), chromedp.KeyEvent("RESEARCH"))
	assert.Equal(t, []string{"north"}, p.texts(".node h3"))
	assert.Equal(t, []string{"trainer"}, p.texts(".share:not(.faded)"), "a pod is found by the queue above its own")

	p = b.open(t, url+"/?q=nowhere")
	assert.Equal(t, []string{"No card matches."}, p.texts("#nothing:not([hidden])"))

	p = b.open(t, url)
	p.do(chromedp.Click(`[data-filter="trouble"]`))
	assert.Equal(t, []string{"south"}, p.texts(".node h3"))
}

func (b browser) showsACordon(t *testing.T) {
	c := clustertest.New()
	c.Node("north", 40).Annotations[api.AnnotationCordonedCards] = "0"
	c.Node("south", 40)
	p := b.open(t, serve(t, fixed(c)))
	assert.Equal(t, []string{"cordoned"}, p.texts(".cordoned .pill"))
	assert.NotContains(t, p.texts(".cordoned")[0], "free")
	assert.Subset(t, p.texts(".tile small"), []string{"0 pods · 1 empty", "1 cordoned"})
	p.do(chromedp.Click(`[data-filter="room"]`))
	assert.Equal(t, []string{"south"}, p.texts(".node h3"))
	p.do(chromedp.Click(`[data-filter="trouble"]`))
	assert.Equal(t, []string{"north"}, p.texts(".node h3"))
}

func (b browser) followsChanges(t *testing.T) {
	c := small()
	source, replace := changing(small())
	p := b.open(t, serve(t, source))
	p.do(chromedp.Focus(".card"))

	c.Pod("newcomer", "vgpu-memory=30Gi").On("north", 1)
	replace(c)
	p.await(`document.querySelectorAll(".share")[2]?.textContent === "newcomer"`)
	assert.True(t, evaluate[bool](p, `document.activeElement.matches(".card")`), "an update took the focus away")
}

func (b browser) showsTextAsText(t *testing.T) {
	const markup = `<u id="parsed">"x"</u>`
	c := clustertest.New()
	clustertest.EditCard(c.Node(markup, 40), 0, func(card *api.Card) { card.Model, card.Healthy, card.Fault = markup, false, markup })
	c.Pod(markup, "vgpu-memory=20Gi").Label(api.LabelQueue, markup).On(markup, 0)
	c.Pod("waiter", "").Told(markup, markup)
	c.Snapshot().Name, c.Snapshot().Gaps = markup, []cluster.Gap{{Message: markup}}
	p := b.open(t, serve(t, fixed(c)))
	p.do(chromedp.Click(".card"))
	for _, selector := range []string{"#cluster", "#notes", ".node h3", ".card .pill", ".share", ".queue", ".wait p", ".idler", "#detail td"} {
		assert.Contains(t, strings.Join(p.texts(selector), " "), markup, selector)
	}
	assert.Empty(t, p.texts("#parsed"))
}

func (b browser) switchesTheme(t *testing.T) {
	const background = `getComputedStyle(document.body).backgroundColor`
	url := serve(t, fixed(small()))
	p := b.open(t, url)
	first := evaluate[string](p, background)
	p.do(chromedp.Click("#theme"))
	second := evaluate[string](p, background)
	assert.NotEqual(t, first, second)
	assert.Equal(t, second, evaluate[string](b.open(t, url), background))
}

func (b browser) claimsNothingUnread(t *testing.T) {
	c := small()
	c.Snapshot().Namespace, c.Snapshot().Gaps = "team", []cluster.Gap{{Part: cluster.Pods, Except: "team"}}
	p := b.open(t, serve(t, fixed(c)))
	assert.Empty(t, p.texts(".tile, .card"))
	assert.Equal(t, []string{"2 pods in namespace team"}, p.texts("#waiting-count"))
	for _, selector := range []string{"#nothing", "#queues", "#idlest"} {
		assert.Contains(t, p.texts(selector)[0], "not known", selector)
	}
}

func (b browser) claimsNoUse(t *testing.T) {
	c := small()
	clear(c.Snapshot().Usage)
	p := b.open(t, serve(t, fixed(c)))
	assert.Len(t, p.texts(".share"), 2)
	assert.NotContains(t, strings.Join(p.texts(".tile, .node"), " "), "used")

	p = b.open(t, serve(t, fixed(clustertest.New())))
	assert.Contains(t, p.texts("#nothing:not([hidden])")[0], "kerf doctor")
}

func (b browser) saysWhenGone(t *testing.T) {
	listener, err := dashboard.Listen("127.0.0.1:0")
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go func() { _ = dashboard.Serve(ctx, listener, fixed(small())) }()
	p := b.open(t, "http://"+listener.Addr().String())
	stop()
	p.await(`document.querySelector("#live.off")`)
	assert.Len(t, p.texts(".share"), 2, "the last picture stays")
}

func (b browser) drawsOnlyWhatIsInView(t *testing.T) {
	p := b.open(t, serve(t, fixed(clustertest.Large(1000))))
	assert.Less(t, evaluate[int](p, `document.querySelectorAll("*").length`), 3000)
	assert.Len(t, p.texts("#map:not([hidden])"), 1)

	p.do(chromedp.Evaluate[chromedp.Void](`scrollTo(0, document.body.scrollHeight)`))
	p.await(`document.querySelector(".node:last-child h3").textContent === "node-0999"`)

	p.do(chromedp.Focus("#search"), chromedp.Evaluate[chromedp.Void](`document.execCommand("insertText", false, "pod-0500-07")`))
	assert.Equal(t, []string{"node-0500"}, p.texts(".node h3"))
	assert.Equal(t, []string{"pod-0500-07"}, p.texts(".share:not(.faded)"))
}

// BenchmarkPage times, inside the browser, what the page does for 1,000 nodes, 8,000 cards and 33,000 pods.
func BenchmarkPage(b *testing.B) {
	p := startBrowser(b).open(b, serve(b, fixed(clustertest.Large(1000))))
	// Reading offsetHeight makes the browser lay the page out before the clock stops.
	timed := func(work string) float64 {
		return evaluate[float64](p, `(async () => { const start = performance.now(); `+work+`; document.body.offsetHeight; return performance.now() - start })()`)
	}
	search := func(text string) string {
		return `search.value = "` + text + `"; search.dispatchEvent(new Event("input"))`
	}
	totals := map[string]float64{}
	for b.Loop() {
		totals["fetch-ms"] += timed(`await (await fetch("overview.json")).json()`)
		totals["search-ms"] += timed(search("pod-0500"))
		totals["draw-ms"] += timed(search(""))
		totals["jump-ms"] += timed(`scrollTo(0, 100000); dispatchEvent(new Event("scroll"))`)
	}
	for unit, total := range totals {
		b.ReportMetric(total/float64(b.N), unit)
	}
}
