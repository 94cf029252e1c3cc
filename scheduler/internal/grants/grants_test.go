package grants

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/bill"
	"github.com/kerf-sh/kerf/internal/metrics"
)

// A replica has a history, and a clock that the test sets.
type replica struct {
	*History
	now     time.Time
	leading bool
	node    *corev1.Node
}

func newReplica() *replica {
	inventory := api.Inventory{Cards: []api.Card{
		{UUID: "a", Model: "T4", MemoryMiB: 32000, PhysicalMemoryMiB: 16000}, {UUID: "b", Model: "L4", MemoryMiB: 24000},
	}}
	r := &replica{now: time.Unix(1000, 0), leading: true}
	r.node = &corev1.Node{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{api.AnnotationCards: inventory.Encode()}}}
	r.History = New(Config{
		Leading: func() bool { return r.leading }, Now: func() time.Time { return r.now },
		Node: func(string) *corev1.Node { return r.node },
		Namespace: func(string) *corev1.Namespace {
			return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{api.LabelQueue: "of-the-namespace"}}}
		},
	})
	r.Listed(func(types.UID) bool { return true })
	return r
}

// scrape returns a metric's values, by those of some labels.
func (r *replica) scrape(t *testing.T, metric metrics.Definition, labels ...string) map[string]float64 {
	registry := prometheus.NewRegistry()
	registry.MustRegister(r)
	families, err := registry.Gather()
	require.NoError(t, err)
	found := map[string]float64{}
	for _, family := range families {
		for _, series := range family.GetMetric() {
			var key []string
			for _, label := range labels {
				for _, pair := range series.GetLabel() {
					if pair.GetName() == label {
						key = append(key, pair.GetValue())
					}
				}
			}
			if family.GetName() == metric.Name {
				found[strings.Join(key, " ")] = series.GetGauge().GetValue()
			}
		}
	}
	return found
}

func boundPod(name string, second int64) *corev1.Pod {
	grant := api.Grant{PodUID: types.UID(name), Node: "n", Containers: map[string][]api.Share{
		"init": {{UUID: "a", MemoryMiB: 8000}}, "main": {{UUID: "a", MemoryMiB: 4000, Cores: 10}, {UUID: "b", MemoryMiB: 4000, Cores: 75}},
	}}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name), Annotations: map[string]string{api.AnnotationGrant: grant.Encode()}},
		Spec:       corev1.PodSpec{NodeName: "n", InitContainers: []corev1.Container{{Name: "init"}}, Containers: []corev1.Container{{Name: "main"}}},
		Status: corev1.PodStatus{Conditions: []corev1.PodCondition{
			{Type: corev1.PodScheduled, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Unix(second, 0)},
		}},
	}
}

func succeeded(pod *corev1.Pod, second int64) *corev1.Pod {
	pod.Status.Phase = corev1.PodSucceeded
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{FinishedAt: metav1.Unix(second, 0)}}}}
	return pod
}

func disrupted(pod *corev1.Pod) *corev1.Pod {
	pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue})
	return pod
}

func TestAPodsCardsAreCountedByModelOnceItsNodeIsKnown(t *testing.T) {
	r := newReplica()
	node := r.node
	r.node = nil
	r.Saw(boundPod("p", 900), false)
	require.Empty(t, r.scrape(t, metrics.PodCards))
	r.node = node
	want := map[string]float64{"of-the-namespace T4": 0.5, "of-the-namespace L4": 0.75}
	require.Equal(t, want, r.scrape(t, metrics.PodCards, "queue", "model"))
	r.node = nil
	require.Equal(t, want, r.scrape(t, metrics.PodCards, "queue", "model"), "a pod may outlive its node")
}

func TestEachWayToEndHasItsMoment(t *testing.T) {
	r := newReplica()
	r.now = time.UnixMilli(1000_250)
	for _, name := range []string{"runs", "succeeds", "deleted", "evicted", "exits-cleanly", "outruns-its-eviction", "vanishes"} {
		r.Saw(boundPod(name, 1000), false)
	}
	r.Saw(succeeded(boundPod("ended-before-the-start", 700), 800), false)
	r.Saw(succeeded(boundPod("ended-long-ago", 100), 200), false)
	r.now = time.Unix(1010, 0)
	r.Saw(succeeded(boundPod("succeeds", 1000), 1008), false)
	r.Saw(boundPod("deleted", 1000), true)
	r.Saw(disrupted(boundPod("evicted", 1000)), true)
	r.Saw(succeeded(disrupted(boundPod("outruns-its-eviction", 1000)), 1009), false)
	clean := succeeded(disrupted(boundPod("exits-cleanly", 1000)), 1009)
	clean.DeletionTimestamp = new(metav1.Unix(1039, 0))
	r.Saw(clean, false)
	r.Saw(boundPod("instant", 1010), true)
	r.now = time.Unix(1020, 0)
	r.Saw(succeeded(boundPod("succeeds", 1000), 1008), true)
	r.Listed(func(uid types.UID) bool { return uid == "runs" })

	assert.Equal(t, map[string]float64{"runs": 1020}, r.scrape(t, metrics.PodHeld, "pod"))
	assert.Equal(t, map[string]float64{
		"succeeds false": 1010, "deleted false": 1010, "evicted true": 1010, "exits-cleanly true": 1010, "outruns-its-eviction false": 1010,
		"instant false": 1010.001, "vanishes false": 1020, "ended-before-the-start false": 800.5,
	}, r.scrape(t, metrics.PodEnd, "pod", "evicted"))
	starts := r.scrape(t, metrics.PodStart, "pod")
	assert.Equal(t, []float64{1000.25, 700.5}, []float64{starts["runs"], starts["ended-before-the-start"]})
}

func TestAStandbyKeepsEndedPodsForAsLongAsItSays(t *testing.T) {
	r := newReplica()
	r.leading = false
	r.Saw(boundPod("p", 990), true)
	require.Empty(t, r.scrape(t, metrics.GrantsKnownSince))

	r.leading, r.now = true, r.now.Add(bill.Linger)
	require.Equal(t, map[string]float64{"": 1000}, r.scrape(t, metrics.GrantsKnownSince))
	require.Len(t, r.scrape(t, metrics.PodEnd), 1)

	r.now = r.now.Add(time.Second)
	require.Equal(t, map[string]float64{"": 1001}, r.scrape(t, metrics.GrantsKnownSince))
	require.Empty(t, r.pods)
}

func TestOnlyTheChosenLabelsAreExported(t *testing.T) {
	labels := map[string]string{"team": "a", "app": "b", "job-name": "c", "batch.kubernetes.io/job-name": "c"}
	assert.Equal(t, "app=b,team=a", joinLabels(labels, []string{UsersLabels}))
	assert.Equal(t, "app=b,job-name=c,team=a", joinLabels(labels, []string{UsersLabels, "job-name"}))
	assert.Equal(t, "team=a", joinLabels(labels, []string{"team", "owner"}))
	for i := range 100 {
		labels[fmt.Sprint("a", i)] = "x"
	}
	many := strings.Split(joinLabels(labels, []string{UsersLabels, "team"}), ",")
	assert.Len(t, many, maxUsersLabels+1)
	assert.Contains(t, many, "team=a")
	assert.ErrorContains(t, CheckLabels([]string{UsersLabels, "team=a"}), `"team=a" is not the key`)
}
