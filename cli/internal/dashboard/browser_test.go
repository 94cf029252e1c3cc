package dashboard_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

const patience = 2 * time.Minute

// A browser is a headless Chromium that lasts as long as the test.
type browser struct{ ctx context.Context }

func startBrowser(t testing.TB) browser {
	var path string
	for _, name := range []string{"google-chrome", "chromium-browser", "chromium"} {
		if found, err := exec.LookPath(name); err == nil {
			path = found
		}
	}
	if path == "" {
		t.Skip("no chromium on PATH: install it to test the page")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.StartTimeout(patience), chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		// The page has to work with no network at all.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	allocator, stopAllocator := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(stopAllocator)
	ctx, stop := chromedp.NewContext(allocator)
	t.Cleanup(stop)
	require.NoError(t, chromedp.Do(ctx))
	return browser{ctx}
}

// A page is the dashboard, open in the browser.
type page struct {
	t   testing.TB
	ctx context.Context
}

// open returns once the page has drawn its first overview.
func (b browser) open(t testing.TB, url string) page {
	ctx, cancel := context.WithTimeout(b.ctx, 3*patience)
	t.Cleanup(cancel)
	p := page{t, ctx}
	p.resize(1440, 900)
	p.do(chromedp.Navigate(url))
	p.await(`document.querySelector("#live.on") && document.querySelector("#waiting > *")`)
	return p
}

func (p page) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	require.NoError(p.t, chromedp.Do(p.ctx, steps...))
}

func (p page) await(condition string) {
	p.t.Helper()
	p.do(chromedp.Poll[chromedp.Void]("Boolean("+condition+")", chromedp.WithPollingInterval(50*time.Millisecond), chromedp.WithPollingTimeout(patience)))
}

func evaluate[T any](p page, expression string) T {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	require.NoError(p.t, err)
	return value
}

// texts returns the text of each element that the selector matches.
func (p page) texts(selector string) []string {
	p.t.Helper()
	return evaluate[[]string](p, "[...document.querySelectorAll('"+selector+"')].map((element) => element.textContent)")
}

// text joins them.
func (p page) text(selector string) string {
	p.t.Helper()
	return strings.Join(p.texts(selector), " ")
}

func (p page) awaitText(selector, text string) {
	p.t.Helper()
	p.await(fmt.Sprintf(`[...document.querySelectorAll(%q)].some((element) => element.textContent.includes(%q))`, selector, text))
}

// click finds the element as it clicks, so that an answer which arrives meanwhile cannot move it away.
func (p page) click(selector string) {
	p.t.Helper()
	p.do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf(`document.querySelector(%q).click()`, selector)))
}

func (p page) search(text string) {
	p.t.Helper()
	p.do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf(`search.value = %q; search.dispatchEvent(new Event("input"))`, text)))
}

func (p page) resize(width, height int64) {
	p.t.Helper()
	p.do(chromedp.EmulateViewport(width, height))
}
