package chaos

import (
	"context"
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kerf-sh/kerf/api/v1alpha1"
	"github.com/kerf-sh/kerf/test/chaos/internal/checker"
)

// The workload plays the monitors too, with a clock that runs fast: a pod's time is up with its second report.
const (
	reportEvery      = 200 * time.Millisecond
	secondsPerReport = 30
	// evictsIdle is the queue whose idle jobs only the scheduler ends.
	evictsIdle = "speech"
)

func idlePolicyOf(queue string) *v1alpha1.IdlePolicy {
	action := map[string]string{"open": v1alpha1.IdleYield, "research": v1alpha1.IdleYield, evictsIdle: v1alpha1.IdleEvict}[queue]
	if action == "" {
		return nil
	}
	return &v1alpha1.IdlePolicy{AfterSeconds: 2 * secondsPerReport, Action: action}
}

// drawUnused has some jobs leave their cards unused, and in some gangs only the first member.
func (w *workload) drawUnused(pods []*corev1.Pod) {
	draw := w.sizes.IntN(40)
	for i, pod := range pods {
		if draw == 0 || draw == 1 && i == 0 {
			pod.Annotations[checker.AnnotationUnused] = "true"
		}
	}
}

type monitors struct {
	reportedAt time.Time
	// reports counts those of each pod.
	reports map[string]int32
}

// lingers reports whether the workload leaves the job running: for the scheduler to evict, or until it has had the time to yield.
func (m *monitors) lingers(j job) bool {
	idle := j.count(func(p checker.Pod) bool { return p.Unused })
	return idle == len(j) && j[0].Queue == evictsIdle || idle > 0 && j.count(func(p checker.Pod) bool { return m.reports[p.Name] > 2 }) == 0
}

// reportUnused lists the unused pods of whole jobs. Each report also names, falsely, busy pods of other nodes.
func (w *workload) reportUnused(jobs map[string]job, do func(func())) {
	if time.Since(w.reportedAt) < reportEvery {
		return
	}
	earlier, byNode, busy := w.reports, map[string][]v1alpha1.UnusedPod{}, map[string]string{}
	w.monitors = monitors{time.Now(), map[string]int32{}}
	for _, j := range jobs {
		for _, p := range j {
			if p.Unused && j.count(running) >= max(p.GangSize, 1) {
				w.reports[p.Name] = earlier[p.Name] + 1
				byNode[p.Node] = append(byNode[p.Node], v1alpha1.UnusedPod{UID: types.UID(p.UID), Seconds: w.reports[p.Name] * secondsPerReport})
			} else if !p.Unused && p.Running() {
				busy[p.Node] = p.UID
			}
		}
	}
	for node, pods := range byNode {
		for other, uid := range busy {
			if other != node {
				pods = append(pods, v1alpha1.UnusedPod{UID: types.UID(uid), Seconds: 3600})
			}
		}
		report := &v1alpha1.IdleReport{
			TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: "IdleReport"},
			ObjectMeta: metav1.ObjectMeta{Name: node}, MeasuredAt: metav1.NowMicro(), ValidSeconds: 30, Pods: pods,
		}
		body, _ := json.Marshal(report) // API objects always encode.
		do(func() {
			w.insist(func(ctx context.Context) error {
				return w.objects.Patch(ctx, report, client.RawPatch(types.ApplyPatchType, body), client.FieldOwner("monitor"))
			})
		})
	}
}
