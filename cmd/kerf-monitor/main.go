// Command kerf-monitor exports what is granted and used on a node's cards.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kerf-sh/kerf/internal/compat"
	"github.com/kerf-sh/kerf/internal/limiter"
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
	var nodes string
	var dialects compat.Options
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
			options.Nodes, options.Adopt = strings.Split(nodes, ","), dialects.Adopt
			return monitor.Run(command.Context(), config, options)
		},
	}
	flags := command.Flags()
	flags.StringVar(&kubeconfig.ExplicitPath, "kubeconfig", "", "the kubeconfig file, for use outside a cluster")
	flags.StringVar(&nodes, "node-name", os.Getenv("NODE_NAME"), "this node's name, by default $NODE_NAME; with --simulate, a comma list or * for all")
	flags.StringVar(&options.BindAddress, "bind-address", ":9394", "where to serve /metrics, /usage, /healthz and /readyz")
	flags.DurationVar(&options.SampleInterval, "sample-interval", 2*time.Second, "the time between samples")
	flags.BoolVar(&options.Simulate, "simulate", false, "make up the load of simulated cards from the pods granted on them")
	flags.StringVar(&options.DriverRoot, "driver-root", "/", "where the NVIDIA driver's files are seen")
	flags.StringVar(&options.ProcRoot, "proc-root", "/proc", "where the host's /proc is seen")
	flags.StringVar(&options.LimiterDir, "limiter-dir", limiter.DefaultRoot, "the limiter's state directory; empty if the limiter is off")
	dialects.AddFlags(flags)
	return command
}
