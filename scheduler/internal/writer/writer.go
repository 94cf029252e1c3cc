// Package writer makes the writes that only explain: conditions, statuses and Events.
// They give way to binds, and of several for one key only the last is made.
package writer

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
)

const (
	workers = 4
	// complainAfter is the number of failures of one write that is worth a line in the log.
	complainAfter = 5
	// giveUpAfter is the number of outright refusals, over some minutes, after which a write is dropped.
	// Otherwise a namespace with no quota left for Events would add to the backlog for ever.
	giveUpAfter = 12
	timeout     = 30 * time.Second
)

// A Write is tried again, after a pause, if it fails.
type Write func(context.Context) error

// A Writer is safe for concurrent use.
type Writer struct {
	giveWay func(context.Context)
	queue   workqueue.TypedRateLimitingInterface[string]

	mu     sync.Mutex
	writes map[string]Write
}

// New returns a writer that calls giveWay before each write.
func New(giveWay func(context.Context)) *Writer {
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[string](100*time.Millisecond, time.Minute)
	return &Writer{giveWay: giveWay, queue: workqueue.NewTypedRateLimitingQueue(backoff), writes: map[string]Write{}}
}

// Put makes the write after a delay, unless it is replaced or cancelled first.
func (w *Writer) Put(key string, delay time.Duration, write Write) {
	w.mu.Lock()
	w.writes[key] = write
	w.mu.Unlock()
	w.queue.AddAfter(key, delay)
}

// Cancel drops a write that has not begun.
func (w *Writer) Cancel(key string) { w.take(key) }

// Backlog returns the number of writes that wait.
func (w *Writer) Backlog() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.writes)
}

// Run makes writes until the context ends.
func (w *Writer) Run(ctx context.Context) {
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for key, closed := w.queue.Get(); !closed && ctx.Err() == nil; key, closed = w.queue.Get() {
				w.handle(ctx, key)
				w.queue.Done(key)
			}
		})
	}
	<-ctx.Done()
	w.queue.ShutDown()
	running.Wait()
}

func (w *Writer) handle(ctx context.Context, key string) {
	w.mu.Lock()
	_, wanted := w.writes[key]
	w.mu.Unlock()
	if wanted {
		w.giveWay(ctx)
	}
	write := w.take(key)
	if write == nil {
		w.queue.Forget(key)
		return
	}
	bounded, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := write(bounded)
	hopeless := Refused(err) && w.queue.NumRequeues(key) >= giveUpAfter
	if err == nil || hopeless || ctx.Err() != nil {
		w.queue.Forget(key)
		return
	}
	if w.queue.NumRequeues(key) == complainAfter {
		klog.FromContext(ctx).Error(err, "A write keeps failing", "key", key)
	}
	w.mu.Lock()
	if w.writes[key] == nil {
		w.writes[key] = write
	}
	w.mu.Unlock()
	w.queue.AddRateLimited(key)
}

// Refused reports whether the API server has rejected a request outright, so that a retry is likely to fail too.
// An admission webhook's denial is a bad request, unless the webhook gives another code.
func Refused(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
}

func (w *Writer) take(key string) Write {
	w.mu.Lock()
	defer w.mu.Unlock()
	write := w.writes[key]
	delete(w.writes, key)
	return write
}
