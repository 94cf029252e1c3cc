package clustertest

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kerf-sh/kerf/api"
)

// A Pod is one in the making.
type Pod struct {
	*corev1.Pod
	cluster *Cluster
	cards   []int
}

// Pod adds a waiting pod to the namespace "team". Its one container has the limits, written as for Resources.
func (c *Cluster) Pod(name, limits string) *Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: name, UID: types.UID("uid-" + name), CreationTimestamp: metav1.NewTime(time.Now().Add(-10 * time.Minute))},
		Spec: corev1.PodSpec{SchedulerName: api.SchedulerName, Containers: []corev1.Container{{
			Name: "main", Image: "any", Resources: corev1.ResourceRequirements{Limits: Resources(limits), Requests: Resources(limits)},
		}}},
	}
	c.snapshot.Pods = append(c.snapshot.Pods, pod)
	return &Pod{Pod: pod, cluster: c}
}

// Scheduler adds a running pod of Kerf's scheduler, with these arguments.
func (c *Cluster) Scheduler(args ...string) {
	pod := c.Pod("kerf-scheduler", "").Label("app.kubernetes.io/name", "kerf").Label("app.kubernetes.io/component", "scheduler")
	pod.Namespace, pod.Status.Phase = "kerf-system", corev1.PodRunning
	pod.Spec.SchedulerName, pod.Spec.NodeName, pod.Spec.Containers[0].Args = corev1.DefaultSchedulerName, "control", args
}

// Label sets a label.
func (p *Pod) Label(key, value string) *Pod {
	metav1.SetMetaDataLabel(&p.ObjectMeta, key, value)
	return p
}

// Annotate sets an annotation.
func (p *Pod) Annotate(key, value string) *Pod {
	metav1.SetMetaDataAnnotation(&p.ObjectMeta, key, value)
	return p
}

// Told gives the pod the scheduler's verdict.
func (p *Pod) Told(reason, message string) *Pod {
	p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: reason, Message: message}}
	return p
}

// On runs the pod on a node, with a grant of the memory and cores that it names on each of the cards.
func (p *Pod) On(node string, cards ...int) *Pod {
	requests, err := api.ParseRequests(p.Pod)
	if err != nil {
		panic(err)
	}
	grant := api.Grant{
		PodUID: p.UID, Node: node, Containers: map[string][]api.Share{},
		Queue: cmp.Or(p.Labels[api.LabelQueue], api.ImplicitQueuePrefix+p.Namespace), Group: p.Labels[api.LabelPodGroup],
	}
	for _, request := range requests {
		for _, card := range cards {
			share := api.Share{UUID: UUID(node, card), MemoryMiB: request.MemoryMiB, Cores: request.Cores}
			grant.Containers[request.Container] = append(grant.Containers[request.Container], share)
		}
	}
	p.Spec.NodeName, p.Status.Phase, p.cards = node, corev1.PodRunning, cards
	return p.Annotate(api.AnnotationGrant, grant.Encode())
}

// Using has the monitor report that the pod uses so much of each of the cards that it is on.
func (p *Pod) Using(memoryMiB, cores int64) *Pod {
	requests, _ := api.ParseRequests(p.Pod)
	for _, index := range p.cards {
		card := &p.cluster.snapshot.Usage[p.Spec.NodeName].Cards[index]
		use := api.ContainerUsage{
			Namespace: p.Namespace, Pod: p.Name, Container: "main", MemoryUsedBytes: memoryMiB * api.MiB, CoresUsed: float64(cores) / 100,
			Ungranted: len(requests) == 0, OverGrant: len(requests) > 0 && memoryMiB > requests[0].MemoryMiB,
		}
		card.Containers = append(card.Containers, use)
		card.MemoryUsedBytes += use.MemoryUsedBytes
		card.Utilization += use.CoresUsed
	}
	return p
}
