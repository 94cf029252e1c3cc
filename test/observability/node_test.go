package observability

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/kubernetes"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
	"github.com/kerf-sh/kerf/internal/testbed/nvml"
)

const (
	cardMiB = 40960
	gib     = 1 << 30
)

// A node has a stand-in driver and proc tree, and a namespace of the same name for its pods.
// The test plays its device plugin, its kubelet and the scheduler.
type node struct {
	t      testing.TB
	plane  *controlplane.ControlPlane
	client kubernetes.Interface
	name   string
	queue  string
	root   string
	driver *nvml.StandIn
	cards  []nvml.Card
	// migCards are the inventory's entries of those in MIG mode.
	migCards []api.MIGCard
	lastPID  int
}

func newNode(t testing.TB, plane *controlplane.ControlPlane, cards int) *node {
	n := &node{t: t, plane: plane, client: clientOf(plane), name: "gpu-" + rand.String(6), queue: "vision", root: t.TempDir()}
	n.cards = nvml.Cards(cards, "NVIDIA A100-SXM4-40GB", cardMiB)
	var err error
	n.driver, err = nvml.Install(n.root)
	require.NoError(t, err)
	_, err = n.client.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: n.name}}, metav1.CreateOptions{})
	require.NoError(t, err)
	_, err = n.client.CoreV1().Nodes().Create(t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: n.name}}, metav1.CreateOptions{})
	require.NoError(t, err)
	n.publish(n.inventory().Encode())
	return n
}

func (n *node) inventory() api.Inventory {
	inventory := api.Inventory{MIGCards: n.migCards}
	for i, card := range n.cards {
		if card.MIG != nil {
			continue
		}
		inventory.Cards = append(inventory.Cards,
			api.Card{UUID: card.UUID, Index: i, Model: card.Model, MemoryMiB: cardMiB, Cores: 100, Slots: 10, Healthy: !card.Lost})
	}
	return inventory
}

func (n *node) publish(inventory string) {
	object, err := n.client.CoreV1().Nodes().Get(n.t.Context(), n.name, metav1.GetOptions{})
	require.NoError(n.t, err)
	metav1.SetMetaDataAnnotation(&object.ObjectMeta, api.AnnotationCards, inventory)
	_, err = n.client.CoreV1().Nodes().Update(n.t.Context(), object, metav1.UpdateOptions{})
	require.NoError(n.t, err)
}

func (n *node) limiterDir() string { return filepath.Join(n.root, "limiter") }

func (n *node) monitor(flags ...string) server {
	return startMonitor(n.t, n.plane, append(flags, n.monitorFlags()...)...)
}

func (n *node) monitorFlags() []string {
	return []string{"--node-name=" + n.name, "--driver-root=" + n.root, "--proc-root=" + filepath.Join(n.root, "proc"), "--limiter-dir=" + n.limiterDir()}
}

// tellDriver makes the driver show n.cards as they are now.
func (n *node) tellDriver() { require.NoError(n.t, n.driver.Set(n.cards...)) }

// A container is named, and has shares. One named init is a plain init container.
type container struct {
	name   string
	shares []api.Share
}

func holding(name string, shares ...api.Share) container { return container{name, shares} }

func (n *node) share(card int, memoryMiB, cores int64) api.Share {
	return api.Share{UUID: n.cards[card].UUID, MemoryMiB: memoryMiB, Cores: cores}
}

// pod binds a pod with the containers' shares as its grant, and reports them all as running.
func (n *node) pod(name string, containers ...container) *corev1.Pod {
	pods := n.client.CoreV1().Pods(n.name)
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}}
	grant := api.Grant{Node: n.name, Queue: n.queue, Containers: map[string][]api.Share{}}
	for _, each := range containers {
		list := &pod.Spec.Containers
		if each.name == "init" {
			list = &pod.Spec.InitContainers
		}
		*list = append(*list, corev1.Container{Name: each.name, Image: "example"})
		grant.Containers[each.name] = each.shares
	}
	pod, err := pods.Create(n.t.Context(), pod, metav1.CreateOptions{})
	require.NoError(n.t, err)
	grant.PodUID = pod.UID
	require.NoError(n.t, pods.Bind(n.t.Context(), &corev1.Binding{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{api.AnnotationGrant: grant.Encode()}},
		Target:     corev1.ObjectReference{Kind: "Node", Name: n.name},
	}, metav1.CreateOptions{}))
	return n.setStatus(name, run)
}

func (n *node) setStatus(name string, change func(*corev1.Pod)) *corev1.Pod {
	pods := n.client.CoreV1().Pods(n.name)
	pod, err := pods.Get(n.t.Context(), name, metav1.GetOptions{})
	require.NoError(n.t, err)
	change(pod)
	pod, err = pods.UpdateStatus(n.t.Context(), pod, metav1.UpdateOptions{})
	require.NoError(n.t, err)
	return pod
}

func run(pod *corev1.Pod) {
	running := func(containers []corev1.Container) (statuses []corev1.ContainerStatus) {
		for _, each := range containers {
			statuses = append(statuses, corev1.ContainerStatus{
				Name: each.Name, ContainerID: "containerd://" + containerID(pod, each.Name),
				State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}},
			})
		}
		return statuses
	}
	pod.Status.Phase = corev1.PodRunning
	pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses = running(pod.Spec.InitContainers), running(pod.Spec.Containers)
}

func containerID(pod *corev1.Pod, name string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(string(pod.UID)+name)))
}

func cgroupOf(pod *corev1.Pod, container string) string {
	return fmt.Sprintf("/kubepods/besteffort/pod%s/%s", pod.UID, containerID(pod, container))
}

// process puts a process in a cgroup, and on a card once the driver is told.
func (n *node) process(cgroup string, card, memoryMiB, percent int) {
	n.lastPID++
	dir := filepath.Join(n.root, "proc", strconv.Itoa(n.lastPID))
	require.NoError(n.t, os.MkdirAll(dir, 0o700))
	require.NoError(n.t, os.WriteFile(filepath.Join(dir, "cgroup"), []byte("0::"+cgroup+"\n"), 0o600))
	on := &n.cards[card]
	on.Processes = append(on.Processes, nvml.Process{PID: n.lastPID, MemoryMiB: memoryMiB, Utilization: percent})
	on.Utilization = min(100, on.Utilization+percent)
}
