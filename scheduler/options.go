package scheduler

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/compat"
	"github.com/kerf-sh/kerf/internal/moveflags"
	"github.com/kerf-sh/kerf/internal/spelling"
	"github.com/kerf-sh/kerf/internal/translate"
	"github.com/kerf-sh/kerf/scheduler/internal/admission"
	"github.com/kerf-sh/kerf/scheduler/internal/grants"
	"github.com/kerf-sh/kerf/scheduler/internal/loop"
	"github.com/kerf-sh/kerf/scheduler/internal/tenancy"
)

// The values of --job-order.
const (
	gangFirst = "gang-first"
	drfFirst  = "drf-first"
)

// Options are the scheduler's settings. They get their defaults from AddFlags.
type Options struct {
	leaderElect                                bool
	leaseNamespace                             string
	metricsAddress, probeAddress, pprofAddress string
	dumpPort                                   uint16
	qps                                        float32
	burst                                      int

	policy, jobOrder  string
	implicitQueues    bool
	gangRepairTimeout time.Duration
	reclaimPatience   time.Duration
	fairShareHalfLife time.Duration
	localityLabels    []string

	evictForDriverUpgrades bool
	moves                  allocator.MoveConfig

	tenants    tenancy.Options
	billLabels []string

	standInTemplate string
	scaleUpTimeout  time.Duration

	admission admission.Options
	dialects  compat.Options
}

// AddFlags registers the options.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&o.leaderElect, "leader-elect", true, "schedule only while holding the Lease; without it, run one replica only")
	flags.StringVar(&o.leaseNamespace, "leader-elect-namespace", "kube-system", "namespace of the Lease "+leaseName+", and of the ConfigMaps that one leader leaves for the next")
	flags.StringVar(&o.metricsAddress, "metrics-bind-address", ":8080", "address of /metrics; 0 turns it off")
	flags.StringVar(&o.probeAddress, "health-probe-bind-address", ":8081", "address of /healthz and /readyz; 0 turns it off")
	flags.StringVar(&o.pprofAddress, "pprof-bind-address", "0", "address of /debug/pprof; 0 turns it off")
	flags.Uint16Var(&o.dumpPort, "dump-port", 0, "port on 127.0.0.1 of /dump, the state for kerf simulate dump; 0 turns it off")
	flags.Float32Var(&o.qps, "kube-api-qps", 5000, "most requests a second to the API server; a negative number lifts the limit")
	flags.IntVar(&o.burst, "kube-api-burst", 5000, "most requests to the API server in a burst")
	flags.StringVar(&o.policy, "default-policy", allocator.DefaultPolicy, fmt.Sprint("card policy of pods that name none, one of ", api.Policies()))
	flags.StringVar(&o.jobOrder, "job-order", gangFirst, "within a queue, groups below their minimum go first ("+gangFirst+"), or the lowest dominant share does ("+drfFirst+")")
	flags.BoolVar(&o.implicitQueues, "implicit-queues", true, "let a namespace without a queue be one of its own")
	flags.DurationVar(&o.gangRepairTimeout, "gang-repair-timeout", allocator.DefaultGangRepairTimeout, "how long a gang may stay below its minimum before its members are evicted")
	flags.DurationVar(&o.reclaimPatience, "reclaim-patience", allocator.DefaultReclaimPatience, "the longest that a queue below its fair share waits before work of any age is evicted for it; 0 evicts at once")
	flags.DurationVar(&o.fairShareHalfLife, "fair-share-half-life", 0, "count past use in fair shares, at half its weight after so long, such as 168h; 0 counts none")
	flags.StringSliceVar(&o.localityLabels, "locality-labels", translate.DefaultLocalityLabels(), "node labels by which near measures distance, smallest place first")
	flags.BoolVar(&o.evictForDriverUpgrades, "evict-for-driver-upgrades", true, "evict a node's pods with cards when the GPU Operator upgrades its driver")
	o.tenants.AddFlags(flags)
	flags.StringSliceVar(&o.billLabels, "bill-labels", []string{grants.UsersLabels}, "pod labels by which kerf usage can group; "+grants.UsersLabels+" is all but those that Kubernetes's controllers add")
	moveflags.AddAfter(flags, &o.moves)
	moveflags.AddRate(flags, &o.moves)
	moveflags.AddEmptying(flags, &o.moves)
	flags.DurationVar(&o.moves.KeepEmptyFor, "keep-empty-for", allocator.DefaultMoveConfig().KeepEmptyFor, "how long an emptied node takes only jobs that fit nowhere else")
	flags.StringVar(&o.standInTemplate, "stand-in-template", "", "NAMESPACE/NAME of the PodTemplate of the pods that ask autoscalers for nodes; empty turns the support for autoscalers off")
	flags.DurationVar(&o.scaleUpTimeout, "scale-up-timeout", 15*time.Minute, "how long a NodeType is asked for in vain before others are preferred")
	o.admission.AddFlags(flags)
	o.dialects.AddFlags(flags)
}

func (o *Options) autoscaling() loop.Autoscaling {
	namespace, name, _ := strings.Cut(o.standInTemplate, "/")
	return loop.Autoscaling{Template: types.NamespacedName{Namespace: namespace, Name: name}, Timeout: o.scaleUpTimeout}
}

func (o *Options) validate() error {
	problems := []error{moveflags.Check(o.moves)}
	if !slices.Contains(api.Policies(), o.policy) {
		problems = append(problems, fmt.Errorf("--default-policy: %w", spelling.Unknown("policy", o.policy, api.Policies())))
	}
	if orders := []string{gangFirst, drfFirst}; !slices.Contains(orders, o.jobOrder) {
		problems = append(problems, fmt.Errorf("--job-order: %w", spelling.Unknown("order", o.jobOrder, orders)))
	}
	if o.gangRepairTimeout <= 0 {
		problems = append(problems, errors.New("--gang-repair-timeout must be above zero"))
	}
	if o.reclaimPatience < 0 {
		problems = append(problems, errors.New("--reclaim-patience must not be negative"))
	}
	if o.fairShareHalfLife < 0 {
		problems = append(problems, errors.New("--fair-share-half-life must not be negative"))
	}
	if err := grants.CheckLabels(o.billLabels); err != nil {
		problems = append(problems, fmt.Errorf("--bill-labels: %w", err))
	}
	if template := o.autoscaling().Template; o.standInTemplate != "" && (template.Namespace == "" || template.Name == "") {
		problems = append(problems, fmt.Errorf("--stand-in-template is %q: write NAMESPACE/NAME", o.standInTemplate))
	}
	if o.scaleUpTimeout <= 0 {
		problems = append(problems, errors.New("--scale-up-timeout must be above zero"))
	}
	if o.qps == 0 || o.qps > 0 && o.burst < 1 {
		problems = append(problems, errors.New("--kube-api-qps and --kube-api-burst must be above zero; a negative --kube-api-qps lifts the limit"))
	}
	return errors.Join(append(problems, o.tenants.Validate())...)
}
