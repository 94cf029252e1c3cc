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
		"DrawsOnlyTheNodesInViewOfA1000": b.drawsOnlyWhatIsInView,
		"SearchesAndFilters":             b.searchesAndFilters,
		"ShowsTextFromTheClusterAsText":  b.showsTextAsText,
		"SwitchesAndKeepsItsTheme":       b.switchesTheme,
		"FollowsATenantBehindAProxy":     b.followsATenantBehindAProxy,
		"KeepsATokenGivenAsAPassword":    b.keepsATokenGivenAsAPassword,
		"SaysWhenItsServerHasGone":       b.saysWhenGone,

		"MarksWhatIsStale":              b.marksWhatIsStale,
		"MarksPartialSums":              b.marksPartialSums,
		"ClaimsNothingThatItMayNotRead": b.claimsNothingUnread,
		"ClaimsNoUseWithoutAMonitor":    b.claimsNoUse,
		"ShowsNoRoomWhereThereIsNone":   b.showsNoRoomWhereThereIsNone,
		"MarksAMissingQueue":            b.marksAMissingQueue,
		"GivesAGangTheCauseThatWhyDoes": b.givesAGangOneCause,
		"KeepsATipCurrent":              b.keepsATipCurrent,

		"SaysWhatWouldHelp":            b.saysWhatWouldHelp,
		"FindsExactNamesInEveryPanel":  b.findsExactNamesInEveryPanel,
		"ShowsBoundsRacksAndEvictions": b.showsEveryBoundAndEvent,
		"KeepsItsViewInTheLink":        b.keepsItsViewInTheLink,
		"ShowsHistoryFromPrometheus":   b.showsHistory,

		"FitsALaptopAndAPhone":         b.fitsALaptopAndAPhone,
		"KeepsTheFocusWithItsItem":     b.keepsTheFocusWithItsItem,
		"MeetsWCAGAA":                  b.meetsWCAG,
		"TellsFreeGrantedAndUsedApart": b.tellsFillsApart,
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
	assert.Contains(t, p.texts(".queue .row"), "vision17%fair 50%")
	assert.Equal(t, []string{"1 of 2 members fit"}, p.texts(".wait .message"))
	assert.Equal(t, []string{"team/notebook", "team/trainer"}, p.texts(".idler b"))
	assert.Equal(t, []string{"Simulated cards and load"}, p.texts("#simulated:not([hidden])"))

	p.click(".card a")
	assert.Contains(t, p.text("#detail[open] .pod"), "15 GiB used of 20 GiB granted")
	assert.Contains(t, p.texts("#detail dl div"), "Used by no pod2 GiB")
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

func (b browser) showsTextAsText(t *testing.T) {
	const markup = `<u id="parsed">"x"`
	c := clustertest.New()
	clustertest.EditCard(c.Node(markup, 40), 0, func(card *api.Card) { card.Model, card.Healthy, card.Fault = markup, false, markup })
	c.Pod(markup, "vgpu-memory=20Gi").Label(api.LabelQueue, markup).On(markup, 0)
	c.Pod("waiter", "").Told(markup, markup)
	c.Snapshot().Name, c.Snapshot().Gaps = markup, []cluster.Gap{{Message: markup}}
	p := b.open(t, serve(t, fixed(c)))
	p.click(".card a")
	for _, selector := range []string{"#cluster", "#notes", ".node h3", ".card .pill", ".share", ".queue", ".wait p", ".idler", "#detail .pod"} {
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
