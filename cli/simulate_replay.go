package cli

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/cli/internal/simulate"
	"github.com/kerf-sh/kerf/cli/internal/simulate/trace"
	"github.com/kerf-sh/kerf/internal/moveflags"
	"github.com/kerf-sh/kerf/internal/spelling"
	"github.com/kerf-sh/kerf/internal/translate"
)

// maxReplayDays is a century.
const maxReplayDays = 36500

func (s *simulateCommand) replay() *cobra.Command {
	var jobs, from string
	var options simulate.JobOptions
	replayPods := s.run(trace.ReadTimedPods, func(cmd *cobra.Command, nodes []trace.Node, pods []trace.Pod, progress simulate.Progress) (table, []simulate.Place, error) {
		timeline, err := simulate.Replay(cmd.Context(), nodes, pods, s.policy, progress)
		if err != nil {
			return nil, nil, err
		}
		return timeline, timeline.Places, nil
	})
	cmd := &cobra.Command{
		Use:   "replay --nodes NODES.csv (--pods PODS.csv | --jobs JOBS.csv)",
		Short: "Let pods or tenants' jobs arrive, wait and leave by their times",
		Long: `With --pods, each pod arrives at its creation_time and leaves at its deletion_time.

With --jobs, tenants share the cluster through queues, gangs, priorities and evictions.
JOBS.csv has the columns timestamp,duration,num_gpus,cluster, and may have priority.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("jobs") {
				return s.replayJobs(cmd, jobs, from, options)
			}
			return replayPods(cmd, args)
		},
	}
	s.addRunFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&jobs, "jobs", "", "CSV `file` of jobs")
	flags.StringVar(&from, "from", "", "leave out the jobs before this `date`, such as 2017-10-09")
	flags.IntVar(&options.Days, "days", 0, "end after so many days; 0 ends with the last submission")
	flags.BoolVar(&options.Reclaimable, "reclaimable", true, "whether the tenants' queues are reclaimable")
	flags.DurationVar(&options.ReclaimPatience, "reclaim-patience", allocator.DefaultReclaimPatience, "as the scheduler's flag")
	flags.DurationVar(&options.FairShareHalfLife, "fair-share-half-life", 0, "as the scheduler's flag")
	flags.IntVar(&options.RackNodes, "rack-nodes", 0, "put so many nodes in each rack, in the order of their file")
	flags.StringVar(&options.Topology, "topology", "none", "what each gang asks of racks: none, preferred or required")
	flags.IntVar(&options.Moves.MovableCards, "movable-cards", 0, "let the jobs of at most so many cards be moved")
	flags.BoolVar(&options.Moves.Resume, "resume-moved", false, "have a moved job go on from where it was")
	moveflags.AddAfter(flags, &options.Moves.MoveConfig)
	moveflags.AddRate(flags, &options.Moves.MoveConfig)
	cmd.MarkFlagsOneRequired("pods", "jobs")
	for _, name := range []string{"placements", "mig", "mig-layout"} {
		cmd.MarkFlagsMutuallyExclusive("jobs", name)
	}
	for _, name := range []string{
		"jobs", "from", "days", "reclaimable", "reclaim-patience", "fair-share-half-life", "rack-nodes", "topology",
		"movable-cards", "resume-moved", "consolidate-after", "max-moves-per-hour",
	} {
		cmd.MarkFlagsMutuallyExclusive("pods", name)
	}
	return cmd
}

func (s *simulateCommand) replayJobs(cmd *cobra.Command, file, from string, options simulate.JobOptions) error {
	err := errors.Join(checkPolicies(s.policy), moveflags.Check(options.Moves.MoveConfig))
	if cards := options.Moves.MovableCards; cards < 0 || cards == 0 && slices.ContainsFunc([]string{"resume-moved", "consolidate-after", "max-moves-per-hour"}, cmd.Flags().Changed) {
		err = errors.Join(err, errors.New("--movable-cards must be above zero for any job to be moved"))
	}
	if min(options.ReclaimPatience, options.FairShareHalfLife) < 0 {
		err = errors.Join(err, errors.New("--reclaim-patience and --fair-share-half-life must not be negative"))
	}
	if !slices.Contains(simulate.Topologies(), options.Topology) {
		err = errors.Join(err, fmt.Errorf("--topology: %w", spelling.Unknown("topology", options.Topology, simulate.Topologies())))
	} else if options.RackNodes < 0 || options.RackNodes == 0 && options.Topology != "none" {
		err = errors.Join(err, errors.New("--rack-nodes must be above zero for there to be racks"))
	}
	if options.Days < 0 || options.Days > maxReplayDays {
		err = errors.Join(err, fmt.Errorf("--days must be from 0 to %d", maxReplayDays))
	}
	if err != nil {
		return err
	}
	if from != "" {
		if options.From, err = time.Parse(time.DateOnly, from); err != nil {
			return fmt.Errorf("--from: %q is not a date like 2017-10-09", from)
		}
	}
	nodes, err := readFile(s.nodes, trace.ReadNodes)
	if err != nil {
		return err
	}
	jobs, err := readFile(file, trace.ReadJobs)
	if err != nil {
		return err
	}
	options.Policy, options.ReclaimPatience = s.policy, translate.ReclaimPatience(options.ReclaimPatience)
	meter := newMeter(cmd)
	report, err := simulate.ReplayJobs(cmd.Context(), nodes, jobs, options, meter.Advance)
	if meter.Clear(); err != nil {
		return err
	}
	return s.format.Write(cmd.OutOrStdout(), report, report.Describe)
}
