package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/cli/internal/output"
	"github.com/kerf-sh/kerf/cli/internal/overview"
	"github.com/kerf-sh/kerf/cli/internal/top"
)

// A table is a result of `kerf top` or `kerf simulate`, which can print itself as text.
type table interface{ Describe(*output.Text) }

type topCommand struct {
	connection *connection
	format     output.Format
}

func newTopCommand(connection *connection) *cobra.Command {
	t := &topCommand{connection: connection}
	cmd := &cobra.Command{
		Use:   "top",
		Short: "Show what is granted beside what is used, by card, pod, queue or node label",
		Args:  cobra.NoArgs,
		RunE:  t.cards().RunE,
	}
	t.format.AddFlag(cmd)
	cmd.AddCommand(t.cards(), t.pods(), t.queues(), t.domains())
	return cmd
}

func (t *topCommand) cards() *cobra.Command {
	return &cobra.Command{
		Use:               "cards [NODE...]",
		Aliases:           []string{"card"},
		Short:             "Show each card and who is on it",
		ValidArgsFunction: t.connection.complete((*cluster.Client).NodeNames),
		RunE: t.run(func(snapshot *cluster.Snapshot, nodes []string) (table, error) {
			if err := requireCards(snapshot); err != nil {
				return nil, err
			}
			return top.CardsOf(overview.Of(snapshot), nodes)
		}),
	}
}

func requireCards(snapshot *cluster.Snapshot) error {
	err := snapshot.Require("who is on each card", cluster.Nodes, cluster.Pods)
	if err != nil && !snapshot.LacksIn(snapshot.Namespace, cluster.Pods) {
		return fmt.Errorf("%w. Try `kerf top pods` or `kerf top queues`", err)
	}
	return err
}

func (t *topCommand) pods() *cobra.Command {
	var all, idle bool
	var order string
	cmd := &cobra.Command{
		Use:     "pods",
		Aliases: []string{"pod", "po"},
		Short:   "Show the pods that hold cards",
		Example: "  kerf top pods -A --idle    # who holds the most and uses the least",
		PreRunE: func(*cobra.Command, []string) error { return top.CheckOrder(order) },
		Args:    cobra.NoArgs,
		RunE: t.run(func(snapshot *cluster.Snapshot, _ []string) (table, error) {
			namespace := snapshot.Namespace
			if all {
				namespace = ""
			}
			if idle {
				order = "idle-memory"
			}
			return top.PodsOf(overview.Of(snapshot), namespace, order), snapshot.RequireIn(namespace, "which pods hold cards", cluster.Pods)
		}),
	}
	cmd.Flags().BoolVarP(&all, "all-namespaces", "A", false, "List the pods of every namespace")
	cmd.Flags().StringVar(&order, "sort-by", "name", "One of name, memory, cores, idle-memory, idle-cores and unused; the largest comes first")
	cmd.Flags().BoolVar(&idle, "idle", false, "Short for --sort-by=idle-memory")
	cmd.MarkFlagsMutuallyExclusive("idle", "sort-by")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("sort-by", cobra.FixedCompletions(top.Orders(), cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}

func (t *topCommand) queues() *cobra.Command {
	return &cobra.Command{
		Use:     "queues",
		Aliases: []string{"queue"},
		Short:   "Show each queue against its fair share, guarantees and limits",
		Args:    cobra.NoArgs,
		RunE: t.run(func(snapshot *cluster.Snapshot, _ []string) (table, error) {
			o := overview.Of(snapshot)
			if len(o.Queues) == 0 && snapshot.Lacks(overview.QueueParts()...) {
				err := snapshot.Require("the queues", append(overview.QueueParts(), cluster.Reports)...)
				if !snapshot.Lacks(cluster.Reports) {
					err = fmt.Errorf("%w; and the scheduler has written no QueueReport in namespace %s, which has no pod or queue that it knows of", err, snapshot.Namespace)
				}
				return nil, err
			}
			return top.QueuesOf(o), nil
		}),
	}
}

func (t *topCommand) domains() *cobra.Command {
	return &cobra.Command{
		Use:     "by LABEL",
		Short:   "Sum the cards by a label of their nodes, such as the rack",
		Example: "  kerf top by nvidia.com/gpu.clique",
		Args:    cobra.ExactArgs(1),
		RunE: t.run(func(snapshot *cluster.Snapshot, args []string) (table, error) {
			if err := requireCards(snapshot); err != nil {
				return nil, err
			}
			return top.DomainsOf(overview.Of(snapshot), snapshot.Nodes, args[0])
		}),
	}
}

func (t *topCommand) run(tableOf func(snapshot *cluster.Snapshot, args []string) (table, error)) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		_, snapshot, err := t.connection.read(cmd)
		if err != nil {
			return err
		}
		table, err := tableOf(snapshot, args)
		if err != nil {
			return err
		}
		return t.format.Write(cmd.OutOrStdout(), table, table.Describe)
	}
}
