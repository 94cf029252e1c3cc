// Command cluster-autoscaler runs Cluster Autoscaler's own loop and kwok provider, with its own flags.
//
// It takes the place of that project's main package, which needs a version of k8s.io/autoscaler/cluster-autoscaler/apis
// that could not be had as a Go module. So it lacks what that module is for: ProvisioningRequests, capacity buffers and
// capacity quotas. The folder apis has the few declarations that the rest still needs.
package main

import (
	"context"
	"flag"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/client-go/informers"
	"k8s.io/klog/v2"
	"sigs.k8s.io/cluster-autoscaler/pkg/cloudprovider/builder"
	_ "sigs.k8s.io/cluster-autoscaler/pkg/cloudprovider/kwok"
	"sigs.k8s.io/cluster-autoscaler/pkg/clusterstate/scaleupfailures"
	"sigs.k8s.io/cluster-autoscaler/pkg/config"
	"sigs.k8s.io/cluster-autoscaler/pkg/config/flags"
	autoscaling "sigs.k8s.io/cluster-autoscaler/pkg/context"
	"sigs.k8s.io/cluster-autoscaler/pkg/core"
	coreoptions "sigs.k8s.io/cluster-autoscaler/pkg/core/options"
	"sigs.k8s.io/cluster-autoscaler/pkg/core/podlistprocessor"
	"sigs.k8s.io/cluster-autoscaler/pkg/core/scaledown/pdb"
	"sigs.k8s.io/cluster-autoscaler/pkg/core/scaleup/orchestrator"
	"sigs.k8s.io/cluster-autoscaler/pkg/debuggingsnapshot"
	"sigs.k8s.io/cluster-autoscaler/pkg/estimator"
	expanders "sigs.k8s.io/cluster-autoscaler/pkg/expander/factory"
	"sigs.k8s.io/cluster-autoscaler/pkg/observers/loopstart"
	"sigs.k8s.io/cluster-autoscaler/pkg/processors"
	"sigs.k8s.io/cluster-autoscaler/pkg/processors/nodeinfosprovider"
	"sigs.k8s.io/cluster-autoscaler/pkg/resourcequotas"
	"sigs.k8s.io/cluster-autoscaler/pkg/simulator/clustersnapshot/predicate"
	"sigs.k8s.io/cluster-autoscaler/pkg/simulator/clustersnapshot/store"
	"sigs.k8s.io/cluster-autoscaler/pkg/simulator/drainability/rules"
	"sigs.k8s.io/cluster-autoscaler/pkg/simulator/framework"
	"sigs.k8s.io/cluster-autoscaler/pkg/simulator/options"
	"sigs.k8s.io/cluster-autoscaler/pkg/simulator/scheduling"
	"sigs.k8s.io/cluster-autoscaler/pkg/utils/backoff"
	"sigs.k8s.io/cluster-autoscaler/pkg/utils/kubernetes"
)

func main() {
	var given flags.AutoscalingFlags
	klog.InitFlags(nil)
	given.AddFlags(pflag.CommandLine)
	pflag.CommandLine.AddGoFlagSet(flag.CommandLine)
	pflag.Parse()
	settings := must(given.Options())
	settings.DynamicResourceAllocationEnabled, settings.CSINodeAwareSchedulingEnabled = false, false

	ctx := context.Background()
	autoscaler := assemble(ctx, settings)
	if err := autoscaler.Start(); err != nil {
		klog.Fatal(err)
	}
	for range time.Tick(settings.ScanInterval) {
		if err := autoscaler.RunOnce(ctx, time.Now()); err != nil {
			klog.Error(err)
		}
	}
}

// assemble gives each part its default.
func assemble(ctx context.Context, s config.AutoscalingOptions) core.Autoscaler {
	client := kubernetes.CreateKubeClient(s.KubeClientOpts)
	caches := informers.NewSharedInformerFactory(client, 0)
	clients := autoscaling.NewAutoscalingKubeClients(ctx, s, client, caches)
	cloud := builder.NewCloudProvider(&coreoptions.AutoscalerOptions{AutoscalingOptions: s}, caches)
	plugins := must(framework.NewHandle(ctx, caches, s.SchedulerConfig, false, false))
	snapshot := predicate.NewPredicateSnapshot(store.NewDeltaSnapshotStore(), plugins, false, s.PredicateParallelism, false, s.SchedulerVerbosityOffset)

	steps := processors.DefaultProcessors(s)
	steps.PodListProcessor = podlistprocessor.NewDefaultPodListProcessor(scheduling.ScheduleAnywhere)
	steps.TemplateNodeInfoProvider = nodeinfosprovider.NewDefaultTemplateNodeInfoProvider(&s.NodeInfoCacheExpireTime, s.ForceDaemonSets)

	choices := expanders.NewFactory()
	choices.RegisterDefaultExpanders(cloud, clients, client, s.ConfigNamespace, "", "")
	limiter := estimator.NewThresholdBasedEstimationLimiter([]estimator.Threshold{estimator.NewSngCapacityThreshold()})
	quotas := func(provider resourcequotas.Provider) resourcequotas.TrackerOptions {
		return resourcequotas.TrackerOptions{
			QuotaProvider: provider, CustomResourcesProcessor: steps.CustomResourcesProcessor, NodeFilter: resourcequotas.NewCombinedNodeFilter(nil),
		}
	}
	failures, draining := scaleupfailures.NewRegistry(), options.NewNodeDeleteOptions(s)
	autoscaler := core.NewStaticAutoscaler(s, plugins, snapshot, clients, steps, []loopstart.Observer{failures}, cloud,
		must(choices.Build(strings.Split(s.ExpanderNames, ","))),
		must(estimator.NewEstimatorBuilder(s.EstimatorName, limiter, estimator.NewDecreasingPodOrderer(), nil, s.FastpathBinpackingEnabled)),
		backoff.NewIdBasedExponentialBackoff(s.InitialNodeGroupBackoffDuration, s.MaxNodeGroupBackoffDuration, s.NodeGroupBackoffResetTimeout),
		failures, debuggingsnapshot.NewDebuggingSnapshotter(false), pdb.NewBasicRemainingPdbTracker(), orchestrator.New(), draining, rules.Default(draining),
		nil, quotas(resourcequotas.NewCloudQuotasProvider(cloud)), quotas(resourcequotas.NewCloudMinProvider(cloud)), nil, nil)
	caches.Start(ctx.Done())
	caches.WaitForCacheSync(ctx.Done())
	return autoscaler
}

func must[T any](value T, err error) T {
	if err != nil {
		klog.Fatal(err)
	}
	return value
}
