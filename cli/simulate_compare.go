package cli

import (
	"errors"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/simulate"
	"github.com/kerf-sh/kerf/cli/internal/simulate/trace"
)

func (s *simulateCommand) compare() *cobra.Command {
	var experiment simulate.Experiment
	var lists []string
	var plot string
	cmd := &cobra.Command{
		Use:   "compare --nodes NODES.csv --pods PODS.csv [MORE-PODS.csv...]",
		Short: "Compare the policies on shuffled and inflated pod lists",
		Long: `For each seed, shuffle the pods, draw more of them until GPU demand reaches --demand, and offer them
once each under each policy. This is the experiment of "Beware of Fragmentation" (Weng et al., USENIX ATC '23).

UPPER BOUND is more than any packing of the offered pods can allocate, even with hindsight.
REPACKED is the same for packings that keep every pod that the policy placed.`,
		Example: "  kerf simulate compare --nodes nodes.csv --pods lists/*.csv --policies best-fit,least-waste --plot idle.svg",
		RunE: func(cmd *cobra.Command, more []string) (err error) {
			lists = append(lists, more...)
			if err := errors.Join(checkPolicies(experiment.Policies...), checkDestination(plot, append(lists, s.nodes, s.mig)...)); err != nil {
				return err
			}
			if experiment.Nodes, err = s.readNodes(); err != nil {
				return err
			}
			for _, file := range lists {
				pods, err := readFile(file, trace.ReadPods)
				if err != nil {
					return err
				}
				experiment.Lists = append(experiment.Lists, simulate.List{Name: strings.TrimSuffix(filepath.Base(file), ".csv"), Pods: pods})
			}
			meter := newMeter(cmd)
			comparison, err := experiment.Run(cmd.Context(), meter.Advance)
			if meter.Clear(); err != nil {
				return err
			}
			return errors.Join(s.format.Write(cmd.OutOrStdout(), comparison, comparison.Describe), writeResult(plot, comparison.Plot))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&s.nodes, "nodes", "", "CSV `file` of nodes")
	flags.StringArrayVar(&lists, "pods", nil, "CSV `file` of pods; more may follow")
	flags.StringSliceVar(&experiment.Policies, "policies", api.Policies(), "The policies to compare")
	flags.IntVar(&experiment.DemandPercent, "demand", 130, "GPU demand, in `percent` of capacity")
	flags.IntVar(&experiment.Seeds, "seeds", 10, "How many shuffles to average over")
	flags.Uint64Var(&experiment.FirstSeed, "first-seed", 1, "The seed of the first shuffle")
	flags.StringVar(&plot, "plot", "", "SVG `file` to write")
	s.addMIGFlags(cmd)
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("nodes"), cmd.MarkFlagRequired("pods")))
	return cmd
}
