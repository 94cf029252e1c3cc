package why

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/overview"
	"github.com/kerf-sh/kerf/internal/units"
)

func (q *inquiry) explainPod(pod *corev1.Pod) {
	q.Needs = needsOf(pod)
	switch {
	case api.Finished(pod):
		q.Summary = fmt.Sprintf("Pod %s has ended (%s), and holds nothing.", nameOf(pod), cmp.Or(pod.Status.Reason, string(pod.Status.Phase)))
		q.Obstacles = clauses(pod.Status.Message)
	case pod.Spec.NodeName != "":
		q.explainPlaced(pod)
	case pod.DeletionTimestamp != nil:
		q.Summary = fmt.Sprintf("Pod %s is being deleted.", nameOf(pod))
	case pod.Labels[api.LabelNodeType] != "":
		q.Waiting, q.Summary = true, fmt.Sprintf("Pod %s is a stand-in. It never runs, and asks an autoscaler for a node of type %s.", nameOf(pod), pod.Labels[api.LabelNodeType])
		say(&q.Help, "If no node comes, the autoscaler says why in this pod's Events.")
	case !overview.IsWaiting(pod):
		q.Waiting, q.Summary = true, fmt.Sprintf("Pod %s waits for the scheduler %q, not for Kerf.", nameOf(pod), pod.Spec.SchedulerName)
		q.Obstacles = clauses(overview.WaitOf(q.snapshot, pod).Message)
		if len(overview.Needs(pod)) > 0 {
			say(&q.Help, "Only Kerf grants its cards: create the pod again with schedulerName: %s. `kerf doctor` checks the webhook that sets it.", api.SchedulerName)
		}
	default:
		wait := overview.WaitOf(q.snapshot, pod)
		q.Summary = fmt.Sprintf("Pod %s has waited %s in %s.", nameOf(pod), since(wait.Since), nameQueue(wait.Queue))
		group := group{waiting: []*corev1.Pod{pod}}
		if wait.Group && !overview.GroupUnread(q.snapshot, pod) {
			if whole := q.groupNamed(pod.Namespace, wait.Name); whole.missing() > 0 {
				group = whole
				say(&q.Needs, "its group %s to fit at once: %s", wait.Name, units.Count(whole.minMember, "member"))
			}
		}
		q.explainWait(pod, wait, group)
	}
}

func (q *inquiry) explainPlaced(pod *corev1.Pod) {
	q.Summary = fmt.Sprintf("Pod %s is not waiting for a node: it is %s on %s.", nameOf(pod), cmp.Or(pod.Status.Phase, corev1.PodPending), pod.Spec.NodeName)
	for _, node := range q.overview.Nodes {
		for _, card := range node.Cards {
			for _, tenant := range card.Tenants {
				if tenant.Namespace == pod.Namespace && tenant.Pod == pod.Name {
					name := nameCard(card)
					if card.Cordoned {
						name += ", which is cordoned"
					}
					say(&q.Holds, "%s: %s", name, holding(tenant))
				}
			}
		}
	}
	if held := slices.IndexFunc(q.overview.Pods, func(p *overview.Pod) bool { return p.Namespace == pod.Namespace && p.Name == pod.Name }); held >= 0 {
		p := q.overview.Pods[held]
		if len(q.Holds) == 0 {
			say(&q.Holds, "%s: %s", strings.Join(p.Cards, ", "), holding(&overview.Tenant{Holding: p.Holding}))
		}
		if p.Unscaled {
			say(&q.Holds, "or a multiple of that memory, since you may not read Volcano's memory factor")
		}
	}
	q.explainIdle(pod)
	if _, err := overview.GrantOf(pod); err != nil && len(overview.Needs(pod)) > 0 {
		say(&q.Obstacles, "it has no valid grant, so the device plugin refuses it: %v", err)
		say(&q.Help, "Create the pod again without spec.nodeName, so that Kerf places it.")
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := status.State.Waiting; waiting != nil {
			say(&q.Obstacles, "%s", strings.TrimSpace(fmt.Sprintf("container %q is in %s. %s", status.Name, waiting.Reason, waiting.Message)))
		}
	}
}

// needsOf lists all that a node must offer the pod.
func needsOf(pod *corev1.Pod) []string {
	needs := overview.Needs(pod)
	requests := hostRequests(pod)
	var host []string
	if cpu := requests.Cpu(); !cpu.IsZero() {
		host = append(host, cpu.String()+" CPU")
	}
	if memory := requests.Memory(); !memory.IsZero() {
		host = append(host, units.MiB(roundUpToMiB(memory.Value()))+" of memory")
	}
	if len(host) > 0 {
		needs = append(needs, strings.Join(host, " and "))
	}
	for _, key := range selectorKeys() {
		if value := pod.Annotations[key]; value != "" {
			say(&needs, "cards that meet %s: %s", key, value)
		}
	}
	if len(pod.Spec.NodeSelector) > 0 {
		say(&needs, "a node labelled %s", labels.Set(pod.Spec.NodeSelector))
	}
	return needs
}

func selectorKeys() []string {
	return []string{api.AnnotationCardModels, api.AnnotationAvoidCardModels, api.AnnotationCardUUIDs, api.AnnotationAvoidCardUUIDs}
}

// clauses splits one of the scheduler's messages into its causes.
func clauses(message string) []string {
	if message == "" {
		return nil
	}
	return strings.Split(message, "; ")
}

func since(start time.Time) string { return duration.HumanDuration(max(0, time.Since(start))) }

func nameCard(card *overview.Card) string {
	return fmt.Sprintf("%s card %d (%s)", card.Node, card.Index, strings.TrimPrefix(card.Model, "NVIDIA "))
}

func holding(tenant *overview.Tenant) string {
	text := "holds " + nameInstances(tenant.Instances) + units.MiB(tenant.Granted.MemoryMiB)
	if tenant.Granted.Cores > 0 {
		text += " and " + units.Count(tenant.Granted.Cores, "core")
	}
	if tenant.Used != nil {
		if text += ", uses " + roughly(tenant.Used.MemoryMiB); !tenant.CoresUnknown {
			text += " and " + units.Count(tenant.Used.Cores, "core")
		}
	}
	if unused := time.Duration(tenant.UnusedSeconds) * time.Second; unused >= time.Minute {
		text += ", and has been unused for " + duration.HumanDuration(unused)
	}
	return text
}

// roughly writes a measured size, whose last digits mean nothing.
func roughly(mib int64) string {
	if mib < 1024 {
		return units.MiB(mib)
	}
	return fmt.Sprintf("%g GiB", math.Round(float64(mib)/102.4)/10)
}

func roundUpToMiB(bytes int64) int64 { return (bytes + api.MiB - 1) / api.MiB }
