package dashboard_test

import (
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/cli/internal/clustertest"
)

// busy has some of all that the page can show, under names that are easily mistaken for each other.
func busy() *clustertest.Cluster {
	c := clustertest.Sliced()
	for node, model := range map[string]string{"gpu-1": "NVIDIA A10", "gpu-10": "NVIDIA A100-SXM4-40GB", "gpu-2": "NVIDIA L4", "gpu-3": "NVIDIA L40S"} {
		object := c.Node(node, 40)
		object.Labels = map[string]string{"example.com/rack": "r" + node[4:5], corev1.LabelTopologyZone: "east"}
		clustertest.EditCard(object, 0, func(card *api.Card) { card.Model = model })
	}
	vision := c.Queue("vision", "")
	vision.Spec.Guarantee, vision.Spec.Limit = clustertest.Resources("vgpu-memory=16Gi"), clustertest.Resources("vgpu-memory=64Gi vgpu-cores=200 cpu=8")
	vision.Spec.Cards = []v1alpha1.CardQuota{{Models: []string{"A10"}, Guarantee: 1, Limit: new(int32(2))}}
	vision.Status.Cards = []v1alpha1.CardQuotaStatus{{Models: []string{"A10"}, Granted: resource.MustParse("500m")}}
	vision.Status.Granted, vision.Status.SharePercent, vision.Status.FairSharePercent = clustertest.Resources("cpu=1500m"), 10, 30
	c.Queue("vision-prod", "")
	c.Pod("train-a-model-with-a-very-long-name-0-x7k2p", "vgpu-memory=20Gi vgpu-cores=50").Label(api.LabelQueue, "vision").On("gpu-1", 0).Using(15*gib, 45)
	idler := c.Pod("forgotten", "vgpu-memory=8Gi").Label(api.LabelQueue, "vision-prod").On("gpu-10", 0).Using(7*gib, 0)
	idler.Status.Conditions = []corev1.PodCondition{{Type: api.ConditionIdle, Status: corev1.ConditionTrue, Reason: "Yield"}}
	c.Pod("launcher", "cpu=1").Label(api.LabelPodGroup, "running-gang").On("gpu-2")
	addForeign(c, "misdirected", "")
	c.Group("gang", 2)
	for _, name := range []string{"worker-0", "worker-1"} {
		c.Pod(name, "vgpu-memory=30Gi").Label(api.LabelQueue, "vision").Label(api.LabelPodGroup, "gang").Told(api.ReasonQueueLimit, "queue vision is limited")
	}

	c.Snapshot().Reports = []*v1alpha1.QueueReport{{
		ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: v1alpha1.QueueReportName},
		Status: v1alpha1.QueueReportStatus{
			Queues: []v1alpha1.ReportedQueue{{Name: "vision", Line: &v1alpha1.Line{Length: 5, Places: []v1alpha1.Place{{Pod: "worker-0", Ahead: 2}}}}},
			Reserved: []v1alpha1.ReservedRoom{
				{Pod: "worker-0", Group: "gang", Node: "gpu-1", UUID: clustertest.UUID("gpu-1", 0), MemoryMiB: 30 * gib},
				{Pod: "mover", Replacement: true, Node: "gpu-3", UUID: clustertest.UUID("gpu-3", 0), MemoryMiB: 10 * gib},
			},
		},
	}}
	evict := func(pod, cause, cardSeconds string, ago time.Duration) *corev1.Event {
		return &corev1.Event{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: "team", Name: pod, Labels: map[string]string{api.LabelEvictionCause: cause},
				Annotations: map[string]string{api.AnnotationLostCardSeconds: cardSeconds, api.AnnotationEvictedFrom: "gpu-2", api.AnnotationEvictedQueue: "vision-prod"},
			},
			InvolvedObject: corev1.ObjectReference{Name: pod}, Message: "to make room", LastTimestamp: metav1.NewTime(time.Now().Add(-ago)),
		}
	}
	c.Snapshot().Evictions = []*corev1.Event{evict("borrower", "reclaim", "7200", time.Hour), evict("mover", "consolidation", "1800", time.Minute)}
	return c
}

