package dashboard_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/cli/internal/clustertest"
	"github.com/kerf-sh/kerf/cli/internal/why"
)

const gib = clustertest.GiB

func (b browser) marksWhatIsStale(t *testing.T) {
	source, replace := changing(small())
	var frozen sync.RWMutex
	snapshot := source.Snapshot
	source.Snapshot = func() *cluster.Snapshot {
		frozen.RLock()
		defer frozen.RUnlock()
		return snapshot()
	}
	p := b.open(t, serve(t, source))

	frozen.Lock()
	thaw := sync.OnceFunc(frozen.Unlock)
	defer thaw()
	p.awaitText("#notes", "has not answered since")
	assert.Equal(t, []string{"Stale"}, p.texts("#live.off"))
	assert.Len(t, p.texts(".share"), 2, "the last picture stays")

	cutOff := small()
	cutOff.Snapshot().Gaps = []cluster.Gap{{Part: cluster.Freshness, Message: "the cluster is not answering"}}
	replace(cutOff)
	thaw()
	p.awaitText("#notes", "the cluster is not answering")
	p.click(".card a")
	assert.Equal(t, []string{"Stale", "Stale"}, p.texts("#live.off, #detail .pill"))

	replace(small())
	p.await(`document.querySelector("#live.on")`)
}

func (b browser) marksPartialSums(t *testing.T) {
	c := clustertest.New()
	c.Queue("busy", "")
	for _, node := range []string{"answers", "omitted", "unreadable"} {
		c.Node(node, 40, 40)
		c.Pod(node, "vgpu-memory=20Gi vgpu-number=2").Label(api.LabelQueue, "busy").On(node, 0, 1).Using(5*gib, 50)
	}
	delete(c.Snapshot().Usage, "omitted")
	c.Snapshot().Usage["unreadable"].Cards[1].Error = "GPU is lost"
	p := b.open(t, serve(t, fixed(c)))
	assert.Equal(t, []string{"at least 15 GiBused", "at least 25%used", "at least 45 GiB"}, p.texts(".tile strong")[:3])
	assert.Contains(t, p.text(".tile"), "partial: 3 cards not measured")
	assert.Contains(t, p.text("#notes"), "omitted")
	assert.Contains(t, p.text(".queue"), "at least 15 GiB used, 120 GiB granted")
	assert.Equal(t, []string{
		"10 GiB used of 40 GiB granted, of 80 GiB", "40 GiB granted, of 80 GiB", "at least 5 GiB used of 40 GiB granted, of 80 GiB",
	}, p.texts(".node header .end"))
	assert.Equal(t, []string{"omitted", "omitted", "unreadable"}, p.texts(".share.unknown"))
}

func (b browser) claimsNothingUnread(t *testing.T) {
	c := small()
	c.Snapshot().Namespace, c.Snapshot().Usage = "team", nil
	c.Snapshot().Gaps = []cluster.Gap{{Part: cluster.Pods, Except: "team"}, {Part: cluster.Groups}, {Part: cluster.Evictions}}
	p := b.open(t, serve(t, fixed(c)))
	assert.Empty(t, p.texts(".tile, .card"))
	assert.Equal(t, "2 pods in namespace team", p.text("#waiting-count"))
	for _, selector := range []string{"#nothing", "#queues", "#idlest", "#evictions"} {
		assert.Contains(t, p.text(selector), "not known", selector)
	}
	assert.Equal(t, []string{"team/notebook", "team/trainer"}, p.texts("#others b"), "its own pods still show")
	p.click(".wait a")
	p.awaitText("#detail", "Pod team/m0 has waited")
}

func (b browser) claimsNoUse(t *testing.T) {
	c := small()
	clear(c.Snapshot().Usage)
	p := b.open(t, serve(t, fixed(c)))
	assert.Len(t, p.texts(".share"), 2)
	assert.NotContains(t, p.text(".tile, .node, .queue"), "used")

	p = b.open(t, serve(t, fixed(clustertest.New())))
	assert.Contains(t, p.text("#nothing:not([hidden])"), "kerf doctor")
}

func addForeign(c *clustertest.Cluster, name, node string) {
	pod := c.Pod(name, "")
	pod.Spec.SchedulerName, pod.Spec.NodeName = corev1.DefaultSchedulerName, node
	pod.Spec.Containers[0].Resources.Limits = clustertest.Resources("nvidia.com/gpu=1")
}

