package observability

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
)

func (n *node) apply(manifest string, args ...any) error {
	_, err := n.plane.Kubectl(n.t.Context(), fmt.Sprintf(manifest, args...), "apply", "--server-side", "--filename=-")
	return err
}

func (n *node) setIdle(idle string) error {
	return n.apply(`{"apiVersion": "kerf.sh/v1alpha1", "kind": "Queue", "metadata": {"name": %q}, "spec": {"reclaimable": false, "idle": %s}}`, n.queue, idle)
}

func (n *node) awaitPod(name, what string, holds func(*corev1.Pod) bool) {
	n.t.Helper()
	require.Eventually(n.t, func() bool {
		pod, err := n.client.CoreV1().Pods(n.name).Get(n.t.Context(), name, metav1.GetOptions{})
		return err == nil && holds(pod)
	}, timeout, tick, "%s %s", name, what)
}

func (n *node) awaitEvents(pod string, reasons ...string) {
	n.t.Helper()
	require.EventuallyWithT(n.t, func(t *assert.CollectT) {
		events, err := n.client.CoreV1().Events(n.name).List(n.t.Context(), metav1.ListOptions{FieldSelector: "involvedObject.name=" + pod})
		require.NoError(t, err)
		var found []string
		for _, event := range events.Items {
			found = append(found, event.Reason)
		}
		assert.ElementsMatch(t, reasons, found)
	}, timeout, tick)
}

func yields(pod *corev1.Pod) bool {
	return api.IdleCondition(pod) != nil && api.IdleCondition(pod).Reason == "Yield"
}
func untouched(pod *corev1.Pod) bool { return api.IdleCondition(pod) == nil && !evicted(pod) }
func evicted(pod *corev1.Pod) bool   { return pod.DeletionTimestamp != nil }

func TestAnIdlePodGivesWayOnlyWhileItsOwnNodesMonitorMeasuresIt(t *testing.T) {
	t.Parallel()
	n := newNode(t, sharedPlane(t), 2)
	n.queue = n.name
	n.becomeReady()
	for idle, refusal := range map[string]string{
		`{"action": "Evict"}`: "afterSeconds: Required", `{"afterSeconds": 0}`: "greater than or equal to 1", `{"afterSeconds": 1, "action": "evict"}`: `"Warn", "Yield", "Evict"`,
	} {
		require.ErrorContains(t, n.setIdle(idle), refusal)
	}
	require.NoError(t, n.setIdle(`{"afterSeconds": 2, "action": "Yield"}`))
	n.process(cgroupOf(n.pod("lazy", holding("main", n.share(0, cardMiB, 100))), "main"), 0, 1024, 0)
	busy := n.pod("busy", holding("main", n.share(1, cardMiB, 100)))
	n.process(cgroupOf(busy, "main"), 1, 1024, 50)
	n.tellDriver()
	// Neither what a pod says of itself counts, nor what another node says of it.
	n.setStatus("busy", func(pod *corev1.Pod) {
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: api.ConditionIdle, Status: corev1.ConditionTrue, Reason: "Yield"})
	})
	require.NoError(t, n.apply(`{"apiVersion": "kerf.sh/v1alpha1", "kind": "IdleReport", "metadata": {"name": "%s-other"},
		"measuredAt": %q, "validSeconds": 3600, "pods": [{"uid": %q, "seconds": 99}]}`, n.name, time.Now().UTC().Format(metav1.RFC3339Micro), busy.UID))

	scheduler := serve(t, program(t, "kerf-scheduler"), "--metrics-bind-address", "--kubeconfig="+n.plane.Kubeconfig, "--leader-elect=false", "--health-probe-bind-address=0")
	monitor := n.monitor("--idle-report-interval=2s")
	n.awaitPod("lazy", "yields", yields)
	n.awaitEvents("lazy", api.ReasonIdleSoon, api.ReasonIdle)
	scheduler.eventually(t, func(t *assert.CollectT, p page) {
		assert.Equal(t, figures{"soon": 0, "idle": 1}, p.by("kerf_scheduler_idle_pods", "stage"))
	})

	monitor.Kill()
	n.awaitPod("lazy", "is no longer idle once its report has expired", untouched)
	require.NoError(t, n.apply(`{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "waiter", "namespace": %q}, "spec": {"schedulerName": "kerf",
		"containers": [{"name": "main", "image": "any", "resources": {"limits": {"kerf.sh/vgpu-number": 1, "kerf.sh/vgpu-memory": 4096}}}]}}`, n.name))
	n.awaitPod("waiter", "waits", func(pod *corev1.Pod) bool {
		return len(pod.Status.Conditions) > 0 && pod.Status.Conditions[0].Reason == api.ReasonUnschedulable
	})

	monitor = n.monitor("--idle-report-interval=2s")
	n.awaitEvents("lazy", api.ReasonIdleSoon, api.ReasonIdle, api.ReasonEvictedAsIdle)
	require.NoError(t, n.client.CoreV1().Pods(n.name).Delete(t.Context(), "lazy", *metav1.NewDeleteOptions(0)))
	n.awaitPod("waiter", "is bound", func(pod *corev1.Pod) bool { return pod.Spec.NodeName == n.name })
	n.awaitPod("busy", "was never idle", untouched)
	n.awaitEvents("busy")

	require.NoError(t, n.setIdle(`{"afterSeconds": 2, "action": "Evict"}`))
	n.cards[1].Utilization, n.cards[1].Processes[0].Utilization = 0, 0
	n.tellDriver()
	n.awaitPod("busy", "is evicted once it stops working", evicted)
	scheduler.eventually(t, func(t *assert.CollectT, p page) {
		assert.Subset(t, p.by("kerf_scheduler_evictions_total", "cause"), figures{"yield": 1, "idle": 1, "reclaim": 0})
	})

	monitor.Stop()
	reports, err := n.plane.Kubectl(t.Context(), "", "get", "idlereports", "--output=name")
	require.NoError(t, err)
	assert.NotContains(t, strings.Fields(reports), "idlereport.kerf.sh/"+n.name, "a monitor that stops withdraws its report")
}
