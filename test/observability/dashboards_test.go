package observability

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/metrics"
	"github.com/kerf-sh/kerf/internal/testbed/controlplane"
)

func TestEveryPanelShowsSomethingInARealPrometheus(t *testing.T) {
	t.Parallel()
	needs(t, "prometheus")
	plane := controlplane.ForTest(t, controlplane.Options{})
	measured, simulated := newNode(t, plane, 2), newNode(t, plane, 2)
	for i := range simulated.cards {
		simulated.cards[i].UUID += "-simulated"
		measured.cards[i].Temperature, measured.cards[i].PowerMilliwatts = 55, 180000
	}
	simulated.cards[1].Model = "NVIDIA H100 80GB HBM3"
	for _, n := range []*node{measured, simulated} {
		instance, _ := n.cutInTwo(1, "H100-80GB", "2g.20gb")
		n.pod("isolated", holding("main", instance))
	}
	simulated.declareSimulated()
	simulated.pod("notebook", holding("main", simulated.share(0, 8192, 20)))
	measured.process(cgroupOf(measured.pod("greedy", holding("main", measured.share(0, 1024, 10))), "main"), 0, 2048, 30)
	measured.tellDriver()
	measured.becomeReady()
	simulated.becomeReady()

	programs := []server{
		measured.monitor(),
		startMonitor(t, plane, "--simulate", "--node-name="+simulated.name),
		serve(t, program(t, "kerf-scheduler"), "--metrics-bind-address",
			"--kubeconfig="+plane.Kubeconfig, "--leader-elect=false", "--health-probe-bind-address=0"),
	}
	grafana := viewer{t.Context(), queryAPI(t, startPrometheus(t, programs...)), time.Now()}
	// A rate needs a sample from before the work.
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		assert.NotEmpty(t, grafana.series(t, "kerf_scheduler_gang_wait_seconds_count and kerf_scheduler_leader == 1", true))
	}, timeout, tick)
	require.Empty(t, grafana.series(t, "histogram_quantile(0.5, rate(kerf_scheduler_gang_wait_seconds_bucket[5m]))", false), "nothing has waited yet")
	_, err := plane.Kubectl(t.Context(), "", "create", "--namespace="+measured.name, "--validate=false", "--filename=testdata/work.yaml")
	require.NoError(t, err)

	for _, text := range sidecarFiles(render(t), "kerf-system") {
		var board dashboard
		require.NoError(t, json.Unmarshal([]byte(text), &board))
		require.NotEmpty(t, board.Panels)
		require.EventuallyWithT(t, func(t *assert.CollectT) { grafana.checkPanels(t, board) }, timeout, time.Second)
	}

	require.NoError(t, measured.client.CoreV1().Pods(measured.name).Delete(t.Context(), "greedy", *metav1.NewDeleteOptions(0)))
	programs[2].eventually(t, func(t *assert.CollectT, p page) { assert.NotEmpty(t, p.by(metrics.PodEnd.Name)) })

	var pages []string
	for _, each := range programs {
		page, err := each.get("/metrics")
		require.NoError(t, err)
		promtool(t, page, "check", "metrics")
		pages = append(pages, page)
	}
	for _, definition := range metrics.All() {
		heading := fmt.Sprintf("# TYPE %s %s\n", definition.Name, definition.Type)
		assert.True(t, strings.Contains(strings.Join(pages, ""), heading), "no program exports %s", definition.Name)
	}
}

func (n *node) becomeReady() {
	object, err := n.client.CoreV1().Nodes().Get(n.t.Context(), n.name, metav1.GetOptions{})
	require.NoError(n.t, err)
	each := func(amount int) resource.Quantity {
		return *resource.NewQuantity(int64(amount*len(n.cards)), resource.DecimalSI)
	}
	object.Status.Capacity = corev1.ResourceList{
		corev1.ResourceCPU: each(8), corev1.ResourceMemory: each(64 * gib), corev1.ResourcePods: each(50),
		api.ResourceNumber: each(10), api.ResourceMemory: each(cardMiB), api.ResourceCores: each(100),
	}
	object.Status.Allocatable = object.Status.Capacity
	object.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	_, err = n.client.CoreV1().Nodes().UpdateStatus(n.t.Context(), object, metav1.UpdateOptions{})
	require.NoError(n.t, err)
}
