package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/cli/internal/simulate/moves"
	"github.com/kerf-sh/kerf/internal/moveflags"
)

func (s *simulateCommand) moves(connection *connection) *cobra.Command {
	config := allocator.DefaultMoveConfig()
	cmd := &cobra.Command{
		Use:   "moves",
		Short: "Say which pods would be moved to make room or to empty a node, and change nothing",
		Long: `Read the cluster once, and run the allocator on it as if every job had waited long enough.
The flags are the scheduler's: give those that it runs with, or those that you think of using.`,
		Example: "  kerf simulate moves\n  kerf simulate moves --empty-nodes-below 30",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := errors.Join(checkPolicies(s.policy), moveflags.Check(config)); err != nil {
				return err
			}
			client, err := connection.client()
			if err != nil {
				return err
			}
			snapshot, err := client.ReadObjects(cmd.Context())
			if err != nil {
				return err
			}
			plan, err := moves.Make(cmd.Context(), snapshot, moves.ReadGuards(cmd.Context(), client.Kube), allocator.Config{Policy: s.policy, Moves: config})
			if err != nil {
				return err
			}
			return s.format.Write(cmd.OutOrStdout(), plan, plan.Describe)
		},
	}
	moveflags.AddRate(cmd.Flags(), &config)
	moveflags.AddEmptying(cmd.Flags(), &config)
	s.addPolicyFlag(cmd)
	return cmd
}
