package integration

import (
	"context"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
)

var (
	plane            *controlplane.ControlPlane
	schedulerProgram string
)

func TestMain(m *testing.M) {
	var err error
	if schedulerProgram, err = controlplane.Program("kerf-scheduler"); err != nil {
		log.Fatal(err)
	}
	if err = v1alpha1.AddToScheme(scheme.Scheme); err != nil {
		log.Fatal(err)
	}
	if plane, err = controlplane.Start(context.Background(), controlplane.Options{}); err != nil {
		log.Fatal(err)
	}
	code := m.Run()
	plane.Stop()
	os.Exit(code)
}

// A cluster is the control plane, emptied after each test, with a scheduler and a namespace of the test's own.
type cluster struct {
	client.Client
	t         *testing.T
	namespace string
	flags     []string
	scheduler *controlplane.Process
	made      []client.Object
}

func newCluster(t *testing.T, flags ...string) *cluster {
	kube, err := client.New(plane.Config, client.Options{})
	require.NoError(t, err)
	c := &cluster{Client: kube, t: t, flags: flags}
	c.namespace = c.newNamespace(nil)
	c.startScheduler()
	t.Cleanup(func() {
		if c.scheduler.Stop(); t.Failed() {
			t.Log(c.scheduler.Log())
		}
		for _, object := range slices.Backward(c.made) {
			_ = kube.Patch(context.Background(), object, mergePatch(`{"metadata":{"finalizers":null}}`)) // It may be gone already.
			assert.NoError(t, client.IgnoreNotFound(kube.Delete(context.Background(), object, client.GracePeriodSeconds(0))))
		}
	})
	return c
}

func (c *cluster) startScheduler() {
	var err error
	c.scheduler, err = plane.Run(schedulerProgram, append([]string{
		"--kubeconfig", plane.Kubeconfig, "--leader-elect=false", "--metrics-bind-address=0", "--health-probe-bind-address=0",
	}, c.flags...)...)
	require.NoError(c.t, err)
}

// restartScheduler crashes it. Its successor reads all that exists before it places a pod.
func (c *cluster) restartScheduler() {
	c.scheduler.Kill()
	c.startScheduler()
}

func (c *cluster) newNamespace(labels map[string]string) string {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-", Labels: labels}}
	require.NoError(c.t, c.Create(c.t.Context(), namespace))
	return namespace.Name
}

func (c *cluster) create(object client.Object) {
	c.t.Helper()
	if namespaced, _ := c.IsObjectNamespaced(object); namespaced && object.GetNamespace() == "" {
		object.SetNamespace(c.namespace)
	}
	require.NoError(c.t, c.Create(c.t.Context(), object))
	c.made = append(c.made, object)
}

func mergePatch(text string) client.Patch {
	return client.RawPatch("application/merge-patch+json", []byte(text))
}

func (c *cluster) patch(object client.Object, text string) {
	c.t.Helper()
	require.NoError(c.t, c.Patch(c.t.Context(), object, mergePatch(text)))
}

func (c *cluster) annotate(object client.Object, key, value string) {
	c.t.Helper()
	c.patch(object, fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, key, value))
}

func (c *cluster) patchStatus(object client.Object, text string) {
	c.t.Helper()
	require.NoError(c.t, c.Status().Patch(c.t.Context(), object, mergePatch(`{"status":`+text+`}`)))
}

// remove finishes a deletion, as a kubelet would.
func (c *cluster) remove(pods ...*corev1.Pod) {
	for _, pod := range pods {
		require.NoError(c.t, client.IgnoreNotFound(c.Delete(c.t.Context(), pod, client.GracePeriodSeconds(0))))
	}
}

// await reads the object again until the check passes.
func (c *cluster) await(object client.Object, check func(assert.TestingT)) {
	c.t.Helper()
	c.eventually(func(t assert.TestingT) {
		if assert.NoError(t, c.Get(c.t.Context(), client.ObjectKeyFromObject(object), object)) {
			check(t)
		}
	})
}

func (c *cluster) eventually(check func(assert.TestingT)) {
	c.t.Helper()
	require.EventuallyWithT(c.t, func(t *assert.CollectT) { check(t) }, 90*time.Second, 20*time.Millisecond)
}

// bound waits for the pod to be bound, and returns its grant.
func (c *cluster) bound(pod *corev1.Pod) api.Grant {
	c.t.Helper()
	c.await(pod, func(t assert.TestingT) {
		assert.NotEmpty(t, pod.Spec.NodeName, "%s: %v", pod.Name, pod.Status.Conditions)
	})
	grant, err := api.GrantOf(pod)
	require.NoError(c.t, err)
	return grant
}

func (c *cluster) allBound(pods []*corev1.Pod) (nodes []string) {
	c.t.Helper()
	for _, pod := range pods {
		nodes = append(nodes, c.bound(pod).Node)
	}
	return nodes
}

// waits waits for the pod's condition to give the reason, and a message that holds the text.
func (c *cluster) waits(pod *corev1.Pod, reason, text string) {
	c.t.Helper()
	c.await(pod, func(t assert.TestingT) {
		if assert.Len(t, pod.Status.Conditions, 1) {
			condition := pod.Status.Conditions[0]
			assert.Equal(t, fmt.Sprint(corev1.PodScheduled, corev1.ConditionFalse, reason), fmt.Sprint(condition.Type, condition.Status, condition.Reason))
			assert.Contains(t, condition.Message, text)
		}
	})
	require.Empty(c.t, pod.Spec.NodeName)
}

// now returns the pods as they stand, less those that are gone.
func (c *cluster) now(pods []*corev1.Pod, matches func(*corev1.Pod) bool) (found []*corev1.Pod) {
	var list corev1.PodList
	assert.NoError(c.t, c.List(c.t.Context(), &list))
	for i := range list.Items {
		pod := &list.Items[i]
		if matches(pod) && slices.ContainsFunc(pods, func(p *corev1.Pod) bool { return p.UID == pod.UID }) {
			found = append(found, pod)
		}
	}
	return found
}

func running(pod *corev1.Pod) bool     { return pod.Spec.NodeName != "" && pod.DeletionTimestamp == nil }
func terminating(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil }

// awaitCount waits until exactly so many of the pods match, and returns those.
func (c *cluster) awaitCount(pods []*corev1.Pod, matches func(*corev1.Pod) bool, n int) (found []*corev1.Pod) {
	c.t.Helper()
	c.eventually(func(t assert.TestingT) {
		found = c.now(pods, matches)
		assert.Equal(t, n, len(found))
	})
	return found
}

func (c *cluster) events(object client.Object) (messages []string) {
	var list corev1.EventList
	assert.NoError(c.t, c.List(c.t.Context(), &list, client.MatchingFields{"involvedObject.uid": string(object.GetUID())}))
	for _, event := range list.Items {
		messages = append(messages, event.Reason+": "+event.Message)
	}
	return messages
}

func (c *cluster) awaitEvent(object client.Object, text string) {
	c.t.Helper()
	c.eventually(func(t assert.TestingT) { assert.Contains(t, strings.Join(c.events(object), "\n"), text) })
}