func (b browser) showsNoRoomWhereThereIsNone(t *testing.T) {
	c := clustertest.New()
	c.Node("closed", 40)
	addForeign(c, "intruder", "closed")
	c.Node("cordoned", 40).Annotations[api.AnnotationCordonedCards] = "0"
	c.Node("open", 40)
	c.Node("stray", 40)
	c.Snapshot().Usage["stray"].Cards[0].UnattributedBytes = 35 << 30
	p := b.open(t, serve(t, fixed(c)))
	assert.Equal(t, []string{"closed by team/intruder", "cordoned", "35 GiB used by no pod"}, p.texts(".node .pill"))
	assert.Equal(t, []string{"closed", "closed", "40 GiB free", "5 GiB free"},
		evaluate[[]string](p, `[...document.querySelectorAll(".card .end")].map((e) => e.textContent.split(" · ")[1])`))
	assert.Subset(t, p.texts(".tile small"), []string{"0 pods · 1 empty", "1 cordoned", "1 node closed"})
	p.click(`[data-filter="room"]`)
	assert.Equal(t, []string{"open"}, p.texts(".node h3"))
	p.click(`[data-filter="trouble"]`)
	assert.Equal(t, []string{"closed", "cordoned", "stray"}, p.texts(".node h3"))
}

func (b browser) marksAMissingQueue(t *testing.T) {
	c := small()
	c.Pod("typo", "vgpu-memory=1Gi").Label(api.LabelQueue, "visoin").Told(api.ReasonQueueUnavailable, "no such queue")
	p := b.open(t, serve(t, fixed(c)))
	assert.Equal(t, "visoin1 waitingmissingthere is no such Queue: did you mean vision?", p.text(`.queue[href$="visoin"]`))
	assert.Empty(t, p.texts(`.queue[href$="visoin"] .meter`))
	assert.Contains(t, p.text(`.queue[href$="namespace%3Ateam"]`), "fair 50%", "as it is with no such pod")
}

func (b browser) givesAGangOneCause(t *testing.T) {
	c := clustertest.New()
	c.Node("n", 40)
	gangs := []string{"first-new", "first-old", "last-new", "last-old"}
	for _, gang := range gangs {
		c.Group(gang, 2)
		for _, member := range []string{"-m1", "-m2"} {
			c.Pod(gang+member, "vgpu-memory=80Gi").Label(api.LabelPodGroup, gang).Told(api.ReasonUnschedulable, "0 of 2 members fit")
		}
		order, age, _ := strings.Cut(gang, "-")
		gated := c.Pod(gang+map[string]string{"first": "-a", "last": "-z"}[order], "vgpu-memory=1Gi").Label(api.LabelPodGroup, gang).Told(corev1.PodReasonSchedulingGated, "gated")
		gated.CreationTimestamp = metav1.NewTime(time.Now().Add(map[string]time.Duration{"old": -time.Hour}[age]))
		answer, err := why.Explain(c.Snapshot(), "team", "group/"+gang)
		require.NoError(t, err)
		assert.Equal(t, api.ReasonUnschedulable, answer.Reason, gang)
	}
	p := b.open(t, serve(t, fixed(c)))
	assert.Equal(t, strings.Fields(strings.Repeat("Unschedulable ", len(gangs))), p.texts(".wait .pill"))
}

func (b browser) keepsATipCurrent(t *testing.T) {
	source, replace := changing(small())
	p := b.open(t, serve(t, source))
	point := evaluate[[]float64](p, `(({x, y}) => [x + 5, y + 5])(document.querySelector(".share").getBoundingClientRect())`)
	p.do(chromedp.MouseEvent("mouseMoved", point[0], point[1]))
	p.awaitText("#tooltip:not([hidden])", "1 GiB used of 10 GiB granted")

	busier := small()
	busier.Snapshot().Usage["north"].Cards[0].Containers[1].MemoryUsedBytes = 7 << 30
	replace(busier)
	p.awaitText("#tooltip:not([hidden])", "7 GiB used of 10 GiB granted")
	p.do(chromedp.MouseEvent("mouseMoved", 1, 1))
	p.await(`document.querySelector("#tooltip[hidden]")`)
}
