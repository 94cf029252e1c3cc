package compat_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/internal/testbed/user"
	"github.com/kerf-sh/kerf/internal/testbed/webhook"
)

const cardMiB = 16384

// A team has a namespace, and a node of the same name with two cards.
type team struct {
	*user.User
	t *testing.T
}

func newTeam(t *testing.T, meta ...metav1.ObjectMeta) team {
	t.Parallel()
	u := user.In(t, cluster, append(meta, metav1.ObjectMeta{GenerateName: "team-"})[0])
	m := team{u, t}
	var inventory api.Inventory
	for i := range 2 {
		inventory.Cards = append(inventory.Cards, api.Card{
			UUID: m.card(i), Index: i, Model: "NVIDIA A100-SXM4-40GB", MemoryMiB: cardMiB, Cores: 100, Slots: 10, Healthy: true,
		})
	}
	capacity := corev1.ResourceList{}
	for name, amount := range map[corev1.ResourceName]int64{"cpu": 64, "pods": 110, api.ResourceNumber: 20, api.ResourceMemory: 2 * cardMiB, api.ResourceCores: 200} {
		capacity[name] = *resource.NewQuantity(amount, resource.DecimalSI)
	}
	require.NoError(t, u.Create(t.Context(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name: u.Namespace, Labels: map[string]string{"team": u.Namespace}, Annotations: map[string]string{api.AnnotationCards: inventory.Encode()},
		},
		Status: corev1.NodeStatus{Capacity: capacity, Allocatable: capacity, Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	}))
	return m
}

func (m team) card(index int) string {
	return fmt.Sprintf("GPU-%s-%d", m.Namespace, index)
}

// pod makes one that can go only to the team's node.
func (m team) pod(metadata, limits, spec string) *corev1.Pod {
	m.t.Helper()
	return m.MakePod(user.Pod(metadata, limits, "nodeSelector: {team: "+m.Namespace+"}, "+spec))
}

// manifests returns the documents of a file, with their pods held to the team's node.
func (m team) manifests(name string) []string {
	text, err := os.ReadFile(filepath.Join("testdata", "manifests", name))
	require.NoError(m.t, err)
	return strings.Split(strings.ReplaceAll(string(text), "\n  containers:", "\n  nodeSelector: {team: "+m.Namespace+"}\n  containers:"), "---\n")
}

func (m team) awaitGrant(name string) (grant api.Grant) {
	m.t.Helper()
	pod := &corev1.Pod{}
	m.Await(name, pod, func(c *assert.CollectT) {
		var err error
		grant, err = api.GrantOf(pod)
		assert.NoError(c, err, "%v", pod.Status.Conditions)
	})
	return grant
}

// awaitReason also waits for the message to have each of the parts, as an earlier one may rest on less than the test has made.
func (m team) awaitReason(name, reason string, parts ...string) {
	m.t.Helper()
	pod := &corev1.Pod{}
	m.Await(name, pod, func(c *assert.CollectT) {
		require.Len(c, pod.Status.Conditions, 1)
		assert.Equal(c, reason, pod.Status.Conditions[0].Reason, pod.Status.Conditions[0].Message)
		for _, part := range parts {
			assert.Contains(c, pod.Status.Conditions[0].Message, part)
		}
	})
}

// awaitStatus waits for a foreign object's status, as Go prints it, to have each of these.
func (m team) awaitStatus(object *unstructured.Unstructured, parts ...string) {
	m.t.Helper()
	m.Await(object.GetName(), object, func(c *assert.CollectT) {
		for _, part := range parts {
			assert.Contains(c, fmt.Sprint(object.Object["status"]), part)
		}
	})
}

// awaitQueueStatus is awaitStatus for Kerf's Queue of the team's name, which shows what the allocator knows of it.
func (m team) awaitQueueStatus(parts ...string) {
	m.t.Helper()
	queue := &unstructured.Unstructured{}
	queue.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Queue"))
	queue.SetName(m.Namespace)
	m.awaitStatus(queue, parts...)
}

func (m team) awaitEvent(about client.Object, text string) {
	m.t.Helper()
	m.Eventually(func(c *assert.CollectT) {
		var events eventsv1.EventList
		require.NoError(c, m.List(m.t.Context(), &events, client.MatchingFields{"regarding.uid": string(about.GetUID())}))
		var notes []string
		for _, event := range events.Items {
			notes = append(notes, event.Note)
		}
		assert.Contains(c, strings.Join(notes, "\n"), text)
	})
}

func (m team) remove(object client.Object) {
	m.t.Helper()
	require.NoError(m.t, m.Delete(m.t.Context(), object, client.GracePeriodSeconds(0)))
}

func (m team) awaitGone(name string, kind client.Object) {
	m.t.Helper()
	m.Eventually(func(c *assert.CollectT) {
		assert.ErrorContains(c, m.Get(m.t.Context(), client.ObjectKey{Namespace: m.Namespace, Name: name}, kind), "not found")
	})
}

// unseen makes a pod that the webhook does not translate, as one made before Kerf came.
func (m team) unseen(metadata, limits, spec string) *corev1.Pod {
	m.t.Helper()
	require.Equal(m.t, webhook.Namespace, m.Namespace, "only Kerf's own pods pass the webhook by")
	return m.MakePod(user.Pod("labels: {app.kubernetes.io/name: kerf}, "+metadata, limits, "nodeSelector: {team: "+m.Namespace+"}, "+spec))
}
