package loop

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/scheduler/internal/claims"
	"github.com/kerf-sh/kerf/scheduler/internal/lease"
	"github.com/kerf-sh/kerf/scheduler/internal/rules"
)

const (
	bindWorkers = 64
	// maxQueuedBinds keeps decisions fresh: an urgent pod never waits behind more than this.
	maxQueuedBinds = 512
	requestTimeout = 10 * time.Second
	// shutdownGrace is how long binds that are under way, or a gang's that are queued, may take to finish.
	shutdownGrace = 5 * time.Second
	// longestLull is the longest that a write which only explains waits for binds to pause.
	longestLull = 250 * time.Millisecond
)

// A binding is one placement on its way to the API server.
type binding struct {
	// pod is the version that was judged, and the only one that may be bound.
	pod       *corev1.Pod
	grant     api.Grant
	shares    []allocator.Share
	volumes   *rules.Volumes
	claims    *claims.Reservation
	batch     *claimBatch
	firstSeen time.Time
	failures  int
	// settled ends when the watch has shown the pod bound, changed or gone.
	settled context.Context
	settle  context.CancelFunc
	failure atomic.Pointer[error]
}

// The binder sends Bindings in parallel.
type binder struct {
	client  kubernetes.Interface
	lease   *lease.Lock
	metrics *metrics
	objects *objects
	// onRoom is called when half of the queue has come free, and onBound after each Binding that succeeds.
	onRoom  func()
	onBound func(*binding)
	// onBatchFailed is called instead of sending the Binding.
	onBatchFailed func(*binding)

	queue workqueue.TypedInterface[*binding]
	// queued counts the bindings that wait for a worker or have one.
	queued atomic.Int64
	// lastAdded is when a binding was last queued, in Unix nanoseconds.
	lastAdded atomic.Int64
	// inDoubt counts the Bindings that were sent, and may yet land unseen.
	inDoubt atomic.Int64
	// slow tracks the bindings that wait for claims, volumes or a fence, each in its own goroutine.
	slow sync.WaitGroup
}

func newBinder(l *Loop) *binder {
	return &binder{
		client: l.Client, lease: l.Lease, metrics: l.metrics, objects: l.objects, onRoom: l.inbox.ring, onBound: l.recordScheduled,
		onBatchFailed: l.retryBatch, queue: workqueue.NewTyped[*binding](),
	}
}

func (b *binder) room() int { return maxQueuedBinds - int(b.queued.Load()) }

func (b *binder) add(job *binding) {
	b.queued.Add(1)
	b.lastAdded.Store(time.Now().UnixNano())
	b.queue.Add(job)
}

// run binds until the context ends, and reports whether it left no Binding in doubt.
func (b *binder) run(leading context.Context) bool {
	ctx, stop := context.WithCancel(context.WithoutCancel(leading))
	defer stop()
	var workers sync.WaitGroup
	for range bindWorkers {
		workers.Go(func() {
			for job, closed := b.queue.Get(); !closed; job, closed = b.queue.Get() {
				b.handle(ctx, leading, job)
				b.queue.Done(job)
				if b.queued.Add(-1) == maxQueuedBinds/2 {
					b.onRoom()
				}
			}
		})
	}
	<-leading.Done()
	defer time.AfterFunc(shutdownGrace, stop).Stop()
	b.queue.ShutDown()
	workers.Wait()
	b.slow.Wait()
	return b.inDoubt.Load() == 0
}

func (b *binder) handle(ctx, leading context.Context, job *binding) {
	if job.volumes == nil && job.claims == nil && job.batch == nil {
		b.send(ctx, job)
		return
	}
	b.slow.Go(func() {
		waiting, stop := context.WithCancel(leading)
		defer stop()
		defer context.AfterFunc(job.settled, stop)()
		var err error
		if job.batch != nil && !job.batch.write(waiting, job) {
			b.onBatchFailed(job)
			return
		} else if job.batch == nil && job.claims != nil {
			err = job.claims.Write(waiting)
		}
		if err == nil && job.volumes != nil {
			err = job.volumes.Bind(waiting)
		}
		if err == nil {
			b.send(ctx, job)
		} else if waiting.Err() == nil {
			b.abandon(ctx, job, err)
		}
	})
}

func (b *binder) send(ctx context.Context, job *binding) {
	// The lease is checked after the pod was read: a successor touches the pod before it grants anything.
	for !b.lease.Held() {
		if !pause(ctx, job, 100*time.Millisecond) {
			return
		}
	}
	if job.settled.Err() != nil || ctx.Err() != nil {
		return
	}
	// A binding may have waited long in the queue, or for its volumes, and `kerf drain` relies on none coming late.
	if err := cmp.Or(b.objects.checkCordons(job.grant), b.objects.checkPlaces(job.grant)); err != nil {
		b.abandon(ctx, job, err)
		return
	}
	pod, started := job.pod, time.Now()
	b.inDoubt.Add(1)
	err := b.client.CoreV1().RESTClient().Post().UseProtobufAsDefault().Timeout(requestTimeout).
		Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("binding").
		Body(&corev1.Binding{
			ObjectMeta: metav1.ObjectMeta{
				Name: pod.Name, Namespace: pod.Namespace, UID: pod.UID, ResourceVersion: pod.ResourceVersion,
				Annotations: map[string]string{api.AnnotationGrant: job.grant.Encode()},
			},
			Target: corev1.ObjectReference{Kind: "Node", Name: job.grant.Node},
		}).Do(ctx).Error()
	b.metrics.observeBind(err, time.Since(started), time.Since(job.firstSeen))
	if err == nil {
		b.onBound(job)
	} else {
		b.abandon(ctx, job, err)
	}
	b.inDoubt.Add(-1)
}

// abandon makes sure that a Binding which failed, or got no answer, can never land, by touching its pod.
// The loop then sees a pending pod of a newer version, and takes the placement back.
func (b *binder) abandon(ctx context.Context, job *binding, cause error) {
	// A conflict nearly always means that the watch is about to show a newer version by itself.
	delay := time.Second
	if !apierrors.IsConflict(cause) && !apierrors.IsNotFound(cause) {
		klog.FromContext(ctx).Error(cause, "Could not bind", "pod", klog.KObj(job.pod), "node", job.grant.Node)
		job.failure.Store(&cause)
		delay = doubled(20*time.Millisecond, job.failures, 5*time.Second)
	}
	b.inDoubt.Add(1)
	b.slow.Go(func() {
		for attempt := 0; pause(ctx, job, delay); attempt++ {
			job.failure.Store(&cause)
			if fence(ctx, b.client, job.pod) == nil {
				b.inDoubt.Add(-1)
				return
			}
			delay = doubled(100*time.Millisecond, attempt, 5*time.Second)
		}
		if job.settled.Err() != nil {
			b.inDoubt.Add(-1)
		}
	})
}

// pause reports whether the binding is still open after the delay.
func pause(ctx context.Context, job *binding, delay time.Duration) bool {
	select {
	case <-time.After(delay):
		return true
	case <-job.settled.Done():
	case <-ctx.Done():
	}
	return false
}

// awaitLull returns when no bind is queued or has just been, or after longestLull.
func (b *binder) awaitLull(ctx context.Context) {
	const step = longestLull / 10
	busy := func() bool { return b.queued.Load() > 0 || time.Since(time.Unix(0, b.lastAdded.Load())) < step }
	for waited := time.Duration(0); waited < longestLull && busy() && ctx.Err() == nil; waited += step {
		time.Sleep(step)
	}
}
