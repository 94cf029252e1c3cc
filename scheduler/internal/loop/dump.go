package loop

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"k8s.io/klog/v2"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/internal/dump"
)

// dumpTimeout bounds how long a copy of the state is held for a client that does not read it.
const dumpTimeout = 2 * time.Minute

// DumpHandler serves the allocator's state, to one client at a time, so that there is never more than one copy.
func (l *Loop) DumpHandler() http.HandlerFunc {
	var busy sync.Mutex
	return func(w http.ResponseWriter, r *http.Request) {
		if !l.metrics.leading.Load() {
			http.Error(w, "this replica does not lead, so it has no state: ask the holder of the Lease", http.StatusServiceUnavailable)
			return
		}
		if !busy.TryLock() {
			http.Error(w, "another dump is under way", http.StatusTooManyRequests)
			return
		}
		defer busy.Unlock()
		ctx, cancel := context.WithTimeout(r.Context(), dumpTimeout)
		defer cancel()
		s, err := askLoop(ctx, l, l.snapshot)
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "application/jsonl")
		if err = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(dumpTimeout)); err == nil {
			err = l.writeDump(ctx, dump.NewWriter(w, s.header), s)
		}
		if err != nil {
			klog.FromContext(ctx).Error(err, "Could not send a dump")
			panic(http.ErrAbortHandler)
		}
	}
}

// askLoop runs the question between two rounds.
func askLoop[T any](ctx context.Context, l *Loop, question func() T) (none T, err error) {
	answer := make(chan T, 1)
	l.inbox.do(func() {
		if ctx.Err() == nil {
			answer <- question()
		}
	})
	select {
	case value := <-answer:
		return value, nil
	case <-ctx.Done():
		return none, errors.New("the scheduling loop did not finish its round in time")
	}
}

// A snapshot is a shallow copy, so that the loop need not wait while it is encoded and sent.
type snapshot struct {
	allocator.Snapshot
	header dump.Header
	nodes  map[string]allocator.Node
	queues map[string]allocator.Queue
}

func (l *Loop) snapshot() *snapshot {
	s := &snapshot{
		Snapshot: l.allocator.Snapshot(), nodes: maps.Clone(l.nodes), queues: maps.Clone(l.queues),
		header: dump.Header{Time: time.Now(), Config: dump.Config{Config: l.Allocator}},
	}
	for i := range s.Pods {
		pod := &s.Pods[i].Pod
		if e := entryOf(pod); e.waiting != nil && e.binding != nil {
			pod.Shares = e.binding.shares
		}
	}
	return s
}

func (l *Loop) writeDump(ctx context.Context, w *dump.Writer, s *snapshot) error {
	for _, name := range slices.Sorted(maps.Keys(s.nodes)) {
		w.Write(dump.Record{Node: new(s.nodes[name])})
	}
	for _, name := range slices.Sorted(maps.Keys(s.queues)) {
		w.Write(dump.Record{Queue: new(s.queues[name])})
	}
	for i := range s.Groups {
		w.Write(dump.Record{Group: &s.Groups[i]})
	}
	// The packing policy learns from pods in the order that it meets them.
	slices.SortFunc(s.Pods, func(a, b allocator.PodStatus) int { return cmp.Compare(a.Sequence, b.Sequence) })
	ids := map[allocator.NodeFilter]int{nil: 0}
	for _, pod := range s.Pods {
		filter := pod.Filter
		if pod.Node != "" && pod.Mobility == allocator.Fixed {
			filter = nil
		}
		if _, known := ids[filter]; !known {
			// Only the loop may call a filter. To ask it for one at a time keeps each pause short.
			verdicts, err := askLoop(ctx, l, func() map[string]string { return l.verdicts(filter) })
			if err != nil {
				return err
			}
			id := len(ids)
			ids[filter] = id
			w.Write(dump.Record{Filter: dump.NewFilter(id, verdicts)})
		}
		w.Write(dump.Record{Pod: &dump.Pod{PodStatus: pod, Filter: ids[filter]}})
	}
	for i := range s.Reservations {
		w.Write(dump.Record{Reservation: &s.Reservations[i]})
	}
	return w.Close()
}

func (l *Loop) verdicts(filter allocator.NodeFilter) map[string]string {
	verdicts := make(map[string]string, len(l.nodes))
	for name := range l.nodes {
		verdicts[name] = filter.Reject(name)
	}
	return verdicts
}
