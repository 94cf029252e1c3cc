package cli

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/cache"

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
			answer, err := explainWith(client)(cmd.Context(), snapshot, client.Namespace, args[0])
			if err != nil {
				return err
			}
			return format.Write(cmd.OutOrStdout(), answer, answer.Describe)
		},
	}
	format.AddFlag(cmd)
	return cmd
}

// explainWith uses the client to ask Kueue, whose Workloads are in no snapshot.
// A namespace's list stands for a while, so that many who look at the dashboard cost no more than one.
func explainWith(client *cluster.Client) func(context.Context, *cluster.Snapshot, string, string) (why.Answer, error) {
	lists := cache.NewExpiring()
	return func(ctx context.Context, snapshot *cluster.Snapshot, namespace, subject string) (why.Answer, error) {
		workloads := func() ([]kueue.Workload, error) {
			list, ok := lists.Get(namespace)
			if !ok {
				list = sync.OnceValues(func() ([]kueue.Workload, error) {
					return cluster.ListKueue[kueue.Workload](ctx, client, namespace, "workloads")
				})
				lists.Set(namespace, list, 10*time.Second)
			}
			return list.(func() ([]kueue.Workload, error))()
		}
		if answer, answered := why.ExplainKueue(snapshot, namespace, subject, workloads); answered {
			return answer, nil
		}
		return why.Explain(snapshot, namespace, subject)
	}
}
