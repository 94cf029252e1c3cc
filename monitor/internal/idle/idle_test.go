package idle

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/internal/attribution"
	"github.com/kerf-sh/kerf/monitor/internal/report"
)

const period = 2 * time.Second

// quietNode has the pod p on two cards, holding memory and doing nothing.
func quietNode() *report.Node {
	grant := api.Grant{PodUID: "p", Node: "n", Containers: map[string][]api.Share{}}
	node := &report.Node{Name: "n"}
	for _, uuid := range []string{"GPU-0", "GPU-1"} {
		share := api.Share{UUID: uuid, MemoryMiB: 1024}
		grant.Containers["main"] = append(grant.Containers["main"], share)
		card := &report.Card{Card: api.Card{UUID: uuid}, Containers: []*report.Container{
			{Owner: attribution.Owner{PodUID: "p"}, Share: share, Use: report.Use{Processes: 1, MemoryBytes: 1 << 20}},
		}}
		card.Reading.Utilization, node.Cards = new(0.0), append(node.Cards, card)
	}
	node.Pods = []*corev1.Pod{{
		ObjectMeta: metav1.ObjectMeta{UID: "p", Annotations: map[string]string{api.AnnotationGrant: grant.Encode()}},
		Spec:       corev1.PodSpec{NodeName: "n", Containers: []corev1.Container{{Name: "main"}}},
		Status:     corev1.PodStatus{Phase: corev1.PodRunning},
	}}
	return node
}

func TestOnlyTimeThatIsMeasuredWithNoUseCounts(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*report.Node, *report.Card)
		counts bool
	}{
		"nothing changes":               {func(*report.Node, *report.Card) {}, true},
		"its limiter claims to be busy": {func(_ *report.Node, c *report.Card) { c.Containers[0].Throttled = time.Hour }, true},
		"a neighbour works": {func(_ *report.Node, c *report.Card) {
			c.Reading.Utilization, c.Container(attribution.Owner{PodUID: "other"}).Use.Cores = new(0.5), 0.5
		}, true},
		"its MIG instance is measured": {func(_ *report.Node, c *report.Card) {
			c.Reading.Utilization, c.Containers[0].Share.MIG = nil, api.MIGInstance{Profile: "1g.5gb", Size: 1}
		}, true},
		"it stays in an init container": {func(n *report.Node, _ *report.Card) {
			n.Pods[0].Status = corev1.PodStatus{InitContainerStatuses: []corev1.ContainerStatus{{State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}}}
		}, true},
		"it uses one card":              {func(_ *report.Node, c *report.Card) { c.Containers[0].Use.Cores = 0.01 }, false},
		"it loads something":            {func(_ *report.Node, c *report.Card) { c.Containers[0].Use.MemoryBytes++ }, false},
		"a card is unreadable":          {func(_ *report.Node, c *report.Card) { c.Err = errors.New("lost") }, false},
		"a card has gone":               {func(n *report.Node, _ *report.Card) { n.Cards = n.Cards[:1] }, false},
		"a card gives no utilisation":   {func(_ *report.Node, c *report.Card) { c.Reading.Utilization = nil }, false},
		"a card gives none by process":  {func(_ *report.Node, c *report.Card) { c.Containers[0].Use.CoresUnknown = true }, false},
		"a process with no owner works": {func(_ *report.Node, c *report.Card) { c.Unattributed.Cores = 0.1 }, false},
		"a card works for no process":   {func(_ *report.Node, c *report.Card) { c.Reading.Utilization = new(0.1) }, false},
		"it has not started":            {func(n *report.Node, _ *report.Card) { n.Pods[0].Status.Phase = corev1.PodPending }, false},
	} {
		tracker, now := Tracker{Window: 5 * time.Second}, time.Unix(1e9, 0)
		observe := func(node *report.Node) time.Duration {
			now = now.Add(period)
			return tracker.Observe([]*report.Node{node}, now).Nodes["n"].Unused["p"]
		}
		require.Zero(t, observe(quietNode()), "a count begins at the first sample")
		require.Equal(t, period, observe(quietNode()))
		for range 2 {
			node := quietNode()
			c.change(node, node.Cards[1])
			unused := observe(node)
			assert.Equal(t, unused, node.Cards[0].Containers[0].Unused)
			// Memory that has changed once, and stays so, is unused again.
			if assert.Equal(t, c.counts, unused > 0, name); name == "it loads something" {
				break
			}
		}
	}
}

