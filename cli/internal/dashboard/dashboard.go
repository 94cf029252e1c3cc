// Package dashboard serves the web page of `kerf dashboard`: embedded, read-only, and on loopback alone.
package dashboard

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/cli/internal/overview"
	"github.com/kerf-sh/kerf/cli/internal/usage"
	"github.com/kerf-sh/kerf/cli/internal/why"
)

//go:embed web
var web embed.FS

// policy lets the page load its own files and nothing else, and makes the browser refuse to parse any string as markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// Listen refuses any address but loopback, since the page asks for no login.
func Listen(address string) (net.Listener, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil || !isLoopback(host) {
		return nil, fmt.Errorf("%q is not a loopback address such as 127.0.0.1:9395, and the dashboard has no login", address)
	}
	return net.Listen("tcp", address)
}

// A Source is where the page's answers come from.
type Source struct {
	Snapshot func() *cluster.Snapshot
	// Explain answers as `kerf why` does.
	Explain func(ctx context.Context, snapshot *cluster.Snapshot, namespace, subject string) (why.Answer, error)
	// Prometheus is nil if there is no history.
	Prometheus *usage.Prometheus
}

func (s Source) view() any {
	view := overview.ViewOf(s.Snapshot())
	view.History = s.Prometheus != nil
	return view
}

// Serve serves the page until ctx ends.
func Serve(ctx context.Context, listener net.Listener, source Source) error {
	files, err := fs.Sub(web, "web")
	if err != nil {
		return err
	}
	routes := http.NewServeMux()
	routes.Handle("GET /", http.FileServerFS(files))
	routes.Handle("GET /overview.json", &feed{overview: source.view})
	routes.Handle("GET /why.json", &explainer{source: source, answers: map[question]keptAnswer{}})
	routes.HandleFunc("GET /history.json", source.serveHistory)
	server := &http.Server{Handler: guard(routes), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// guard refuses foreign host names. A site that points its own name at 127.0.0.1 could otherwise read the cluster.
func guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !isLoopback((&url.URL{Host: r.Host}).Hostname()) {
			http.Error(w, "The dashboard answers only to localhost and loopback addresses.", http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
