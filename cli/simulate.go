package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/output"
	"github.com/kerf-sh/kerf/cli/internal/simulate"
	"github.com/kerf-sh/kerf/cli/internal/simulate/trace"
	"github.com/kerf-sh/kerf/internal/spelling"
)

// simulateCommand holds the flags of `kerf simulate` and the commands below it.
type simulateCommand struct {
	format      output.Format
	nodes, pods string
	policy      string
	placements  string
	mig         string
	layouts     []string
}

func newSimulateCommand(connection *connection) *cobra.Command {
	s := &simulateCommand{}
	cmd := &cobra.Command{
		Use:   "simulate --nodes NODES.csv --pods PODS.csv",
		Short: "Run the real allocator on lists of nodes and pods, with no cluster",
		Long: `Offer each pod once, in the order of the file, and let none leave. No cluster is needed.

NODES.csv has the columns sn,cpu_milli,memory_mib,gpu,model.
PODS.csv has name,cpu_milli,memory_mib,num_gpu,gpu_milli, and may have gpu_spec.`,
		Example: "  kerf simulate --nodes nodes.csv --pods pods.csv --policy best-fit --placements out.csv",
		Args:    cobra.NoArgs,
		RunE: s.run(trace.ReadPods, func(cmd *cobra.Command, nodes []trace.Node, pods []trace.Pod, progress simulate.Progress) (table, []simulate.Place, error) {
			places, err := simulate.Offer(cmd.Context(), nodes, pods, s.policy, progress)
			if err != nil {
				return nil, nil, err
			}
			return simulate.Summarize(nodes, pods, s.policy, places), places, nil
		}),
	}
	s.format.AddFlag(cmd)
	s.addRunFlags(cmd)
	cobra.CheckErr(cmd.MarkFlagRequired("pods"))
	cmd.AddCommand(s.compare(), s.replay(), s.fit(connection), s.moves(connection), s.dump())
	return cmd
}

func (s *simulateCommand) addRunFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.nodes, "nodes", "", "CSV `file` of nodes")
	cmd.Flags().StringVar(&s.pods, "pods", "", "CSV `file` of pods")
	cmd.Flags().StringVar(&s.placements, "placements", "", "CSV `file` to write, with the columns pod,node,cards")
	s.addPolicyFlag(cmd)
	s.addMIGFlags(cmd)
	cobra.CheckErr(cmd.MarkFlagRequired("nodes"))
}

func (s *simulateCommand) addPolicyFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.policy, "policy", allocator.DefaultPolicy, "One of "+strings.Join(api.Policies(), ", "))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("policy", cobra.FixedCompletions(api.Policies(), cobra.ShellCompDirectiveNoFileComp)))
}

// A simulation places one list of pods under one policy.
type simulation func(*cobra.Command, []trace.Node, []trace.Pod, simulate.Progress) (table, []simulate.Place, error)

func (s *simulateCommand) run(readPods func(string, io.Reader) ([]trace.Pod, error), simulation simulation) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error {
		if err := errors.Join(checkPolicies(s.policy), checkDestination(s.placements, s.nodes, s.pods, s.mig)); err != nil {
			return err
		}
		nodes, err := s.readNodes()
		if err != nil {
			return err
		}
		pods, err := readFile(s.pods, readPods)
		if err != nil {
			return err
		}
		meter := newMeter(cmd)
		result, places, err := simulation(cmd, nodes, pods, meter.Advance)
		if meter.Clear(); err != nil {
			return err
		}
		if err := writeResult(s.placements, func(to io.Writer) error { return simulate.WritePlacements(to, pods, places) }); err != nil {
			return err
		}
		return s.format.Write(cmd.OutOrStdout(), result, result.Describe)
	}
}

func checkPolicies(names ...string) error {
	for i, name := range names {
		if !slices.Contains(api.Policies(), name) {
			return spelling.Unknown("policy", name, api.Policies())
		}
		if slices.Contains(names[:i], name) {
			return fmt.Errorf("the policy %s is named twice", name)
		}
	}
	return nil
}

func newMeter(cmd *cobra.Command) *simulate.Meter {
	file, ok := cmd.ErrOrStderr().(*os.File)
	return &simulate.Meter{To: cmd.ErrOrStderr(), Terminal: ok && term.IsTerminal(int(file.Fd())), Now: time.Now}
}

func readFile[T any](name string, read func(string, io.Reader) (T, error)) (none T, _ error) {
	file, err := os.Open(name)
	if err != nil {
		return none, err
	}
	defer file.Close()
	return read(name, file)
}

// checkDestination finds out before the work, and not after it, that its result could not be kept.
func checkDestination(name string, inputs ...string) error {
	if _, err := os.Stat(filepath.Dir(name)); err != nil {
		return fmt.Errorf("cannot write %s: %w", name, err)
	}
	if existing, err := os.Stat(name); err == nil {
		for _, input := range inputs {
			if info, err := os.Stat(input); err == nil && os.SameFile(existing, info) {
				return fmt.Errorf("%s is an input, and would be overwritten", name)
			}
		}
	}
	return nil
}

// writeResult does nothing when no file is named.
func writeResult(name string, write func(io.Writer) error) error {
	if name == "" {
		return nil
	}
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}
