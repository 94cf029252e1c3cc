package observability

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
)

// A server is a running program that answers HTTP on loopback.
type server struct {
	*controlplane.Process
	address string
}

// serve runs a program until the test ends, with a free address as the value of addressFlag.
func serve(t testing.TB, path, addressFlag string, args ...string) server {
	port, err := controlplane.ReservePort()
	require.NoError(t, err)
	return serveAt(t, fmt.Sprintf("127.0.0.1:%d", port), path, addressFlag, args...)
}

func serveAt(t testing.TB, address, path, addressFlag string, args ...string) server {
	process, err := controlplane.StartProcess(filepath.Join(t.TempDir(), "log"), path, append(args, addressFlag+"="+address)...)
	require.NoError(t, err)
	t.Cleanup(func() {
		process.Stop()
		if t.Failed() {
			t.Logf("%s said:\n%s", filepath.Base(path), process.Log())
		}
	})
	return server{process, address}
}

func program(t testing.TB, name string) string {
	path, err := controlplane.Program(name)
	require.NoError(t, err)
	return path
}

func startMonitor(t testing.TB, plane *controlplane.ControlPlane, args ...string) server {
	args = append([]string{"--kubeconfig=" + plane.Kubeconfig, "--sample-interval=200ms"}, args...)
	return serve(t, program(t, "kerf-monitor"), "--bind-address", args...)
}

func (s server) get(path string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+s.address+path, nil)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, body)
	}
	return string(body), err
}

// A page is the samples of one scrape.
type page model.Vector

func (s server) scrape(t require.TestingT) page {
	text, err := s.get("/metrics")
	require.NoError(t, err)
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text))
	require.NoError(t, err)
	var all page
	for _, family := range families {
		samples, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, family)
		require.NoError(t, err)
		all = append(all, samples...)
	}
	return all
}

// eventually scrapes until a page passes the check.
func (s server) eventually(t testing.TB, check func(*assert.CollectT, page)) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) { check(c, s.scrape(c)) }, timeout, tick)
}

type figures = map[string]float64

// by returns a metric's values, keyed by the given labels' values joined with slashes.
func (p page) by(metric string, labels ...model.LabelName) figures {
	found := figures{}
	for _, sample := range p {
		if string(sample.Metric[model.MetricNameLabel]) != metric {
			continue
		}
		var key []string
		for _, label := range labels {
			key = append(key, string(sample.Metric[label]))
		}
		found[strings.Join(key, "/")] += float64(sample.Value)
	}
	return found
}
