package test

import (
	"encoding/json"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/clustertest"
	"github.com/kerf-sh/kerf/cli/internal/overview"
	"github.com/kerf-sh/kerf/cli/internal/top"
	"github.com/kerf-sh/kerf/cli/internal/why"
	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
	"github.com/kerf-sh/kerf/internal/testbed/simcluster"
)

// A scene is a simulated cluster with one card, on which the pods "busy" and "idle" leave 12 GiB free.
type scene struct {
	*simcluster.Cluster
	// kerf knows the monitor's address, and blind does not.
	kerf, blind shell
}

// TestCluster's parts share one cluster, and the last ones break it.
func TestCluster(t *testing.T) {
	c := simcluster.ForTest(t, simcluster.Options{Nodes: []simcluster.Node{{Name: "gpu-1", Cards: "1xA100-40GB"}}})
	s := scene{c, newShell(t, "KUBECONFIG="+c.Kubeconfig, "KERF_MONITOR_URL="+c.MonitorURL), newShell(t, "KUBECONFIG="+c.Kubeconfig)}
	s.submit(t, "busy", "vgpu-memory=16Gi vgpu-cores=50")
	s.submit(t, "idle", "vgpu-memory=12Gi")

	t.Run("TopShowsGrantedBesideUsed", s.topShowsUse)
	t.Run("DoctorFindsAllWell", s.doctorFindsAllWell)
	t.Run("WhysAdviceWorks", s.adviceWorks)
	t.Run("ADrainedCardStaysEmptyBeforeABacklog", s.drainOnAFullCluster)
	t.Run("WithNoMonitorGrantsStillShow", s.withNoMonitor)
	t.Run("WithFewPermissionsOwnPodsStillShow", s.withFewPermissions)
	t.Run("DoctorFindsFaultsOfTheInstall", s.doctorFindsFaults)
	t.Run("DashboardFollowsTheClusterUntilItGoes", s.dashboardFollows)
}

// submit returns the pod once it runs or has been told why not. On simulated cards its name chooses its load.
func (s scene) submit(t *testing.T, name, limits string) *corev1.Pod {
	pods := s.Client.CoreV1().Pods(metav1.NamespaceDefault)
	_, err := pods.Create(t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{"simulated.kerf.sh/load": name}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "any", Resources: corev1.ResourceRequirements{Limits: clustertest.Resources(limits)}}}},
	}, metav1.CreateOptions{})
	require.NoError(t, err)
	_, err = s.Settle(t.Context())
	require.NoError(t, err)
	pod, err := pods.Get(t.Context(), name, metav1.GetOptions{})
	require.NoError(t, err)
	return pod
}

func (s scene) remove(t *testing.T, name string) {
	require.NoError(t, s.Client.CoreV1().Pods(metav1.NamespaceDefault).Delete(t.Context(), name, metav1.DeleteOptions{}))
	_, err := s.Settle(t.Context())
	require.NoError(t, err)
}

func (s scene) topShowsUse(t *testing.T) {
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		pods := decode[top.List[overview.Pod]](c, s.kerf, "top pods --idle")
		require.Len(c, pods.Items, 2)
		idle, busy := pods.Items[0], pods.Items[1]
		require.Equal(c, []string{"idle", "busy"}, []string{idle.Name, busy.Name})
		require.NotNil(c, idle.Used)
		assert.Positive(c, idle.Used.MemoryMiB)
		assert.Greater(c, busy.Used.MemoryMiB, busy.Granted.MemoryMiB/2)
		assert.True(c, pods.Simulated)
	}, patience, pause)
	assert.Regexp(t, `gpu-1 +0 +A100-SXM4-40GB +█+▒+·+ .* 28Gi +40Gi .* busy, idle`, s.kerf.run(t, "top").stdout)
	assert.Contains(t, s.kerf.run(t, "top queues -o yaml").stdout, "name: namespace:default")
	assert.Equal(t, "busy\n:4\n", s.kerf.run(t, "__complete why bu").stdout)
}

func (s scene) adviceWorks(t *testing.T) {
	s.submit(t, "large", "vgpu-memory=20Gi")
	answer := decode[why.Answer](t, s.kerf, "why large")
	assert.Equal(t, api.ReasonUnschedulable, answer.Reason)
	assert.Contains(t, answer.Obstacles, "the most free is 12 GiB, on gpu-1 card 0")
	help := strings.Join(answer.Help, "\n")
	smaller := regexp.MustCompile(`Ask for kerf.sh/vgpu-memory: (\w+)`).FindStringSubmatch(help)
	blocker := regexp.MustCompile(`end default/(\w+),`).FindStringSubmatch(help)
	require.True(t, smaller != nil && blocker != nil, help)

	s.remove(t, "large")
	assert.Equal(t, corev1.PodRunning, s.submit(t, "smaller", "vgpu-memory="+smaller[1]).Status.Phase)
	s.remove(t, "smaller")

	require.Equal(t, "idle", blocker[1])
	s.remove(t, blocker[1])
	s.submit(t, "large", "vgpu-memory=20Gi")
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		assert.Contains(c, s.kerf.run(c, "why large").stdout, "it is Running on gpu-1")
	}, patience, pause)
	s.remove(t, "large")
}

func (s scene) dashboardFollows(t *testing.T) {
	process, err := controlplane.StartCommand(filepath.Join(t.TempDir(), "log"), s.kerf.command("dashboard --address 127.0.0.1:0"))
	require.NoError(t, err)
	defer process.Stop()
	await := func(check func(*assert.CollectT, overview.Overview)) {
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			url := regexp.MustCompile(`is at (\S+) `).FindStringSubmatch(process.Log())
			require.NotNil(c, url, process.Log())
			response, err := http.Get(url[1] + "overview.json")
			require.NoError(c, err)
			defer response.Body.Close()
			var o overview.Overview
			require.NoError(c, json.NewDecoder(response.Body).Decode(&o))
			check(c, o)
		}, patience, pause)
	}
	await(func(c *assert.CollectT, o overview.Overview) {
		assert.Equal(c, 1, o.Totals.Pods)
		assert.NotNil(c, o.Totals.Used)
	})
	require.NoError(t, s.Client.CoreV1().Pods(metav1.NamespaceDefault).Delete(t.Context(), "busy", metav1.DeleteOptions{}))
	await(func(c *assert.CollectT, o overview.Overview) { assert.Zero(c, o.Totals.Pods) })

	s.StopAPIServer()
	await(func(c *assert.CollectT, o overview.Overview) {
		assert.Contains(c, strings.Join(o.Notes, ""), "cannot reach the cluster")
		assert.Contains(c, strings.Join(o.Notes, ""), "until their watch begins again")
		assert.Equal(c, 1, o.Totals.Cards, "the last known state stays")
	})
}
