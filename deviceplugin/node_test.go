package deviceplugin_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/deviceplugin"
	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
	"github.com/kerf-sh/kerf/internal/testbed/nvml"
)

var (
	plane  *controlplane.ControlPlane
	client corev1client.CoreV1Interface
	nodes  atomic.Int32
)

func TestMain(m *testing.M) {
	var err error
	if plane, err = controlplane.Start(context.Background(), controlplane.Options{}); err != nil {
		log.Fatal(err)
	}
	defer plane.Stop()
	client = corev1client.NewForConfigOrDie(plane.Config)
	m.Run()
}

// A node is a Node, a namespace of the same name, a kubelet and a plugin. The plugin runs in the test's process
// on simulated cards, or as the real program if the node has a stand-in driver.
type node struct {
	*testing.T
	name, dir  string
	config     *rest.Config
	kubelet    *kubelet
	driver     *nvml.StandIn
	flags      []string
	process    *controlplane.Process
	stopPlugin func()
}

func newNode(t *testing.T, flags ...string) *node {
	t.Helper()
	dir, err := os.MkdirTemp("", "kerf") // Shorter than t.TempDir, for the sockets.
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	n := &node{T: t, name: fmt.Sprint("n", nodes.Add(1)), dir: dir, config: rest.CopyConfig(plane.Config), kubelet: &kubelet{dir: dir}}
	n.flags = append([]string{
		"--node-name", n.name, "--kubelet-dir", dir, "--state-dir", n.path("state"), "--limiter-library", n.write("libkerf.so", "release 1"),
		"--health-probe-bind-address=0", "--probe-interval=100ms", "--allocate-timeout=1m",
	}, flags...)
	_, err = client.Nodes().Create(t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: n.name}}, metav1.CreateOptions{})
	require.NoError(t, err)
	_, err = client.Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: n.name}}, metav1.CreateOptions{})
	require.NoError(t, err)
	require.NoError(t, n.kubelet.start())
	t.Cleanup(n.kubelet.stop)
	return n
}

// simulatedNode returns a serving node with two cards of 16 GiB.
func simulatedNode(t *testing.T, flags ...string) *node {
	t.Helper()
	n := newNode(t, append([]string{"--simulated-cards=2xT4"}, flags...)...)
	n.start()
	return n
}

// driverNode returns a node whose plugin is yet to start. With no cards, its driver is not loaded.
func driverNode(t *testing.T, cards []nvml.Card, flags ...string) *node {
	t.Helper()
	driver, err := nvml.Install(t.TempDir())
	require.NoError(t, err)
	if cards != nil {
		require.NoError(t, driver.Set(cards...))
	}
	n := newNode(t, append(flags, "--driver-root", driver.Root)...)
	n.driver = driver
	return n
}

func (n *node) path(name string) string { return filepath.Join(n.dir, name) }

func (n *node) write(name, text string) string {
	require.NoError(n, os.MkdirAll(filepath.Dir(n.path(name)), 0o755))
	require.NoError(n, os.WriteFile(n.path(name), []byte(text), 0o644))
	return n.path(name)
}

func (n *node) configure(yaml string) {
	n.flags = append(n.flags, "--config", n.write("config.yaml", yaml))
}

func (n *node) run(ctx context.Context) error {
	var options deviceplugin.Options
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	options.AddFlags(flags)
	if err := flags.Parse(n.flags); err != nil {
		return err
	}
	return deviceplugin.Run(ctx, n.config, options)
}

func (n *node) launch() {
	n.Helper()
	if n.driver == nil {
		ctx, cancel := context.WithCancel(context.Background())
		var running sync.WaitGroup
		running.Go(func() { assert.NoError(n, n.run(ctx)) })
		n.stopPlugin = func() { cancel(); running.Wait() }
	} else {
		program, err := controlplane.Program("kerf-device-plugin")
		require.NoError(n, err)
		process, err := controlplane.StartProcess(n.path("log"), program, append(slices.Clone(n.flags), "--kubeconfig", plane.Kubeconfig)...)
		require.NoError(n, err)
		n.process, n.stopPlugin = process, process.Kill
		n.Cleanup(func() { n.Log(process.Log()) })
	}
	n.Cleanup(n.stopPlugin)
}

func (n *node) start() {
	n.Helper()
	n.launch()
	n.awaitSlots()
	n.await(func(t *assert.CollectT) { assert.NotEmpty(t, n.cards(t)) })
}

func (n *node) stop() {
	n.Helper()
	n.stopPlugin()
	n.await(func(t *assert.CollectT) { assert.Empty(t, n.slots()) })
}

func (n *node) restartKubelet() {
	n.Helper()
	n.kubelet.stop()
	require.NoError(n, n.kubelet.start())
	n.awaitSlots()
}

func (n *node) await(condition func(*assert.CollectT)) {
	n.Helper()
	require.EventuallyWithT(n.T, condition, 2*time.Minute, 20*time.Millisecond)
}

func (n *node) slots() []string { return n.kubelet.plugin(api.ResourceNumber).healthy }

func (n *node) awaitSlots() {
	n.Helper()
	n.await(func(t *assert.CollectT) { assert.NotEmpty(t, n.slots()) })
}

func (n *node) object(t require.TestingT) *corev1.Node {
	object, err := client.Nodes().Get(n.Context(), n.name, metav1.GetOptions{})
	require.NoError(t, err)
	return object
}

func (n *node) cards(t require.TestingT) []api.Card {
	inventory, err := api.InventoryOf(n.object(t))
	require.NoError(t, err)
	return inventory.Cards
}

func (n *node) patch(patch string, subresources ...string) {
	_, err := client.Nodes().Patch(n.Context(), n.name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}, subresources...)
	require.NoError(n, err)
}

func (n *node) awaitCapacity(slots int, memoryMiB, cores int64) {
	n.Helper()
	n.await(func(t *assert.CollectT) {
		assert.Len(t, n.slots(), slots)
		status := n.object(t).Status
		for _, list := range []corev1.ResourceList{status.Capacity, status.Allocatable} {
			assert.Equal(t, memoryMiB, list.Name(api.ResourceMemory, "").Value())
			assert.Equal(t, cores, list.Name(api.ResourceCores, "").Value())
		}
	})
}

// awaitFaults waits until each card's fault contains its text. An empty text stands for a healthy card.
func (n *node) awaitFaults(faults ...string) {
	n.Helper()
	n.await(func(t *assert.CollectT) {
		cards := n.cards(t)
		require.Len(t, cards, len(faults))
		for i, fault := range faults {
			assert.Equal(t, fault == "", cards[i].Healthy, "card %d: %s", i, cards[i].Fault)
			assert.Contains(t, cards[i].Fault, fault)
		}
	})
}

func (n *node) awaitEvent(reason, message string) {
	n.Helper()
	n.await(func(t *assert.CollectT) {
		events, err := client.Events("").List(n.Context(), metav1.ListOptions{FieldSelector: "involvedObject.name=" + n.name + ",reason=" + reason})
		require.NoError(t, err)
		var messages []string
		for _, event := range events.Items {
			messages = append(messages, event.Message)
		}
		assert.Contains(t, strings.Join(messages, "\n"), message)
	})
}
