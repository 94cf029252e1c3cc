package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/cli/internal/output"
	"github.com/kerf-sh/kerf/cli/internal/why"
	"github.com/kerf-sh/kerf/internal/kueue"
)

func newWhyCommand(connection *connection) *cobra.Command {
	var format output.Format
	cmd := &cobra.Command{
		Use:     "why POD|GROUP",
		Short:   "Explain why a pod or group waits, and what would help",
		Example: "  kerf why trainer-0 -n vision\n  kerf why group/resnet",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name one pod or group: kerf why NAME [-n NAMESPACE]")
			}
			return nil
		},
		ValidArgsFunction: connection.complete((*cluster.Client).PodAndGroupNames),
		RunE: func(cmd *cobra.Command, args []string) error {
			client, snapshot, err := connection.read(cmd)
			if err != nil {
				return err
			}
			answer, answered := why.ExplainKueue(snapshot, client.Namespace, args[0], func() ([]kueue.Workload, error) {
				return cluster.ListKueue[kueue.Workload](cmd.Context(), client, client.Namespace, "workloads")
			})
			if !answered {
				if answer, err = why.Explain(snapshot, client.Namespace, args[0]); err != nil {
					return err
				}
			}
			return format.Write(cmd.OutOrStdout(), answer, answer.Describe)
		},
	}
	format.AddFlag(cmd)
	return cmd
}
