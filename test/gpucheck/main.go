//go:build linux

// Command gpu-check is the limiter's acceptance test, for a machine with an idle NVIDIA card and PyTorch.
// It runs libkerf.so, cuda-probe and workload.py from its own folder, prints a table, and writes a report.
// It exits with 1 if a check failed, and with 3 if none failed but some could not be run.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

type options struct {
	python, driverRoot, cgroupRoot, only, report string
	card                                         int
	duration, checkTimeout, timeout              time.Duration
	cut                                          bool
	// self is this program's file.
	self string
}

// beside returns the path of a file in this program's folder.
func (o options) beside(name string) string { return filepath.Join(filepath.Dir(o.self), name) }

var errIncomplete = errors.New("no check failed, but some could not be run")

func main() {
	err := runWithFlags()
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "gpu-check:", err)
	if errors.Is(err, errIncomplete) {
		os.Exit(3)
	}
	os.Exit(1)
}

func runWithFlags() (err error) {
	var o options
	flags := flag.NewFlagSet("gpu-check", flag.ExitOnError)
	flags.StringVar(&o.python, "python", "python3", "a Python that has PyTorch")
	flags.IntVar(&o.card, "card", 0, "the index of the card, which must be idle and have 4 GiB or more")
	flags.StringVar(&o.only, "only", "", "run only the checks that have this text in their name, and those that they need")
	flags.BoolVar(&o.cut, "cut-instances", false, "make and destroy MIG instances in the card's free places; nothing else may cut the card meanwhile")
	flags.StringVar(&o.report, "report", "gpu-check-report.txt", "the file to add the report to")
	flags.DurationVar(&o.duration, "duration", 15*time.Second, "how long to measure each split of the card's time")
	flags.DurationVar(&o.checkTimeout, "check-timeout", 90*time.Second, "the time limit of each check")
	flags.DurationVar(&o.timeout, "timeout", 9*time.Minute, "the time limit of all the checks together")
	flags.StringVar(&o.driverRoot, "driver-root", "/", "the directory under which NVIDIA's driver is installed")
	flags.StringVar(&o.cgroupRoot, "cgroup-root", "/sys/fs/cgroup", "the cgroup under which to make one, to check the driver's own limit")
	_ = flags.Parse(os.Args[1:]) // It exits on an error.
	switch {
	case flags.NArg() > 0:
		return fmt.Errorf("%q is not a flag: to choose checks, use --only", flags.Arg(0))
	case o.duration < 100*time.Millisecond:
		return errors.New("--duration must be 100ms or more")
	case o.checkTimeout < 4*o.duration:
		return errors.New("--check-timeout must be at least four times --duration")
	case !o.cut && strings.Contains(migCutting, o.only) && strings.Contains(o.only, "cut"):
		return errors.New("that check changes the card, so it needs --cut-instances")
	case o.timeout <= 0:
		return errors.New("--timeout must be above 0")
	}
	if o.self, err = os.Executable(); err != nil {
		return err
	}
	if job := os.Getenv(jobVariable); job != "" {
		return runJob(o, job)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	return runAll(ctx, o)
}
