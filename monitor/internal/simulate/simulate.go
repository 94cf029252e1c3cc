// Package simulate adds made-up use to the report of a node whose cards are simulated.
// Each running container loads its shares as a training job, a server or an idle notebook would.
package simulate

import (
	"context"
	"errors"
	"math"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/gpu"
	"github.com/kerf-sh/kerf/monitor/internal/report"
)

// A Meter makes up the use of any number of nodes. It is for one goroutine.
type Meter struct {
	// previous holds each node's last round, from which the limiter's totals carry on.
	previous map[string]round
}

type round struct {
	at     time.Time
	shares map[shareKey]*report.Container
}

type shareKey struct {
	pod             types.UID
	container, card string
}

// New makes a meter.
func New() *Meter { return &Meter{map[string]round{}} }

// Measure fills in the node's use. It makes nothing up about real cards.
func (m *Meter) Measure(_ context.Context, node *report.Node) {
	annotations := map[types.UID]map[string]string{}
	for _, pod := range node.Pods {
		annotations[pod.UID] = pod.Annotations
	}
	before, now := m.previous[node.Name], round{time.Now(), map[shareKey]*report.Container{}}
	for _, card := range node.Cards {
		if !node.Simulated {
			card.Err = errors.New("the node's cards are real: start the monitor without --simulate")
			continue
		}
		if card.MIG != nil {
			loadInstances(card, annotations, now.at)
			continue
		}
		demands := load(card, annotations, now.at)
		for i, container := range card.Containers {
			key := shareKey{container.PodUID, container.Container, card.UUID}
			now.shares[key] = container
			if earlier, ok := before.shares[key]; ok {
				carryOn(container, earlier, demands[i], now.at.Sub(before.at))
			}
		}
	}
	m.previous[node.Name] = now
}

// load shares the card out as the limiter would, and returns what each container wanted.
func load(card *report.Card, annotations map[types.UID]map[string]string, now time.Time) []demand {
	demands, extra := make([]demand, len(card.Containers)), make([]float64, len(card.Containers))
	var owed, wantedExtra float64
	freeMiB := card.Physical()
	for i, container := range card.Containers {
		if !container.Running {
			continue
		}
		own, cores := annotations[container.PodUID], float64(container.Share.Cores)/100
		demands[i] = newProgram(container.Namespace+"/"+container.Pod, own[AnnotationLoad]).wants(now, cores)
		demands[i].cores = min(1, demands[i].cores)
		memoryMiB := min(freeMiB, int64(min(1, demands[i].memory)*float64(container.Share.MemoryMiB)))
		freeMiB -= memoryMiB
		container.Limited = 1
		container.Use = report.Use{Processes: 1, MemoryBytes: memoryMiB * api.MiB, Cores: min(cores, demands[i].cores)}
		if options, _ := api.ParseOptions(own); !options.StrictCores || cores == 0 {
			extra[i] = demands[i].cores - container.Use.Cores
		}
		owed += container.Use.Cores
		wantedExtra += extra[i]
	}
	var busy float64
	for i, container := range card.Containers {
		container.Use.Cores /= max(1, owed)
		if extra[i] > 0 {
			container.Use.Cores += extra[i] * min(1, max(0, 1-owed)/wantedExtra)
		}
		busy = min(1, busy+container.Use.Cores)
	}
	card.Reading = reading(card, (card.Physical()-freeMiB)*api.MiB, busy)
	return demands
}

func reading(card *report.Card, usedBytes int64, busy float64) gpu.Reading {
	// Larger cards draw more: about 70 W for 16 GiB, and 400 W for 80 GiB.
	peakWatts := min(1000, 5*float64(card.Physical())/1024)
	return gpu.Reading{
		MemoryUsedBytes:    usedBytes,
		Utilization:        &busy,
		TemperatureCelsius: new(math.Round(31 + float64(card.Index%4) + 42*busy)),
		PowerWatts:         new(math.Round(peakWatts * (0.15 + 0.85*busy))),
	}
}

func carryOn(container, earlier *report.Container, wanted demand, elapsed time.Duration) {
	container.Throttled = earlier.Throttled + time.Duration(max(0, wanted.cores-container.Use.Cores)*float64(elapsed))
	container.Refusals = earlier.Refusals
	if wanted.memory > 1 && container.Use.MemoryBytes > earlier.Use.MemoryBytes {
		container.Refusals++
	}
}
