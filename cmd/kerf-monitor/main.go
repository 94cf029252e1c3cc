// Command kerf-monitor exports what is granted and used on a node's cards.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kerf-sh/kerf/internal/version"
	"github.com/kerf-sh/kerf/monitor"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := newCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}

func newCommand() *cobra.Command {
	var options monitor.Options
	kubeconfig := clientcmd.NewDefaultClientConfigLoadingRules()
	command := &cobra.Command{
		Use:          "kerf-monitor",
		Short:        "Export what is granted and used on a node's cards",
		Version:      version.String(),
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE: func(command *cobra.Command, _ []string) error {
			config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(kubeconfig, nil).ClientConfig()
			if err != nil {
				return fmt.Errorf("finding the cluster (outside one, set --kubeconfig): %w", err)
			}
			return monitor.Run(command.Context(), config, options)
		},
	}
	command.Flags().StringVar(&kubeconfig.ExplicitPath, "kubeconfig", "", "the kubeconfig file, for use outside a cluster")
	options.AddFlags(command.Flags())
	return command
}
