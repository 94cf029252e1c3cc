package dashboard_test

import (
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/cli/internal/clustertest"
	"github.com/kerf-sh/kerf/cli/internal/dashboard"
)

// serve returns the address of a dashboard that lasts as long as the test.
func serve(t testing.TB, source dashboard.Source) string {
	listener, err := dashboard.Listen("127.0.0.1:0")
	require.NoError(t, err)
	ended := make(chan error)
	go func() { ended <- dashboard.Serve(t.Context(), listener, source) }()
	t.Cleanup(func() { assert.NoError(t, <-ended) })
	return "http://" + listener.Addr().String()
}

type reply struct {
	status int
	header http.Header
	body   string
}

func ask(t testing.TB, method, url string, edit func(*http.Request)) reply {
	request, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	require.NoError(t, err)
	if edit != nil {
		edit(request)
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return reply{response.StatusCode, response.Header, string(body)}
}

func TestOnlyLoopbackHostNamesAreAnswered(t *testing.T) {
	url := serve(t, fixed(small()))
	for host, status := range map[string]int{
		"localhost:1": 200, "LOCALHOST": 200, "127.0.0.1:1": 200, "[::1]:1": 200,
		"foreign.invalid": 403, "localhost.foreign.invalid:1": 403, "127.0.0.1.foreign.invalid": 403, "192.0.2.1": 403,
	} {
		for _, path := range []string{"/", "/overview.json"} {
			// Only the header changes: every request goes to the test's own listener.
			got := ask(t, http.MethodGet, url+path, func(r *http.Request) { r.Host = host })
			assert.Equal(t, status, got.status, host+path)
		}
	}
}

func TestOnlyLoopbackIsListenedOn(t *testing.T) {
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0", "127.0.0.1", ""} {
		_, err := dashboard.Listen(address)
		assert.ErrorContains(t, err, "not a loopback address", address)
	}
}

func TestNothingCanBeWritten(t *testing.T) {
	url := serve(t, fixed(small()))
	for _, method := range []string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		assert.Equal(t, http.StatusMethodNotAllowed, ask(t, method, url+"/overview.json", nil).status)
	}
}

func TestThePageMayLoadOnlyItsOwnFiles(t *testing.T) {
	page := ask(t, http.MethodGet, serve(t, fixed(small())), nil)
	assert.Contains(t, page.header.Get("Content-Security-Policy"), "default-src 'none'")
	assert.NotContains(t, page.body, "//")
}

func TestAnOverviewIsSentAgainOnlyWhenItChanges(t *testing.T) {
	source, replace := changing(small())
	url := serve(t, source) + "/overview.json"
	tag := ask(t, http.MethodGet, url, nil).header.Get("ETag")
	again := func() reply {
		return ask(t, http.MethodGet, url, func(r *http.Request) { r.Header.Set("If-None-Match", tag) })
	}
	assert.Equal(t, http.StatusNotModified, again().status)
	replace(clustertest.New())
	for deadline := time.Now().Add(time.Minute); again().status != http.StatusOK; time.Sleep(time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "the change never showed")
	}
}
