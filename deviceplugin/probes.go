package deviceplugin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"
)

func (p *plugin) serveProbes(ctx context.Context) error {
	if p.options.probeAddress == "0" {
		return nil
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		status, ready := p.readiness()
		if !ready {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprintln(w, status)
	})
	server := &http.Server{Addr: p.options.probeAddress, Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("--health-probe-bind-address: %w", err)
	}
	return nil
}

// readiness counts a node with no driver as ready, or it would stall every rollout.
func (p *plugin) readiness() (status string, ready bool) {
	slots, _ := p.slots.IDs()
	switch noDriver := p.tracker.State().NoDriver; {
	case p.surveyed.Load() == nil:
		return "waiting for the API server and the driver", false
	case len(slots) > 0 && !p.endpoint.Registered():
		return "not registered with the kubelet", false
	case noDriver != "":
		return noDriver, true
	}
	return "ok", true
}
