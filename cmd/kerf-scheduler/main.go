// Command kerf-scheduler chooses a node and cards for each pod that names it, and serves Kerf's admission webhook.
package main

import (
	"flag"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/kerf-sh/kerf/internal/version"
	"github.com/kerf-sh/kerf/scheduler"
)

// gcPercent trades a little CPU for memory: the heap is nearly all long-lived pods, which Go's default would double.
const gcPercent = 50

func main() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	if newCommand().ExecuteContext(signals.SetupSignalHandler()) != nil {
		os.Exit(1)
	}
}

func newCommand() *cobra.Command {
	var options scheduler.Options
	kubeconfig := clientcmd.NewDefaultClientConfigLoadingRules()
	command := &cobra.Command{
		Use:          "kerf-scheduler",
		Short:        "Choose a node and cards for each pod that names Kerf",
		Version:      version.String(),
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE: func(command *cobra.Command, _ []string) error {
			log.SetLogger(klog.Background())
			config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(kubeconfig, nil).ClientConfig()
			if err != nil {
				return fmt.Errorf("finding the cluster (outside one, set --kubeconfig): %w", err)
			}
			return scheduler.Run(command.Context(), config, options)
		},
	}
	command.Flags().StringVar(&kubeconfig.ExplicitPath, "kubeconfig", "", "the kubeconfig file, for use outside a cluster")
	options.AddFlags(command.Flags())
	logging := flag.NewFlagSet("", flag.ContinueOnError)
	klog.InitFlags(logging)
	command.Flags().AddGoFlag(logging.Lookup("v"))
	return command
}
