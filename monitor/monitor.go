// Package monitor exports what is granted beside what is used, for each card of a node and each container on it.
//
// It samples in the background and answers from the last sample: Prometheus metrics on /metrics,
// and a list of api.NodeUsage on /usage. All that it writes is the node's IdleReport.
package monitor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/kerf-sh/kerf/internal/gpu"
	"github.com/kerf-sh/kerf/internal/inspection"
	"github.com/kerf-sh/kerf/internal/pools"
	"github.com/kerf-sh/kerf/monitor/internal/cluster"
	"github.com/kerf-sh/kerf/monitor/internal/export"
	"github.com/kerf-sh/kerf/monitor/internal/idle"
	"github.com/kerf-sh/kerf/monitor/internal/measure"
	"github.com/kerf-sh/kerf/monitor/internal/simulate"
	"github.com/kerf-sh/kerf/monitor/internal/tally"
)

const (
	// stuckAfter is far more than the longest round, which waits only a moment for any card.
	stuckAfter = time.Minute
	// shortestWindow allows for the driver, which takes a few samples a second and credits each to one process.
	shortestWindow = 5 * time.Second
)

func (o *Options) window() time.Duration { return max(o.sampleInterval, shortestWindow) }

func (o *Options) meter(config pools.Config) meter {
	if o.simulate {
		return simulate.New()
	}
	return measure.New(measure.Options{
		Open: func(nodeLabels map[string]string) (gpu.Driver, error) {
			_, settings := config.For(nodeLabels)
			return o.driver.Open(settings)
		},
		ProcRoot:   o.procRoot,
		LimiterDir: o.limiterDir,
		Window:     o.window(),
	})
}

// Run serves until the context ends.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	if err := options.check(); err != nil {
		return err
	}
	settings, err := options.driver.Load()
	if err != nil {
		return err
	}
	reports, err := cluster.NewIdleReports(config)
	if err != nil {
		return fmt.Errorf("connecting to the cluster: %w", err)
	}
	group, ctx := errgroup.WithContext(ctx)
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", options.bindAddress)
	if err != nil {
		return fmt.Errorf("--bind-address: %w", err)
	}
	view, err := cluster.Watch(ctx, config, options.nodes(), options.dialects.Adopt)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	slog.Info("Serving", "address", listener.Addr().String(), "nodes", options.nodes(), "simulated", options.simulate)

	totals := tally.New(time.Now())
	exporter := export.NewServer(options.sampleInterval+stuckAfter, totals)
	server := &http.Server{Handler: exporter, ReadHeaderTimeout: 10 * time.Second, WriteTimeout: time.Minute}
	group.Go(func() error {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	reporter := idle.NewReporter(reports, options.idleReportInterval)
	if options.idleReportInterval > 0 {
		group.Go(func() error {
			reporter.Run(ctx)
			return nil
		})
	}
	group.Go(func() error {
		if view.WaitUntilFilled(ctx) {
			sampler{
				view, options.meter(settings), inspection.Store{Dir: options.findingsDir}, totals, exporter, &idle.Tracker{Window: options.window()}, reporter,
			}.run(ctx, options.sampleInterval)
		}
		return server.Close()
	})
	return group.Wait()
}
