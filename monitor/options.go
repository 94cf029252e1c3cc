package monitor

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/kerf-sh/kerf/internal/commalist"
	"github.com/kerf-sh/kerf/internal/compat"
	"github.com/kerf-sh/kerf/internal/gpu/drivers"
	"github.com/kerf-sh/kerf/internal/inspection"
	"github.com/kerf-sh/kerf/internal/limiter"
	"github.com/kerf-sh/kerf/monitor/internal/cluster"
)

const minInterval, minReportInterval, maxReportInterval = 100 * time.Millisecond, 2 * time.Second, 10 * time.Minute

// Options configure a monitor. AddFlags gives them their defaults.
type Options struct {
	nodeNames          string
	bindAddress        string
	sampleInterval     time.Duration
	simulate           bool
	idleReportInterval time.Duration

	driver                            drivers.Options
	procRoot, limiterDir, findingsDir string

	dialects compat.Options
}

// AddFlags binds the options to flags.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.nodeNames, "node-name", os.Getenv("NODE_NAME"), "this node's name, by default $NODE_NAME; with --simulate, a comma list or * for all")
	flags.StringVar(&o.bindAddress, "bind-address", ":9394", "where to serve /metrics, /usage, /healthz and /readyz")
	flags.DurationVar(&o.sampleInterval, "sample-interval", 2*time.Second, "the time between samples")
	flags.DurationVar(&o.idleReportInterval, "idle-report-interval", time.Minute, "the longest time between two reports to the scheduler on pods that leave their cards unused; 0 makes none")
	flags.BoolVar(&o.simulate, "simulate", false, "make up the load of simulated cards from the pods granted on them")
	o.driver.AddFlags(flags)
	flags.StringVar(&o.procRoot, "proc-root", "/proc", "where the host's /proc is seen")
	flags.StringVar(&o.limiterDir, "limiter-dir", limiter.DefaultRoot, "the limiter's state directory; empty if the limiter is off")
	flags.StringVar(&o.findingsDir, "findings-dir", "/var/lib/kerf/"+inspection.Folder, "where the device plugin stores what it found in each container")
	o.dialects.AddFlags(flags)
}

func (o *Options) nodes() []string { return commalist.Split(o.nodeNames) }

func (o *Options) check() error {
	several := len(o.nodes()) > 1 || slices.Contains(o.nodes(), cluster.AllNodes)
	switch {
	case len(o.nodes()) == 0:
		return errors.New("no node is named: set --node-name or NODE_NAME")
	case several && !o.simulate:
		return errors.New("a monitor measures one node: --node-name may name several only with --simulate")
	case o.sampleInterval < minInterval:
		return fmt.Errorf("--sample-interval is %s: the least is %s", o.sampleInterval, minInterval)
	case o.idleReportInterval != 0 && (o.idleReportInterval < minReportInterval || o.idleReportInterval > maxReportInterval):
		return fmt.Errorf("--idle-report-interval is %s: write from %s to %s, or 0 for no reports", o.idleReportInterval, minReportInterval, maxReportInterval)
	}
	return nil
}
