package cards

import (
	"context"

	"github.com/kerf-sh/kerf/internal/gpu"
)

// SetMemoryLimits has the driver hold a cgroup to some of a card's memory, or gives up when the context ends.
func (t *Tracker) SetMemoryLimits(ctx context.Context, uuid, cgroup string, limits gpu.MemoryLimits) error {
	return t.Use(ctx, "limit "+uuid+" "+cgroup, func(driver gpu.Driver) error { return driver.SetMemoryLimits(uuid, cgroup, limits) })
}
