//go:build e2e

package autoscaling

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
	"github.com/kerf-sh/kerf/internal/testbed/simcluster"
	"github.com/kerf-sh/kerf/internal/testbed/user"
	"github.com/kerf-sh/kerf/internal/testbed/webhook"
)

var onlyGets = flag.Bool("obtain", false, "get the programs and end, since the tests have no network")

func TestMain(m *testing.M) {
	if flag.Parse(); *onlyGets {
		for _, each := range []autoscaler{karpenter{}, clusterAutoscaler{}} {
			if _, err := each.obtain(); err != nil {
				log.Fatal(err)
			}
		}
		return
	}
	// Karpenter listens on every address.
	if os.Getenv("KERF_E2E_ISOLATED") == "" {
		log.Fatal("these tests need namespaces of their own: run `make test-ecosystem`")
	}
	if output, err := exec.Command("ip", "link", "set", "lo", "up").CombinedOutput(); err != nil {
		log.Fatalf("%v: %s", err, output)
	}
	m.Run()
}

// A machine is a type of node in the simulated cloud. By its total, the cheaper would do for every pod of the tests.
type machine struct{ name, price, simulated, cards string }

func machines() []machine {
	return []machine{{"t4", "2", "4xT4", "4xTesla T4:16Gi"}, {"a100", "5", "2xA100-40GB", "2xNVIDIA A100-SXM4-40GB:40Gi"}}
}

// A site is a cluster with no node at first, whose scheduler has the chart's rights and no more.
type site struct {
	*user.User
	t          *testing.T
	cluster    *simcluster.Cluster
	flags      []string
	autoscaler *controlplane.Process

	mutex sync.Mutex
	// bought holds the type of every node that there has ever been.
	bought map[string]string
}

func newSite(t *testing.T) *site {
	cluster := simcluster.ForTest(t, simcluster.Options{ControllerManager: true})
	s := &site{User: user.New(t, cluster.Config), t: t, cluster: cluster, bought: map[string]string{}}
	objects, err := webhook.Render(t.Context(), "autoscaling.enabled=true")
	require.NoError(t, err)
	for _, object := range objects {
		if name := object.GetName(); name == "kerf-autoscaling" || name == "kerf-stand-in" {
			require.NoError(t, s.Create(t.Context(), object))
		}
	}
	config, err := clientcmd.LoadFromFile(cluster.Kubeconfig)
	require.NoError(t, err)
	for _, identity := range config.AuthInfos {
		identity.Impersonate = webhook.SchedulerUser
	}
	path := filepath.Join(cluster.Dir, "scheduler.kubeconfig")
	require.NoError(t, clientcmd.WriteToFile(*config, path))
	s.flags = []string{"--kubeconfig=" + path, "--stand-in-template=" + webhook.Namespace + "/kerf-stand-in"}
	require.NoError(t, cluster.RestartScheduler(t.Context(), s.flags...))

	var cloud sync.WaitGroup
	cloud.Go(s.bootMachines)
	t.Cleanup(func() {
		if cloud.Wait(); s.autoscaler != nil {
			s.autoscaler.Kill()
		}
		if t.Failed() {
			state, _ := cluster.Kubectl(context.Background(), "", "get", "nodes,pods,events", "--all-namespaces")
			t.Log(tail(cluster.Scheduler.Log()), tail(s.autoscaler.Log()), tail(state))
		}
	})
	return s
}

func tail(text string) string { return "\n" + text[max(len(text)-8000, 0):] }

// bootTime parts the boots, so that a gang's nodes come one by one, and the autoscaler sees each without its cards.
const bootTime = 5 * time.Second

