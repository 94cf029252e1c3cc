package dashboard_test

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/clustertest"
	"github.com/kerf-sh/kerf/cli/internal/dashboard"
)

func apply(t testing.TB, old, patch string) string {
	var steps []any
	require.NoError(t, json.Unmarshal([]byte(patch), &steps))
	var text strings.Builder
	for at := 0; len(steps) > 0; steps = steps[3:] {
		start := at + int(steps[0].(float64))
		at = start + int(steps[1].(float64))
		text.WriteString(old[start:at] + steps[2].(string))
	}
	return text.String()
}

func FuzzAPatchMakesTheNextText(f *testing.F) {
	texts := []string{"", "{", `[{"a":1},{"b":22},{"c":3}]`, `[{"c":3},{"a":11},{"a":11}]`, `[{"a":"é"}]`, `[{"a":"è"}]`, `[{"a":"ĩ"}]`}
	for _, old := range texts {
		for _, next := range texts {
			f.Add(old, next)
		}
	}
	f.Fuzz(func(t *testing.T, old, next string) {
		if utf8.ValidString(old) && utf8.ValidString(next) {
			assert.Equal(t, next, apply(t, old, string(dashboard.Patch([]byte(old), []byte(next)))))
		}
	})
}

// A tab follows the overview as the page does.
type tab struct {
	url, tag, text string
}

// refresh waits for a change, and returns how many bytes of body it took.
func (p *tab) refresh(t testing.TB) int {
	for deadline := time.Now().Add(patience); ; time.Sleep(10 * time.Millisecond) {
		got := ask(t, http.MethodGet, p.url+"/overview.json?patch", func(r *http.Request) {
			r.Header = http.Header{"If-None-Match": {p.tag}, "Accept-Encoding": {"gzip"}}
		})
		if got.status == http.StatusNotModified {
			require.True(t, time.Now().Before(deadline), "the change never showed")
			continue
		}
		reader, err := gzip.NewReader(strings.NewReader(got.body))
		require.NoError(t, err)
		text, err := io.ReadAll(reader)
		require.NoError(t, err)
		if p.tag = got.header.Get("ETag"); got.header.Get("Content-Type") == "application/json" {
			p.text = string(text)
		} else {
			p.text = apply(t, p.text, string(text))
		}
		return len(got.body)
	}
}

// measured gives every container of a large cluster a random use, which the seed decides. All its waits began together.
func measured(nodes int, seed uint64) *clustertest.Cluster {
	c := clustertest.Large(nodes)
	snapshot, random := c.Snapshot(), rand.New(rand.NewPCG(seed, 0))
	for _, pod := range snapshot.Pods {
		pod.CreationTimestamp.Time = time.Unix(0, 0)
	}
	for _, node := range snapshot.Nodes {
		for i := range snapshot.Usage[node.Name].Cards {
			card := &snapshot.Usage[node.Name].Cards[i]
			card.MemoryUsedBytes, card.Utilization = 0, 0
			for j := range card.Containers {
				use := &card.Containers[j]
				use.MemoryUsedBytes, use.CoresUsed = random.Int64N(4096)*api.MiB, random.Float64()/5
				card.MemoryUsedBytes, card.Utilization = card.MemoryUsedBytes+use.MemoryUsedBytes, card.Utilization+use.CoresUsed
			}
		}
	}
	return c
}

// refreshes returns the bytes of the overview's text, of its first load, and of two kinds of change.
func refreshes(t testing.TB, nodes int) (text, first, onePod, allUse int) {
	source, replace := changing(measured(nodes, 1))
	p := &tab{url: serve(t, source)}
	first = p.refresh(t)
	change := func(seed uint64) int {
		c := measured(nodes, seed)
		c.Pod("newcomer", "vgpu-memory=1Gi").On("node-0003", 0).Using(512, 5)
		replace(c)
		sent := p.refresh(t)
		require.JSONEq(t, ask(t, http.MethodGet, p.url+"/overview.json", nil).body, p.text)
		return sent
	}
	return len(p.text), first, change(1), change(2)
}

func TestARefreshSendsOnlyWhatHasChanged(t *testing.T) {
	text, first, onePod, allUse := refreshes(t, 20)
	assert.Less(t, first, text/5)
	assert.Less(t, onePod, 500)
	assert.Less(t, allUse, first)
}

func BenchmarkRefreshBytes(b *testing.B) {
	for b.Loop() {
		text, first, onePod, allUse := refreshes(b, 1000)
		for unit, size := range map[string]int{"text-B": text, "first-B": first, "one-pod-B": onePod, "all-use-B": allUse} {
			b.ReportMetric(float64(size), unit)
		}
	}
}

// BenchmarkTenant builds the overview of 1,000 nodes for one more namespace.
func BenchmarkTenant(b *testing.B) {
	address := share(b, fixed(measured(1000, 1)))
	for i := 0; b.Loop(); i++ {
		got := ask(b, http.MethodGet, fmt.Sprintf("%snamespaces/tenant-%d/overview.json", address, i), func(r *http.Request) {
			r.Header = http.Header{"Authorization": {"Bearer operator"}, "Accept-Encoding": {"gzip"}}
		})
		b.ReportMetric(float64(len(got.body)), "first-B")
	}
}
