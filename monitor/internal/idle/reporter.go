package idle

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"math"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kerf-sh/kerf/api/v1alpha1"
)

const (
	// validBeyond is added to two renewals' time, for a slow API server.
	validBeyond = 10 * time.Second
	// A pod that has been withdrawn must be unused twice as long to be listed again, up to mostIntervals.
	// So a server with a request now and then does not cause two writes for each.
	mostIntervals = 5
)

// A Store holds the reports.
type Store interface {
	Put(ctx context.Context, report *v1alpha1.IdleReport) error
	// Delete succeeds if there is no such report.
	Delete(ctx context.Context, name string) error
}

// A Reporter keeps a report for each node with unused pods. It lists a pod that has been unused for half of the interval,
// withdraws it as soon as it is not, and renews the report at the interval, or sooner while a count is short.
type Reporter struct {
	store    Store
	interval time.Duration
	latest   chan Sample
	nodes    map[string]*reported
}

// reported is what one node's report says.
type reported struct {
	at     time.Time
	listed map[types.UID]time.Duration
	// renewal is how long after at it is to be written again.
	renewal time.Duration
	// known is false until the first write, as an earlier monitor may have left a report, and after one that failed.
	known bool
	// thresholds holds how long each pod that was once withdrawn must be unused.
	thresholds map[types.UID]time.Duration
	retryAt    time.Time
	backoff    time.Duration
}

// NewReporter writes nothing until Run or Report.
func NewReporter(store Store, interval time.Duration) *Reporter {
	return &Reporter{store, interval, make(chan Sample, 1), map[string]*reported{}}
}

// Offer hands Run a sample, in place of any that it has yet to take. It never blocks its one caller.
func (r *Reporter) Offer(sample Sample) {
	select {
	case <-r.latest:
	default:
	}
	r.latest <- sample
}

// Run reports until the context ends. It then withdraws all, as nobody is measuring any more.
func (r *Reporter) Run(ctx context.Context) {
	for {
		select {
		case sample := <-r.latest:
			r.Report(ctx, sample)
		case <-ctx.Done():
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
			defer cancel()
			for name, last := range r.nodes {
				if len(last.listed) > 0 || !last.known {
					_ = r.store.Delete(ctx, name) // Failing that, it expires.
				}
			}
			return
		}
	}
}

// Report makes the writes that a sample calls for.
func (r *Reporter) Report(ctx context.Context, sample Sample) {
	// The report of a node that has gone is collected with it.
	maps.DeleteFunc(r.nodes, func(name string, _ *reported) bool { return sample.Nodes[name].Unused == nil })
	for name, node := range sample.Nodes {
		last := r.nodes[name]
		if last == nil {
			last = &reported{thresholds: map[types.UID]time.Duration{}}
			r.nodes[name] = last
		}
		withdrawn := r.withdraw(last, node)
		listed, renewal := r.list(last, node)
		due := len(listed)+len(last.listed) > 0 && sample.At.Sub(last.at) >= min(renewal, last.renewal)
		if (withdrawn || due || !last.known) && !sample.At.Before(last.retryAt) {
			var err error
			if last.at, last.listed, last.renewal = sample.At, listed, renewal; len(listed) == 0 {
				err = r.store.Delete(ctx, name)
			} else {
				err = r.store.Put(ctx, newReport(name, node.UID, last))
			}
			r.note(ctx, name, last, err)
		}
	}
}

// withdraw takes off the list the pods whose counts have ended, and reports whether there were any.
func (r *Reporter) withdraw(last *reported, node Node) (withdrawn bool) {
	maps.DeleteFunc(last.thresholds, func(uid types.UID, _ time.Duration) bool {
		_, present := node.Unused[uid]
		return !present
	})
	for uid, then := range last.listed {
		if node.Unused[uid] < then {
			delete(last.listed, uid)
			withdrawn, last.thresholds[uid] = true, min(2*r.threshold(last, uid), mostIntervals*r.interval)
		}
	}
	return withdrawn
}

func (r *Reporter) threshold(last *reported, uid types.UID) time.Duration {
	return cmp.Or(last.thresholds[uid], r.interval/2)
}

// list returns the pods to report, and how long after the last report that is due.
func (r *Reporter) list(last *reported, node Node) (listed map[types.UID]time.Duration, renewal time.Duration) {
	listed, renewal = map[types.UID]time.Duration{}, r.interval
	for uid, unused := range node.Unused {
		if unused >= r.threshold(last, uid) {
			listed[uid], renewal = unused, min(renewal, unused/2)
		}
	}
	return listed, renewal
}

// note backs off after a failure, so that a fleet without the right to write does not ask at every sample. It logs each spell once.
func (r *Reporter) note(ctx context.Context, node string, last *reported, err error) {
	switch last.known = err == nil; {
	case err == nil && last.backoff > 0:
		slog.Info("Reporting unused cards again", "node", node)
		last.backoff = 0
	case err != nil && ctx.Err() == nil:
		if last.backoff == 0 {
			slog.Warn("Cannot report unused cards, so no pod of the node counts as idle", "node", node, "cause", err)
		}
		last.backoff = min(max(2*last.backoff, time.Second), r.interval)
		last.retryAt = last.at.Add(last.backoff)
	}
}

func newReport(node string, uid types.UID, r *reported) *v1alpha1.IdleReport {
	report := &v1alpha1.IdleReport{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: "IdleReport"},
		ObjectMeta: metav1.ObjectMeta{Name: node, OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: node, UID: uid}}},
		MeasuredAt: metav1.NewMicroTime(r.at), ValidSeconds: int32(math.Ceil((2*r.renewal + validBeyond).Seconds())),
	}
	for _, pod := range slices.Sorted(maps.Keys(r.listed))[:min(len(r.listed), v1alpha1.MaxUnusedPods)] {
		report.Pods = append(report.Pods, v1alpha1.UnusedPod{UID: pod, Seconds: int32(r.listed[pod] / time.Second)})
	}
	return report
}
