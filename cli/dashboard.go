package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/cli/internal/dashboard"
	"github.com/kerf-sh/kerf/cli/internal/usage"
)

type dashboardOptions struct {
	address, prometheusURL, clusterName string
	sharing
}

func newDashboardCommand(connection *connection) *cobra.Command {
	var options dashboardOptions
	cmd := &cobra.Command{
		Use:   "dashboard",
		Short: "Serve a live, read-only web page of the cluster",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			if options.shared {
				return options.share(ctx, cmd, connection)
			}
			if err := refuseSharingFlags(cmd); err != nil {
				return err
			}
			listener, err := dashboard.Listen(options.address)
			if err != nil {
				return fmt.Errorf("%w; --address chooses another", err)
			}
			defer listener.Close()
			client, err := connection.client()
			if err != nil {
				return err
			}
			source, err := options.source(ctx, cmd, client)
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "The dashboard is at http://%s/ until Ctrl-C.\n", listener.Addr())
			return dashboard.Serve(ctx, listener, source)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.address, "address", "127.0.0.1:9395", "Address to serve on, which must be loopback without --shared; port 0 takes any that is free")
	flags.StringVar(&options.prometheusURL, "prometheus-url", "", "A Prometheus that scrapes Kerf, for history (default $"+prometheusVariable+"); $"+tokenVariable+" may hold a bearer token")
	flags.StringVar(&options.clusterName, "cluster-name", "", "What the page calls the cluster (default the context's name)")
	options.addFlags(flags)
	return cmd
}

// source returns once it has read the cluster, and follows it until ctx ends.
func (o *dashboardOptions) source(ctx context.Context, cmd *cobra.Command, client *cluster.Client) (source dashboard.Source, err error) {
	if address := cmp.Or(o.prometheusURL, os.Getenv(prometheusVariable)); address != "" {
		if source.Prometheus, err = usage.NewPrometheus(address, os.Getenv(tokenVariable)); err != nil {
			return source, err
		}
	}
	client.Name = cmp.Or(o.clusterName, client.Name)
	watch, err := client.Watch(ctx)
	if err != nil {
		return source, err
	}
	printNotes(cmd, watch.Snapshot().Notes())
	source.Snapshot, source.Explain = watch.Snapshot, explainWith(client)
	return source, nil
}
