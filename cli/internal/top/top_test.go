package top

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/cli/internal/clustertest"
	"github.com/kerf-sh/kerf/cli/internal/output"
	"github.com/kerf-sh/kerf/cli/internal/overview"
)

func sample() *overview.Overview {
	c := clustertest.New()
	clustertest.EditCard(c.Node("n1", 40, 40), 1, func(card *api.Card) { card.Healthy, card.Fault = false, "XID 79" })
	c.Node("n2", 40)
	c.Queue("research", "").Spec.Limit = clustertest.Resources("vgpu-memory=0")
	c.Queue("vision", "research")
	c.Pod("busy", "vgpu-memory=20Gi vgpu-cores=50").Label(api.LabelQueue, "vision").On("n1", 0).Using(18*clustertest.GiB, 45)
	c.Pod("lazy", "vgpu-memory=10Gi").On("n1", 0).Using(512, 0)
	c.Pod("unseen", "vgpu-memory=30Gi").On("n2", 0)
	delete(c.Snapshot().Usage, "n2")
	return overview.Of(c.Snapshot())
}

func printed(describe func(*output.Text)) string {
	var text output.Text
	describe(&text)
	return "\n" + text.String()
}

func TestCardsShowGrantedBesideUsed(t *testing.T) {
	cards, err := CardsOf(sample(), nil)
	require.NoError(t, err)
	assert.Equal(t, `
NODE  CARD  MODEL  █ USED ▒ GRANTED      USED    GRANTED  TOTAL  CORES USED/GRANTED  PODS
n1    0     A100   █████████▒▒▒▒▒▒·····  18.5Gi  30Gi     40Gi   45/50               busy, lazy
n1    1     A100   ····················  0       0        40Gi   0/0                 [XID 79]
n2    0     A100   ▒▒▒▒▒▒▒▒▒▒▒▒▒▒▒·····  -       30Gi     40Gi   -/0                 unseen
Simulated cards and load.
`, printed(cards.Describe))
}

func TestCardsCanBeKeptToSomeNodes(t *testing.T) {
	cards, err := CardsOf(sample(), []string{"n2"})
	require.NoError(t, err)
	assert.Len(t, cards.Items, 1)
	_, err = CardsOf(sample(), []string{"n3"})
	assert.ErrorContains(t, err, `no node named "n3"`)
}

func TestPodsComeInTheOrderAskedFor(t *testing.T) {
	for order, first := range map[string]string{"name": "busy", "memory": "unseen", "cores": "busy", "idle-memory": "lazy", "idle-cores": "busy"} {
		require.NoError(t, CheckOrder(order))
		assert.Equal(t, first, PodsOf(sample(), "", order).Items[0].Name, order)
	}
	assert.ErrorContains(t, CheckOrder("idle-mem"), `did you mean "idle-memory"`)
}

func TestAnEmptyNamespacePointsAtTheOthers(t *testing.T) {
	assert.Contains(t, printed(PodsOf(sample(), "other", "name").Describe), "-A lists all namespaces")
}

func TestEveryGuaranteeAndLimitIsShownWithTheUseAgainstIt(t *testing.T) {
	c := clustertest.New()
	c.Node("n", 40)
	queue := c.Queue("q", "")
	queue.Spec.Guarantee, queue.Spec.Limit = clustertest.Resources("cpu=500m"), clustertest.Resources("cpu=4 vgpu-cores=50 ephemeral-storage=1Ti")
	queue.Status.Granted = clustertest.Resources("cpu=1500m")
	c.Pod("p", "vgpu-memory=1Gi vgpu-cores=50").Label(api.LabelQueue, "q").On("n", 0)
	table := printed(QueuesOf(overview.Of(c.Snapshot())).Describe)
	assert.Contains(t, table, " cpu=500m   cpu=4,ephemeral-storage=1Ti,vgpu-cores=50 ")
	assert.Contains(t, table, `
QUEUE  RESOURCE            GRANTED  GUARANTEE  LIMIT
q      cpu                 1500m    500m       4
q      ephemeral-storage   -        none       1Ti
q      kerf.sh/vgpu-cores  50       none       50
`)
}

func TestAQueuesProtectionPastUseAndWarningAreShown(t *testing.T) {
	c := clustertest.New()
	c.Queue("plain", "")
	c.Queue("prod", "").Status = v1alpha1.QueueStatus{Priority: 10, NeverEvict: true, MinRunSeconds: 600, PastSharePercent: 40, Warning: "too much"}
	assert.Regexp(t, `PAST SHARE\nplain .* 0%\nprod .* 40%

QUEUE  PRIORITY  NEVER EVICT  MIN RUN
prod   10        true         600s
prod: too much
$`, printed(QueuesOf(overview.Of(c.Snapshot())).Describe))
}

func TestQueuesAreIndentedAndALimitOfZeroIsNotNone(t *testing.T) {
	table := printed(QueuesOf(sample()).Describe)
	assert.Regexp(t, `\nresearch +1 +\S+ +18Gi +20Gi +none +0 `, table)
	assert.Regexp(t, `\n  vision +1 +\S+ +18Gi +20Gi +none +none `, table)
}
