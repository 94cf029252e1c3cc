// Package steering feeds the limiter with what the driver measures of each container.
package steering

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kerf-sh/kerf/deviceplugin/internal/served"
	"github.com/kerf-sh/kerf/internal/attribution"
	"github.com/kerf-sh/kerf/internal/gpu"
	"github.com/kerf-sh/kerf/internal/limiter"
)

// A Loop samples the cards on which limited containers run.
type Loop struct {
	Store     limiter.Store
	Records   *served.Records
	ProcRoot  string
	Pods      func() []*corev1.Pod
	Processes func(ctx context.Context, uuid string, since time.Time) ([]gpu.Process, error)
}

// Run steers until the context ends.
func (l Loop) Run(ctx context.Context) {
	steering := limiter.NewSteering(l.Store)
	ticker := time.NewTicker(limiter.Interval)
	defer ticker.Stop()
	var logged time.Time
	for since := time.Now(); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		began := time.Now()
		samples := l.sample(ctx, since)
		since = began
		if err := steering.Step(time.Now(), samples); err != nil && time.Since(logged) > time.Minute {
			slog.Warn("Could not steer every container", "err", err)
			logged = time.Now()
		}
	}
}

// sample leaves out a card that fails or hangs, whose containers then fall back to their own cores.
func (l Loop) sample(ctx context.Context, since time.Time) []limiter.CardSample {
	cards := sets.New[string]()
	for _, record := range l.Records.All() {
		for _, share := range record.Shares {
			if record.Limiter != "" {
				cards.Insert(share.UUID)
			}
		}
	}
	if len(cards) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 4*limiter.Interval)
	defer cancel()
	index := attribution.NewIndex(l.ProcRoot, l.Pods())
	samples := make([]limiter.CardSample, len(cards))
	var reads sync.WaitGroup
	for i, uuid := range cards.UnsortedList() {
		reads.Go(func() {
			if processes, err := l.Processes(ctx, uuid, since); err == nil {
				samples[i] = byContainer(uuid, processes, index)
			}
		})
	}
	reads.Wait()
	return slices.DeleteFunc(samples, func(sample limiter.CardSample) bool { return sample.UUID == "" })
}

func byContainer(uuid string, processes []gpu.Process, index *attribution.Index) limiter.CardSample {
	card := limiter.CardSample{UUID: uuid, Containers: map[limiter.Container]limiter.Sample{}}
	for _, process := range processes {
		card.NoUtilization = card.NoUtilization || process.NoUtilization
		var container limiter.Container // Strangers are summed under the zero value: they take the card's time too.
		if owner, err := index.Owner(process.PID); err == nil && owner.Container != "" {
			container = limiter.Container{PodUID: owner.PodUID, Name: owner.Container}
		}
		sum := card.Containers[container]
		card.Containers[container] = limiter.Sample{
			MemoryBytes: sum.MemoryBytes + process.MemoryBytes,
			Utilization: min(1, sum.Utilization+process.Utilization),
		}
	}
	return card
}
