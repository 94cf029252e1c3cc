package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/cli/internal/output"
)

// monitorVariable gives --monitor-url its default.
const monitorVariable = "KERF_MONITOR_URL"

// A connection is the flags that say which cluster to read.
type connection struct {
	kubectl  *genericclioptions.ConfigFlags
	monitors []string
}

func newConnection(root *cobra.Command) *connection {
	c := &connection{kubectl: genericclioptions.NewConfigFlags(true)}
	c.kubectl.CacheDir = nil // Nothing is cached.
	flags := root.PersistentFlags()
	c.kubectl.AddFlags(flags)
	// The rest work as well, but would bury each command's own flags in its help.
	flags.VisitAll(func(flag *pflag.Flag) {
		flag.Hidden = !slices.Contains([]string{"kubeconfig", "context", "namespace"}, flag.Name)
	})
	cobra.CheckErr(root.RegisterFlagCompletionFunc("context", c.completeContexts))
	cobra.CheckErr(root.RegisterFlagCompletionFunc("namespace", c.complete((*cluster.Client).NamespaceNames)))
	return c
}

// addMonitorFlag is for the commands that show real use.
func (c *connection) addMonitorFlag(cmd *cobra.Command) {
	cmd.PersistentFlags().StringSliceVar(&c.monitors, "monitor-url", nil,
		"Monitors to read directly, in place of the API server's pod proxy (default $"+monitorVariable+")")
}

// client returns a reader of the cluster that the flags and the kubeconfig name.
func (c *connection) client() (*cluster.Client, error) {
	loader := c.kubectl.ToRawKubeConfigLoader()
	raw, err := loader.RawConfig()
	if err != nil {
		return nil, fmt.Errorf("cannot read the kubeconfig: %w", err)
	}
	config, err := c.kubectl.ToRESTConfig()
	guessed := err == nil && config.Host == clientcmd.ClusterDefaults.Server && *c.kubectl.APIServer == "" && raw.CurrentContext == "" && *c.kubectl.Context == ""
	if guessed || clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is chosen: set KUBECONFIG, or pass --kubeconfig or --context")
	}
	if err != nil {
		return nil, err
	}
	namespace, _, err := loader.Namespace()
	if err != nil {
		return nil, err
	}
	options := cluster.Options{Name: raw.CurrentContext, Namespace: namespace, MonitorURLs: c.monitors}
	if *c.kubectl.Context != "" {
		options.Name = *c.kubectl.Context
	}
	if urls := os.Getenv(monitorVariable); len(c.monitors) == 0 && urls != "" {
		options.MonitorURLs = strings.Split(urls, ",")
	}
	return cluster.NewClient(config, options)
}

// read takes a snapshot, and says on standard error what it lacks.
func (c *connection) read(cmd *cobra.Command) (*cluster.Client, *cluster.Snapshot, error) {
	client, err := c.client()
	if err != nil {
		return nil, nil, err
	}
	snapshot, err := client.Read(cmd.Context())
	if err != nil {
		return nil, nil, err
	}
	printNotes(cmd, snapshot.Notes())
	return client, snapshot, nil
}

func printNotes(cmd *cobra.Command, notes []string) {
	for _, note := range notes {
		cmd.PrintErrln("Note:", output.Printable(note))
	}
}

func (c *connection) completeContexts(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	raw, err := c.kubectl.ToRawKubeConfigLoader().RawConfig()
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	return slices.Sorted(maps.Keys(raw.Contexts)), cobra.ShellCompDirectiveNoFileComp
}

// complete offers the names that list finds in the cluster.
func (c *connection) complete(list func(*cluster.Client, context.Context) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
		client, err := c.client()
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), 5*time.Second)
		defer cancel()
		names := slices.DeleteFunc(list(client, ctx), func(name string) bool { return !strings.HasPrefix(name, prefix) })
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}
