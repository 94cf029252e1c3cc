// Package usage reads Prometheus: for `kerf usage` the bill of a period and what each workload should ask for,
// and for the dashboard the history of a pod, queue or node.
package usage

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	promapi "github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"k8s.io/client-go/transport"

	"github.com/kerf-sh/kerf/cli/internal/cluster"
)

// queryTimeout is above Prometheus's own, whose message says more.
const queryTimeout = 5 * time.Minute

// A Prometheus is any server with its query API.
type Prometheus struct {
	api promv1.API
	// name is its address without the password.
	name string
}

// NewPrometheus contacts nothing yet. The token may be empty.
func NewPrometheus(address, token string) (*Prometheus, error) {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, errors.New("the Prometheus URL must look like http://HOST:PORT")
	}
	web := &http.Client{Transport: promapi.DefaultRoundTripper}
	if token = strings.TrimSpace(token); token != "" {
		if parsed.User != nil {
			return nil, errors.New("the Prometheus URL has a user, and there is a token too: give only one")
		}
		web.Transport, web.CheckRedirect = transport.NewBearerAuthRoundTripper(token, web.Transport), refuseRedirect
	}
	client, err := promapi.NewClient(promapi.Config{Address: parsed.String(), Client: web})
	if err != nil {
		return nil, err
	}
	return &Prometheus{promv1.NewAPI(client), parsed.Redacted()}, nil
}

// refuseRedirect keeps the token from whatever server an answer names, such as that of a sign-in page.
func refuseRedirect(next *http.Request, _ []*http.Request) error {
	return fmt.Errorf("it redirects to %s://%s%s, where the token is not sent: check the URL and the token", next.URL.Scheme, next.URL.Host, next.URL.Path)
}

func query[T model.Value](ctx context.Context, p *Prometheus, text string, at time.Time) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	value, warnings, err := p.api.Query(ctx, text, at)
	result, ok := value.(T)
	if err == nil && !ok {
		err = errors.New("its answer is of the wrong type")
	}
	return result, p.failure(warnings, err)
}

// failure takes a warning for an error, since it says that a store did not answer and a part of the bill is missing.
func (p *Prometheus) failure(warnings promv1.Warnings, err error) error {
	switch {
	case err != nil:
		return fmt.Errorf("cannot query Prometheus at %s: %s", p.name, cluster.Cause(err))
	case len(warnings) > 0:
		return fmt.Errorf("the answer of Prometheus at %s may be partial: %s", p.name, strings.Join(warnings, "; "))
	}
	return nil
}
