//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// The results of a check. One is skipped when the machine lacks something that it needs, which says nothing of Kerf.
const (
	passed  = "pass"
	failed  = "FAIL"
	skipped = "skip"
)

type finding struct {
	Result, Measured string
}

// runAll writes to the report as things happen, so that it holds all there is to know however the run ends.
func runAll(ctx context.Context, o options) error {
	wanted := choose(o)
	if len(wanted) == 0 {
		return fmt.Errorf("--only: no check has %q in its name", o.only)
	}
	report, err := os.OpenFile(o.report, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return fmt.Errorf("--report: %w", err)
	}
	defer report.Close()
	describeMachine(report)

	ctx, cancel := context.WithTimeoutCause(ctx, o.timeout, fmt.Errorf("--timeout of %s was reached", o.timeout))
	defer cancel()
	findings := map[string]finding{}
	for _, c := range wanted {
		fmt.Fprintf(report, "\n== %s (target: %s)\n", c.name, c.target)
		began := time.Now()
		var found finding
		switch {
		case ctx.Err() != nil:
			found = finding{skipped, context.Cause(ctx).Error()}
		case c.needs != "" && findings[c.needs].Result != passed:
			found = finding{skipped, fmt.Sprintf("needs %q to pass", c.needs)}
		default:
			found = supervise(ctx, o, c, report)
		}
		findings[c.name] = found
		fmt.Fprintf(io.MultiWriter(os.Stderr, report), "%s %s, after %.1f s: %s\n", found.Result, c.name, time.Since(began).Seconds(), found.Measured)
	}
	return conclude(wanted, findings, report)
}

// choose returns the checks with the text of --only in their name, and the earlier ones that those need.
func choose(o options) (wanted []check) {
	for _, c := range slices.Backward(checks()) {
		if c.name == migCutting && !o.cut {
			continue
		}
		if strings.Contains(c.name, o.only) || slices.ContainsFunc(wanted, func(later check) bool { return later.needs == c.name }) {
			wanted = slices.Insert(wanted, 0, c)
		}
	}
	return wanted
}

func conclude(wanted []check, findings map[string]finding, report *os.File) error {
	table := tabwriter.NewWriter(io.MultiWriter(os.Stdout, report), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nRESULT\tCHECK\tTARGET\tMEASURED")
	count := map[string]int{}
	for _, c := range wanted {
		found := findings[c.name]
		count[found.Result]++
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", found.Result, c.name, c.target, found.Measured)
	}
	fmt.Fprintf(table, "\n%d passed, %d failed, %d skipped. The report is %s\n", count[passed], count[failed], count[skipped], report.Name())
	switch err := table.Flush(); {
	case err != nil:
		return err
	case count[failed] > 0:
		return errors.New("a check failed")
	case count[skipped] > 0:
		return errIncomplete
	}
	return nil
}
