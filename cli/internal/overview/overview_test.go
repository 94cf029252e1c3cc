package overview_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/cli/internal/clustertest"
	"github.com/kerf-sh/kerf/cli/internal/overview"
)

const gib = clustertest.GiB

func amount(memoryGiB, cores int64) overview.Amount {
	return overview.Amount{MemoryMiB: memoryGiB * gib, Cores: cores}
}

func TestGrantsAndUseAddUpByCardPodAndCluster(t *testing.T) {
	c := clustertest.New()
	c.Node("n", 40, 40, 40)
	c.Pod("wide", "vgpu-memory=10Gi vgpu-cores=30 vgpu-number=2").On("n", 0, 1).Using(4*gib, 10)
	c.Pod("silent", "vgpu-memory=20Gi").On("n", 0)
	o := overview.Of(c.Snapshot())

	card := o.Nodes[0].Cards[0]
	assert.Equal(t, overview.Holding{Granted: amount(30, 30), Used: new(amount(4, 10))}, card.Holding)
	assert.EqualValues(t, 2, card.SlotsTaken)
	silent, wide := o.Pods[0], o.Pods[1]
	assert.Equal(t, overview.Holding{Granted: amount(20, 60), Used: new(amount(8, 20))}, wide.Holding)
	assert.Equal(t, []string{"0", "1"}, wide.Cards)
	assert.Equal(t, []*overview.Pod{silent, wide}, o.Idlest)
	assert.Equal(t, overview.Totals{
		Capacity: amount(120, 300), Holding: overview.Holding{Granted: amount(40, 60), Used: new(amount(8, 20))},
		Idle: amount(32, 40), Cards: 3, Empty: 1, Pods: 2,
	}, o.Totals)
}

func TestWhatWasNotMeasuredIsNotIdle(t *testing.T) {
	c := clustertest.New()
	c.Node("unmonitored", 40)
	c.Node("unreadable", 40)
	c.Node("starting", 40)
	c.Pod("a", "vgpu-memory=8Gi").On("unmonitored", 0)
	c.Pod("b", "vgpu-memory=8Gi").On("unreadable", 0)
	c.Pod("c", "vgpu-memory=8Gi").On("starting", 0).Status.Phase = corev1.PodPending
	snapshot := c.Snapshot()
	delete(snapshot.Usage, "unmonitored")
	snapshot.Usage["unreadable"].Cards[0].Error = "GPU is lost"
	o := overview.Of(snapshot)

	assert.Nil(t, o.Pods[0].Used)
	assert.Nil(t, o.Pods[1].Used)
	assert.Empty(t, o.Idlest)
	assert.Equal(t, "GPU is lost", o.Nodes[2].Cards[0].Unreadable)
}

func TestOnlyLiveValidGrantsCount(t *testing.T) {
	c := clustertest.New()
	c.Node("n", 40)
	c.Pod("done", "vgpu-memory=8Gi").On("n", 0).Status.Phase = corev1.PodSucceeded
	c.Pod("copied", "vgpu-memory=8Gi").On("n", 0).UID = "another"
	c.Pod("leaving", "vgpu-memory=2Gi").On("n", 0).DeletionTimestamp = new(metav1.Now())
	assert.Equal(t, amount(2, 0), overview.Of(c.Snapshot()).Totals.Granted)
}

func TestAnInitContainerIsChargedInTurn(t *testing.T) {
	c := clustertest.New()
	c.Node("n", 40)
	pod := c.Pod("p", "vgpu-memory=4Gi")
	pod.Spec.InitContainers = []corev1.Container{{Name: "init", Resources: corev1.ResourceRequirements{Limits: clustertest.Resources("vgpu-memory=6Gi")}}}
	pod.On("n", 0)
	assert.Equal(t, amount(6, 0), overview.Of(c.Snapshot()).Totals.Granted)
}

func TestAPodTakenOverFromVolcanoIsATenant(t *testing.T) {
	c := clustertest.New()
	c.Node("n", 40)
	pod := c.Pod("old", "").Annotate("volcano.sh/vgpu-ids-new", clustertest.UUID("n", 0)+",NVIDIA,3072,20:")
	pod.Spec.NodeName, pod.Spec.Containers[0].Resources.Limits = "n", clustertest.Resources("cpu=1")
	pod.Spec.Containers[0].Resources.Limits["volcano.sh/vgpu-number"] = *pod.Spec.Containers[0].Resources.Limits.Cpu()
	assert.Equal(t, amount(3, 20), overview.Of(c.Snapshot()).Nodes[0].Cards[0].Granted)

	plugin := c.Pod("plugin", "").Label("app.kubernetes.io/name", "kerf").Label("app.kubernetes.io/component", "device-plugin")
	plugin.Spec.NodeName, plugin.Spec.Containers[0].Args = "n", []string{"--compat=volcano", "--compat-volcano-memory-factor=10"}
	assert.Equal(t, amount(30, 20), overview.Of(c.Snapshot()).Nodes[0].Cards[0].Granted)
}

