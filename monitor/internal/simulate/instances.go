package simulate

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/gpu/simulated"
	"github.com/kerf-sh/kerf/monitor/internal/report"
)

// loadInstances is load for a card in MIG mode, where no container slows another.
func loadInstances(card *report.Card, annotations map[types.UID]map[string]string, now time.Time) {
	var instances []report.Instance
	var allBytes int64
	var allBusy float64
	for _, at := range slices.Concat(card.GrantedInstances, card.MIG.Instances) {
		if slices.ContainsFunc(instances, func(other report.Instance) bool { return other.Start == at.Start }) {
			continue
		}
		var bytes int64
		var busy float64
		for _, container := range card.Containers {
			if container.Share.MIG != at || !container.Running {
				continue
			}
			wanted := newProgram(container.Namespace+"/"+container.Pod, annotations[container.PodUID][AnnotationLoad]).wants(now, 1)
			bytes, busy = int64(min(1, wanted.memory)*float64(container.Share.MemoryMiB))*api.MiB, min(1, wanted.cores)
			container.Use = report.Use{Processes: 1, MemoryBytes: bytes}
			allBytes, allBusy = allBytes+bytes, allBusy+busy*float64(container.Share.Cores)/100
		}
		instances = append(instances, report.Instance{MIGInstance: at, MemoryUsedBytes: &bytes})
		if simulated.MeasuresInstances(card.Model) {
			instances[len(instances)-1].Utilization = &busy
		}
	}
	card.Reading = reading(card, allBytes, allBusy)
	card.SetInstances(instances)
}
