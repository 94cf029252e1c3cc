// Package grants keeps, for the bill, when each pod's grant began and ended.
//
// A standby keeps the same history as the leader, so after a failover it can export the pods that ended meanwhile.
package grants

import (
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/bill"
	"github.com/kerf-sh/kerf/internal/compat"
)

// Config is what a History needs.
type Config struct {
	Dialects compat.Options
	// Labels are the keys of the pod labels to export, as CheckLabels accepts them.
	Labels []string
	// Node and Namespace return nil for one that is unknown.
	Node      func(name string) *corev1.Node
	Namespace func(name string) *corev1.Namespace
	// Leading says whether to export anything. A replica that is cut off from the API server, and so sees no pod end, does not lead.
	Leading func() bool
	Now     func() time.Time
}

// A History has the pods that hold cards, and those that did until lately. It is safe for concurrent use.
type History struct {
	config Config

	mu   sync.Mutex
	pods map[types.UID]span
	// ended is in the order of their ends' arrival.
	ended []types.UID
	// since is when the first list of pods arrived.
	since time.Time

	// scraping guards what settle changes of the holders, so that a scrape does not hold up the watch.
	scraping sync.Mutex
}

// A span is the life of one pod's grant.
type span struct {
	*holder
	// end is zero while the grant is held.
	start, end time.Time
	evicted    bool
}

// New returns an empty history.
func New(config Config) *History { return &History{config: config, pods: map[types.UID]span{}} }

// Saw takes in a version of a pod, which is its last if it is gone.
func (h *History) Saw(pod *corev1.Pod, gone bool) {
	if pod.Spec.NodeName == "" {
		return
	}
	now := h.config.Now()
	h.mu.Lock()
	defer h.mu.Unlock()
	s, known := h.pods[pod.UID]
	if !s.end.IsZero() {
		return
	}
	var end time.Time
	switch finished := finishedAt(pod); {
	case !api.Finished(pod):
		if gone {
			end = now
		}
	case known && (finished.IsZero() || now.Sub(finished) < time.Minute):
		end = now
	case now.Sub(finished) < bill.Linger || known:
		// It ended out of this replica's sight.
		end = within(finished, now)
	default:
		return
	}
	if !known {
		if s.holder = h.holderOf(pod); s.holder == nil {
			return
		}
		s.start = within(boundAt(pod), now)
	}
	s.evicted = evicted(pod)
	if h.pods[pod.UID] = s; !end.IsZero() {
		h.end(pod.UID, end, now)
	}
}

// Listed ends the grants of the pods that a whole list no longer has.
func (h *History) Listed(has func(types.UID) bool) {
	now := h.config.Now()
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.since.IsZero() {
		h.since = now
	}
	for uid, s := range h.pods {
		if s.end.IsZero() && !has(uid) {
			h.end(uid, now, now)
		}
	}
}

func (h *History) end(uid types.UID, at, now time.Time) {
	s := h.pods[uid]
	// A watch that lags can bring a pod's start and end at once, and the pod must still show in the bill.
	if s.end = at; at.Sub(s.start) < time.Millisecond {
		s.end = s.start.Add(time.Millisecond)
	}
	h.pods[uid], h.ended = s, append(h.ended, uid)
	h.expire(now)
}

func (h *History) expire(now time.Time) {
	for len(h.ended) > 0 && now.Sub(h.pods[h.ended[0]].end) > bill.Linger {
		delete(h.pods, h.ended[0])
		h.ended = h.ended[1:]
	}
}

// within gives the likeliest moment for a stamp, which Kubernetes cuts to a whole second. For a short pod, that second matters.
func within(stamp, now time.Time) time.Time {
	if now.Sub(stamp) < time.Second {
		return now
	}
	return stamp.Add(time.Second / 2)
}

func boundAt(pod *corev1.Pod) time.Time {
	if scheduled := holds(pod, corev1.PodScheduled); scheduled != nil && !scheduled.LastTransitionTime.IsZero() {
		return scheduled.LastTransitionTime.Time
	}
	return pod.CreationTimestamp.Time
}

// finishedAt is zero if no container has ended.
func finishedAt(pod *corev1.Pod) (last time.Time) {
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if ended := status.State.Terminated; ended != nil && ended.FinishedAt.After(last) {
			last = ended.FinishedAt.Time
		}
	}
	return last
}

// evicted reads the mark that every eviction leaves, whoever asked for it. A pod that succeeds before it is deleted has lost nothing.
func evicted(pod *corev1.Pod) bool {
	return holds(pod, corev1.DisruptionTarget) != nil && (pod.Status.Phase != corev1.PodSucceeded || pod.DeletionTimestamp != nil)
}

func holds(pod *corev1.Pod, kind corev1.PodConditionType) *corev1.PodCondition {
	for i, condition := range pod.Status.Conditions {
		if condition.Type == kind && condition.Status == corev1.ConditionTrue {
			return &pod.Status.Conditions[i]
		}
	}
	return nil
}
