// Package podwatch follows every pod in the cluster, and keeps a small digest of those that matter.
//
// It is not an informer, for three reasons: pods are keyed by UID, a relist arrives as one step,
// and each batch of changes says which resourceVersion it is complete up to.
package podwatch

import (
	"context"
	"maps"
	"math"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/kerf-sh/kerf/internal/compat"
)

// A Watch holds the latest digest of each pod. It is safe for concurrent use.
type Watch struct {
	source   source
	onChange func()
	synced   chan struct{}
	relist   chan struct{}

	mu      sync.Mutex
	pods    map[types.UID]*Digest
	version string
	// changed is nil until the first call of Changes, so a standby gathers nothing.
	changed map[types.UID]*Digest
	// departed holds pods that have gone while their success is still in changed. They are in the batch after it.
	departed []types.UID
}

// New returns a watch that calls onChange, which must not block, when Changes has something new.
func New(client corev1client.PodsGetter, dialects compat.Options, onChange func()) *Watch {
	return &Watch{
		source: source{client: client.Pods(corev1.NamespaceAll), dialects: dialects, movableQueues: new(atomic.Bool)}, onChange: onChange,
		synced: make(chan struct{}), relist: make(chan struct{}, 1),
	}
}

// Run follows the pods until the context ends.
func (w *Watch) Run(ctx context.Context) {
	// Nothing is scheduled while the watch is down, so it pauses for up to 10 s, and not the usual minute.
	options := cache.ReflectorOptions{
		Name: "pods", Backoff: &wait.Backoff{Duration: 200 * time.Millisecond, Factor: 1.5, Jitter: 1, Steps: math.MaxInt, Cap: 5 * time.Second},
	}
	for ctx.Err() == nil {
		round, stop := context.WithCancel(ctx)
		go func() {
			defer stop()
			select {
			case <-w.relist:
			case <-round.Done():
			}
		}()
		cache.NewReflectorWithOptions(w.source.listWatch(), &corev1.Pod{}, (*store)(w), options).RunWithContext(round)
	}
}

// Relist has the watch start again from a consistent list.
func (w *Watch) Relist() {
	select {
	case w.relist <- struct{}{}:
	default:
	}
}

// Version returns the resourceVersion up to which nothing is missing.
func (w *Watch) Version() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.version
}

// Synced is closed after the first list.
func (w *Watch) Synced() <-chan struct{} { return w.synced }

// Get returns the latest digest of a pod, or nil.
func (w *Watch) Get(uid types.UID) *Digest {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.pods[uid]
}

// Any reports whether the latest digest of some pod matches.
func (w *Watch) Any(matches func(*Digest) bool) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, d := range w.pods {
		if matches(d) {
			return true
		}
	}
	return false
}

// On returns the latest digests of the pods on these nodes.
func (w *Watch) On(nodes map[string]bool) (digests []*Digest) {
	if len(nodes) == 0 {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, d := range w.pods {
		if nodes[d.Spec.NodeName] {
			digests = append(digests, d)
		}
	}
	return digests
}

// Changes returns the pods that changed since the last call, nil standing for one that has gone,
// and the resourceVersion up to which nothing is missing. The first call returns every pod.
func (w *Watch) Changes() (map[types.UID]*Digest, string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	changed := w.changed
	switch {
	case changed == nil:
		changed = maps.Clone(w.pods)
	case len(changed) == 0:
		return nil, w.version
	}
	w.changed = map[types.UID]*Digest{}
	for _, uid := range w.departed {
		w.changed[uid] = nil
		w.onChange()
	}
	w.departed = nil
	return changed, w.version
}

// store is the reflector's side of a Watch.
type store Watch

func (s *store) Add(object any) error { return s.Update(object) }
func (s *store) Resync() error        { return nil }

func (s *store) Update(object any) error {
	pod := object.(*corev1.Pod)
	s.source.tell(pod, false)
	latest := s.source.digest(pod)
	s.advance(pod.ResourceVersion, func() { s.put(pod.UID, latest) })
	return nil
}

func (s *store) Delete(object any) error {
	pod := object.(*corev1.Pod)
	s.source.tell(pod, true)
	s.advance(pod.ResourceVersion, func() { s.put(pod.UID, nil) })
	return nil
}

func (s *store) Bookmark(version string) error {
	s.advance(version, func() {})
	return nil
}

func (s *store) Replace(objects []any, version string) error {
	listed := make(map[types.UID]*Digest, len(objects))
	for _, object := range objects {
		d := object.(*Digest)
		listed[d.UID] = d
	}
	if observer := s.source.observer; observer != nil {
		observer.Listed(func(uid types.UID) bool { return listed[uid] != nil })
	}
	s.advance(version, func() {
		if s.pods == nil {
			s.pods = listed
			close(s.synced)
			return
		}
		for uid := range s.pods {
			if listed[uid] == nil {
				s.put(uid, nil)
			}
		}
		for uid, d := range listed {
			if known := s.pods[uid]; known == nil || known.ResourceVersion != d.ResourceVersion || known.Allocation.Mobility != d.Allocation.Mobility {
				s.put(uid, d)
			}
		}
	})
	return nil
}

func (s *store) advance(version string, change func()) {
	s.mu.Lock()
	change()
	s.version = version
	s.mu.Unlock()
	s.onChange()
}

func (s *store) put(uid types.UID, latest *Digest) {
	if latest == nil && s.pods[uid] == nil {
		return
	}
	if s.pods[uid] = latest; latest == nil {
		delete(s.pods, uid)
	}
	switch unseen := s.changed[uid]; {
	case s.changed == nil:
	case latest == nil && unseen != nil && unseen.Allocation.Succeeded:
		// Were the two folded together, the pod's gang would seem to have lost a member.
		s.departed = append(s.departed, uid)
	default:
		s.changed[uid] = latest
	}
}
