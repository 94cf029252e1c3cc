package observability

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	promapi "github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/internal/bill"
)

// startPrometheus scrapes the programs as the chart's PodMonitors would have it: with the labels of Kerf's own
// pods on each target, and giving way to those of the series.
// It runs the bill's rules on windows of seconds, in place of hours.
func startPrometheus(t *testing.T, targets ...server) server {
	config := []byte(`
global: {scrape_interval: 1s}
rule_files: [rules.yaml]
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
	rules, err := bill.Rules(bill.Window{Length: 5 * time.Second, Lag: 2 * time.Second})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "rules.yaml"), rules, 0o600))
	return serve(t, needs(t, "prometheus"), "--web.listen-address",
		"--config.file="+filepath.Join(dir, "config.yaml"), "--storage.tsdb.path="+filepath.Join(dir, "data"))
}

func queryAPI(t testing.TB, prometheus server) promv1.API {
	client, err := promapi.NewClient(promapi.Config{Address: "http://" + prometheus.address})
	require.NoError(t, err)
	return promv1.NewAPI(client)
}
