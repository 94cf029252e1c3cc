package integration

import (
	"fmt"
	"strconv"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
)

type nodeOption func(*corev1.Node, *api.Inventory)

// node makes a Ready node with 16 CPUs and cards of the given sizes in GiB, named NODE/INDEX.
func (c *cluster) node(name string, sizes []int64, options ...nodeOption) *corev1.Node {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name}}}
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	node.Status.Allocatable = quantities("cpu", "16", "memory", "256Gi", "pods", "110")
	var inventory api.Inventory
	var memory int64
	for i, size := range sizes {
		memory += size * 1024
		inventory.Cards = append(inventory.Cards, api.Card{
			UUID: fmt.Sprintf("%s/%d", name, i), Index: i, Model: "NVIDIA A100-SXM4", MemoryMiB: size * 1024, Cores: 100, Slots: 30, Healthy: true,
		})
	}
	for name, amount := range map[corev1.ResourceName]int64{
		api.ResourceMemory: memory, api.ResourceCores: 100 * int64(len(sizes)), api.ResourceNumber: 30 * int64(len(sizes)),
	} {
		node.Status.Allocatable[name] = *resource.NewQuantity(amount, resource.DecimalSI)
	}
	for _, apply := range options {
		apply(node, &inventory)
	}
	node.Status.Capacity = node.Status.Allocatable
	if node.Annotations == nil {
		node.Annotations = map[string]string{api.AnnotationCards: inventory.Encode()}
	}
	c.create(node)
	return node
}

func cards(sizes ...int64) []int64 { return sizes }

func nodeLabel(key, value string) nodeOption {
	return func(node *corev1.Node, _ *api.Inventory) { node.Labels[key] = value }
}

func taint(effect corev1.TaintEffect) nodeOption {
	return func(node *corev1.Node, _ *api.Inventory) {
		node.Spec.Taints = []corev1.Taint{{Key: "reserved", Effect: effect}}
	}
}

// quantities takes names and values in turn.
func quantities(pairs ...string) corev1.ResourceList {
	list := corev1.ResourceList{}
	for i := 0; i < len(pairs); i += 2 {
		list[corev1.ResourceName(pairs[i])] = resource.MustParse(pairs[i+1])
	}
	return list
}

// container is in plain form, and asks for no card when gib is 0.
func container(name string, gib int) corev1.Container {
	made := corev1.Container{Name: name, Image: "example", Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{}}}
	if gib > 0 {
		made.Resources.Limits = quantities(string(api.ResourceNumber), "1", string(api.ResourceMemory), strconv.Itoa(gib*1024))
	}
	return made
}

type podOption func(*corev1.Pod)

func (c *cluster) pod(name string, gib int, options ...podOption) *corev1.Pod {
	c.t.Helper()
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{}, Annotations: map[string]string{}},
		Spec:       corev1.PodSpec{SchedulerName: api.SchedulerName, Containers: []corev1.Container{container("main", gib)}},
	}
	for _, apply := range options {
		apply(pod)
	}
	c.create(pod)
	return pod
}

func (c *cluster) pods(prefix string, n, gib int, options ...podOption) (pods []*corev1.Pod) {
	c.t.Helper()
	for i := range n {
		pods = append(pods, c.pod(fmt.Sprintf("%s-%02d", prefix, i), gib, options...))
	}
	return pods
}

func label(key, value string) podOption { return func(pod *corev1.Pod) { pod.Labels[key] = value } }
func annotation(key, value string) podOption {
	return func(pod *corev1.Pod) { pod.Annotations[key] = value }
}
func inQueue(name string) podOption     { return label(api.LabelQueue, name) }
func inGroup(name string) podOption     { return label(api.LabelPodGroup, name) }
func inNamespace(name string) podOption { return func(pod *corev1.Pod) { pod.Namespace = name } }

func onNode(name string) podOption {
	return func(pod *corev1.Pod) { pod.Spec.NodeSelector = map[string]string{corev1.LabelHostname: name} }
}

func limit(name corev1.ResourceName, value string) podOption {
	return func(pod *corev1.Pod) { pod.Spec.Containers[0].Resources.Limits[name] = resource.MustParse(value) }
}

func without(name corev1.ResourceName) podOption {
	return func(pod *corev1.Pod) { delete(pod.Spec.Containers[0].Resources.Limits, name) }
}

func gang(name string, members int) podOption {
	return func(pod *corev1.Pod) {
		pod.Labels[api.LabelPodGroup], pod.Annotations[api.AnnotationMinMember] = name, strconv.Itoa(members)
	}
}

// priority makes a PriorityClass, and returns the option that uses it.
func (c *cluster) priority(name string, value int32) podOption {
	class := &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: name}, Value: value}
	c.create(class)
	require.NoError(c.t, plane.AwaitPriorityClass(c.t.Context(), class))
	return func(pod *corev1.Pod) { pod.Spec.PriorityClassName = name }
}

func (c *cluster) group(name string, spec v1alpha1.PodGroupSpec) *v1alpha1.PodGroup {
	c.t.Helper()
	group := &v1alpha1.PodGroup{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}
	c.create(group)
	return group
}

func (c *cluster) queue(name string, spec v1alpha1.QueueSpec) *v1alpha1.Queue {
	c.t.Helper()
	queue := &v1alpha1.Queue{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}
	c.create(queue)
	return queue
}

// seesBudgets makes sure that the scheduler knows the disruption budgets. They reach it by another watch than pods do,
// and it shows no sign of one until it has spared a pod.
func (c *cluster) seesBudgets() { c.restartScheduler() }

// seesNodes returns once the scheduler knows the nodes, which reach it by another watch than pods do.
func (c *cluster) seesNodes(names ...string) {
	for _, name := range names {
		probe := c.pod("probe-"+name, 0, onNode(name))
		c.bound(probe)
		c.remove(probe)
	}
}
