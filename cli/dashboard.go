package cli

import (
	"cmp"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/kerf-sh/kerf/cli/internal/dashboard"
	"github.com/kerf-sh/kerf/cli/internal/usage"
)

func newDashboardCommand(connection *connection) *cobra.Command {
	var address, prometheusURL string
	cmd := &cobra.Command{
		Use:   "dashboard",
		Short: "Serve a live, read-only web page of the cluster on this machine",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var prometheus *usage.Prometheus
			if prometheusURL = cmp.Or(prometheusURL, os.Getenv(prometheusVariable)); prometheusURL != "" {
				var err error
				if prometheus, err = usage.NewPrometheus(prometheusURL, os.Getenv(tokenVariable)); err != nil {
					return err
				}
			}
			listener, err := dashboard.Listen(address)
			if err != nil {
				return fmt.Errorf("%w; --address chooses another", err)
			}
			defer listener.Close()
			client, err := connection.client()
			if err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			watch, err := client.Watch(ctx)
			if err != nil {
				return err
			}
			printNotes(cmd, watch.Snapshot())
			fmt.Fprintf(cmd.OutOrStdout(), "The dashboard is at http://%s/ until Ctrl-C.\n", listener.Addr())
			return dashboard.Serve(ctx, listener, dashboard.Source{Snapshot: watch.Snapshot, Explain: explainWith(client), Prometheus: prometheus})
		},
	}
	cmd.Flags().StringVar(&address, "address", "127.0.0.1:9395", "Loopback address to serve on; port 0 takes any that is free")
	cmd.Flags().StringVar(&prometheusURL, "prometheus-url", "", "A Prometheus that scrapes Kerf, for history (default $"+prometheusVariable+"); $"+tokenVariable+" may hold a bearer token")
	return cmd
}
