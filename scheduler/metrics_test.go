package scheduler

import (
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

func TestSlowScrapesDoNotPileUp(t *testing.T) {
	began, finish := make(chan struct{}, maxScrapes), make(chan struct{})
	slow := prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "slow"}, func() float64 {
		select {
		case began <- struct{}{}:
			<-finish
		default:
		}
		return 1
	})
	metrics.Registry.MustRegister(slow)
	defer metrics.Registry.Unregister(slow)

	server, err := metricsserver.NewServer(metricsOptions("127.0.0.1:0"), nil, nil)
	require.NoError(t, err)
	go func() { _ = server.Start(t.Context()) }() // A failure to listen shows as a missing address.
	address := server.(interface{ GetBindAddr() string }).GetBindAddr
	require.Eventually(t, func() bool { return address() != "" }, time.Minute, 10*time.Millisecond)
	scrape := func() int {
		reply, err := http.Get("http://" + address() + "/metrics")
		if !assert.NoError(t, err) {
			return 0
		}
		defer reply.Body.Close()
		return reply.StatusCode
	}

	var scrapes sync.WaitGroup
	for range maxScrapes {
		scrapes.Go(func() { assert.Equal(t, http.StatusOK, scrape()) })
	}
	require.Eventually(t, func() bool { return len(began) == maxScrapes }, time.Minute, 10*time.Millisecond)
	assert.Equal(t, http.StatusServiceUnavailable, scrape())
	close(finish)
	scrapes.Wait()
	assert.Equal(t, http.StatusOK, scrape())
}
