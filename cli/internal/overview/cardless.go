package overview

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/internal/compat"
	"github.com/kerf-sh/kerf/internal/translate"
)

// A PodName finds a pod.
type PodName struct {
	Namespace string `json:"namespace"`
	Pod       string `json:"pod"`
}

// closeFor is given each bound pod that has no grant. One that may hold any of the node's cards closes it to new shares.
func (n *Node) closeFor(pod *corev1.Pod) {
	if spec, _ := translate.Bound(pod, compat.Options{Dialects: compat.Dialects()}); spec.CardsUnknown {
		n.ClosedBy, n.Trouble = append(n.ClosedBy, PodName{pod.Namespace, pod.Name}), cmp.Or(n.Trouble, Closed)
	}
}

// cardlessPods lists those that hold no share and do not wait for Kerf, but were placed by it, are in a group, or ask for a GPU.
func cardlessPods(snapshot *cluster.Snapshot, o *Overview) []*Pod {
	holders := make(map[PodName]bool, len(o.Pods))
	for _, pod := range o.Pods {
		holders[PodName{pod.Namespace, pod.Name}] = true
	}
	pods := []*Pod{}
	for _, pod := range snapshot.Pods {
		if holders[PodName{pod.Namespace, pod.Name}] || IsWaiting(pod) || api.Finished(pod) {
			continue
		}
		found := &Pod{Namespace: pod.Namespace, Name: pod.Name, Node: pod.Spec.NodeName, Group: GroupName(pod)}
		if grant, err := api.GrantOf(pod); err == nil {
			found.Queue = grant.Queue
		}
		if pod.Spec.SchedulerName != api.SchedulerName {
			found.Scheduler = cmp.Or(pod.Spec.SchedulerName, corev1.DefaultSchedulerName)
		}
		if found.Scheduler == "" || found.Group != "" || asksForGPU(pod) {
			pods = append(pods, found)
		}
	}
	return pods
}

func asksForGPU(pod *corev1.Pod) bool {
	for container := range api.Containers(pod) {
		for name := range container.Resources.Limits {
			if strings.Contains(string(name), "gpu") || strings.HasPrefix(string(name), "nvidia.com/") {
				return true
			}
		}
	}
	return false
}
