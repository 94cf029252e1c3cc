package observability

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	promapi "github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/stretchr/testify/require"
)

// startPrometheus scrapes the programs as the chart's PodMonitors would have it: with the labels of Kerf's own
// pods on each target, and giving way to those of the series.
func startPrometheus(t *testing.T, targets ...server) promv1.API {
	config := []byte(`
global: {scrape_interval: 1s}
scrape_configs:
- job_name: kerf
  honor_labels: true
  static_configs:
`)
	for i, target := range targets {
		config = fmt.Appendf(config, "  - {targets: [%q], labels: {namespace: kerf-system, pod: kerf-%d, container: kerf}}\n", target.address, i)
	}
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "config.yaml"), config, 0o600))
	prometheus := serve(t, needs(t, "prometheus"), "--web.listen-address",
		"--config.file="+filepath.Join(dir, "config.yaml"), "--storage.tsdb.path="+filepath.Join(dir, "data"))
	client, err := promapi.NewClient(promapi.Config{Address: "http://" + prometheus.address})
	require.NoError(t, err)
	return promv1.NewAPI(client)
}
