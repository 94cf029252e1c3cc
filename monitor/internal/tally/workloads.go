package tally

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kerf-sh/kerf/internal/metrics"
	"github.com/kerf-sh/kerf/monitor/internal/report"
)

// smoothing is the time over which cores are averaged. Any container has all of a card for a moment.
const smoothing = time.Minute

type shareKey struct {
	pod             types.UID
	container, card string
}

// A shape is all the shares of one size that one container of a workload has on a node.
type shape struct {
	node, namespace, workload, container string
	memoryMiB, cores, cardMiB            int64
	// profiles is empty unless the card is in MIG mode.
	profiles string
}

type peaks struct {
	memoryBytes           int64
	cores                 float64
	coresUnknown, refused bool
}

func (p peaks) with(other peaks) peaks {
	return peaks{max(p.memoryBytes, other.memoryBytes), max(p.cores, other.cores), p.coresUnknown || other.coresUnknown, p.refused || other.refused}
}

type sharePeaks struct {
	shape shape
	peaks peaks
	// seen is the time of its last sample, and measured says whether that had its use.
	seen     time.Time
	measured bool
	// age is how long it has been measured.
	age       time.Duration
	meanCores float64
}

func (t *Tally) addShares(node *report.Node, elapsed time.Duration) {
	for _, card := range node.Cards {
		for _, container := range card.Containers {
			// A container that a refusal has crashed is not running, and counts all the more.
			measured := container.Running && card.Err == nil
			if container.Ungranted() || !measured && container.Refusals == 0 {
				continue
			}
			key := shareKey{container.PodUID, container.Container, card.UUID}
			if t.shares[key] == nil {
				pod := node.Pods[slices.IndexFunc(node.Pods, func(pod *corev1.Pod) bool { return pod.UID == key.pod })]
				t.shares[key] = &sharePeaks{shape: shape{
					node.Name, pod.Namespace, workloadOf(pod), key.container, container.Share.MemoryMiB, container.Share.Cores, card.Physical(), profilesOf(card),
				}}
			}
			share := t.shares[key]
			if share.seen, share.measured = t.latest, measured; measured && elapsed > 0 {
				share.age += elapsed
				share.meanCores += (container.Use.Cores - share.meanCores) * min(1, float64(elapsed)/float64(min(share.age, smoothing)))
			}
			share.peaks = share.peaks.with(peaks{container.Use.MemoryBytes, share.meanCores, container.Use.CoresUnknown, container.Refusals > 0})
		}
	}
}

func profilesOf(card *report.Card) string {
	if card.MIG == nil {
		return ""
	}
	var sizes []string
	for _, profile := range card.MIG.Profiles {
		sizes = append(sizes, fmt.Sprintf("%d/%d", profile.MemoryMiB, profile.Cores))
	}
	return strings.Join(sizes, ",")
}

func (t *Tally) collectWorkloads(out chan<- prometheus.Metric) {
	all, running := map[shape]peaks{}, map[shape]int{}
	for _, share := range t.shares {
		if all[share.shape] = all[share.shape].with(share.peaks); share.measured && share.seen.Equal(t.latest) {
			running[share.shape]++
		}
	}
	for s, peaks := range all {
		gauge := func(d metrics.Definition, value float64) {
			out <- prometheus.MustNewConstMetric(t.descs[d.Name], prometheus.GaugeValue, value, s.node, s.namespace, s.workload, s.container,
				strconv.FormatInt(s.memoryMiB, 10), strconv.FormatInt(s.cores, 10), strconv.FormatInt(s.cardMiB, 10), s.profiles)
		}
		if running[s] > 0 {
			gauge(metrics.WorkloadShares, float64(running[s]))
		}
		gauge(metrics.WorkloadPeakMemory, float64(peaks.memoryBytes))
		if !peaks.coresUnknown {
			gauge(metrics.WorkloadPeakCores, peaks.cores)
		}
		var refused float64
		if peaks.refused {
			refused = 1
		}
		gauge(metrics.WorkloadRefused, refused)
	}
}

// cronRun matches the name of a CronJob's Job, which ends in the minutes since 1970. A date such as 20260131 is too small.
var cronRun = regexp.MustCompile(`^(.+)-(29|[3-9]\d)\d{6}$`)

// workloadOf names the object whose template sets the pod's size. It goes by names, as the monitor may read only pods.
func workloadOf(pod *corev1.Pod) string {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		return "pod/" + pod.Name
	}
	if name, ok := strings.CutSuffix(owner.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]); ok && owner.Kind == "ReplicaSet" {
		return "deployment/" + name
	}
	if run := cronRun.FindStringSubmatch(owner.Name); run != nil && owner.Kind == "Job" {
		return "cronjob/" + run[1]
	}
	// An owner's name is whatever the pod's author wrote, and a metric's label must be UTF-8.
	return strings.ToValidUTF8(strings.ToLower(owner.Kind)+"/"+owner.Name, "?")
}
