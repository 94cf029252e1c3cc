package chaos

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
	"github.com/kerf-sh/kerf/test/chaos/internal/checker"
)

// patience is how long anything may take. It is no claim about speed: the benchmarks make those.
const patience = 4 * time.Minute

// labelSite is on a site's pods and nodes, and is all that its schedulers are shown. So tests can share an API server.
const labelSite = "chaos.kerf.sh/site"

// A site is one test's cluster: a namespace, some nodes, and a checker that fails the test if it ever saw a fault.
type site struct {
	*checker.History
	t       testing.TB
	name    string
	cluster checker.Cluster
	plane   *controlplane.ControlPlane
	client  kubernetes.Interface
	pods    corev1client.PodInterface
	// planted says that the test has put a bug in the scheduler's way, and so expects violations.
	planted bool
}

type layout struct {
	nodes, cards         int
	cardMemoryMiB, slots int64
	devices              int64
	queues               map[string]checker.Queue
	mig                  bool
}

// cpusPerCard is what a node has for each of its cards.
const cpusPerCard = 4

const labelRack, nodesPerRack = "chaos.kerf.sh/rack", 4

func newSite(t testing.TB, l layout) *site { return newSiteOn(t, sharedPlane(t), l) }

func newSiteOn(t testing.TB, plane *controlplane.ControlPlane, l layout) *site {
	s := &site{t: t, name: "site-" + strings.ToLower(rand.Text()[:6]), plane: plane, client: kubernetes.NewForConfigOrDie(plane.Config)}
	s.pods = s.client.CoreV1().Pods(s.name)
	s.cluster = checker.Cluster{
		Nodes: map[string][]string{}, CardMemoryMiB: cmp.Or(l.cardMemoryMiB, wholeCard), Slots: cmp.Or(l.slots, 10),
		MilliCPU: int64(l.cards) * cpusPerCard * 1000, Queues: l.queues, Racks: map[string]string{}, Devices: l.devices,
		Models: map[string]string{}, InMIGMode: map[string]bool{}, Profiles: profiles(), MaxMoves: maxMoves,
	}
	_, err := s.client.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.name}}, metav1.CreateOptions{})
	require.NoError(t, err)
	for _, class := range priorityClasses() {
		s.insist(func(ctx context.Context) error {
			_, err := s.client.SchedulingV1().PriorityClasses().Create(ctx, class, metav1.CreateOptions{})
			return err
		})
	}
	for i := range l.nodes {
		for card := range l.cards {
			uuid := fmt.Sprintf("GPU-%d-%d", i, card)
			s.cluster.Nodes[s.node(i)], s.cluster.InMIGMode[uuid] = append(s.cluster.Nodes[s.node(i)], uuid), l.mig && inMIGMode(i, card)
		}
		s.cluster.Racks[s.node(i)], s.cluster.Models[s.node(i)] = fmt.Sprint(i/nodesPerRack), []string{"Even", "Odd"}[i%2]
		s.addNode(s.node(i))
	}
	following, stop := context.WithCancel(context.Background())
	t.Cleanup(stop)
	s.History, err = checker.Follow(following, plane.EtcdURL, s.name, checker.New(s.cluster))
	require.NoError(t, err)
	t.Cleanup(func() {
		if assert.NoError(t, s.CatchUp(following)) && !s.planted {
			assert.Empty(t, s.Violations())
		}
	})
	return s
}

func (s *site) node(i int) string { return fmt.Sprint(s.name, "-node-", i) }

// insist repeats a request until it has had its effect, as the API server may be restarting. Any goroutine may call it.
func (s *site) insist(request func(context.Context) error) {
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	for {
		err := request(ctx)
		if err == nil || apierrors.IsAlreadyExists(err) || s.t.Context().Err() != nil {
			return
		}
		if ctx.Err() != nil || apierrors.IsInvalid(err) {
			s.t.Error(err)
			return
		}
		time.Sleep(200 * time.Millisecond)
	}
}

func unlessGone(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func (s *site) addNode(name string) {
	s.insist(func(ctx context.Context) error {
		_, err := s.client.CoreV1().Nodes().Create(ctx, s.newNode(name), metav1.CreateOptions{})
		return err
	})
}

func (s *site) patchNode(name, patch string) {
	s.insist(func(ctx context.Context) error {
		_, err := s.client.CoreV1().Nodes().Patch(ctx, name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
		return unlessGone(err)
	})
}

func (s *site) cordon(node string, on bool) {
	s.patchNode(node, fmt.Sprintf(`{"spec":{"unschedulable":%t}}`, on))
}

func (s *site) create(pods ...*corev1.Pod) {
	for _, pod := range pods {
		pod.Labels[labelSite] = s.name
		s.insist(func(ctx context.Context) error {
			_, err := s.pods.Create(ctx, pod, metav1.CreateOptions{})
			return err
		})
	}
}

// remove deletes pods as their kubelet would, once their containers have ended.
func (s *site) remove(names ...string) {
	for _, name := range names {
		s.insist(func(ctx context.Context) error {
			return unlessGone(s.pods.Delete(ctx, name, *metav1.NewDeleteOptions(0)))
		})
	}
}

func (s *site) finish(name string, phase corev1.PodPhase) {
	s.insist(func(ctx context.Context) error {
		_, err := s.pods.Patch(ctx, name, types.MergePatchType, fmt.Appendf(nil, `{"status":{"phase":%q}}`, phase), metav1.PatchOptions{}, "status")
		return unlessGone(err)
	})
}

// now returns the pods as they are stored at this moment.
func (s *site) now() map[string]checker.Pod {
	s.t.Helper()
	require.NoError(s.t, s.CatchUp(s.t.Context()))
	return s.Pods()
}

// await polls until nothing is missing, and otherwise fails the test with what is.
func (s *site) await(missing func() []string) {
	s.t.Helper()
	require.NoError(s.t, s.CatchUp(s.t.Context()))
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		left := missing()
		if len(left) == 0 {
			return
		}
		if time.Now().After(deadline) {
			s.logPodsInFlux()
			s.t.Fatalf("after %s:\n%s", patience, strings.Join(left[:min(len(left), 20)], "\n"))
		}
	}
}

// logPodsInFlux shows what a failure cannot be understood without: who else waits, and who is leaving.
func (s *site) logPodsInFlux() {
	pods := s.Pods()
	for _, name := range slices.Sorted(maps.Keys(pods)) {
		if p := pods[name]; !p.Running() {
			s.t.Logf("%s in %s, %+v, node %q, terminating %t: %s %s", name, p.Queue, p.Request, p.Node, p.Terminating, p.Reason, p.Message)
		}
	}
}

func (s *site) awaitThat(what string, holds func() bool) {
	s.t.Helper()
	s.await(func() []string {
		if holds() {
			return nil
		}
		return []string{"still waiting until " + what}
	})
}

// awaitPods waits until each of the pods is in the state. One that does not exist is the zero Pod.
func (s *site) awaitPods(state func(checker.Pod) bool, names ...string) {
	s.t.Helper()
	s.await(func() (missing []string) {
		pods := s.Pods()
		for _, name := range slices.Sorted(slices.Values(names)) {
			if !state(pods[name]) {
				missing = append(missing, fmt.Sprintf("%s is still %+v", name, pods[name]))
			}
		}
		return missing
	})
}

func running(p checker.Pod) bool    { return p.Running() }
func toldToWait(p checker.Pod) bool { return p.Waiting() && p.Reason != "" }
func gone(p checker.Pod) bool       { return p.Name == "" }
