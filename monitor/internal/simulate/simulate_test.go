package simulate

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/attribution"
	"github.com/kerf-sh/kerf/monitor/internal/report"
)

const cardMiB = 16384

type tenant struct {
	load             string
	memoryMiB, cores int64
	strict, waiting  bool
}

// tenMinutes returns a card's state at every second, on a fake clock.
func tenMinutes(t *testing.T, tenants ...tenant) (history []*report.Card) {
	synctest.Test(t, func(t *testing.T) {
		meter := New()
		for range 600 {
			card := &report.Card{Card: api.Card{UUID: "a", MemoryMiB: cardMiB}}
			node := &report.Node{Simulated: true, Cards: []*report.Card{card}}
			for i, each := range tenants {
				name := fmt.Sprint("pod-", i)
				node.Pods = append(node.Pods, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{UID: types.UID(name),
					Annotations: map[string]string{AnnotationLoad: each.load, api.AnnotationStrictCores: fmt.Sprint(each.strict)}}})
				card.Containers = append(card.Containers, &report.Container{
					Owner: attribution.Owner{PodUID: types.UID(name), Pod: name}, Running: !each.waiting,
					Share: api.Share{UUID: "a", MemoryMiB: each.memoryMiB, Cores: each.cores},
				})
			}
			meter.Measure(t.Context(), node)
			history = append(history, card)
			time.Sleep(time.Second)
		}
	})
	return history
}

func coresOf(history []*report.Card, container int) (least, most float64) {
	var cores []float64
	for _, card := range history {
		cores = append(cores, card.Containers[container].Use.Cores)
	}
	return slices.Min(cores), slices.Max(cores)
}

func TestAnOvercommittedCardNeverShowsMoreThanItHas(t *testing.T) {
	history := tenMinutes(t, tenant{"busy", 8192, 70, false, false}, tenant{"busy", 8192, 70, false, false},
		tenant{"bursty", 8192, 0, false, false}, tenant{"", 4096, 10, false, false})
	for second, card := range history {
		var sum report.Use
		for i, container := range card.Containers {
			require.False(t, container.OverGrant() || container.Unlimited())
			require.GreaterOrEqual(t, container.Throttled, history[max(0, second-1)].Containers[i].Throttled)
			sum.MemoryBytes += container.Use.MemoryBytes
			sum.Cores += container.Use.Cores
		}
		require.Equal(t, sum.MemoryBytes, card.Reading.MemoryUsedBytes)
		require.LessOrEqual(t, sum.MemoryBytes, int64(cardMiB*api.MiB))
		require.InDelta(t, sum.Cores, *card.Reading.Utilization, 1e-9)
	}
	require.Positive(t, history[599].Containers[0].Throttled)
}

func TestEachKindOfLoadLooksItsPart(t *testing.T) {
	history := tenMinutes(t, tenant{load: "busy", memoryMiB: 2048, cores: 20}, tenant{load: "bursty", memoryMiB: 2048, cores: 20},
		tenant{load: "idle", memoryMiB: 2048, cores: 20}, tenant{load: "busy", memoryMiB: 2048, cores: 20, strict: true},
		tenant{load: "busy", memoryMiB: 2048, cores: 20, waiting: true})
	last := history[599].Containers

	least, most := coresOf(history, 0)
	require.True(t, least > 0.15 && most > 0.2, "busy runs from %v to %v", least, most)
	least, most = coresOf(history, 1)
	require.True(t, least < 0.02 && most > 0.2, "bursty runs from %v to %v", least, most)
	require.Positive(t, last[1].Refusals)
	_, most = coresOf(history, 2)
	require.Zero(t, most)
	require.Positive(t, last[2].Use.MemoryBytes)
	_, most = coresOf(history, 3)
	require.InDelta(t, 0.2, most, 1e-9, "a strict cap holds")
	require.Zero(t, last[4].Use, "a container that has not started uses nothing")
}

func TestPodsThatChooseNoLoadGetAMix(t *testing.T) {
	loads := map[string]bool{}
	for i := range 20 {
		loads[newProgram(fmt.Sprint("ml/pod-", i), "").load] = true
	}
	require.Equal(t, map[string]bool{"busy": true, "bursty": true, "idle": true}, loads)
}
