package measure

import (
	"context"

	"github.com/kerf-sh/kerf/internal/limiter"
	"github.com/kerf-sh/kerf/monitor/internal/report"
)

// askLimiters adds what each container's limiter says of itself. A container can make its own state slow
// to read, so each is a call of its own. One with no state, or a damaged one, has no limiter active.
func (m *Meter) askLimiters(ctx context.Context, node *report.Node) {
	type entry struct {
		card      string
		container *report.Container
	}
	entries := map[limiter.Container][]entry{}
	for _, card := range node.Cards {
		for _, container := range card.Containers {
			key := limiter.Container{PodUID: container.PodUID, Name: container.Container}
			entries[key] = append(entries[key], entry{card.UUID, container})
		}
	}

	store := limiter.Store{Root: m.options.LimiterDir}
	statuses := make(map[limiter.Container]*call[limiter.Status], len(entries))
	for key := range entries {
		if statuses[key] = m.statuses[key]; statuses[key] == nil {
			statuses[key] = &call[limiter.Status]{}
		}
		statuses[key].start(func() (limiter.Status, error) { return store.Read(key) })
	}
	m.statuses = statuses

	round, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	for key, call := range statuses {
		status, err := call.wait(round)
		if err != nil {
			continue
		}
		for _, entry := range entries[key] {
			if account, ok := status.Cards[entry.card]; ok {
				entry.container.Limited = status.Processes
				entry.container.Throttled, entry.container.Refusals = account.Throttled, uint64(account.Refused)
			}
		}
	}
}
