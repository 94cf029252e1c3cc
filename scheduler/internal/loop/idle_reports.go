package loop

import (
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"

	"github.com/kerf-sh/kerf/api/v1alpha1"
)

// An idleReport is one node's, while it counts.
type idleReport struct {
	unused map[types.UID]time.Duration
	expiry *time.Timer
}

// watchIdleReports returns an informer that nothing waits for. Without reports no pod is idle, which is safe,
// so a cluster whose CRDs have yet to be upgraded is scheduled all the same.
func (l *Loop) watchIdleReports() (cache.SharedIndexInformer, error) {
	informer := dynamicinformer.NewFilteredDynamicInformer(l.Dynamic, v1alpha1.IdleReportResource, "", 0, nil, nil).Informer()
	l.objects.stores[idleReportKind] = informer.GetStore()
	if err := informer.SetTransform(trim); err != nil {
		return nil, err
	}
	return informer, l.objects.announce(informer, idleReportKind)
}

func (l *Loop) applyIdleReport(node string) {
	object, err := decoded[v1alpha1.IdleReport](l.objects, idleReportKind, node)
	if object == nil || err != nil {
		l.setIdleReport(node, nil)
		return
	}
	// A node whose clock is ahead gains no time by that.
	left := time.Duration(object.ValidSeconds)*time.Second - max(time.Since(object.MeasuredAt.Time), 0)
	if left <= 0 {
		l.setIdleReport(node, nil)
		return
	}
	report := &idleReport{unused: make(map[types.UID]time.Duration, len(object.Pods))}
	for _, pod := range object.Pods {
		report.unused[pod.UID] = time.Duration(pod.Seconds) * time.Second
	}
	report.expiry = time.AfterFunc(left, func() {
		l.inbox.do(func() {
			if l.idleReports[node] == report {
				l.setIdleReport(node, nil)
			}
		})
	})
	l.setIdleReport(node, report)
}

// setIdleReport takes nil for none.
func (l *Loop) setIdleReport(node string, report *idleReport) {
	former := l.idleReports[node]
	if delete(l.idleReports, node); report != nil {
		l.idleReports[node] = report
	}
	if former != nil {
		former.expiry.Stop()
	}
	for _, each := range []*idleReport{former, report} {
		if each == nil {
			continue
		}
		for uid := range each.unused {
			if e := l.entries[uid]; e != nil && e.digest.Spec.NodeName == node {
				l.offer(e)
			}
		}
	}
}

// unusedFor asks only the report of the pod's own node, so that no node can speak for another.
func (l *Loop) unusedFor(e *entry) time.Duration {
	if report := l.idleReports[e.digest.Spec.NodeName]; report != nil {
		return report.unused[e.digest.UID]
	}
	return 0
}
