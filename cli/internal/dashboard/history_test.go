package dashboard_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/cli/internal/usage"
	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
)

// startPrometheus returns a real one, in which each series had its value from half an hour ago until ten minutes ago.
func startPrometheus(t *testing.T, series map[string]float64) *usage.Prometheus {
	if _, err := exec.LookPath("promtool"); err != nil {
		t.Skip("no promtool on PATH: install Prometheus to test history")
	}
	var samples strings.Builder
	for name, value := range series {
		for ago := 30; ago >= 10; ago-- {
			fmt.Fprintln(&samples, name, value, time.Now().Add(-time.Duration(ago)*time.Minute).Unix())
		}
	}
	dir := t.TempDir()
	file, data := filepath.Join(dir, "samples"), filepath.Join(dir, "data")
	require.NoError(t, os.WriteFile(file, []byte(samples.String()+"# EOF\n"), 0o600))
	output, err := exec.Command("promtool", "tsdb", "create-blocks-from", "openmetrics", file, data).CombinedOutput()
	require.NoError(t, err, string(output))

	port, err := controlplane.ReservePort()
	require.NoError(t, err)
	address := fmt.Sprint("127.0.0.1:", port)
	process, err := controlplane.StartCommand(filepath.Join(dir, "log"),
		exec.Command("prometheus", "--config.file="+os.DevNull, "--storage.tsdb.path="+data, "--web.listen-address="+address))
	require.NoError(t, err)
	t.Cleanup(process.Stop)
	require.NoError(t, process.Await(t.Context(), func(context.Context) error {
		if !strings.Contains(process.Log(), "Server is ready") {
			return errors.New("it is not ready")
		}
		return nil
	}))
	prometheus, err := usage.NewPrometheus("http://"+address, "")
	require.NoError(t, err)
	return prometheus
}

func (b browser) showsHistory(t *testing.T) {
	const trainer, other = `{node="north",uuid="a",namespace="team",pod="trainer",queue="vision",instance="1"}`, `{namespace="team",pod="other",queue="research"}`
	source := fixed(small())
	source.Prometheus = startPrometheus(t, map[string]float64{
		"kerf_container_memory_granted_bytes" + trainer: 20 << 30, "kerf_container_memory_used_bytes" + trainer: 15 << 30,
		"kerf_container_memory_used_bytes" + strings.Replace(trainer, `"1"`, `"2"`, 1): 15 << 30, // From a monitor that was replaced.
		"kerf_container_cores_granted_ratio" + trainer:                                 0.5, "kerf_container_cores_used_ratio" + trainer: 0.45,
		"kerf_container_memory_used_bytes" + other: 1 << 30, `kerf_card_utilization_ratio{node="north",uuid="a"}`: 0.7,
	})
	url := serve(t, source)
	p := b.open(t, url)
	p.click(`.share[href$="trainer"]`)
	p.awaitText("figcaption", "15 GiB used on average, 15 GiB at most; up to 20 GiB granted")
	assert.Contains(t, p.text("figcaption"), "45 cores at most; up to 50 cores granted")
	assert.InDelta(t, 25.0/60, evaluate[float64](p, `document.querySelector(".history .used").getBBox().width / 121`), 0.03, "a time with no data is a gap")

	p.click(`#detail a[href$="queue/vision"]`)
	p.click(`#detail a[href$="queue/research"]`)
	p.awaitText("figcaption", "16 GiB at most")

	p = b.open(t, url+"/?view=node/north&hours=24")
	p.awaitText("figcaption", "70 cores at most")

	history := url + "/history.json?kind=pod&namespace=team&hours="
	assert.NotContains(t, ask(t, http.MethodGet, history+`1&name=x"}or{pod="trainer`, nil).body, "15360", "a name is only ever a name")
	assert.Equal(t, http.StatusBadRequest, ask(t, http.MethodGet, history+"100000", nil).status)
}
