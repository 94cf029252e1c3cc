package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/kerf-sh/kerf/cli/internal/convert"
	"github.com/kerf-sh/kerf/internal/compat"
)

func newConvertCommand() *cobra.Command {
	var dialects compat.Options
	var names []string
	command := &cobra.Command{
		Use:   "convert [FILE...]",
		Short: "Rewrite Volcano, HAMi, coscheduling, YuniKorn and KAI manifests in Kerf's words",
		Long: `Rewrite Volcano, HAMi, coscheduling, YuniKorn and KAI manifests in Kerf's words. No cluster is needed.

It reads YAML or JSON from the files, or from standard input, and prints YAML. Standard error lists
what was not carried over. An object that cannot be converted is printed as it was, and the exit status is 1.`,
		Example: `  kerf convert job.yaml > job-kerf.yaml
  kubectl get queues.scheduling.volcano.sh -o yaml | kerf convert | kubectl apply -f -`,
		RunE: func(command *cobra.Command, args []string) error {
			if len(dialects.Dialects) == 0 {
				dialects.Dialects = compat.Dialects()
			}
			files, err := readManifests(command.InOrStdin(), append(names, args...))
			if err != nil {
				return err
			}
			converted, notes, err := convert.Files(dialects, files...)
			if err != nil {
				return err
			}
			if _, err := command.OutOrStdout().Write(converted); err != nil {
				return err
			}
			return reportNotes(command.ErrOrStderr(), notes)
		},
	}
	command.Flags().StringArrayVarP(&names, "filename", "f", nil, "a `file` to convert, as an argument would name it; - is standard input")
	command.Flags().Func("from", "comma list of the `dialects` to convert (default volcano,hami,coscheduling,yunikorn,kai)", dialects.Enable)
	dialects.AddSizeFlags(command.Flags(), "")
	return command
}

func readManifests(input io.Reader, names []string) (files []convert.File, err error) {
	if len(names) == 0 {
		names = []string{"-"}
	}
	for _, name := range names {
		file := convert.File{Name: name}
		if name == "-" {
			file.Name = "standard input"
			file.Text, err = readBounded(name, input)
		} else {
			file.Text, err = readFile(name, readBounded)
		}
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

// readBounded reads just enough for convert.Files to refuse what is too large.
func readBounded(_ string, from io.Reader) ([]byte, error) {
	return io.ReadAll(io.LimitReader(from, convert.MaxBytes+1))
}

func reportNotes(out io.Writer, notes []convert.Note) (err error) {
	for _, note := range notes {
		if note.Refused {
			note.Text, err = "not converted: "+note.Text, errReported
		}
		fmt.Fprintf(out, "%s: %s\n", note.Where, note.Text)
	}
	return err
}
