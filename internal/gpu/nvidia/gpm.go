package nvidia

import (
	"sync"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
)

// gpmRefresh is how often the driver updates the counters of its GPU performance monitoring.
const gpmRefresh = 100 * time.Millisecond

// gpmSamples are the last samples of one card's instances, by ID. Utilisation is the difference between two.
type gpmSamples struct {
	mutex sync.Mutex
	taken time.Time
	last  map[int]nvml.GpmSample
}

func (d *driver) InstanceUtilization(uuid string, ids []int) map[int]float64 {
	card, err := d.handle(uuid)
	// Calling a function that the library lacks would end the process.
	if err != nil || d.library.Extensions().LookupSymbol("nvmlGpmMigSampleGet") != nil {
		return nil
	}
	stored, _ := d.samples.LoadOrStore(uuid, &gpmSamples{})
	samples := stored.(*gpmSamples)
	samples.mutex.Lock()
	defer samples.mutex.Unlock()
	time.Sleep(gpmRefresh - time.Since(samples.taken))

	busy, next := map[int]float64{}, map[int]nvml.GpmSample{}
	for _, id := range ids {
		sample, result := d.library.GpmSampleAlloc()
		if result != nvml.SUCCESS {
			continue
		}
		if sample.MigGet(card, id) != nvml.SUCCESS {
			_ = sample.Free()
			continue
		}
		next[id] = sample
		if percent, measured := d.busyBetween(samples.last[id], sample); measured {
			busy[id] = ratio(percent)
		}
	}
	for _, sample := range samples.last {
		_ = sample.Free()
	}
	samples.taken, samples.last = time.Now(), next
	return busy
}

func (d *driver) busyBetween(first, second nvml.GpmSample) (percent float64, measured bool) {
	if first == nil {
		return 0, false
	}
	query := nvml.GpmMetricsGetType{NumMetrics: 1, Sample1: first, Sample2: second}
	metric := &query.Metrics[0]
	metric.MetricId = uint32(nvml.GPM_METRIC_GRAPHICS_UTIL)
	result := d.library.GpmMetricsGet(&query)
	// The comparison also rejects NaN.
	return metric.Value, result == nvml.SUCCESS && nvml.Return(metric.NvmlReturn) == nvml.SUCCESS && metric.Value >= 0
}
