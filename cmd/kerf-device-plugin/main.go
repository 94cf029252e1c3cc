// Command kerf-device-plugin offers a node's cards, and gives each container its shares of them.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kerf-sh/kerf/deviceplugin"
	"github.com/kerf-sh/kerf/internal/version"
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
	kubeconfig := clientcmd.NewDefaultClientConfigLoadingRules()
	inCluster := func(run func(context.Context, *rest.Config) error) func(*cobra.Command, []string) error {
		return func(command *cobra.Command, _ []string) error {
			config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(kubeconfig, nil).ClientConfig()
			if err != nil {
				return fmt.Errorf("finding the cluster (outside one, set --kubeconfig): %w", err)
			}
			return run(command.Context(), config)
		}
	}
	var options deviceplugin.Options
	command := &cobra.Command{
		Use:               "kerf-device-plugin",
		Short:             "Offer a node's cards, and give each container its shares of them",
		Version:           version.String(),
		Args:              cobra.NoArgs,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
		RunE: inCluster(func(ctx context.Context, config *rest.Config) error {
			return deviceplugin.Run(ctx, config, options)
		}),
	}
	command.PersistentFlags().StringVar(&kubeconfig.ExplicitPath, "kubeconfig", "", "the kubeconfig file, for use outside a cluster")
	options.AddFlags(command.Flags())
	command.AddCommand(&cobra.Command{
		Use:   "cleanup",
		Short: "Remove Kerf's inventory and capacity from every node, after the plugins have stopped",
		Args:  cobra.NoArgs,
		RunE:  inCluster(deviceplugin.Cleanup),
	})
	return command
}
