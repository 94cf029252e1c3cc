package cluster

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
)

const (
	shortestRound = 2 * time.Second
	// pausePerNode holds the load on the API server's proxy to 50 requests a second, however large the cluster.
	pausePerNode = 20 * time.Millisecond
	// roundWait is how long a snapshot waits for the round that it has set off.
	roundWait = time.Second
	// staleAfter is how long past its due time a round is still shown. It is more than any round takes.
	staleAfter = 2 * measureTimeout
)

// A Watch follows the cluster, so that a snapshot costs the API server no lists.
type Watch struct {
	client *Client
	feeds  []*feed
	health healthCheck
	// looked wakes the measuring: while nobody takes snapshots, no monitor is asked.
	looked chan struct{}
	last   atomic.Pointer[round]
}

// A round is a measurement, and when the next may be taken.
type round struct {
	measurement
	due time.Time
	// replaced is closed when the next is ready.
	replaced chan struct{}
}

// A feed is a source's informer and the last failure since a watch began.
type feed struct {
	source
	informer cache.SharedInformer
	mu       sync.Mutex
	failure  error
}

// Watch returns once the first snapshot is ready, and follows the cluster until ctx ends.
func (c *Client) Watch(ctx context.Context) (*Watch, error) {
	if err := c.Ping(ctx); err != nil {
		return nil, err
	}
	w := &Watch{client: c, looked: make(chan struct{}), health: healthCheck{ping: func() error { return c.Ping(ctx) }}}
	for _, source := range append(c.sources(ctx), c.evictions(ctx)) {
		feed, err := startFeed(ctx, source)
		if err != nil {
			return nil, err
		}
		w.feeds = append(w.feeds, feed)
	}
	for _, feed := range w.feeds {
		settled := func(context.Context) (bool, error) { return feed.informer.HasSynced() || feed.err() != nil, nil }
		if err := wait.PollUntilContextCancel(ctx, 20*time.Millisecond, true, settled); err != nil {
			return nil, err
		}
	}
	w.measure(ctx)
	go w.keepMeasuring(ctx)
	return w, nil
}

func startFeed(ctx context.Context, source source) (*feed, error) {
	f := &feed{source: source}
	// Until it is filled, a watch that fails is followed by a list, which decides.
	watching := func(err error) {
		if err == nil || f.informer.HasSynced() {
			f.fail(err)
		}
	}
	f.informer = cache.NewSharedInformer(source.listWatch(watching), source.example, 0)
	err := f.informer.SetWatchErrorHandler(func(_ *cache.Reflector, err error) { f.fail(err) })
	if err != nil {
		return nil, err
	}
	if err := f.informer.SetTransform(func(object any) (any, error) { trim(object); return object, nil }); err != nil {
		return nil, err
	}
	go f.informer.RunWithContext(ctx)
	return f, nil
}

func (f *feed) fail(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.failure = err
}

// interruption is why a feed that was filled is not being kept up to date, or nil.
// It outlasts an outage for as long as the informer backs off.
func (f *feed) interruption() error {
	synced := f.informer.HasSynced()
	f.mu.Lock()
	defer f.mu.Unlock()
	if !synced || apierrors.IsResourceExpired(f.failure) {
		return nil
	}
	return f.failure
}

// err is why the feed has never been filled, or nil. The informer keeps trying either way.
func (f *feed) err() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.informer.HasSynced() || apierrors.IsResourceExpired(f.failure) {
		return nil
	}
	return f.failure
}

// Snapshot returns the objects as they are now, with a recent measurement or none.
func (w *Watch) Snapshot() *Snapshot {
	last := w.last.Load()
	select {
	case w.looked <- struct{}{}:
		select {
		case <-last.replaced:
		case <-time.After(roundWait):
		}
	default:
	}
	snapshot, last := w.objects(), w.last.Load()
	if snapshot.Gaps = append(snapshot.Gaps, w.health.gaps()...); time.Since(last.due) > staleAfter {
		snapshot.Gaps = append(snapshot.Gaps, Gap{Part: Usage, Message: "real use is still being read"})
	} else {
		snapshot.Usage, snapshot.Gaps = last.usage, append(snapshot.Gaps, last.gaps...)
	}
	return snapshot
}

func (w *Watch) objects() *Snapshot {
	snapshot := &Snapshot{Name: w.client.Name, Namespace: w.client.Namespace}
	var interrupted []string
	for _, feed := range w.feeds {
		snapshot.Gaps = append(snapshot.Gaps, feed.gaps(feed.err())...)
		if err := feed.interruption(); apierrors.IsForbidden(err) {
			message := fmt.Sprintf("you may not watch %s, so they may be out of date", feed.part)
			snapshot.Gaps = append(snapshot.Gaps, Gap{Part: Freshness, Forbidden: true, Message: message})
		} else if err != nil {
			interrupted = append(interrupted, string(feed.part))
		}
		for _, object := range feed.informer.GetStore().List() {
			snapshot.add(object)
		}
	}
	if len(interrupted) > 0 {
		snapshot.Gaps = append(snapshot.Gaps, Gap{Part: Freshness, Message: "these may be out of date, until their watch begins again: " + strings.Join(interrupted, ", ")})
	}
	snapshot.Sort()
	return snapshot
}

func (w *Watch) keepMeasuring(ctx context.Context) {
	for {
		select {
		case <-time.After(time.Until(w.last.Load().due)):
		case <-ctx.Done():
			return
		}
		select {
		case <-w.looked:
			w.measure(ctx)
		case <-ctx.Done():
			return
		}
	}
}

func (w *Watch) measure(ctx context.Context) {
	next := &round{measurement: w.client.measure(ctx, w.objects()), replaced: make(chan struct{})}
	next.due = time.Now().Add(max(shortestRound, time.Duration(len(next.usage))*pausePerNode))
	if last := w.last.Swap(next); last != nil {
		close(last.replaced)
	}
}
