package why

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/internal/kueue"
	"github.com/kerf-sh/kerf/internal/units"
)

// reasonKueue is the Reason of a wait for Kueue. A suspended job has no pod to carry one.
const reasonKueue = "WaitingForKueue"

// ExplainKueue answers for a pod that Kueue holds back, or for a job of that name, which has no pods while it waits.
// It reports false for any other subject, and lists the namespace's Workloads only if it needs them.
func ExplainKueue(snapshot *cluster.Snapshot, namespace, subject string, list func() ([]kueue.Workload, error)) (Answer, bool) {
	kind, name, err := parseSubject(subject)
	if err != nil || kind == "group" {
		return Answer{}, false
	}
	q := &inquiry{snapshot: snapshot, Answer: Answer{Waiting: true, Reason: reasonKueue, Notes: []string{}}}
	if pod := cluster.Find(snapshot.Pods, namespace, name); pod != nil {
		if pod.DeletionTimestamp != nil || !slices.Contains(pod.Spec.SchedulingGates, corev1.PodSchedulingGate{Name: kueue.Gate}) {
			return Answer{}, false
		}
		q.explainGated(pod, list)
		return q.Answer, true
	}
	if kind == "pod" || q.groupNamed(namespace, name).exists() {
		return Answer{}, false
	}
	workloads, _ := list() // Without them, the name is not found.
	for i := range workloads {
		workload, job := &workloads[i], "Workload"
		if owner := slices.IndexFunc(workload.OwnerReferences, func(o metav1.OwnerReference) bool { return o.Name == name }); owner >= 0 {
			job = workload.OwnerReferences[owner].Kind
		} else if workload.Name != name {
			continue
		}
		switch job = fmt.Sprintf("%s %s/%s", job, namespace, name); {
		case workload.Is(kueue.Finished):
		case workload.Is(kueue.Admitted):
			q.Summary = job + " does not wait for Kueue. Ask about one of its pods."
		default:
			q.Summary = fmt.Sprintf("%s has waited %s for Kueue to admit it.", job, since(workload.CreationTimestamp.Time))
			q.listNeeds(workload)
			q.explainWorkload(workload)
			return q.Answer, true
		}
	}
	return Answer{Summary: q.Summary, Notes: q.Notes}, q.Summary != ""
}

func (q *inquiry) explainGated(pod *corev1.Pod, list func() ([]kueue.Workload, error)) {
	q.Summary = fmt.Sprintf("Pod %s has waited %s for Kueue to admit it.", nameOf(pod), since(pod.CreationTimestamp.Time))
	q.Needs = needsOf(pod)
	workloads, err := list()
	group := kueue.GroupOf(&pod.ObjectMeta)
	i := slices.IndexFunc(workloads, func(w kueue.Workload) bool {
		return w.Name == group || slices.ContainsFunc(w.OwnerReferences, func(o metav1.OwnerReference) bool { return o.UID == pod.UID })
	})
	switch {
	case err != nil:
		say(&q.Obstacles, "it has the scheduling gate %s", kueue.Gate)
		say(&q.Notes, "Kueue's reason is in a Workload, and those cannot be read: %s", cluster.Cause(err))
	case i >= 0:
		q.explainWorkload(&workloads[i])
	case group != "":
		say(&q.Obstacles, "Kueue has made no Workload of its pod group %s", group)
		say(&q.Help, "Kueue makes one when all %s pods of the group exist. If they do, see the pod's events.", pod.Annotations[kueue.AnnotationGroupSize])
	default:
		say(&q.Obstacles, "Kueue has made no Workload of it")
		say(&q.Help, "If that lasts, see the pod's events and Kueue's log.")
	}
}

func (q *inquiry) listNeeds(workload *kueue.Workload) {
	for _, set := range workload.Spec.PodSets {
		if needs := needsOf(set.Pod(workload.Namespace)); len(needs) > 0 {
			say(&q.Needs, "%s, each with %s", units.Count(set.Count, "pod"), strings.Join(needs, ", and "))
		}
	}
}

func (q *inquiry) explainWorkload(workload *kueue.Workload) {
	describe := fmt.Sprintf("`kubectl describe -n %s workloads.kueue.x-k8s.io/%s`", workload.Namespace, workload.Name)
	switch {
	case workload.Spec.Active != nil && !*workload.Spec.Active:
		say(&q.Obstacles, "its Workload is deactivated")
		say(&q.Help, "Set its spec.active to true. %s says why it is not.", describe)
	case workload.Is(kueue.Admitted):
		say(&q.Obstacles, "its Workload is admitted, but Kueue has yet to lift the pod's gate")
		say(&q.Help, "If that lasts, see the pod's events and Kueue's log.")
	case workload.Is(kueue.QuotaReserved):
		say(&q.Obstacles, "it has its quota, and waits for admission checks")
		say(&q.Help, "%s shows their states.", describe)
	case workload.Misconfigured():
		q.Obstacles = clauses(workload.Refusal())
		say(&q.Help, "Kueue lacks Kerf's configuration: `kerf doctor` says what to add.")
	default:
		q.Obstacles = clauses(cmp.Or(withUnits(workload.Refusal()), "Kueue has not tried it yet: others may be ahead of it"))
		say(&q.Help, "Wait for quota to come free in the LocalQueue %s, or ask for less. %s says more.", workload.Spec.QueueName, describe)
		if strings.Contains(workload.Refusal(), "topology") && slices.ContainsFunc(workload.Spec.PodSets, unlikeANode) {
			say(&q.Help, "Topology-aware scheduling compares requests with the nodes' as they are written: give %s in MiB, as 4096 for 4Gi, and no percentage.", api.ResourceMemory)
		}
	}
}

var manyBytes = regexp.MustCompile(`[ (]\d{7,}\b`)

// withUnits rewrites GPU memory, which Kueue prints as a bare number of bytes.
func withUnits(refusal string) string {
	return manyBytes.ReplaceAllStringFunc(refusal, func(match string) string {
		if bytes, err := strconv.ParseInt(match[1:], 10, 64); err == nil && bytes%api.MiB == 0 && strings.Contains(refusal, string(api.ResourceMemory)) {
			return match[:1] + units.MiB(bytes/api.MiB)
		}
		return match
	})
}

// unlikeANode reports whether the pods name their memory in a way that nodes do not.
func unlikeANode(set kueue.PodSet) bool {
	_, unlike := set.Template.Spec.Overhead[kueue.ResourceMemoryTotal]
	for container := range api.Containers(set.Pod("")) {
		_, percentage := container.Resources.Limits[api.ResourceMemoryPercentage]
		unlike = unlike || percentage
	}
	return unlike
}
