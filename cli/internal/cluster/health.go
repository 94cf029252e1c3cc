package cluster

import (
	"sync"
	"time"
)

const (
	pingInterval = 2 * time.Second
	// overdueAfter is far below a ping's timeout, so that a server which hangs is reported long before the ping fails.
	overdueAfter = 4 * time.Second
)

// A healthCheck tells whether the API server answers, since informers that lose it wait in silence. It pings only while gaps is being called.
type healthCheck struct {
	ping func() error

	mu       sync.Mutex
	asked    time.Time
	underWay bool
	failure  error
}

// gaps starts a ping if one is due, and never waits for it.
func (h *healthCheck) gaps() []Gap {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.underWay && time.Since(h.asked) >= pingInterval {
		h.asked, h.underWay = time.Now(), true
		go h.run()
	}
	const consequence = "; this is its last known state"
	switch {
	case h.failure != nil:
		return []Gap{{Part: Freshness, Message: h.failure.Error() + consequence}}
	case h.underWay && time.Since(h.asked) > overdueAfter:
		return []Gap{{Part: Freshness, Message: "the cluster is not answering" + consequence}}
	}
	return nil
}

func (h *healthCheck) run() {
	err := h.ping()
	h.mu.Lock()
	defer h.mu.Unlock()
	h.underWay, h.failure = false, err
}
