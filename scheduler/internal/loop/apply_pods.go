package loop

import (
	"cmp"
	"maps"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/translate"
	"github.com/kerf-sh/kerf/scheduler/internal/podwatch"
	"github.com/kerf-sh/kerf/scheduler/internal/rules"
)

// An entry is the loop's record of a pod, and its Object in the allocator.
type entry struct {
	digest  *podwatch.Digest
	subject rules.Subject
	// sequence is the first resourceVersion seen, since creation times are only to the second.
	sequence uint64
	// lingers says that it has ended, and its devices have yet to be taken back.
	lingers bool
	// idleStage is what its owner was last told.
	idleStage allocator.IdleStage
	// irreplaceable says that its Job might not make another if it were moved.
	irreplaceable bool
	// waiting is nil once the pod has been seen on a node.
	*waiting
}

type waiting struct {
	firstSeen time.Time
	// reason is what the pod is counted under in the metrics, if anything.
	reason   string
	binding  *binding
	failures int
	// told is the last explanation, before any rewording.
	told struct{ reason, message string }
	// backingOff says that the pod is kept from the allocator for a while, because its binds keep failing.
	backingOff bool
	// forbidden says that the API server refused its last bind outright. Nobody is evicted for such a pod.
	forbidden bool
}

// Subject implements rules.Subjected.
func (e *entry) Subject() *rules.Subject { return &e.subject }

func entryOf(pod *allocator.Pod) *entry { return pod.Object.(*entry) }

func (l *Loop) applyPod(uid types.UID, digest *podwatch.Digest) {
	if known := l.entries[uid]; known != nil && known.digest.Nominee && digest != nil && !digest.Nominee {
		// The rules have counted it without its volumes.
		l.applyPod(uid, nil)
	}
	e := l.entries[uid]
	if digest == nil {
		if e != nil && !l.linger(e) {
			l.forget(e)
		}
		return
	}
	if e == nil {
		e = &entry{}
		e.sequence, _ = strconv.ParseUint(digest.ResourceVersion, 10, 64) // Failing that, names settle the order.
		if l.entries[uid] = e; digest.Pending != nil {
			e.waiting = &waiting{firstSeen: time.Now()}
		}
	} else if !maps.Equal(e.digest.Labels, digest.Labels) || (e.digest.DeletionTimestamp == nil) != (digest.DeletionTimestamp == nil) ||
		e.digest.Ready && !digest.Ready {
		l.allocator.Reconsider()
	}
	if digest.Unreadable != nil && (e.digest == nil || e.digest.Unreadable == nil) {
		l.recordLater(podReference(digest.Pod), corev1.EventTypeWarning, "CardsUnknown",
			"Kerf grants no card of "+digest.Spec.NodeName+" while this pod runs: "+digest.Unreadable.Error())
	}
	l.warnIfNotMovable(e.digest, digest)
	e.digest = digest
	e.subject.Update(digest.Pod)
	l.checkIdleCondition(e)
	switch {
	case digest.Pending == nil:
		l.stopWaiting(e)
	case e.binding != nil:
		// The Binding names an older resourceVersion, so it can never land. Nothing less frees its shares.
		batch := e.binding.batch
		l.unbind(e)
		l.takeBack(batch)
	}
	if l.offer(e); digest.Pending != nil {
		l.checkClaimsOf(e)
	}
}

func (l *Loop) forget(e *entry) {
	l.stopWaiting(e)
	l.followNamespace(e, false)
	l.setIdleStage(e, allocator.NotIdle)
	l.allocator.RemovePod(string(e.digest.UID))
	delete(l.entries, e.digest.UID)
}

// offer gives the allocator the pod as it now stands, or says why it cannot have it.
func (l *Loop) offer(e *entry) {
	spec, pending := e.digest.Allocation, e.digest.Pending
	spec.Object, spec.Sequence, spec.Terminating = e, e.sequence, spec.Terminating || e.lingers
	spec.Unused = l.unusedFor(e)
	if pending != nil && (e.binding != nil || e.backingOff) {
		return
	}
	refusal := l.restrict(e, &spec)
	fromNamespace := e.digest.Queued && spec.Queue == ""
	l.followNamespace(e, fromNamespace)
	var namespace corev1.Namespace
	if fromNamespace {
		known := cached[corev1.Namespace](l.objects, namespaceKind, spec.Namespace)
		if known != nil {
			namespace.Labels = known.Labels
		} else if pending != nil {
			// Its namespace is on the way, and may name a queue with a limit.
			return
		}
	}
	if e.digest.Queued {
		translate.ResolveQueue(&spec, namespace.Labels)
	}
	if pending != nil {
		if refusal = cmp.Or(pending.Refusal, refusal); refusal != nil {
			l.allocator.RemovePod(spec.ID)
			l.explain(e, api.ReasonInvalidRequest, refusal.Error())
			return
		}
		if e.forbidden {
			spec.Eviction = allocator.MayNotEvict
		}
		spec.Filter = l.rules.FilterFor(e.digest.Pod, pending.NodeFeatures)
	}
	l.completeMobile(e, &spec)
	l.allocator.SetPod(spec)
}

func (l *Loop) followNamespace(e *entry, follow bool) {
	namespace := e.digest.Namespace
	followers := l.byNamespace[namespace]
	switch {
	case !follow:
		if delete(followers, e); len(followers) == 0 {
			delete(l.byNamespace, namespace)
		}
	case followers == nil:
		l.byNamespace[namespace] = map[*entry]struct{}{e: {}}
	default:
		followers[e] = struct{}{}
	}
}

func (l *Loop) stopWaiting(e *entry) {
	if e.waiting == nil {
		return
	}
	if e.binding != nil {
		e.binding.settle()
	}
	l.stopExplaining(e)
	e.waiting = nil
}
