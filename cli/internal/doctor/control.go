package doctor

import (
	"context"
	"fmt"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/cli/internal/overview"
	"github.com/kerf-sh/kerf/internal/quota"
	"github.com/kerf-sh/kerf/internal/units"
)

const (
	schedulerLease = "kerf-scheduler"
	// grace allows for a slow scheduler, and for the user's clock being off.
	grace = time.Minute
)

func (e *examination) checkResources(context.Context) string {
	for _, gap := range e.snapshot.Gaps {
		if gap.Part != cluster.Groups && gap.Part != cluster.Queues && (gap.Part != cluster.Reports || gap.Forbidden) {
			continue
		}
		if gap.Forbidden {
			e.skip(gap.Message)
		} else {
			e.record(Problem, gap.Message, "Apply the chart's CRDs: `helm show crds CHART | kubectl apply --server-side -f -`.")
		}
		return ""
	}
	var invalid, orphans, uncovered []string
	for _, group := range e.snapshot.Groups {
		if group.Status.Phase == v1alpha1.PhaseInvalid {
			invalid = append(invalid, fmt.Sprintf("%s/%s (%s)", group.Namespace, group.Name, group.Status.Message))
		}
	}
	// The tree is of the Queues alone, so that it is whole whatever else may not be read.
	for _, queue := range overview.Of(&cluster.Snapshot{Queues: e.snapshot.Queues}).Queues {
		if queue.Parent != "" && queue.Depth == 0 {
			orphans = append(orphans, fmt.Sprintf("%s (parent %s)", queue.Name, queue.Parent))
		}
	}
	for _, queue := range e.snapshot.Queues {
		if queue.Status.Warning != "" {
			uncovered = append(uncovered, fmt.Sprintf("%s (%s)", queue.Name, queue.Status.Warning))
		}
	}
	e.recordAll(Warning, uncovered, "Queues whose quotas cannot be kept", "Lower the guarantees, correct the models, or add cards.")
	e.recordAll(Warning, invalid, "PodGroups that cannot be followed", "Correct them with `kubectl edit podgroup.kerf.sh`.")
	e.recordAll(Warning, orphans, "Queues whose parents are missing or form a cycle", "Create the parent, or correct spec.parent.")
	return fmt.Sprintf("the CRDs are installed, with %s and %s", units.Count(len(e.snapshot.Queues), "Queue"), units.Count(len(e.snapshot.Groups), "PodGroup"))
}

func (e *examination) checkScheduler(ctx context.Context) string {
	e.recordDeployments(scheduler)
	e.recordUnready(scheduler)
	fix := "Start the scheduler, or see why it has stopped: " + e.logsOf(scheduler) + "."
	var ignored []string
	for _, wait := range e.overview.Waiting {
		if wait.Reason == "" && time.Since(wait.Since) > grace {
			ignored = append(ignored, wait.Namespace+"/"+wait.Name)
		}
	}
	e.recordAll(Problem, ignored, "pods have waited over a minute with no word from the scheduler", fix)

	leases, err := e.client.Kube.CoordinationV1().Leases("").List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + schedulerLease})
	if err != nil {
		e.skip("cannot list leases: " + cluster.Cause(err))
		return ""
	}
	if i := slices.IndexFunc(leases.Items, held); i >= 0 {
		return "the leader is " + *leases.Items[i].Spec.HolderIdentity
	}
	for _, pod := range e.snapshot.Pods {
		if overview.Component(pod) == scheduler && pod.Status.Phase == corev1.PodRunning && slices.Contains(pod.Spec.Containers[0].Args, "--leader-elect=false") {
			return nameOf(pod) + " is running, with no leader election"
		}
	}
	if e.snapshot.Lacks(cluster.Pods) {
		e.skip("nobody holds the lease " + schedulerLease + ", and a scheduler that runs without one is not among the pods that you may list")
		return ""
	}
	e.record(Problem, "no scheduler holds the lease "+schedulerLease, fix)
	return ""
}

func held(lease coordinationv1.Lease) bool {
	spec := lease.Spec
	return spec.HolderIdentity != nil && *spec.HolderIdentity != "" && spec.RenewTime != nil && spec.LeaseDurationSeconds != nil &&
		time.Since(spec.RenewTime.Time) < time.Duration(*spec.LeaseDurationSeconds)*time.Second+grace
}

func (e *examination) checkQuotas(ctx context.Context) string {
	quotas, err := e.client.Kube.CoreV1().ResourceQuotas("").List(ctx, metav1.ListOptions{})
	if err != nil {
		e.skip("cannot list resource quotas: " + cluster.Cause(err))
		return ""
	}
	var trying []string
	for i, each := range quotas.Items {
		if len(quota.Miscounted(&quotas.Items[i])) > 0 {
			trying = append(trying, each.Namespace+"/"+each.Name)
		}
	}
	e.recordAll(Warning, trying, "ResourceQuotas on Kerf's resources, which cannot count cards times size", "Put the limit on a Queue instead.")
	return "no ResourceQuota miscounts Kerf's resources"
}