func (b browser) saysWhatWouldHelp(t *testing.T) {
	p := b.open(t, serve(t, fixed(busy())))
	p.awaitText(".wait .help", "Raise that limit with kubectl edit")
	assert.Contains(t, p.text(".wait"), "place 3 of 5 waiting pods · room is reserved on gpu-1")
	assert.Subset(t, p.texts(".card .pill"), []string{"reserved for team/gang", "reserved for the replacement of team/mover"})
	assert.InDeltaSlice(t, []float64{0.75, 0.25}, evaluate[[]float64](p, `[...document.querySelectorAll(".bar .reserved")].map((e) => e.offsetWidth / e.parentElement.offsetWidth)`), 0.01)
	assert.Contains(t, p.text(".node"), "30 GiB free", "what is reserved is not free")

	p.click(".wait a")
	p.awaitText("#detail[open]", "room for 2 members at once")
	assert.Len(t, p.texts("#detail .reserved"), 1)
	p.click(`#detail a[href$="worker-1"]`)
	p.awaitText("#detail", "Pod team/worker-1 has waited")
}

func (b browser) findsExactNamesInEveryPanel(t *testing.T) {
	p := b.open(t, serve(t, fixed(busy())))
	const trainer = "team/train-a-model-with-a-very-long-name-0-x7k2p"
	for text, want := range map[string][]string{
		"worker-1":    {"team/gang", "vision"},
		"launcher":    {"team/launcher", "namespace:team"},
		"misdirected": {"team/misdirected"},
		"gpu-1":       {trainer, "team/gang", "vision", "gpu-1"},
		"A10":         {trainer, "vision", "gpu-1"},
		"l4":          {"gpu-2"},
		"l40":         {"gpu-3"},
		"vision":      {trainer, "team/gang", "vision", "gpu-1"},
		"vision-p":    {"team/forgotten", "vision-prod", "team/mover", "team/borrower", "gpu-10"},
		"rack=r1 a10": {trainer, "vision", "gpu-1"},
	} {
		p.search(text)
		assert.Equal(t, want, p.texts(".side .entry b, .node h3"), text)
	}
	p.search("")
	p.click(`.queue[href$="vision"]`)
	assert.Equal(t, []string{"team/gang", trainer}, p.texts("#detail :is(.wait, .pod) b"))
	p.click(`#detail a[href*="q=queue"]`)
	assert.Equal(t, []string{trainer, "team/gang", "vision", "gpu-1"}, p.texts(".side .entry b, .node h3"))
	assert.Empty(t, p.texts("#detail[open]"))
}

func (b browser) showsEveryBoundAndEvent(t *testing.T) {
	p := b.open(t, serve(t, fixed(busy())))
	assert.Equal(t, []string{
		"GPU memory: 15 GiB used, 20 GiB granted, guarantee 16 GiB, limit 64 GiB", "CPU: 1.5 granted, limit 8",
		"GPU cores: 45 used, 50 granted, limit 200", "A10 cards: 0.5 granted, guarantee 1, limit 2",
	}, p.texts(`.queue[href$="vision"] p`))
	assert.Equal(t, []int{0, 1}, evaluate[[]int](p, `[".used", ".granted"].map((kind) => Math.sign(document.querySelector(".queue " + kind).offsetWidth))`))
	assert.Equal(t, "team/forgottenidle, gives way1 GiBof 8 GiB", p.texts(".idler")[0])
	assert.Equal(t, []string{"moved", "reclaimed"}, p.texts(".eviction .pill"))
	assert.Contains(t, p.texts(".eviction")[1], "2 card-hours lost · from gpu-2 · 1 h ago")
	assert.Equal(t, "2.5 card-hours lost", p.text("#evictions-cost"))

	assert.Equal(t, []string{"r10 of 2 empty", "r21 of 1 empty", "r30 of 1 empty"}, p.texts(".domain"))
	p.click(".domain")
	assert.Equal(t, []string{"gpu-1", "gpu-10"}, p.texts(".node h3"))
	p.click(`#domains [href$="zone"]`)
	assert.Equal(t, []string{"east1 of 4 empty"}, p.texts(".domain"))
}

func (b browser) keepsItsViewInTheLink(t *testing.T) {
	source, replace := changing(busy())
	p := b.open(t, serve(t, source))
	p.search("vision-prod")
	p.click(`[data-filter="idle"]`)
	p.click(".card a")
	const colour = `getComputedStyle(document.querySelector(".share .granted")).backgroundColor`
	before := evaluate[string](p, colour)

	more := busy()
	more.Queue("added", "")
	replace(more)
	p = b.open(t, evaluate[string](p, "location.href"))
	assert.Equal(t, []string{"Mostly idle", "gpu-10", "gpu-10 card 0"}, p.texts(`[aria-pressed="true"], .node h3, #detail[open] h2`))
	assert.Equal(t, before, evaluate[string](p, colour))

	p.click("#detail .close")
	p.await(`!location.search.includes("view")`)
	p.do(chromedp.Evaluate[chromedp.Void](`history.back()`))
	p.await(`document.querySelector("#detail[open]")`)
}
