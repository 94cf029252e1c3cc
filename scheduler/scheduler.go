// Package scheduler is the allocator as a cluster service: it watches, binds, evicts, explains and admits.
package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	resourceapi "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/internal/translate"
	"github.com/kerf-sh/kerf/scheduler/internal/admission"
	"github.com/kerf-sh/kerf/scheduler/internal/lease"
	"github.com/kerf-sh/kerf/scheduler/internal/loop"
	"github.com/kerf-sh/kerf/scheduler/internal/mirror"
)

const leaseName = "kerf-scheduler"

// Run schedules until the context ends, or the lease is lost.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	if err := options.validate(); err != nil {
		return err
	}
	config = rest.CopyConfig(config)
	config.QPS, config.Burst = options.qps, options.burst
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	dynamicClient, err := dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	claimsServed, err := checkResources(ctx, client)
	if err != nil {
		return err
	}
	if options.standInTemplate != "" {
		if _, err := dynamicClient.Resource(v1alpha1.NodeTypeResource).List(ctx, metav1.ListOptions{Limit: 1}); err != nil {
			return fmt.Errorf("--stand-in-template needs NodeTypes, whose definition is in charts/kerf/crds: %w", err)
		}
	}
	mgr, lock, err := newManager(config, options)
	if err != nil {
		return err
	}
	scheduling, err := loop.New(ctx, loop.Config{
		Client: client, Dynamic: dynamicClient, Lease: lock, Namespace: options.leaseNamespace, Metrics: metrics.Registry, ClaimsServed: claimsServed, BillLabels: options.billLabels,
		Dialects: options.dialects, LocalityLabels: options.localityLabels, EvictForDriverUpgrades: options.evictForDriverUpgrades,
		Tenants:     options.tenants,
		Autoscaling: options.autoscaling(),
		Allocator: allocator.Config{
			Moves:  options.moves,
			Policy: options.policy, DRFFirst: options.jobOrder == drfFirst,
			ForbidImplicitQueues: !options.implicitQueues, GangRepairTimeout: options.gangRepairTimeout,
			ReclaimPatience: translate.ReclaimPatience(options.reclaimPatience), FairShareHalfLife: options.fairShareHalfLife,
		},
	})
	if err != nil {
		return err
	}
	options.admission.CheckDevices, options.admission.Nodes, options.admission.WarnOfQueue = scheduling.CheckDevices, scheduling.Nodes, scheduling.WarnOfQueue
	if err := errors.Join(
		mgr.Add(runnable{run: scheduling.Watch}),
		mgr.Add(runnable{run: scheduling.Lead, leaderOnly: true}),
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddHealthzCheck("loop", scheduling.Healthy),
		mgr.AddReadyzCheck("caches", closed(scheduling.Synced())),
		addDumpServer(mgr, options.dumpPort, scheduling.DumpHandler()),
		admission.Add(mgr, options.admission, options.dialects),
		mirror.Add(mgr, options.dialects),
	); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

// checkResources gives a clear error where the informers would only retry for ever.
func checkResources(ctx context.Context, client kubernetes.Interface) (claimsServed bool, _ error) {
	var failure error
	serves := func(version schema.GroupVersion) bool {
		err := client.Discovery().RESTClient().Get().AbsPath("/apis", version.String()).Timeout(time.Minute).Do(ctx).Error()
		if err != nil && !apierrors.IsNotFound(err) {
			failure = fmt.Errorf("reaching the API server: %w", err)
		}
		return err == nil
	}
	if !serves(v1alpha1.GroupVersion) {
		return false, cmp.Or(failure, fmt.Errorf("the cluster does not serve %s: apply charts/kerf/crds first", v1alpha1.GroupVersion))
	}
	claimsServed = serves(resourceapi.SchemeGroupVersion)
	return claimsServed, failure
}

// newManager returns a nil lock where there is no election.
func newManager(config *rest.Config, options Options) (manager.Manager, *lease.Lock, error) {
	settings := manager.Options{
		Metrics: metricsOptions(options.metricsAddress), HealthProbeBindAddress: options.probeAddress, PprofBindAddress: options.pprofAddress,
	}
	var lock *lease.Lock
	if options.leaderElect {
		host, err := os.Hostname()
		if err != nil {
			return nil, nil, err
		}
		identity := resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID())}
		lock = &lease.Lock{}
		lock.Interface, err = resourcelock.NewFromKubeconfig(resourcelock.LeasesResourceLock, options.leaseNamespace, leaseName, identity, config, lease.RenewDeadline)
		if err != nil {
			return nil, nil, err
		}
		settings.LeaderElection, settings.LeaderElectionID, settings.LeaderElectionReleaseOnCancel = true, leaseName, true
		settings.LeaderElectionResourceLockInterface = lock
		settings.LeaseDuration, settings.RenewDeadline, settings.RetryPeriod = new(lease.Duration), new(lease.RenewDeadline), new(lease.RetryPeriod)
	}
	mgr, err := manager.New(config, settings)
	return mgr, lock, err
}

type runnable struct {
	run        func(context.Context)
	leaderOnly bool
}

func (r runnable) NeedLeaderElection() bool { return r.leaderOnly }

func (r runnable) Start(ctx context.Context) error {
	r.run(ctx)
	return nil
}

func closed(done <-chan struct{}) healthz.Checker {
	return func(*http.Request) error {
		select {
		case <-done:
			return nil
		default:
			return errors.New("still filling")
		}
	}
}
