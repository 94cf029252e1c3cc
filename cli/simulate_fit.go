package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/kerf-sh/kerf/cli/internal/simulate/whatif"
)

func (s *simulateCommand) fit(connection *connection) *cobra.Command {
	var question whatif.Question
	var files []string
	cmd := &cobra.Command{
		Use:   "fit -f FILE",
		Short: "Say whether pods would fit in the cluster now, and create nothing",
		Long: `Read the cluster once, and run the allocator on it with the Pods, Jobs, Deployments, StatefulSets,
operators' objects, PodGroups and Queues in the files added. No pod is evicted to make room.
The exit status is 1 unless all fit.`,
		Example: "  kerf simulate fit -f job.yaml\n  kerf simulate fit -f pod.yaml --replicas 200    # how many more would fit?",
		RunE: func(cmd *cobra.Command, more []string) error {
			if files = append(files, more...); len(files) == 0 {
				return errors.New("name a file of manifests with -f, or - for standard input")
			}
			if cmd.Flags().Changed("replicas") && (question.Replicas < 1 || question.Replicas > whatif.MaxPods) {
				return fmt.Errorf("--replicas is %d: give 1 to %d", question.Replicas, whatif.MaxPods)
			}
			if err := checkPolicies(s.policy); err != nil {
				return err
			}
			client, err := connection.client()
			if err != nil {
				return err
			}
			question.Namespace = client.Namespace
			for _, name := range files {
				if err := readQuestion(cmd, &question, name); err != nil {
					return err
				}
			}
			snapshot, err := client.ReadObjects(cmd.Context())
			if err != nil {
				return err
			}
			answer, err := question.Ask(cmd.Context(), snapshot, s.policy)
			if err != nil {
				return err
			}
			if err := s.format.Write(cmd.OutOrStdout(), answer, answer.Describe); err != nil || answer.Fits {
				return err
			}
			return errReported
		},
	}
	cmd.Flags().StringArrayVarP(&files, "filename", "f", nil, "A `file` of manifests; - is standard input")
	cmd.Flags().IntVar(&question.Replicas, "replicas", 0, "The number of pods to try for each workload, in place of its own")
	s.addPolicyFlag(cmd)
	return cmd
}

func readQuestion(cmd *cobra.Command, question *whatif.Question, name string) error {
	if name == "-" {
		return question.Read("standard input", cmd.InOrStdin())
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return question.Read(name, file)
}
