// Package cli is the kerf command. Each file here holds one subcommand's flags, and the work is done under internal.
package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/kerf-sh/kerf/internal/version"
)

// An exitError is the exit status of a command whose output has already said why it failed.
type exitError int

const errReported exitError = 1

func (e exitError) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// Main runs the command that os.Args names, and returns its exit status.
func Main() int {
	// client-go would log each failure that the commands already put in a line of their own.
	klog.SetLogger(logr.Discard())
	err := execute()
	if status, ok := errors.AsType[exitError](err); ok {
		return int(status)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "kerf:", err)
		return 1
	}
	return 0
}

func execute() error {
	root := newRootCommand()
	switch strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe") {
	case "kubectl-kerf":
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl kerf"}
	case "kubectl_complete-kerf": // The name under which kubectl asks a plugin for completions.
		root.SetArgs(append([]string{cobra.ShellCompRequestCmd}, os.Args[1:]...))
	}
	return root.Execute()
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "kerf",
		Short:         "See, explain and drain the GPUs that Kerf shares",
		Long:          "See, explain and drain the GPUs that Kerf shares.\n\nThe cluster is chosen as by kubectl, and all of kubectl's connection flags work.",
		Version:       version.String(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	connection := newConnection(root)
	for _, cmd := range []*cobra.Command{newTopCommand(connection), newWhyCommand(connection), newDoctorCommand(connection), newDashboardCommand(connection)} {
		connection.addMonitorFlag(cmd)
		root.AddCommand(cmd)
	}
	root.AddCommand(newCordonCommand(connection), newUncordonCommand(connection), newDrainCommand(connection))
	root.AddCommand(newUsageCommand(connection))
	root.AddCommand(newNodeTypeCommand(connection))
	root.AddCommand(newConvertCommand(), newSimulateCommand(connection), newVersionCommand())
	return root
}
