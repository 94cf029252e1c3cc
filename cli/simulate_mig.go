package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/kerf-sh/kerf/cli/internal/simulate/trace"
)

func (s *simulateCommand) addMIGFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.mig, "mig", "", "JSON `file` of a node's kerf.sh/cards: every card is like its first in MIG mode, and every pod asks for instances")
	cmd.Flags().StringArrayVar(&s.layouts, "mig-layout", nil, "fix the cards' `PROFILE,PROFILE[=WEIGHT]`, and do not cut on demand; repeat it for a mix of nodes")
}

// readNodes reads the list of nodes, with the flags that say what their cards are.
func (s *simulateCommand) readNodes() ([]trace.Node, error) {
	if s.mig == "" && len(s.layouts) > 0 {
		return nil, errors.New("--mig-layout needs --mig, for the card's profiles")
	}
	nodes, err := readFile(s.nodes, trace.ReadNodes)
	if err != nil || s.mig == "" {
		return nodes, err
	}
	card, err := readFile(s.mig, trace.ReadMIGCard)
	if err != nil {
		return nil, err
	}
	return nodes, trace.InMIGMode(nodes, card, s.layouts)
}
