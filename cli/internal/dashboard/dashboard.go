// Package dashboard serves the web page of `kerf dashboard`: embedded and read-only,
// either on loopback with no login, or shared with those whom Kubernetes knows.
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
		return nil, fmt.Errorf("%q is not a loopback address such as 127.0.0.1:9395, and without --shared the dashboard has no login", address)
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

// Serve serves the page to this machine, with no login, until ctx ends.
func Serve(ctx context.Context, listener net.Listener, source Source) error {
	routes := pageOf(wholeScope(source))
	routes.HandleFunc("GET /viewer.json", func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, nil) })
	return serve(ctx, listener, loopbackOnly(routes))
}

func pageOf(s scope) *http.ServeMux {
	files, _ := fs.Sub(web, "web") // Only a malformed name fails.
	routes := http.NewServeMux()
	routes.Handle("GET /", http.FileServerFS(files))
	for name, route := range s.routes() {
		routes.Handle("GET /"+name, route)
	}
	return routes
}

func serve(ctx context.Context, listener net.Listener, routes http.Handler) error {
	withHeaders := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		routes.ServeHTTP(w, r)
	}
	server := &http.Server{
		Handler: http.HandlerFunc(withHeaders), ReadHeaderTimeout: 10 * time.Second, WriteTimeout: 2 * time.Minute, IdleTimeout: 2 * time.Minute,
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// loopbackOnly refuses foreign host names. A site that points its own name at 127.0.0.1 could otherwise read the cluster.
func loopbackOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !isLoopback((&url.URL{Host: r.Host}).Hostname()) {
			http.Error(w, "The dashboard answers only to localhost and loopback addresses.", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
