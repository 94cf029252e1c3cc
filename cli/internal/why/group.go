package why

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/cli/internal/overview"
	"github.com/kerf-sh/kerf/internal/translate"
	"github.com/kerf-sh/kerf/internal/units"
)

// A group is the pods that must start together. A pod on its own is a group with no name.
type group struct {
	namespace, name string
	// object is nil for a gang made by annotations.
	object    *v1alpha1.PodGroup
	minMember int
	// placed includes the members that have succeeded.
	placed, waiting []*corev1.Pod
}

func (q *inquiry) groupNamed(namespace, name string) group {
	g := group{namespace: namespace, name: name, object: cluster.Find(q.snapshot.Groups, namespace, name)}
	for _, pod := range q.snapshot.Pods {
		if pod.Namespace != namespace || overview.GroupName(pod) != name {
			continue
		}
		g.minMember = max(g.minMember, overview.WaitOf(q.snapshot, pod).MinMember)
		if overview.IsWaiting(pod) {
			g.waiting = append(g.waiting, pod)
		} else if pod.Spec.NodeName != "" && pod.Status.Phase != corev1.PodFailed {
			g.placed = append(g.placed, pod)
		}
	}
	if g.object != nil {
		g.minMember = g.object.Spec.Minimum()
	}
	return g
}

func (g group) exists() bool { return g.object != nil || len(g.placed)+len(g.waiting) > 0 }

// missing is how many more members must be placed at once.
func (g group) missing() int {
	if slices.ContainsFunc(g.placed, translate.IsSurvivor) {
		return 0 // Members that succeeded still count, and their pods may be gone.
	}
	return max(0, g.minMember-len(g.placed))
}

func roleOf(pod *corev1.Pod) string { return pod.Labels[api.LabelTaskGroup] }

func (g group) role(name string) v1alpha1.TaskGroup {
	if g.object != nil {
		for _, role := range g.object.Spec.TaskGroups {
			if role.GroupName == name {
				return role
			}
		}
	}
	return v1alpha1.TaskGroup{}
}

func (q *inquiry) explainGroup(g group) {
	counts := fmt.Sprintf("%d placed and %d waiting, of a minimum of %d", len(g.placed), len(g.waiting), g.minMember)
	q.Needs = g.needs()
	if len(g.waiting) > 0 {
		lead, wait := overview.WaitOfAll(q.snapshot, g.waiting)
		q.Summary = fmt.Sprintf("Group %s/%s has waited %s in %s: %s.", g.namespace, g.name, since(wait.Since), nameQueue(wait.Queue), counts)
		q.explainWait(lead, wait, g)
		return
	}
	q.Summary = fmt.Sprintf("Group %s/%s has no member waiting: %s.", g.namespace, g.name, counts)
	if g.object != nil {
		q.Reason, q.Obstacles = g.object.Status.Reason, clauses(g.object.Status.Message)
	}
	if len(g.placed) == 0 {
		say(&q.Help, "Create its pods, with the label %s: %s.", api.LabelPodGroup, g.name)
	}
}

// needs counts the waiting members that are alike.
func (g group) needs() []string {
	alike := map[string]int{}
	for _, pod := range g.waiting {
		alike[cmp.Or(roleOf(pod), "member")+": "+cmp.Or(strings.Join(needsOf(pod), ", "), "any node")]++
	}
	var needs []string
	if g.missing() > 0 {
		say(&needs, "room for %s at once", units.Count(g.missing(), "member"))
	}
	for _, need := range slices.Sorted(maps.Keys(alike)) {
		say(&needs, "%d × %s", alike[need], need)
	}
	return needs
}
