package measure

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/kerf-sh/kerf/internal/gpu"
	"github.com/kerf-sh/kerf/monitor/internal/report"
)

const watchRetry = 30 * time.Second

// An eventCounter counts the driver's events by card.
type eventCounter struct {
	mutex  sync.Mutex
	byCard map[string]report.Events
}

func (c *eventCounter) follow(ctx context.Context, driver gpu.Driver) {
	for {
		if err := driver.Watch(ctx, c.count); err != nil && ctx.Err() == nil {
			slog.Warn("Not counting XID and ECC errors", "cause", err, "retry", watchRetry)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(watchRetry):
		}
	}
}

func (c *eventCounter) count(event gpu.Event) {
	if event.UUID == "" {
		slog.Warn("The driver reported an error without its card", "xid", event.XID)
		return
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	events := c.byCard[event.UUID]
	if event.XID == 0 {
		events.ECCErrors++
	} else {
		events.XIDs++
		events.LastXID = event.XID
	}
	c.byCard[event.UUID] = events
}

func (c *eventCounter) of(uuid string) report.Events {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.byCard[uuid]
}
