package export

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/monitor/internal/report"
)

// A Server answers from the last reports that it was given, so no request ever waits for a card.
type Server struct {
	http.ServeMux
	maxAge time.Duration
	latest atomic.Pointer[edition]
}

type edition struct {
	nodes []*report.Node
	made  time.Time
}

// NewServer makes a server that fails, rather than repeat old figures, once its reports are older than maxAge.
func NewServer(maxAge time.Duration, more ...prometheus.Collector) *Server {
	s := &Server{maxAge: maxAge}
	nodes := func() []*report.Node { return s.latest.Load().nodes }
	registry := prometheus.NewRegistry()
	registry.MustRegister(newCollector(nodes), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), collectors.NewGoCollector())
	registry.MustRegister(more...)
	s.handleWhenReady("/metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError}).ServeHTTP)
	s.handleWhenReady(api.UsagePath, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(usage(nodes())) // It fails only if the client has gone.
	})
	s.handleWhenReady("/readyz", func(http.ResponseWriter, *http.Request) {})
	// A restart cannot bring the API server back, so a monitor that waits for it is alive.
	s.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		if s.latest.Load() != nil {
			s.refuse(w)
		}
	})
	return s
}

// Publish replaces the reports, which must not change afterwards.
func (s *Server) Publish(nodes []*report.Node) {
	s.latest.Store(&edition{nodes, time.Now()})
}

func (s *Server) handleWhenReady(path string, handle http.HandlerFunc) {
	s.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) {
		if !s.refuse(w) {
			handle(w, r)
		}
	})
}

// refuse answers with the cause if there are no fresh reports, and says whether it did.
func (s *Server) refuse(w http.ResponseWriter) bool {
	switch latest := s.latest.Load(); {
	case latest == nil:
		http.Error(w, "the monitor has not read its node and pods from the API server yet", http.StatusServiceUnavailable)
	case time.Since(latest.made) > s.maxAge:
		http.Error(w, fmt.Sprintf("the monitor's last sample is %s old", time.Since(latest.made).Round(time.Second)), http.StatusServiceUnavailable)
	default:
		return false
	}
	return true
}
