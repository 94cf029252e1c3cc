package tally

import (
	"errors"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/attribution"
	"github.com/kerf-sh/kerf/internal/bill"
	"github.com/kerf-sh/kerf/internal/metrics"
	"github.com/kerf-sh/kerf/monitor/internal/report"
)

// A bench has one container on a card of 1000 MiB.
type bench struct {
	*Tally
	now       time.Time
	card      *report.Card
	container *report.Container
}

func newBench() *bench {
	container := &report.Container{Owner: attribution.Owner{PodUID: "uid", Pod: "p"}, Share: api.Share{UUID: "a", MemoryMiB: 800}, Running: true}
	card := &report.Card{Card: api.Card{UUID: "a", MemoryMiB: 1000}, Containers: []*report.Container{container}}
	b := &bench{New(time.Unix(0, 0)), time.Unix(1, 0), card, container}
	b.Add(nil, b.now)
	return b
}

func (b *bench) run(seconds int, memoryMiB int64, cores float64) {
	b.container.Use = report.Use{MemoryBytes: memoryMiB * api.MiB, Cores: cores}
	for range seconds {
		b.now = b.now.Add(time.Second)
		b.Add([]*report.Node{{Cards: []*report.Card{b.card}, Pods: []*corev1.Pod{{ObjectMeta: metav1.ObjectMeta{UID: "uid"}}}}}, b.now)
	}
}

func (b *bench) scrape(t *testing.T) map[string]float64 {
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(b)
	families, err := registry.Gather()
	require.NoError(t, err)
	found := map[string]float64{}
	for _, family := range families {
		found[family.GetName()] = family.GetMetric()[0].GetGauge().GetValue() + family.GetMetric()[0].GetCounter().GetValue()
	}
	return found
}

func TestUseAddsUpOnlyWhileItIsMeasuredAndOutlastsItsPod(t *testing.T) {
	b := newBench()
	b.run(10, 500, 0.25)
	b.run(10, 500, 0.75)
	b.card.Err = errors.New("no answer")
	b.run(10, 0, 0)
	b.Add(nil, b.now.Add(bill.Linger))
	found := b.scrape(t)
	assert.InDelta(t, 5+7.5, found[metrics.PodUsed.Name], 1e-9)
	assert.InDelta(t, 20, found[metrics.PodMeasured.Name], 1e-9)
	b.Add(nil, b.now.Add(bill.Linger+time.Second))
	assert.Empty(t, b.scrape(t))
}

func TestAMomentsMemoryIsAPeakAndAMomentsCoresAreNot(t *testing.T) {
	b := newBench()
	b.run(60, 100, 0.2)
	b.run(1, 700, 1)
	b.run(60, 100, 0.2)
	found := b.scrape(t)
	assert.InDelta(t, 700*api.MiB, found[metrics.WorkloadPeakMemory.Name], 0)
	assert.InDelta(t, 0.2+0.8/60, found[metrics.WorkloadPeakCores.Name], 1e-9)
	assert.InDelta(t, 1, found[metrics.WorkloadShares.Name], 0)
	assert.Zero(t, found[metrics.WorkloadRefused.Name])
}

func TestAContainerThatCrashedBeforeAnySampleStillShowsItsRefusal(t *testing.T) {
	b := newBench()
	b.container.Running, b.container.Refusals = false, 1
	b.run(1, 0, 0)
	found := b.scrape(t)
	assert.InDelta(t, 1, found[metrics.WorkloadRefused.Name], 0)
	assert.NotContains(t, found, metrics.WorkloadShares.Name)
}

func TestAMIGCardsProfilesAreListedBySize(t *testing.T) {
	card := &report.Card{MIG: &api.MIGCard{Profiles: []api.MIGProfile{{MemoryMiB: 4864, Cores: 14}, {MemoryMiB: 9856, Cores: 28}}}}
	assert.Equal(t, "4864/14,9856/28", profilesOf(card))
}

func TestPodsAreNamedForTheWorkloadThatSetsTheirSize(t *testing.T) {
	for want, owner := range map[string][2]string{
		"pod/p":                {},
		"deployment/chat":      {"ReplicaSet", "chat-588c4c95"},
		"replicaset/bare":      {"ReplicaSet", "bare"},
		"cronjob/nightly":      {"Job", "nightly-29712960"},
		"job/train-20260131":   {"Job", "train-20260131"},
		"statefulset/notebook": {"StatefulSet", "notebook"},
	} {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "p", Labels: map[string]string{"pod-template-hash": "588c4c95"}}}
		pod.OwnerReferences = []metav1.OwnerReference{{Kind: owner[0], Name: owner[1], Controller: new(owner[0] != "")}}
		assert.Equal(t, want, workloadOf(pod))
	}
}

func TestAnInstanceWithNoUtilisationIsUnmeasured(t *testing.T) {
	b := newBench()
	b.container.Share.MIG, b.container.Use.CoresUnknown = api.MIGInstance{Profile: "1g.5gb", Size: 1}, true
	b.Add([]*report.Node{{Cards: []*report.Card{b.card}, Pods: []*corev1.Pod{{ObjectMeta: metav1.ObjectMeta{UID: "uid"}}}}}, b.now.Add(time.Second))
	assert.Subset(t, b.scrape(t), map[string]float64{metrics.PodMeasured.Name: 0})
}
