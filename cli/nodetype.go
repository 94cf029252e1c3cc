package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/cli/internal/nodetype"
	"github.com/kerf-sh/kerf/internal/pools"
	"github.com/kerf-sh/kerf/internal/spelling"
)

func newNodeTypeCommand(connection *connection) *cobra.Command {
	var request nodetype.Request
	var autoscaler, node string
	var maxNodes int32
	cmd := &cobra.Command{
		Use:   "node-type [INSTANCE_TYPE] --for AUTOSCALER (--from-node NODE | --cards CARDS --allocatable AMOUNTS)",
		Short: "Print what Kerf and an autoscaler must be told about a type of node",
		Long: "Print what Kerf and an autoscaler must be told about a type of node. Nothing is changed.\n\n" +
			"The output is for `kubectl apply`. What must be set elsewhere, such as a cloud's tags, is in its comments.",
		Example: "  kerf node-type --for karpenter --from-node gpu-1\n" +
			"  kerf node-type g5.12xlarge --for aws --cards '4xNVIDIA A10G:23028Mi' --allocatable cpu=46,memory=176Gi",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !slices.Contains(nodetype.Autoscalers(), autoscaler) {
				return fmt.Errorf("--for: %w", spelling.Unknown("autoscaler", autoscaler, nodetype.Autoscalers()))
			}
			if len(args) > 0 {
				request.Name = args[0]
			}
			if cmd.Flags().Changed("max-nodes") {
				if request.MaxNodes = &maxNodes; maxNodes < 0 {
					return errors.New("--max-nodes must not be negative")
				}
			}
			if node != "" {
				client, err := connection.client()
				if err != nil {
					return err
				}
				if err := request.ReadNode(cmd.Context(), client, node); err != nil {
					return err
				}
			}
			nodeType, err := request.NodeType()
			if err != nil {
				return err
			}
			return nodetype.Write(cmd.OutOrStdout(), nodeType, autoscaler)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&autoscaler, "for", "", "karpenter; or for Cluster Autoscaler its cloud: aws, azure or gce")
	flags.StringVar(&node, "from-node", "", "A live node of the type, whose cards are published")
	flags.StringSliceVar(&request.Cards, "cards", nil, "The cards, each as COUNTxMODEL:MEMORY, with the model and the memory that nvidia-smi reports")
	flags.Int64Var(&request.SlotsPerCard, "slots-per-card", pools.DefaultSlotsPerCard, "With --cards, the device plugin's slotsPerCard")
	flags.StringToStringVar(&request.Allocatable, "allocatable", nil, "What is left for pods once DaemonSets have theirs, as cpu=46,memory=176Gi")
	flags.StringToStringVar(&request.Selector, "selector", nil, "The labels that tell the type from all others, if its instance type does not")
	flags.StringToStringVar(&request.Labels, "labels", nil, "Other labels that every such node has, and that pods or queues select")
	flags.StringSliceVar(&request.Taints, "taints", nil, "The taints that stay on such a node, as KEY[=VALUE]:EFFECT")
	flags.StringVar(&request.Price, "price", "", "What a node costs, in any unit that all types have in common")
	flags.Int32Var(&maxNodes, "max-nodes", 0, "The most that the autoscaler allows of the type")
	cobra.CheckErr(cmd.MarkFlagRequired("for"))
	cmd.MarkFlagsOneRequired("from-node", "cards")
	cmd.MarkFlagsMutuallyExclusive("from-node", "cards")
	cmd.MarkFlagsMutuallyExclusive("from-node", "slots-per-card")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("for", cobra.FixedCompletions(nodetype.Autoscalers(), cobra.ShellCompDirectiveNoFileComp)))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("from-node", connection.complete((*cluster.Client).NodeNames)))
	return cmd
}
