package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/internal/kueue"
)

// Where Kueue's manifests and its chart keep its configuration.
const (
	kueueConfigMap = "kueue-manager-config"
	kueueConfigKey = "controller_manager_config.yaml"
)

const kueueConfigurationFix = "Add docs/how-to/kueue/configuration.yaml to Kueue's configuration, and restart Kueue."

// checkKueue finds what would make Kueue miscount Kerf's resources.
func (e *examination) checkKueue(ctx context.Context) string {
	if apierrors.IsNotFound(e.client.Kube.CoreV1().RESTClient().Get().AbsPath("/apis", kueue.APIVersion).Do(ctx).Error()) {
		return "the cluster does not serve " + kueue.APIVersion
	}
	queues, err := cluster.ListKueue[kueue.ClusterQueue](ctx, e.client, "", "clusterqueues")
	if err != nil {
		e.warnUnread("Kueue's ClusterQueues", err)
		return ""
	}
	queues = slices.DeleteFunc(queues, func(queue kueue.ClusterQueue) bool {
		return !slices.ContainsFunc(api.Resources(), func(name corev1.ResourceName) bool { return len(queue.Quotas(name)) > 0 })
	})
	if e.recordKueueWorkloads(ctx); len(queues) == 0 {
		return "no ClusterQueue has a quota on Kerf's resources"
	}
	e.recordKueueWebhook(ctx)
	e.recordKueueConfiguration(ctx)
	e.recordClusterQueues(queues)
	e.recordFlavors(ctx)
	return "nothing is seen that would make it miscount cards"
}

// recordKueueWebhook tries a member of one of Kueue's pod groups. The check of the webhook tells of a trial that fails.
func (e *examination) recordKueueWebhook(ctx context.Context) {
	pod, err := e.tryPod(ctx, metav1.ObjectMeta{
		Labels: map[string]string{kueue.LabelGroup: "kerf-doctor"}, Annotations: map[string]string{kueue.AnnotationGroupSize: "2"},
	})
	if err == nil && pod.Annotations[api.AnnotationMinMember] == "" {
		e.record(Problem, "Kerf neither counts the cards of Kueue's Workloads nor makes gangs of them", "Set the chart value admission.kueue to true.")
	}
}

func (e *examination) recordKueueConfiguration(ctx context.Context) {
	files, err := e.client.Kube.CoreV1().ConfigMaps("").List(ctx, metav1.ListOptions{FieldSelector: metav1.ObjectNameField + "=" + kueueConfigMap})
	if err != nil {
		e.warnUnread("Kueue's configuration", err)
		return
	}
	for _, file := range files.Items {
		name := fmt.Sprintf("the ConfigMap %s/%s", file.Namespace, file.Name)
		inputs, err := kueue.Untransformed([]byte(file.Data[kueueConfigKey]))
		if err != nil {
			e.warnUnread(name, err)
		}
		e.recordAll(Problem, inputs, name+" lacks Kerf's transformations of", kueueConfigurationFix)
	}
}

// recordKueueWorkloads judges by what Kueue has done, which also shows one that was not restarted, or keeps its configuration elsewhere.
func (e *examination) recordKueueWorkloads(ctx context.Context) {
	workloads, err := cluster.ListKueue[kueue.Workload](ctx, e.client, "", "workloads")
	if err != nil {
		e.warnUnread("Kueue's Workloads", err)
	}
	var misjudged, uncounted []string
	for _, workload := range workloads {
		switch name := workload.Namespace + "/" + workload.Name; {
		case workload.Is(kueue.Finished):
		case !workload.Counted() && slices.ContainsFunc(workload.Spec.PodSets, asksForCards):
			uncounted = append(uncounted, name)
		case workload.Misconfigured():
			misjudged = append(misjudged, name)
		}
	}
	e.recordAll(Problem, misjudged, "Kueue has judged Workloads without Kerf's configuration", kueueConfigurationFix+" Those that it has admitted keep their charge until they end.")
	e.recordAll(Warning, uncounted, "Workloads whose cards Kerf has not counted",
		"With the chart value admission.kueue set, `kubectl annotate workloads.kueue.x-k8s.io -A --all --overwrite kerf.sh/recount=1` counts those that wait. The others keep their charge until they end.")
}

func asksForCards(set kueue.PodSet) bool {
	requests, _ := api.ParseRequests(set.Pod(""))
	return len(requests) > 0
}

func (e *examination) recordClusterQueues(queues []kueue.ClusterQueue) {
	var unitless, partial []string
	for _, queue := range queues {
		quotas := queue.Quotas(api.ResourceMemory)
		for _, flavor := range slices.Sorted(maps.Keys(quotas)) {
			if quota := quotas[flavor]; quota.Sign() > 0 && quota.CmpInt64(v1alpha1.SmallestMemoryTotal) < 0 {
				unitless = append(unitless, fmt.Sprintf("%s (%s in flavor %s)", queue.Name, quota.String(), flavor))
			}
		}
		var lacking []string
		for _, name := range []corev1.ResourceName{api.ResourceMemory, api.ResourceCores, api.ResourceNumber} {
			if len(queue.Quotas(name)) == 0 {
				lacking = append(lacking, string(name))
			}
		}
		if len(lacking) > 0 {
			partial = append(partial, fmt.Sprintf("%s (lacks %s)", queue.Name, strings.Join(lacking, " and ")))
		}
	}
	e.recordAll(Problem, unitless, "ClusterQueues whose quota of "+string(api.ResourceMemory)+" seems to lack a unit", "It is in bytes: write it like 160Gi.")
	e.recordAll(Warning, partial, "ClusterQueues that cover only some of Kerf's resources, though a whole card is charged all three",
		"Cover the rest, unless Kueue is set to ignore them. Otherwise it admits no pod that is charged one of those.")
}

func (e *examination) recordFlavors(ctx context.Context) {
	flavors, err := cluster.ListKueue[kueue.ResourceFlavor](ctx, e.client, "", "resourceflavors")
	if err != nil {
		e.warnUnread("Kueue's ResourceFlavors", err)
	}
	for _, flavor := range flavors {
		if _, err := flavor.CardMiB(); err != nil {
			e.record(Problem, err.Error(), "Correct it. Until then, its queues take no Workload with a whole card or a percentage.")
		}
	}
}