func TestUseWithNoGrantShowsOnTheCard(t *testing.T) {
	c := clustertest.New()
	c.Node("n", 40)
	c.Pod("trespasser", "").On("n", 0).Using(5*gib, 0)
	tenants := overview.Of(c.Snapshot()).Nodes[0].Cards[0].Tenants
	require.Len(t, tenants, 1)
	assert.Equal(t, overview.Holding{Used: new(amount(5, 0))}, tenants[0].Holding)
}

func TestOneBadInventoryHidesNoOtherNode(t *testing.T) {
	c := clustertest.New()
	c.Node("bad").Annotations[api.AnnotationCards] = `{"version":7}`
	c.Node("good", 40)
	o := overview.Of(c.Snapshot())
	assert.Contains(t, o.Nodes[0].Trouble, "unknown version 7")
	assert.Equal(t, 1, o.Totals.Cards)
}

func TestQueuesFormATreeThatSurvivesCycles(t *testing.T) {
	c := clustertest.New()
	c.Node("n", 40)
	c.Queue("research", "").Spec.Weight = 3
	c.Queue("audio", "research")
	c.Queue("x", "y")
	c.Queue("y", "x")
	c.Pod("a", "vgpu-memory=4Gi").Label(api.LabelQueue, "audio").On("n", 0)
	c.Pod("b", "vgpu-memory=2Gi").Label(api.LabelQueue, "x").On("n", 0)
	c.Pod("c", "vgpu-memory=10Gi cpu=32").On("n", 0)
	c.Pod("d", "").Label(api.LabelQueue, "typo")

	type row struct {
		name               string
		depth              int
		memoryGiB, waiting int64
	}
	var rows []row
	queues := overview.Of(c.Snapshot()).Queues
	for _, queue := range queues {
		rows = append(rows, row{queue.Name, queue.Depth, queue.Granted.MemoryMiB / gib, int64(queue.Waiting)})
	}
	assert.Equal(t, []row{{"research", 0, 4, 0}, {"audio", 1, 4, 0}, {"typo", 0, 0, 1}, {"x", 0, 2, 0}, {"y", 1, 2, 0}, {"namespace:team", 0, 10, 0}}, rows)
	assert.Equal(t, "there is no such Queue", queues[2].Message)
	assert.EqualValues(t, 50, queues[5].SharePercent, "its dominant resource is CPU")
	assert.EqualValues(t, 25, queues[5].FairSharePercent, "weight 1 against 3")
}

func TestAQueuesStatusStandsInForPodsThatCannotBeListed(t *testing.T) {
	c := clustertest.New()
	c.Queue("q", "").Status = v1alpha1.QueueStatus{Granted: clustertest.Resources("vgpu-memory=12Gi vgpu-cores=50"), Placed: 3}
	snapshot := c.Snapshot()
	snapshot.Gaps = []cluster.Gap{{Part: cluster.Pods}}
	queue := overview.Of(snapshot).Queues[0]
	assert.Equal(t, amount(12, 50), queue.Granted)
	assert.Equal(t, 3, queue.Placed)
}

func TestAGroupWaitsAsOneAndTheLongestWaitIsFirst(t *testing.T) {
	c := clustertest.New()
	c.Group("gang", 3).Spec.Queue = "vision"
	c.Pod("alone", "vgpu-number=2").Told(api.ReasonUnschedulable, "no room")
	c.Pod("m0", "vgpu-memory=4Gi").Label(api.LabelPodGroup, "gang").Label(api.LabelQueue, "ignored")
	c.Pod("m1", "vgpu-memory=4Gi").Label(api.LabelPodGroup, "gang").CreationTimestamp = metav1.NewTime(time.Now().Add(-time.Hour))
	c.Pod("not-ours", "").Spec.SchedulerName = corev1.DefaultSchedulerName
	waits := overview.Of(c.Snapshot()).Waiting

	require.Len(t, waits, 2)
	assert.Equal(t, overview.Wait{
		Namespace: "team", Name: "gang", Group: true, Queue: "vision", Waiting: 2, Members: []string{"m1", "m0"}, MinMember: 3, Needs: "4 GiB of GPU memory on one card", Since: waits[0].Since,
	}, *waits[0])
	assert.Equal(t, []string{"2 whole cards", "no room", "namespace:team"}, []string{waits[1].Needs, waits[1].Message, waits[1].Queue})
}

// BenchmarkOverview is one refresh of the dashboard, for 1,000 nodes, 8,000 cards and 33,000 pods.
func BenchmarkOverview(b *testing.B) {
	snapshot := clustertest.Large(1000).Snapshot()
	var body []byte
	for b.Loop() {
		var err error
		body, err = json.Marshal(overview.Of(snapshot))
		require.NoError(b, err)
	}
	b.ReportMetric(float64(len(body))/api.MiB, "MiB")
}
