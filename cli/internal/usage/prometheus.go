// Package usage reads Prometheus for `kerf usage`: the bill of a period, and what each workload should ask for.
package usage

import (
	"context"
	"errors"
	"fmt"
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
	config := promapi.Config{Address: parsed.String(), RoundTripper: promapi.DefaultRoundTripper}
	if token = strings.TrimSpace(token); token != "" {
		config.RoundTripper = transport.NewBearerAuthRoundTripper(token, config.RoundTripper)
	}
	client, err := promapi.NewClient(config)
	if err != nil {
		return nil, err
	}
	return &Prometheus{promv1.NewAPI(client), parsed.Redacted()}, nil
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
