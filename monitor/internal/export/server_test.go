package export

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/gpu"
	"github.com/kerf-sh/kerf/monitor/internal/report"
)

func get(t *testing.T, server *Server, path string) *httptest.ResponseRecorder {
	recorder := httptest.NewRecorder()
	server.ServeHTTP(recorder, httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil))
	return recorder
}

func TestOldFiguresAreNeverServedAsNew(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := NewServer(time.Minute)
		statuses := func() (codes []int) {
			for _, path := range []string{"/healthz", "/readyz", "/metrics", api.UsagePath} {
				codes = append(codes, get(t, server, path).Code)
			}
			return codes
		}
		require.Equal(t, []int{200, 503, 503, 503}, statuses())
		server.Publish(nil)
		require.Equal(t, []int{200, 200, 200, 200}, statuses())
		require.JSONEq(t, "[]", get(t, server, api.UsagePath).Body.String())
		time.Sleep(2 * time.Minute)
		require.Equal(t, []int{503, 503, 503, 503}, statuses())
	})
}

func TestCoresThatTheDriverCannotMeasureDoNotReadAsIdle(t *testing.T) {
	container := &report.Container{}
	container.Use.Add(gpu.Process{MemoryBytes: 1, NoUtilization: true})
	server := NewServer(time.Hour)
	server.Publish([]*report.Node{{Cards: []*report.Card{{Containers: []*report.Container{container}}}}})
	page := get(t, server, "/metrics").Body.String()
	require.Contains(t, page, "kerf_container_memory_used_bytes{")
	require.NotContains(t, page, "kerf_container_cores_used_ratio{")
}

func TestOvercommitRaisesWhatMayBeGrantedAndNotTheTotal(t *testing.T) {
	server := NewServer(time.Hour)
	server.Publish([]*report.Node{{Name: "n1", Cards: []*report.Card{{Card: api.Card{UUID: "a", MemoryMiB: 2, PhysicalMemoryMiB: 1}}}}})
	page := get(t, server, "/metrics").Body.String()
	require.Contains(t, page, `kerf_card_memory_total_bytes{card="0",node="n1",uuid="a"} 1.048576e+06`)
	require.Contains(t, page, `kerf_card_memory_grantable_bytes{card="0",node="n1",uuid="a"} 2.097152e+06`)
}
