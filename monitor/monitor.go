// Package monitor exports what is granted beside what is used, for each card of a node and each container on it.
//
// It samples in the background and answers from the last sample: Prometheus metrics on /metrics,
// and a list of [api.NodeUsage] on [api.UsagePath]. It writes nothing, to the cluster or to the node.
package monitor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/gpu/drivers"
	"github.com/kerf-sh/kerf/monitor/internal/cluster"
	"github.com/kerf-sh/kerf/monitor/internal/export"
	"github.com/kerf-sh/kerf/monitor/internal/measure"
	"github.com/kerf-sh/kerf/monitor/internal/simulate"
)

// Options configure a monitor.
type Options struct {
	// Nodes names the monitor's node. With Simulate it may name several, or be "*" for all.
	Nodes []string
	// BindAddress is the host and port to serve on.
	BindAddress string
	// SampleInterval is the time between samples.
	SampleInterval time.Duration
	// Simulate makes up the load of simulated cards, and touches no driver.
	Simulate bool
	// DriverRoot and ProcRoot are where the driver's files and the host's /proc are seen.
	DriverRoot, ProcRoot string
	// LimiterDir is the limiter's state directory, or empty if the limiter is off.
	LimiterDir string
	// Adopt, if set, reads the grant that another system gave a pod that has none from Kerf.
	Adopt func(*corev1.Pod) (grant api.Grant, found bool, err error)
}

const (
	minInterval = 100 * time.Millisecond
	// stuckAfter is far more than the longest round, which waits only a moment for any card.
	stuckAfter = time.Minute
)

func (o Options) check() error {
	several := len(o.Nodes) > 1 || slices.Contains(o.Nodes, cluster.AllNodes)
	switch {
	case len(o.Nodes) == 0 || slices.Contains(o.Nodes, ""):
		return errors.New("no node is named: set --node-name or NODE_NAME")
	case several && !o.Simulate:
		return errors.New("a monitor measures one node: --node-name may name several only with --simulate")
	case o.SampleInterval < minInterval:
		return fmt.Errorf("--sample-interval is %s: the least is %s", o.SampleInterval, minInterval)
	}
	return nil
}

func (o Options) meter() meter {
	if o.Simulate {
		return simulate.New()
	}
	return measure.New(measure.Options{
		Open:       drivers.Options{Node: o.Nodes[0], Root: o.DriverRoot}.Open,
		ProcRoot:   o.ProcRoot,
		LimiterDir: o.LimiterDir,
		// The driver samples up to a second apart, and a shorter window would often be empty.
		Window: max(o.SampleInterval, time.Second),
	})
}

// Run serves until the context ends.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	if err := options.check(); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", options.BindAddress)
	if err != nil {
		return fmt.Errorf("--bind-address: %w", err)
	}
	view, err := cluster.Watch(ctx, config, options.Nodes, options.Adopt)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	slog.Info("Serving", "address", listener.Addr().String(), "nodes", options.Nodes, "simulated", options.Simulate)

	exporter := export.NewServer(options.SampleInterval + stuckAfter)
	server := &http.Server{Handler: exporter, ReadHeaderTimeout: 10 * time.Second, WriteTimeout: time.Minute}
	group.Go(func() error {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		if view.WaitUntilFilled(ctx) {
			sampler{view, options.meter(), exporter}.run(ctx, options.SampleInterval)
		}
		return server.Close()
	})
	return group.Wait()
}
