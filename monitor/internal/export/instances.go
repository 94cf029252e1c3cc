package export

import (
	"strconv"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/metrics"
	"github.com/kerf-sh/kerf/monitor/internal/report"
)

func collectInstances(onCard series, card *report.Card) {
	for i, state := range card.SliceStates() {
		onCard.with(strconv.Itoa(i)).set(metrics.CardSliceState, float64(state))
	}
	for _, instance := range card.Instances {
		holder := card.Holder(instance.MIGInstance)
		s := onCard.with(instance.Profile, strconv.Itoa(instance.Start), holder.Namespace, holder.Pod)
		s.set(metrics.InstanceSlices, float64(instance.Size))
		if profile, known := card.MIG.Profile(instance.Profile); known {
			s.set(metrics.InstanceMemoryTotal, float64(profile.MemoryMiB*api.MiB))
		}
		if instance.MemoryUsedBytes != nil {
			s.set(metrics.InstanceMemoryUsed, float64(*instance.MemoryUsedBytes))
		}
		s.setIfMeasured(metrics.InstanceUtilization, instance.Utilization)
	}
}
