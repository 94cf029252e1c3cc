package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/prometheus/common/model"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kerf-sh/kerf/cli/internal/output"
	"github.com/kerf-sh/kerf/cli/internal/usage"
	"github.com/kerf-sh/kerf/internal/spelling"
)

// The first gives --prometheus-url its default. The token has no flag, which would show it in the list of processes.
const prometheusVariable, tokenVariable = "KERF_PROMETHEUS_URL", "KERF_PROMETHEUS_TOKEN"

type usageCommand struct {
	connection                       *connection
	prometheus, since, until, format string
	by                               usage.Grouping
	prices                           usage.Prices
	suggest                          bool
	minHistory                       model.Duration
}

// A usageReport is a bill, or suggestions.
type usageReport interface {
	Describe(*output.Text)
	WriteCSV(io.Writer) error
}

func usageFormats() []string { return []string{"text", "json", "yaml", "csv"} }

func newUsageCommand(connection *connection) *cobra.Command {
	u := &usageCommand{connection: connection, by: "queue", minHistory: model.Duration(24 * time.Hour)}
	cmd := &cobra.Command{
		Use:   "usage",
		Short: "Report card-hours granted, used and lost to eviction, or suggest what workloads should ask for",
		Long: "Report card-hours granted, used and lost to eviction, or suggest what workloads should ask for.\n\n" +
			"It reads Prometheus and not the cluster, and covers every namespace unless -n names one.",
		Example: "  kerf usage --since 30d --by label:team --price H100=4.10,L4=0.70\n" +
			"  kerf usage --since 2026-01-01 --until 2026-02-01 --by namespace -o csv\n  kerf usage --suggest",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return u.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringVar(&u.prometheus, "prometheus-url", "", "The Prometheus that scrapes Kerf (default $"+prometheusVariable+"); $"+tokenVariable+" may hold a bearer token")
	flags.StringVar(&u.since, "since", "30d", "The period's start: an age, a date (at 00:00 UTC) or an RFC 3339 moment")
	flags.StringVar(&u.until, "until", "", "The period's end, written likewise (default now)")
	flags.Var(&u.by, "by", "A row for each queue, namespace, pod or model, or with label:KEY for each value of a pod label")
	flags.Var(&u.prices, "price", "What a granted card-hour costs, as MODEL=AMOUNT,...")
	flags.BoolVar(&u.suggest, "suggest", false, "Say what each workload should ask for")
	flags.Var(&u.minHistory, "min-history", "With --suggest, how long a workload must have run before less is suggested")
	flags.StringVarP(&u.format, "output", "o", "text", "Output format: text, json, yaml or csv")
	cmd.MarkFlagsMutuallyExclusive("suggest", "by")
	cmd.MarkFlagsMutuallyExclusive("suggest", "price")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("by", cobra.FixedCompletions(usage.Groupings(), cobra.ShellCompDirectiveNoFileComp)))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(usageFormats(), cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}

func (u *usageCommand) run(cmd *cobra.Command) error {
	if !slices.Contains(usageFormats(), u.format) {
		return spelling.Unknown("format", u.format, usageFormats())
	}
	if cmd.Flags().Changed("min-history") && !u.suggest {
		return errors.New("--min-history is for --suggest")
	}
	if err := refuseClusterFlags(cmd); err != nil {
		return err
	}
	report, notes, err := u.read(cmd.Context())
	if err != nil {
		return err
	}
	printNotes(cmd, notes)
	if u.format == "csv" {
		return report.WriteCSV(cmd.OutOrStdout())
	}
	format := output.Format(u.format)
	return format.Write(cmd.OutOrStdout(), report, report.Describe)
}

// refuseClusterFlags keeps `--context prod` from passing off another cluster's bill as that one's.
func refuseClusterFlags(cmd *cobra.Command) (err error) {
	cmd.InheritedFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && flag.Name != "namespace" {
			err = fmt.Errorf("--%s is for reaching a cluster, and this command reads only Prometheus: use --prometheus-url, and $%s for a token", flag.Name, tokenVariable)
		}
	})
	return err
}

func (u *usageCommand) read(ctx context.Context) (_ usageReport, notes []string, _ error) {
	now := time.Now()
	period, err := usage.ParsePeriod(u.since, u.until, now)
	if err != nil {
		return nil, nil, err
	}
	address := cmp.Or(u.prometheus, os.Getenv(prometheusVariable))
	if address == "" {
		return nil, nil, errors.New("no Prometheus is chosen: pass --prometheus-url or set " + prometheusVariable +
			"; `kubectl port-forward` reaches one in the cluster")
	}
	prometheus, err := usage.NewPrometheus(address, os.Getenv(tokenVariable))
	if err != nil {
		return nil, nil, err
	}
	history, err := usage.Open(ctx, prometheus, period, *u.connection.kubectl.Namespace, now)
	if err != nil {
		return nil, nil, err
	}
	if u.suggest {
		suggestions, err := history.Suggest(ctx, time.Duration(u.minHistory))
		if err != nil {
			return nil, nil, err
		}
		return suggestions, suggestions.Notes, nil
	}
	bill, err := history.Bill(ctx, u.by, u.prices)
	if err != nil {
		return nil, nil, err
	}
	return bill, bill.Notes, nil
}
