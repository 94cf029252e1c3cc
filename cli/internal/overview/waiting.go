package overview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
)

// A Wait is a pod with no node, or all such members of one group.
type Wait struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Group     bool   `json:"group,omitempty"`
	// Queue is empty if it cannot be known.
	Queue     string `json:"queue"`
	Waiting   int    `json:"waiting"`
	MinMember int    `json:"minMember,omitempty"`
	// Needs is what the pod, or the member whose Reason this is, asks of the cards.
	Needs string `json:"needs"`
	// Reason and Message are the scheduler's, and empty if it has said nothing yet.
	Reason  string    `json:"reason"`
	Message string    `json:"message"`
	Since   time.Time `json:"since"`
	// Members are the names of the pods that wait, first the one whose Reason this is. ReservedOn are the nodes where room is held for them.
	Members    []string `json:"members"`
	ReservedOn []string `json:"reservedOn,omitempty"`
}

// IsWaiting reports whether the pod is Kerf's to place.
func IsWaiting(pod *corev1.Pod) bool {
	return pod.Spec.SchedulerName == api.SchedulerName && pod.Spec.NodeName == "" && pod.DeletionTimestamp == nil && !api.Finished(pod)
}

// waitsOf lists the longest wait first.
func waitsOf(snapshot *cluster.Snapshot) []*Wait {
	waits, groups := []*Wait{}, map[PodName][]*corev1.Pod{}
	for _, pod := range snapshot.Pods {
		if !IsWaiting(pod) {
			continue
		}
		if key := (PodName{pod.Namespace, GroupName(pod)}); key.Pod != "" {
			groups[key] = append(groups[key], pod)
		} else {
			_, wait := WaitOfAll(snapshot, []*corev1.Pod{pod})
			waits = append(waits, wait)
		}
	}
	for _, members := range groups {
		_, wait := WaitOfAll(snapshot, members)
		waits = append(waits, wait)
	}
	slices.SortFunc(waits, func(a, b *Wait) int {
		return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Members[0], b.Members[0]))
	})
	return waits
}

// WaitOfAll describes the wait of a group's members, and returns the one whose reason stands for all.
// The scheduler's verdict on the group goes before what keeps a single member from being tried.
func WaitOfAll(snapshot *cluster.Snapshot, members []*corev1.Pod) (*corev1.Pod, *Wait) {
	untried := []string{api.ReasonInvalidRequest, "", corev1.PodReasonSchedulingGated}
	lead := slices.MinFunc(members, func(a, b *corev1.Pod) int {
		x, _ := verdictOn(a)
		y, _ := verdictOn(b)
		return cmp.Or(slices.Index(untried, x)-slices.Index(untried, y), cmp.Compare(x, y), a.CreationTimestamp.Compare(b.CreationTimestamp.Time))
	})
	wait := WaitOf(snapshot, lead)
	wait.Members = []string{lead.Name}
	for _, pod := range members {
		if pod != lead {
			wait.Members = append(wait.Members, pod.Name)
		}
		if pod.CreationTimestamp.Time.Before(wait.Since) {
			wait.Since = pod.CreationTimestamp.Time
		}
	}
	wait.Waiting = len(members)
	return lead, wait
}

// verdictOn returns the reason and message of the pod's condition, unless Kerf is sure to refuse the pod.
func verdictOn(pod *corev1.Pod) (reason, message string) {
	_, err := api.ParseRequests(pod)
	if err == nil {
		_, err = api.ParseOptions(pod.Annotations)
	}
	if err != nil && IsWaiting(pod) {
		return api.ReasonInvalidRequest, err.Error()
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return condition.Reason, condition.Message
		}
	}
	return "", ""
}

// WaitOf describes the wait of a pod, or of its group, without counting who waits.
func WaitOf(snapshot *cluster.Snapshot, pod *corev1.Pod) *Wait {
	group := GroupName(pod)
	wait := &Wait{Namespace: pod.Namespace, Name: cmp.Or(group, pod.Name), Group: group != "", Since: pod.CreationTimestamp.Time}
	wait.Needs = strings.Join(Needs(pod), ", and ")
	wait.Reason, wait.Message = verdictOn(pod)
	if options, err := api.ParseOptions(pod.Annotations); err == nil {
		wait.MinMember = options.MinMember
	}
	wait.Queue = pod.Labels[api.LabelQueue]
	if object := cluster.Find(snapshot.Groups, pod.Namespace, group); object != nil {
		wait.Queue, wait.MinMember = cmp.Or(object.Spec.Queue, wait.Queue), object.Spec.Minimum()
	}
	if wait.Queue = cmp.Or(wait.Queue, snapshot.DefaultQueue(pod.Namespace)); GroupUnread(snapshot, pod) {
		wait.Queue, wait.MinMember = "", 0
	}
	return wait
}

// GroupUnread reports whether the pod may have a PodGroup that the snapshot lacks.
func GroupUnread(snapshot *cluster.Snapshot, pod *corev1.Pod) bool {
	return pod.Labels[api.LabelPodGroup] != "" && snapshot.LacksIn(pod.Namespace, cluster.Groups)
}

// GroupName is the pod's group label, or its controller's name if an annotation makes that a gang, or nothing.
func GroupName(pod *corev1.Pod) string {
	name := pod.Labels[api.LabelPodGroup]
	if owner := metav1.GetControllerOfNoCopy(pod); name == "" && owner != nil && pod.Annotations[api.AnnotationMinMember] != "" {
		return owner.Name
	}
	return name
}

// Needs words what each container asks of the cards. It is empty for a pod that asks for none, or asks wrongly.
func Needs(pod *corev1.Pod) []string {
	requests, _ := api.ParseRequests(pod)
	var needs []string
	for _, request := range requests {
		need := new(allocator.Ask(request)).String()
		if len(requests) > 1 {
			need += fmt.Sprintf(" for %q", request.Container)
		}
		needs = append(needs, need)
	}
	return needs
}
