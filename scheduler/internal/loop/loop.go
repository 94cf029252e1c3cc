// Package loop runs the allocator against a cluster. One goroutine owns the ledger: it reads what changed,
// asks for decisions, and hands them to workers that bind, evict and explain.
package loop

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/internal/compat"
	"github.com/kerf-sh/kerf/internal/disruption"
	"github.com/kerf-sh/kerf/internal/gpuoperator"
	"github.com/kerf-sh/kerf/scheduler/internal/claims"
	"github.com/kerf-sh/kerf/scheduler/internal/handover"
	"github.com/kerf-sh/kerf/scheduler/internal/lease"
	"github.com/kerf-sh/kerf/scheduler/internal/podwatch"
	"github.com/kerf-sh/kerf/scheduler/internal/queuereport"
	"github.com/kerf-sh/kerf/scheduler/internal/rules"
	"github.com/kerf-sh/kerf/scheduler/internal/tenancy"
	"github.com/kerf-sh/kerf/scheduler/internal/writer"
)

// Config is what a Loop needs.
type Config struct {
	Client  kubernetes.Interface
	Dynamic dynamic.Interface
	// Lease is nil where there is no election.
	Lease *lease.Lock
	// Namespace is the Lease's, and holds what one leader leaves for the next.
	Namespace string
	Metrics   prometheus.Registerer
	// Allocator's clock, rules and budgets are filled in by New.
	Allocator      allocator.Config
	Dialects       compat.Options
	LocalityLabels []string
	// EvictForDriverUpgrades clears a node of pods with cards when the GPU Operator must unload its driver.
	EvictForDriverUpgrades bool
	Tenants                tenancy.Options
	// BillLabels are the keys of the pod labels that are exported for the bill.
	BillLabels []string
	// ClaimsServed says that the API server has ResourceClaims.
	ClaimsServed bool
	Autoscaling  Autoscaling
}

// A Loop keeps its caches warm while Watch runs, and schedules while Lead runs.
type Loop struct {
	Config
	inbox        *inbox
	pods         *podwatch.Watch
	objects      *objects
	binder       *binder
	writer       *writer.Writer
	reporter     *queuereport.Publisher
	metrics      *metrics
	rounds       rounds
	synced       chan struct{}
	upgrades     gpuoperator.Upgrades
	handover     handover.Store
	moves        moveLog
	emptyCluster emptyCluster
	// autoscaling is nil where it is off.
	autoscaling *autoscaling

	idleWatch cache.SharedIndexInformer

	// The rest belongs to Lead's goroutine.
	allocator *allocator.Allocator
	rules     *rules.Rules
	tenants   *tenancy.Policy
	budgets   *disruption.Budgets
	// claims is nil where the API server has none. claimsToCheck holds the keys for releaseStaleClaims.
	claims        *claims.Tracker
	claimsToCheck map[string]struct{}
	entries       map[types.UID]*entry
	// byNamespace holds the entries whose queue comes from their namespace, and so may change with it.
	byNamespace map[string]map[*entry]struct{}
	nodes       map[string]allocator.Node
	groups      map[string]allocator.Group
	queues      map[string]allocator.Queue
	reports     reports
	workers     sync.WaitGroup
	// unknownCordons holds, by node, the entries that have been warned of.
	unknownCordons  map[string][]string
	pastUseRestored bool
	// idleReports is by node.
	idleReports map[string]*idleReport
}

// New makes no request of the cluster.
func New(ctx context.Context, config Config) (*Loop, error) {
	l := &Loop{
		Config: config, inbox: newInbox(), synced: make(chan struct{}), handover: handover.Store{ConfigMaps: config.Client.CoreV1().ConfigMaps(config.Namespace)},
		entries: map[types.UID]*entry{}, byNamespace: map[string]map[*entry]struct{}{},
		nodes: map[string]allocator.Node{}, groups: map[string]allocator.Group{}, queues: map[string]allocator.Queue{},
		unknownCordons: map[string][]string{}, idleReports: map[string]*idleReport{},
	}
	var err error
	if l.metrics, err = newMetrics(config.Metrics); err != nil {
		return nil, err
	}
	if l.objects, err = watchObjects(config.Client, config.Dynamic, l.inbox); err != nil {
		return nil, err
	}
	if l.idleWatch, err = l.watchIdleReports(); err != nil {
		return nil, err
	}
	if err = l.followDriverUpgrades(); err != nil {
		return nil, err
	}
	if l.rules, err = rules.New(ctx, config.Client, l.objects.builtIn); err != nil {
		return nil, err
	}
	if err = l.watchClaims(ctx); err != nil {
		return nil, err
	}
	if err = l.setUpAutoscaling(ctx); err != nil {
		return nil, err
	}
	l.pods = podwatch.New(config.Client.CoreV1(), config.Dialects, l.inbox.ring)
	if err = errors.Join(l.followGrants(), l.followMovableQueues()); err != nil {
		return nil, err
	}
	l.binder = newBinder(l)
	l.writer = writer.New(l.binder.awaitLull)
	l.reporter = queuereport.New(config.Dynamic, config.Lease.Held, l.inbox.ring)
	l.budgets = newBudgets(l.objects.budgets)
	l.tenants = tenancy.New(config.Tenants)
	l.rounds.durations = l.metrics.rounds
	l.reports.pending = map[string]int{}
	config.Allocator.Now, config.Allocator.Rules, config.Allocator.Budgets, config.Allocator.Quotas = time.Now, l.rules, tenantBudgets{l}, l.objects.quotas
	// No job has a right to a move, so every budget holds for one, a restricted tenant's too.
	config.Allocator.MoveBudgets = l.budgets
	l.allocator, err = allocator.New(config.Allocator)
	return l, err
}