func TestAMonitorThatWasFrozenCountsAfresh(t *testing.T) {
	tracker, start := Tracker{Window: 5 * time.Second}, time.Unix(1e9, 0)
	at := func(seconds int) float64 {
		return tracker.Observe([]*report.Node{quietNode()}, start.Add(time.Duration(seconds)*time.Second)).Nodes["n"].Unused["p"].Seconds()
	}
	assert.Equal(t, []float64{0, 2, 7, 0, 2}, []float64{at(0), at(2), at(10), at(3600), at(3602)})
}

// A bench feeds a Reporter with samples, and is its store.
type bench struct {
	*Reporter
	now    time.Time
	unused map[types.UID]time.Duration
	stored *v1alpha1.IdleReport
	writes int
	err    error
}

func newBench() *bench {
	b := &bench{now: time.Unix(1e9, 0), unused: map[types.UID]time.Duration{}, stored: &v1alpha1.IdleReport{}}
	b.Reporter = NewReporter(b, time.Minute)
	return b
}

func (b *bench) Put(_ context.Context, report *v1alpha1.IdleReport) error {
	if b.writes++; b.err == nil {
		b.stored = report
	}
	return b.err
}

func (b *bench) Delete(ctx context.Context, _ string) error { return b.Put(ctx, nil) }

// pass returns the writes in that time. busy says whether the pod with a number uses its cards in a second.
func (b *bench) pass(d time.Duration, pods int, busy func(pod int, second int64) bool) int {
	before := b.writes
	for range d / period {
		b.now = b.now.Add(period)
		for pod := range pods {
			uid := types.UID(fmt.Sprint(pod))
			if b.unused[uid] += period; busy(pod, b.now.Unix()) {
				b.unused[uid] = 0
			}
		}
		b.Report(context.Background(), Sample{b.now, map[string]Node{"n": {Unused: b.unused}}})
	}
	return b.writes - before
}

func always(int, int64) bool { return true }
func never(int, int64) bool  { return false }

func TestAReportIsMadeRenewedInTimeAndWithdrawnAtOnce(t *testing.T) {
	b := newBench()
	b.pass(28*time.Second, 1, never)
	require.Nil(t, b.stored, "what an earlier monitor left is deleted")
	b.pass(period, 1, never)
	require.Equal(t, []v1alpha1.UnusedPod{{UID: "0", Seconds: 30}}, b.stored.Pods)
	for range 300 {
		b.pass(period, 1, never)
		require.Less(t, b.now.Sub(b.stored.MeasuredAt.Time), time.Duration(b.stored.ValidSeconds)*time.Second/2)
	}
	require.EqualValues(t, 130, b.stored.ValidSeconds)
	b.pass(period, 1, always)
	require.Nil(t, b.stored)
}

func TestAWithdrawalThatFailsIsMadeAgain(t *testing.T) {
	b := newBench()
	b.pass(time.Hour, 1, never)
	b.err = errors.New("forbidden")
	require.LessOrEqual(t, b.pass(time.Hour, 1, always), 66)
	b.err = nil
	b.pass(time.Minute, 1, always)
	require.Nil(t, b.stored)
}

// docs/how-to/idle-cards.md has these figures.
func TestWritesInAnHourOfANodeWithFortyPods(t *testing.T) {
	every := func(seconds int64) func(int, int64) bool {
		return func(pod int, second int64) bool { return (second+14*int64(pod))%seconds == 0 }
	}
	for name, c := range map[string]struct {
		busy   func(int, int64) bool
		writes int
	}{
		"all busy":                    {always, 0},
		"all unused":                  {never, 60},
		"each used every two minutes": {every(120), 0},
		"each used every ten minutes": {every(600), 240},
	} {
		b := newBench()
		b.pass(time.Hour, 40, c.busy)
		assert.Equal(t, c.writes, b.pass(time.Hour, 40, c.busy), name)
	}
}
