// Package allocator decides which pods go next, and on which node and cards: queues, DRF, gangs,
// reservation and preemption.
//
// It imports nothing of Kubernetes, does no I/O and is handed its clock, so the scheduler and the
// simulator run the same code. Tell it what exists with the Set and Remove methods, in any order, and
// call Schedule for its decisions. One goroutine must own it.
//
// This package is the front: Schedule lists the steps of a round, and turn.go those of one job's turn. The work is
// done by the packages under internal/, of which docs/concepts/architecture.md has a map.
package allocator

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/pending"
	"github.com/kerf-sh/kerf/allocator/internal/plan"
	"github.com/kerf-sh/kerf/allocator/internal/state"
)

// DefaultPolicy is the card policy where neither the pod nor Config names one.
const DefaultPolicy = "least-waste"

// DefaultGangRepairTimeout is the default of Config.GangRepairTimeout.
const DefaultGangRepairTimeout = time.Minute

// DefaultReclaimPatience is the default of Config.ReclaimPatience, and NoReclaimPatience the value that evicts at once.
const (
	DefaultReclaimPatience = 6 * time.Hour
	NoReclaimPatience      = time.Duration(-1)
)

// Config holds an allocator's settings. Only Now is required.
type Config struct {
	Now func() time.Time
	// Policy is the card policy of pods that name none, and empty for DefaultPolicy.
	Policy string
	// DRFFirst orders a queue's jobs by dominant share before asking which are below their minimum.
	DRFFirst bool
	// ForbidImplicitQueues keeps waiting the pods that have no queue but their namespace's implicit one.
	ForbidImplicitQueues bool
	// GangRepairTimeout is how long a gang may stay partly placed before it is released whole.
	GangRepairTimeout time.Duration
	Rules             Rules
	Budgets           Budgets
	Quotas            Quotas
	// ReclaimPatience is the longest that a queue below its fair share waits before work of any age is evicted for it.
	ReclaimPatience time.Duration
	Moves           MoveConfig
	// MoveBudgets, if set, takes the place of Budgets for pods that are moved.
	MoveBudgets Budgets
	// FairShareHalfLife, when set, has past use count in fairness, at half its weight after so long.
	FairShareHalfLife time.Duration
}

// An Allocator holds the ledger, and the pods that wait for room in it.
type Allocator struct {
	config  Config
	cluster *state.Cluster
	planner *plan.Planner
	pending *pending.Jobs
	// unreported holds the groups for ChangedGroups.
	unreported map[*state.Group]struct{}
	// out gathers the decisions of a round, and mostSteps is the work of its CostliestJob.
	out       Decisions
	mostSteps int64
	// nextMoveReview is when the moves are next to be looked at though nothing changes, or zero.
	nextMoveReview time.Time
}

// New returns an allocator with no nodes.
func New(config Config) (*Allocator, error) {
	if config.Now == nil {
		return nil, errors.New("the allocator needs a clock")
	}
	config.GangRepairTimeout = cmp.Or(config.GangRepairTimeout, DefaultGangRepairTimeout)
	l := ledger.New()
	policy := l.Policy(cmp.Or(config.Policy, DefaultPolicy))
	if policy == nil {
		return nil, fmt.Errorf("unknown policy %q", config.Policy)
	}
	cluster := state.New(l, policy, config.Rules, config.Now)
	if cluster.Queues.ForbidImplicit = config.ForbidImplicitQueues; config.FairShareHalfLife > 0 {
		cluster.Queues.CountPastUse(config.FairShareHalfLife)
	}
	a := &Allocator{
		config: config, cluster: cluster, pending: pending.New(cluster, config.DRFFirst), unreported: map[*state.Group]struct{}{},
		planner: &plan.Planner{
			Cluster: cluster, Quotas: config.Quotas, Moves: config.Moves, ReclaimPatience: cmp.Or(config.ReclaimPatience, DefaultReclaimPatience),
		},
	}
	a.planner.WithinBudgets, a.planner.MovesWithinBudgets = a.within(config.Budgets), a.within(cmp.Or(config.MoveBudgets, config.Budgets))
	return a, nil
}
