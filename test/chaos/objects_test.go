package chaos

import (
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/test/chaos/internal/checker"
)

// Sizes of a share, in MiB.
const (
	wholeCard = 16000
	halfCard  = wholeCard / 2
)

// Two priority classes of one value, of which only the first may preempt.
const (
	urgent = "urgent"
	polite = "polite"
)

func priorityClasses() []*schedulingv1.PriorityClass {
	return []*schedulingv1.PriorityClass{
		{ObjectMeta: metav1.ObjectMeta{Name: urgent}, Value: 100},
		{ObjectMeta: metav1.ObjectMeta{Name: polite}, Value: 100, PreemptionPolicy: new(corev1.PreemptNever)},
	}
}

func count(n int64) resource.Quantity { return *resource.NewQuantity(n, resource.DecimalSI) }

type podOption func(*corev1.Pod)

// newPod returns a pod in plain form that asks for memory on one card. With no kubelet to wait for, it goes at once when deleted.
func newPod(name string, memoryMiB int64, options ...podOption) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{}, Annotations: map[string]string{}},
		Spec: corev1.PodSpec{
			SchedulerName: api.SchedulerName, TerminationGracePeriodSeconds: new(int64(0)),
			Containers: []corev1.Container{{Name: "main", Image: "none", Resources: corev1.ResourceRequirements{
				Limits: corev1.ResourceList{api.ResourceNumber: count(1), api.ResourceMemory: count(memoryMiB)},
			}}},
		},
	}
	for _, option := range options {
		option(pod)
	}
	return pod
}

// newPods returns pods named PREFIX-0, PREFIX-1 and so on.
func newPods(prefix string, n int, memoryMiB int64, options ...podOption) []*corev1.Pod {
	pods := make([]*corev1.Pod, n)
	for i := range pods {
		pods[i] = newPod(fmt.Sprint(prefix, "-", i), memoryMiB, options...)
	}
	return pods
}

func newGang(name string, size int, memoryMiB int64, options ...podOption) []*corev1.Pod {
	return newPods(name, size, memoryMiB, append(options, label(api.LabelPodGroup, name), func(pod *corev1.Pod) {
		pod.Annotations[api.AnnotationMinMember], pod.Annotations[checker.AnnotationGangSize] = strconv.Itoa(size), strconv.Itoa(size)
	})...)
}

func names(pods []*corev1.Pod) []string {
	var names []string
	for _, pod := range pods {
		names = append(names, pod.Name)
	}
	return names
}

func label(key, value string) podOption { return func(pod *corev1.Pod) { pod.Labels[key] = value } }

func limit(name corev1.ResourceName, amount int64) podOption {
	return func(pod *corev1.Pod) { pod.Spec.Containers[0].Resources.Limits[name] = count(amount) }
}

func class(name string) podOption { return func(pod *corev1.Pod) { pod.Spec.PriorityClassName = name } }

func onlyOn(node string) podOption {
	return func(pod *corev1.Pod) { pod.Spec.NodeSelector = map[string]string{corev1.LabelHostname: node} }
}

func inOneRack(pod *corev1.Pod) { pod.Annotations[api.AnnotationTopologyRequired] = labelRack }

// staged makes a pod the leader of a group whose one worker never comes.
func staged(pod *corev1.Pod) {
	memory := pod.Spec.Containers[0].Resources.Limits[api.ResourceMemory]
	pod.Labels[api.LabelPodGroup], pod.Annotations[api.AnnotationMinMember], pod.Annotations[checker.AnnotationGangSize] = pod.Name, "1", "1"
	pod.Annotations[api.AnnotationMinResources] = fmt.Sprintf(`{%q: "2", %q: "%dMi"}`, api.ResourceNumber, api.ResourceMemory, 2*memory.Value())
}

// slowToLeave keeps an evicted pod on its node until the test removes it.
func slowToLeave(pod *corev1.Pod) { pod.Spec.TerminationGracePeriodSeconds = new(int64(3600)) }

// inventory lists a node's cards. All are healthy but the one with the index failed, if any.
func (s *site) inventory(node string, failed int) string {
	inventory := api.Inventory{Simulated: true}
	for i, uuid := range s.cluster.Nodes[node] {
		card := api.Card{
			UUID: uuid, Index: i, Model: "Simulated " + s.cluster.Models[node], MemoryMiB: s.cluster.CardMemoryMiB, Cores: 100, Slots: s.cluster.Slots, Healthy: i != failed,
		}
		if s.cluster.InMIGMode[uuid] {
			inventory.MIGCards = append(inventory.MIGCards, migCard(card))
		} else {
			inventory.Cards = append(inventory.Cards, card)
		}
	}
	return inventory.Encode()
}

const noCard = -1

func (s *site) newNode(name string) *corev1.Node {
	cards := int64(len(s.cluster.Nodes[name]))
	room := corev1.ResourceList{
		corev1.ResourceCPU: count(s.cluster.MilliCPU / 1000), corev1.ResourceMemory: resource.MustParse("1Ti"), corev1.ResourcePods: count(110),
		api.ResourceNumber: count(cards * s.cluster.Slots), api.ResourceMemory: count(cards * s.cluster.CardMemoryMiB), api.ResourceCores: count(cards * 100),
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, Labels: map[string]string{labelSite: s.name, corev1.LabelHostname: name, labelRack: s.cluster.Racks[name]},
			Annotations: map[string]string{api.AnnotationCards: s.inventory(name, noCard)},
		},
		Status: corev1.NodeStatus{Capacity: room, Allocatable: room, Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	}
}
