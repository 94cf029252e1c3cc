package scheduler

import (
	"github.com/prometheus/client_golang/prometheus/promhttp"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// maxScrapes is enough for two pairs of Prometheus servers. A scrape holds the series of every billed pod in memory,
// and runs on after its client has given up, so slow ones would otherwise pile up.
const maxScrapes = 4

func metricsOptions(address string) metricsserver.Options {
	limit := func(options *promhttp.HandlerOpts) { options.MaxRequestsInFlight = maxScrapes }
	return metricsserver.Options{BindAddress: address, HandlerOpts: []func(*promhttp.HandlerOpts){limit}}
}
