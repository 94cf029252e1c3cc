package cluster

import (
	"context"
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
)

// A Watch follows the cluster, so that a snapshot costs the API server no lists.
type Watch struct {
	client *Client
	feeds  []*feed
	// looked wakes the measuring: while nobody takes snapshots, no monitor is asked.
	looked   chan struct{}
	measured atomic.Pointer[measurement]
}

// A feed is a source's informer and the last failure to fill it.
type feed struct {
	source
	informer cache.SharedInformer
	mu       sync.Mutex
	failure  error
}

// Watch returns once the first snapshot is ready, and follows the cluster until ctx ends.
func (c *Client) Watch(ctx context.Context) (*Watch, error) {
	if err := c.ping(ctx); err != nil {
		return nil, err
	}
	w := &Watch{client: c, looked: make(chan struct{}, 1)}
	for _, source := range c.sources(ctx) {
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
	f := &feed{source: source, informer: cache.NewSharedInformer(source.listWatch(), source.example, 0)}
	err := f.informer.SetWatchErrorHandler(func(_ *cache.Reflector, err error) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.failure = err
	})
	if err != nil {
		return nil, err
	}
	if err := f.informer.SetTransform(func(object any) (any, error) { trim(object); return object, nil }); err != nil {
		return nil, err
	}
	go f.informer.RunWithContext(ctx)
	return f, nil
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

// Snapshot returns the objects as they are now, with the latest measurement.
func (w *Watch) Snapshot() *Snapshot {
	select {
	case w.looked <- struct{}{}:
	default:
	}
	snapshot, measured := w.objects(), w.measured.Load()
	snapshot.Usage, snapshot.Gaps = measured.usage, append(snapshot.Gaps, measured.gaps...)
	return snapshot
}

func (w *Watch) objects() *Snapshot {
	snapshot := &Snapshot{Name: w.client.Name}
	for _, feed := range w.feeds {
		snapshot.Gaps = append(snapshot.Gaps, feed.gaps(feed.err())...)
		for _, object := range feed.informer.GetStore().List() {
			snapshot.add(object)
		}
	}
	snapshot.Sort()
	return snapshot
}

func (w *Watch) keepMeasuring(ctx context.Context) {
	for {
		select {
		case <-time.After(max(shortestRound, time.Duration(len(w.measured.Load().usage))*pausePerNode)):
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

// measure also pings, since informers that lose the server retry in silence.
func (w *Watch) measure(ctx context.Context) {
	if err := w.client.ping(ctx); err != nil {
		w.measured.Store(&measurement{gaps: []Gap{{Part: Freshness, Message: err.Error() + "; this is its last known state"}}})
		return
	}
	w.measured.Store(new(w.client.measure(ctx, w.objects())))
}
