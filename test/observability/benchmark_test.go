package observability

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/internal/limiter"
)

// BenchmarkScrape scrapes the real monitor of a node with 8 cards and 80 containers, while it samples
// ten times as often as it does by default.
func BenchmarkScrape(b *testing.B) {
	n := newNode(b, sharedPlane(b), 8)
	store := limiter.Store{Root: n.limiterDir()}
	for i := range 80 {
		card := i % 8
		main := holding("main", n.share(card, 4096, 10))
		pod := n.pod(fmt.Sprintf("tenant-%d", i), main)
		n.process(cgroupOf(pod, "main"), card, 2048, 8)
		// Nothing loads the library here, so any file will do.
		_, err := store.Prepare(n.driver.Library, limiter.Container{PodUID: pod.UID, Name: "main"}, limiter.Limits{Shares: main.shares})
		require.NoError(b, err)
	}
	n.tellDriver()
	monitor := n.monitor()
	monitor.eventually(b, func(t *assert.CollectT, p page) {
		assert.Equal(t, figures{"": 80 * 2 * gib}, p.by("kerf_container_memory_used_bytes"))
	})

	var times []time.Duration
	for b.Loop() {
		began := time.Now()
		_, err := monitor.get("/metrics")
		require.NoError(b, err)
		times = append(times, time.Since(began))
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms")
	b.ReportMetric(peakResidentMiB(b, monitor.PID()), "peak-MiB")
}

func peakResidentMiB(b *testing.B, pid int) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	require.NoError(b, err)
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kib float64
	_, err = fmt.Sscan(rest, &kib)
	require.NoError(b, err)
	return kib / 1024
}
