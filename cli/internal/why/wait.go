package why

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/cli/internal/overview"
	"github.com/kerf-sh/kerf/internal/units"
)

// explainWait gives the scheduler's verdict on a waiting member of the group, and what to do about it.
func (q *inquiry) explainWait(pod *corev1.Pod, wait *overview.Wait, g group) {
	q.Waiting, q.Reason, q.Queue = true, wait.Reason, wait.Queue
	q.Obstacles = slices.DeleteFunc(clauses(wait.Message), func(clause string) bool { return clause == "needs "+wait.Needs })
	if q.Reason != api.ReasonInvalidRequest && q.Reason != corev1.PodReasonSchedulingGated {
		q.findPlace(g)
	}
	groupUnread := overview.GroupUnread(q.snapshot, pod)
	switch q.Reason {
	case api.ReasonInvalidRequest:
		say(&q.Help, "Correct the manifest and create the pod again.")
		return
	case corev1.PodReasonSchedulingGated:
		say(&q.Help, "Remove its scheduling gates (%s), or wait for the controller that set them.", gatesOf(pod))
	case api.ReasonQueueLimit:
		q.helpWithLimit(wait.Queue)
	case api.ReasonQueueUnavailable:
		q.helpWithQueue(wait.Queue)
	case api.ReasonGroupUnavailable:
		say(&q.Help, "Create or correct the PodGroup %s in namespace %s.", wait.Name, wait.Namespace)
	case api.ReasonWaitingForMembers:
		q.helpWithMembers(g, groupUnread)
	case api.ReasonGroupFailed:
		say(&q.Help, "The group has given up. Change its spec, or replace its pods, and it tries again.")
	case api.ReasonNamespaceQuota:
		say(&q.Help, "Raise that ResourceQuota, lower the group's minResources, or wait for pods of namespace %s to end.", wait.Namespace)
	case api.ReasonPreempting:
		say(&q.Help, "Nothing: pods are being evicted for it, and it starts when they have ended.")
		return
	case "":
		say(&q.Obstacles, "the scheduler has said nothing about it yet")
		say(&q.Help, "If that lasts, `kerf doctor` checks that the scheduler is running.")
	}
	if q.snapshot.Lacks(cluster.Nodes, cluster.Pods) || groupUnread {
		say(&q.Nearest, "not known, without the cluster's nodes, all of its pods, and any PodGroup of this one's")
		return
	}
	q.findNearest(g)
}

func gatesOf(pod *corev1.Pod) string {
	var names []string
	for _, gate := range pod.Spec.SchedulingGates {
		names = append(names, gate.Name)
	}
	return strings.Join(names, ", ")
}

func (q *inquiry) helpWithMembers(g group, groupUnread bool) {
	if groupUnread {
		say(&q.Help, "Create the members that its group lacks, or lower the group's minimum.")
		return
	}
	for _, pod := range g.waiting {
		if reason := overview.WaitOf(q.snapshot, pod).Reason; reason == api.ReasonInvalidRequest || reason == corev1.PodReasonSchedulingGated {
			say(&q.Help, "The member %s does not count yet (%s): `kerf why -n %s pod/%[1]s` says what it needs.", pod.Name, reason, pod.Namespace)
			return
		}
	}
	if absent := g.missing() - len(g.waiting); absent > 0 {
		say(&q.Help, "Create %s, or lower the group's minimum.", units.Count(absent, "more member"))
	} else {
		say(&q.Help, "Create the members that its task groups lack, or lower their minimums.")
	}
}

func (q *inquiry) helpWithLimit(queue string) {
	say(&q.Help, "Raise that limit with `kubectl edit queue.kerf.sh`, or wait for pods under it to end. More nodes alone would not help.")
	var own []*overview.Pod
	for _, pod := range q.overview.Pods {
		if pod.Queue == queue && queue != "" && !q.snapshot.Lacks(cluster.Pods) {
			own = append(own, pod)
		}
	}
	for _, pod := range overview.Idlest(own, 1) {
		say(&q.Help, "The idlest pod of queue %s is %s/%s: it uses %s of its %s.",
			queue, pod.Namespace, pod.Name, roughly(pod.Used.MemoryMiB), units.MiB(pod.Granted.MemoryMiB))
	}
}

func (q *inquiry) helpWithQueue(name string) {
	if strings.HasPrefix(name, api.ImplicitQueuePrefix) {
		say(&q.Help, "Name a Queue with the label %s, on the pod or on its namespace.", api.LabelQueue)
		return
	}
	if near, ok := overview.NearQueue(q.snapshot, name); ok {
		say(&q.Help, "If you meant the queue %s, correct the name.", near)
	}
	say(&q.Help, "Create or correct the Queue %s, or choose another with the label %s.", cmp.Or(name, "that is named above"), api.LabelQueue)
}
