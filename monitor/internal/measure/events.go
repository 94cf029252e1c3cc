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

// A tally counts the driver's events by card.
type tally struct {
	mutex  sync.Mutex
	byCard map[string]report.Events
}

func (t *tally) follow(ctx context.Context, driver gpu.Driver) {
	for {
		if err := driver.Watch(ctx, t.count); err != nil && ctx.Err() == nil {
			slog.Warn("Not counting XID and ECC errors", "cause", err, "retry", watchRetry)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(watchRetry):
		}
	}
}

func (t *tally) count(event gpu.Event) {
	if event.UUID == "" {
		slog.Warn("The driver reported an error without its card", "xid", event.XID)
		return
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	events := t.byCard[event.UUID]
	if event.XID == 0 {
		events.ECCErrors++
	} else {
		events.XIDs++
		events.LastXID = event.XID
	}
	t.byCard[event.UUID] = events
}

func (t *tally) of(uuid string) report.Events {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.byCard[uuid]
}