// Watch fills the caches, and keeps them current until the context ends.
func (l *Loop) Watch(ctx context.Context) {
	var running sync.WaitGroup
	running.Go(func() { l.pods.Run(ctx) })
	running.Go(func() { l.idleWatch.RunWithContext(ctx) })
	l.objects.start(ctx)
	select {
	case <-l.pods.Synced():
		close(l.synced)
	case <-ctx.Done():
	}
	running.Wait()
}

// Synced is closed once the caches are full.
func (l *Loop) Synced() <-chan struct{} { return l.synced }

// Lead schedules until the context ends. The ledger is built from the caches, so there is nothing to repair.
func (l *Loop) Lead(ctx context.Context) {
	caughtUp, err := l.takeOver(ctx)
	if err != nil || l.restoreMoves(ctx) != nil {
		return
	}
	l.metrics.leading.Store(true)
	defer l.metrics.leading.Store(false)
	klog.FromContext(ctx).Info("Scheduling")
	l.workers.Go(func() { l.writer.Run(ctx) })
	l.workers.Go(func() { l.reporter.Run(ctx) })
	l.workers.Go(func() {
		if l.binder.run(ctx) {
			l.Lease.Settle()
		}
	})
	if l.EvictForDriverUpgrades {
		l.workers.Go(func() { l.evictForDriverUpgrades(ctx) })
	}
	defer l.workers.Wait()

	l.inbox.open()
	l.objects.announceAll()
	l.restorePastUse(ctx)
	defer l.savePastUseLast(ctx)
	if l.autoscaling != nil {
		l.workers.Go(func() { l.autoscaling.controller.Run(ctx) })
	}
	alarm := time.NewTimer(0)
	for {
		select {
		case <-ctx.Done():
			return
		case <-l.inbox.bell:
		case <-alarm.C:
		}
		l.rounds.begin()
		version, wait := l.absorb(ctx), heartbeat
		if l.rounds.finished(stepRead); caughtUp(version) {
			if next := l.decide(ctx); !next.IsZero() {
				wait = min(wait, time.Until(next))
			}
		}
		l.rounds.end(ctx)
		alarm.Reset(wait)
	}
}

// absorb tells the allocator all that has changed, and returns the resourceVersion that its pods are as of.
func (l *Loop) absorb(ctx context.Context) string {
	// Pods are taken first and applied last, so that they meet objects at least as new as themselves.
	pods, version := l.pods.Changes()
	objects, tasks := l.inbox.drain()
	for object := range objects {
		l.applyObject(ctx, object)
	}
	for uid, digest := range pods {
		l.applyPod(uid, digest)
	}
	if len(pods)+len(objects) > 0 {
		l.autoscaling.wake()
	}
	for _, task := range tasks {
		task()
	}
	l.reports.stale = l.reports.stale || len(pods)+len(objects)+len(tasks) > 0
	return version
}

// decide carries out the allocator's next decisions, and returns when it wants to be asked again, or zero.
func (l *Loop) decide(ctx context.Context) time.Time {
	l.releaseStaleClaims()
	room := l.binder.room()
	if room <= 0 {
		return time.Time{}
	}
	l.rules.Trying = true
	decisions := l.allocator.Schedule(room)
	l.rules.Trying = false
	l.rounds.costliestJob = decisions.CostliestJob
	l.rounds.finished(stepDecide)
	for _, wait := range decisions.Waits {
		l.explain(entryOf(wait.Pod), string(wait.Reason), wait.Message)
	}
	batches := claimBatches(decisions.Placements)
	for _, placement := range decisions.Placements {
		l.bind(placement, batches[placement.Pod.Group])
	}
	for _, notice := range decisions.IdleNotices {
		l.tellIdle(notice)
	}
	l.reportMoves(&decisions)
	l.evict(ctx, decisions.Nominations, decisions.Evictions)
	for _, survivor := range decisions.Survivors {
		l.markSurvivor(entryOf(survivor).digest.Pod)
	}
	for _, waited := range decisions.GangWaits {
		l.metrics.gangWait.Observe(waited.Seconds())
	}
	if decisions.More {
		l.inbox.ring()
	}
	l.reports.stale = l.reports.stale || len(decisions.Waits)+len(decisions.Placements)+len(decisions.Evictions) > 0
	l.rounds.finished(stepAct)
	defer l.rounds.finished(stepReport)
	l.reportGroups()
	next := decisions.NextDeadline
	if due := l.reportCluster(); next.IsZero() || !due.IsZero() && due.Before(next) {
		next = due
	}
	return next
}
