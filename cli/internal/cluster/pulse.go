package cluster

import (
	"sync"
	"time"
)

const (
	pulseInterval = 2 * time.Second
	// overdueAfter is far below a ping's timeout, so that a server which hangs is reported long before the ping fails.
	overdueAfter = 4 * time.Second
)

// A pulse tells whether the API server answers, since informers that lose it wait in silence. It is taken only while someone looks.
type pulse struct {
	ping func() error

	mu       sync.Mutex
	asked    time.Time
	underWay bool
	failure  error
}

// gaps starts a ping if one is due, and never waits for it.
func (p *pulse) gaps() []Gap {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.underWay && time.Since(p.asked) >= pulseInterval {
		p.asked, p.underWay = time.Now(), true
		go p.take()
	}
	const consequence = "; this is its last known state"
	switch {
	case p.failure != nil:
		return []Gap{{Part: Freshness, Message: p.failure.Error() + consequence}}
	case p.underWay && time.Since(p.asked) > overdueAfter:
		return []Gap{{Part: Freshness, Message: "the cluster is not answering" + consequence}}
	}
	return nil
}

func (p *pulse) take() {
	err := p.ping()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.underWay, p.failure = false, err
}
