package loop

import (
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
	defined "github.com/kerf-sh/kerf/internal/metrics"
	"github.com/kerf-sh/kerf/internal/translate"
)

type metrics struct {
	binds, evictions, lostTime     *prometheus.CounterVec
	moves                          *prometheus.CounterVec
	podWait, bindLatency, gangWait prometheus.Histogram
	rounds                         *prometheus.HistogramVec
	leading                        atomic.Bool
	idlePods                       [allocator.Idle + 1]atomic.Int64
	cluster                        atomic.Pointer[clusterMetrics]
}

// clusterMetrics is a copy that scrapes can read without disturbing the loop.
type clusterMetrics struct {
	allocator.Summary
	pending       map[string]int
	fragmentedMiB int64
}

func newMetrics(registry prometheus.Registerer) (*metrics, error) {
	var failures error
	counter := func(d defined.Definition, values ...string) *prometheus.CounterVec {
		vector := prometheus.NewCounterVec(prometheus.CounterOpts{Name: d.Name, Help: d.Help}, d.Labels)
		for _, value := range values {
			vector.WithLabelValues(value)
		}
		failures = errors.Join(failures, registry.Register(vector))
		return vector
	}
	histogram := func(d defined.Definition, buckets int) prometheus.Histogram {
		h := prometheus.NewHistogram(prometheus.HistogramOpts{Name: d.Name, Help: d.Help, Buckets: prometheus.ExponentialBuckets(0.001, 2, buckets)})
		failures = errors.Join(failures, registry.Register(h))
		return h
	}
	m := &metrics{
		binds:     counter(defined.Binds, "bound", "refused", "unknown"),
		evictions: counter(defined.Evictions, causeDriverUpgrade),
		lostTime:  counter(defined.LostTime),
		moves:     counter(defined.Moves, string(allocator.Replaced), string(allocator.RoomLost), string(allocator.NoReplacement), string(allocator.NotEvicted)),
		podWait:   histogram(defined.SchedulingLatency, 24), bindLatency: histogram(defined.BindLatency, 15), gangWait: histogram(defined.GangWait, 24),
	}
	for _, cause := range []allocator.Cause{
		allocator.Preemption, allocator.Reclaim, allocator.BrokenGang, allocator.Consolidation, allocator.IdleTimeout, allocator.IdleYield,
	} {
		m.evictions.WithLabelValues(string(cause))
		m.lostTime.WithLabelValues(string(cause))
	}
	d := defined.RoundDuration
	m.rounds = prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: d.Name, Help: d.Help, Buckets: prometheus.ExponentialBuckets(0.0001, 4, 10)}, d.Labels)
	for _, step := range []string{stepRead, stepDecide, stepAct, stepReport} {
		m.rounds.WithLabelValues(step)
	}
	return m, errors.Join(failures, registry.Register(m.rounds), registry.Register(m))
}

func (m *metrics) observeBind(err error, took, waited time.Duration) {
	m.bindLatency.Observe(took.Seconds())
	result := "unknown"
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok && refusal.Status().Code < http.StatusInternalServerError {
		result = "refused"
	} else if err == nil {
		result = "bound"
		m.podWait.Observe(waited.Seconds())
	}
	m.binds.WithLabelValues(result).Inc()
}

// Describe implements prometheus.Collector. It describes nothing, as the gauges come and go with the lease.
func (m *metrics) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (m *metrics) Collect(out chan<- prometheus.Metric) {
	gauge := func(d defined.Definition, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(d.Desc(), prometheus.GaugeValue, value, labels...)
	}
	if !m.leading.Load() {
		gauge(defined.Leader, 0)
		return
	}
	gauge(defined.Leader, 1)
	cluster := m.cluster.Load()
	if cluster == nil {
		return
	}
	for _, reason := range []string{
		api.ReasonUnschedulable, api.ReasonInvalidRequest, api.ReasonQueueLimit, api.ReasonQueueUnavailable, api.ReasonGroupUnavailable,
		api.ReasonWaitingForMembers, api.ReasonGroupFailed, api.ReasonPreempting, api.ReasonNamespaceQuota, corev1.PodReasonSchedulerError,
		api.ReasonNoRoom,
	} {
		gauge(defined.PendingPods, float64(cluster.pending[reason]), reason)
	}
	var oldest time.Duration
	if !cluster.OldestGangSince.IsZero() {
		oldest = time.Since(cluster.OldestGangSince)
	}
	gauge(defined.OldestGangWait, oldest.Seconds())
	gauge(defined.FragmentedMemory, float64(cluster.fragmentedMiB*api.MiB))
	gauge(defined.EmptiedNodes, float64(cluster.EmptiedNodes))
	gauge(defined.KeptMemory, float64(cluster.Kept[allocator.CardMemoryMiB]*api.MiB))
	gauge(defined.IdlePods, float64(m.idlePods[allocator.IdleSoon].Load()), "soon")
	gauge(defined.IdlePods, float64(m.idlePods[allocator.Idle].Load()), "idle")
	for _, queue := range cluster.Queues {
		collectQueue(gauge, queue, cluster.Capacity)
	}
}

func collectQueue(gauge func(defined.Definition, float64, ...string), queue allocator.QueueStatus, capacity allocator.Totals) {
	gauge(defined.QueueShare, queue.Share, queue.Name)
	gauge(defined.QueueFairShare, queue.FairShare, queue.Name)
	gauge(defined.QueuePastShare, queue.PastShare, queue.Name)
	if queue.Warning != "" {
		gauge(defined.QueueNotCovered, 1, queue.Name)
	}
	for _, cards := range queue.Cards() {
		models := strings.Join(cards.Models, ",")
		gauge(defined.QueueCardsGranted, cards.Granted, queue.Name, models)
		if cards.Guarantee > 0 {
			gauge(defined.QueueCardsGuarantee, float64(cards.Guarantee), queue.Name, models)
		}
		if cards.Limit != nil {
			gauge(defined.QueueCardsLimit, float64(*cards.Limit), queue.Name, models)
		}
	}
	gauge(defined.QueuePendingPods, float64(queue.Waiting), queue.Name)
	for r := range allocator.Resource(len(capacity)) {
		if capacity[r] == 0 {
			continue
		}
		ratio := func(d defined.Definition, amount int64) {
			gauge(d, float64(amount)/float64(capacity[r]), queue.Name, string(translate.ResourceName(r)))
		}
		ratio(defined.QueueGranted, queue.Granted[r])
		if queue.Spec == nil {
			continue
		}
		if guarantee := queue.Spec.Guarantee[r]; guarantee > 0 {
			ratio(defined.QueueGuarantee, guarantee)
		}
		if limit, ok := queue.Spec.Limit[r]; ok {
			ratio(defined.QueueLimit, limit)
		}
	}
}
