package handover

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/kerf-sh/kerf/allocator"
)

const (
	pastUseName = "kerf-past-use"
	pastUseKey  = "past-use.json"
	// maxQueues keeps the ConfigMap within its MiB. Those with the least past use are left out.
	maxQueues = 5000
)

// A pastUseRecord has, for each queue, its millicores, bytes of memory, MiB of GPU memory, GPU cores and shares.
type pastUseRecord struct {
	Version int                         `json:"version"`
	At      time.Time                   `json:"at"`
	Queues  map[string]allocator.Totals `json:"queues"`
}

// LoadPastUse returns what was saved, which may be nothing.
func (s Store) LoadPastUse(ctx context.Context) (allocator.PastUse, error) {
	var record pastUseRecord
	if err := s.load(ctx, pastUseName, pastUseKey, &record); err != nil {
		return allocator.PastUse{}, err
	}
	return allocator.PastUse{At: record.At, Queues: record.Queues}, nil
}

// SavePastUse replaces what was saved.
func (s Store) SavePastUse(ctx context.Context, past allocator.PastUse) error {
	names := slices.SortedFunc(maps.Keys(past.Queues), func(x, y string) int {
		return cmp.Compare(past.Queues[y][allocator.CardMemoryMiB], past.Queues[x][allocator.CardMemoryMiB])
	})
	record := pastUseRecord{version, past.At, map[string]allocator.Totals{}}
	for _, name := range names[:min(len(names), maxQueues)] {
		record.Queues[name] = past.Queues[name]
	}
	return s.save(ctx, pastUseName, pastUseKey, record)
}
