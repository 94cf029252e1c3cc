//go:build e2e

package e2e

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/retry"

	"github.com/kerf-sh/kerf/api"
)

// patience bounds every wait. It is far above what any needs, so that a loaded machine fails no test.
const patience = 5 * time.Minute

func eventually(t *testing.T, check func(*assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, patience, 250*time.Millisecond)
}

// A space is one test's namespace.
type space struct {
	t    *testing.T
	name string
	pods typedcorev1.PodInterface
}

// newSpace waits for Kerf, and makes a namespace whose pods are gone by the end of the test.
func newSpace(t *testing.T) space {
	t.Helper()
	awaitKerf(t)
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	namespace, err := client.CoreV1().Namespaces().Create(t.Context(), namespace, metav1.CreateOptions{})
	require.NoError(t, err)
	s := space{t, namespace.Name, client.CoreV1().Pods(namespace.Name)}
	eventually(t, func(c *assert.CollectT) {
		_, err := client.CoreV1().ServiceAccounts(s.name).Get(t.Context(), "default", metav1.GetOptions{})
		require.NoError(c, err)
	})
	t.Cleanup(s.empty)
	return s
}

func (s space) empty() {
	ctx := context.Background()
	if s.t.Failed() {
		saveLogs(s.t.Name(), "/var/log/pods/*")
		for _, pod := range s.list(s.t) {
			s.t.Log(describe(&pod))
		}
	}
	require.NoError(s.t, client.AppsV1().ReplicaSets(s.name).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}))
	eventually(s.t, func(c *assert.CollectT) {
		require.NoError(c, s.pods.DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}))
		require.Zero(c, len(s.list(c)), "pods left")
	})
}

func (s space) create(pods ...*corev1.Pod) {
	s.t.Helper()
	for _, pod := range pods {
		require.NoError(s.t, s.submit(pod), pod.Name)
	}
}

// submit returns admission's verdict on the pod. As a controller would, it tries again while the Service
// still leads to a scheduler that an earlier step has killed.
func (s space) submit(pod *corev1.Pod) error {
	unreachable := func(err error) bool { return strings.Contains(err.Error(), "failed calling webhook") }
	return retry.OnError(wait.Backoff{Duration: time.Second, Steps: 60}, unreachable, func() error {
		_, err := s.pods.Create(s.t.Context(), pod, metav1.CreateOptions{})
		return err
	})
}

// start creates pods, and returns them once each of their containers sees its own share.
func (s space) start(pods ...*corev1.Pod) []*corev1.Pod {
	s.t.Helper()
	s.create(pods...)
	started := make([]*corev1.Pod, len(pods))
	for i, pod := range pods {
		started[i] = s.awaitOwnGrant(pod.Name)
	}
	return started
}

func (s space) get(t require.TestingT, name string) *corev1.Pod {
	pod, err := s.pods.Get(context.Background(), name, metav1.GetOptions{})
	require.NoError(t, err)
	return pod
}

func (s space) list(t require.TestingT) []corev1.Pod {
	list, err := s.pods.List(context.Background(), metav1.ListOptions{})
	require.NoError(t, err)
	return list.Items
}

// remove deletes a pod and waits until it is gone.
func (s space) remove(name string) {
	s.t.Helper()
	require.NoError(s.t, s.pods.Delete(s.t.Context(), name, metav1.DeleteOptions{}))
	eventually(s.t, func(c *assert.CollectT) {
		_, err := s.pods.Get(s.t.Context(), name, metav1.GetOptions{})
		require.ErrorContains(c, err, "not found")
	})
}

// await returns the pod once it is in the phase. A pod that ends in another fails the test at once.
func (s space) await(name string, phase corev1.PodPhase) (pod *corev1.Pod) {
	s.t.Helper()
	eventually(s.t, func(c *assert.CollectT) {
		pod = s.get(c, name)
		require.True(c, pod.Status.Phase == phase || api.Finished(pod), describe(pod))
	})
	require.Equal(s.t, phase, pod.Status.Phase, describe(pod))
	return pod
}

// awaitWaiting waits until the scheduler gives the cause as the reason why the pod is not placed.
func (s space) awaitWaiting(name, cause string) {
	s.t.Helper()
	eventually(s.t, func(c *assert.CollectT) {
		pod := s.get(c, name)
		require.Empty(c, pod.Spec.NodeName)
		require.Contains(c, strings.ToLower(describe(pod)), strings.ToLower(cause))
	})
}

func describe(pod *corev1.Pod) string {
	words := []string{pod.Name, "is", string(pod.Status.Phase), pod.Status.Reason, pod.Status.Message}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled {
			words = append(words, condition.Message)
		}
	}
	for _, status := range statuses(pod) {
		if waiting := status.State.Waiting; waiting != nil {
			words = append(words, status.Name, waiting.Reason, waiting.Message)
		}
	}
	return strings.Join(words, " ")
}
