package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kerf-sh/kerf/cli/internal/simulate/rounds"
	"github.com/kerf-sh/kerf/internal/dump"
)

func (s *simulateCommand) dump() *cobra.Command {
	return &cobra.Command{
		Use:   "dump FILE",
		Short: "Run the allocator on a dump of the scheduler's state, and time its rounds",
		Long: `Load a dump into a new allocator, with the scheduler's settings, and run rounds until it has no more to do.
The leader serves a dump at /dump on its --dump-port. No cluster is needed.`,
		Example: "  curl -fsS localhost:8082/dump -o dump.jsonl\n  kerf simulate dump dump.jsonl",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, names []string) error {
			state, err := readFile(names[0], dump.Read)
			if err != nil {
				return err
			}
			result, err := rounds.Run(cmd.Context(), state)
			if err != nil {
				return fmt.Errorf("%s: %w", names[0], err)
			}
			return s.format.Write(cmd.OutOrStdout(), result, result.Describe)
		},
	}
}