// bootMachines gives each node that the provider makes a kubelet and a device plugin, until the test ends.
func (s *site) bootMachines() {
	running, nextBoot := map[string]bool{}, time.Time{}
	wait.UntilWithContext(s.t.Context(), func(ctx context.Context) {
		nodes, err := s.cluster.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
		if err != nil {
			return
		}
		for name := range running {
			if !slices.ContainsFunc(nodes.Items, func(node corev1.Node) bool { return node.Name == name }) {
				s.cluster.StopNode(name)
				delete(running, name)
			}
		}
		for _, node := range nodes.Items {
			kind := node.Labels[corev1.LabelInstanceTypeStable]
			switch {
			case s.record(node.Name, kind):
				// The providers write the capacity that they were told. A real node has none until the plugin runs.
				const none = `{"kerf.sh/vgpu-number": null, "kerf.sh/vgpu-memory": null, "kerf.sh/vgpu-cores": null}`
				_, err = s.cluster.Client.CoreV1().Nodes().Patch(ctx, node.Name, types.MergePatchType,
					[]byte(`{"status": {"capacity": `+none+`, "allocatable": `+none+`}}`), metav1.PatchOptions{}, "status")
				nextBoot = time.Now().Add(bootTime)
			case !running[node.Name] && time.Now().After(nextBoot):
				cards := machines()[slices.IndexFunc(machines(), func(m machine) bool { return m.name == kind })].simulated
				err = s.cluster.StartNode(ctx, simcluster.Node{Name: node.Name, Cards: cards, Registered: true})
				running[node.Name], nextBoot = err == nil, time.Now().Add(bootTime)
			}
			if !errors.Is(err, context.Canceled) {
				assert.NoError(s.t, err, "node %s did not last until it had booted", node.Name)
			}
		}
	}, 250*time.Millisecond)
}

func (s *site) record(node, kind string) (isNew bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	isNew, s.bought[node] = s.bought[node] == "", kind
	return isNew
}

// purchases lists the types of all the nodes so far, in alphabetical order.
func (s *site) purchases() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return strings.Join(slices.Sorted(maps.Values(s.bought)), " ")
}

// kerf returns what the command prints, whatever its exit status.
func (s *site) kerf(args ...string) string {
	program, err := controlplane.Program("kerf")
	require.NoError(s.t, err)
	output, _ := exec.Command(program, append(args, "--kubeconfig="+s.cluster.Kubeconfig)...).CombinedOutput()
	return string(output)
}

func (s *site) describe(m machine, autoscaler string) string {
	return s.kerf("node-type", m.name, "--for", autoscaler, "--cards", m.cards, "--allocatable", "cpu=60,memory=500Gi", "--price", m.price, "--taints", "nvidia.com/gpu:NoSchedule")
}

func (s *site) kubectl(stdin string, args ...string) {
	s.t.Helper()
	_, err := s.cluster.Kubectl(s.t.Context(), stdin, args...)
	require.NoError(s.t, err)
}

func (s *site) apply(manifests string) {
	s.t.Helper()
	s.kubectl(manifests, "apply", "--filename=-")
}

// deploy takes the insides of YAML's braces.
func (s *site) deploy(name string, replicas int, labels, annotations, limits string) {
	s.t.Helper()
	s.apply(fmt.Sprintf(`---
{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: %s, name: %s}, spec: {replicas: %d, selector: {matchLabels: {app: %[2]s}},
 template: {metadata: {labels: {app: %[2]s, %[4]s}, annotations: {%s}}, spec: %s}}}`, s.Namespace, name, replicas, labels, annotations, user.PodSpec(limits, "")))
}

// eventually allows for an autoscaler's pauses.
func (s *site) eventually(check func(*assert.CollectT)) {
	s.t.Helper()
	require.EventuallyWithT(s.t, check, 4*time.Minute, 500*time.Millisecond)
}

type counts = map[string]int

// await waits until there are nodes of these types, no stand-in, and so many pods that run or wait for each reason.
// It returns the names of those that run.
func (s *site) await(nodeTypes string, pods counts) (running []string) {
	s.t.Helper()
	s.eventually(func(c *assert.CollectT) {
		var nodes corev1.NodeList
		var all, standIns corev1.PodList
		ctx := s.t.Context()
		require.NoError(c, errors.Join(s.List(ctx, &nodes), s.List(ctx, &all, client.InNamespace(s.Namespace)), s.List(ctx, &standIns, client.InNamespace(webhook.Namespace))))
		var kinds []string
		for _, node := range nodes.Items {
			kinds = append(kinds, node.Labels[corev1.LabelInstanceTypeStable])
		}
		states := counts{}
		running = nil
		for _, pod := range all.Items {
			if state := string(pod.Status.Phase); pod.Spec.NodeName == "" && len(pod.Status.Conditions) > 0 {
				states[pod.Status.Conditions[0].Reason]++
			} else if states[state]++; pod.Status.Phase == corev1.PodRunning {
				running = append(running, pod.Name)
			}
		}
		slices.Sort(kinds)
		assert.Equal(c, nodeTypes, strings.Join(kinds, " "))
		assert.Equal(c, pods, states)
		assert.Zero(c, len(standIns.Items), "stand-ins")
	})
	return running
}
