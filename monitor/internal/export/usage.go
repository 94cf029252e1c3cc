package export

import (
	"k8s.io/utils/ptr"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/monitor/internal/report"
)

func usage(nodes []*report.Node) []api.NodeUsage {
	all := make([]api.NodeUsage, len(nodes))
	for i, node := range nodes {
		all[i] = api.NodeUsage{Node: node.Name, Simulated: node.Simulated, Cards: make([]api.CardUsage, len(node.Cards))}
		for j, card := range node.Cards {
			all[i].Cards[j] = cardUsage(card)
		}
	}
	return all
}

func cardUsage(card *report.Card) api.CardUsage {
	if card.Err != nil {
		return api.CardUsage{UUID: card.UUID, Error: card.Err.Error()}
	}
	usage := api.CardUsage{
		UUID:               card.UUID,
		MemoryUsedBytes:    card.Reading.MemoryUsedBytes,
		Utilization:        ptr.Deref(card.Reading.Utilization, 0),
		UtilizationUnknown: card.Reading.Utilization == nil,
		TemperatureCelsius: ptr.Deref(card.Reading.TemperatureCelsius, 0),
		PowerWatts:         ptr.Deref(card.Reading.PowerWatts, 0),
		UnattributedBytes:  card.Unattributed.MemoryBytes,
	}
	for _, container := range card.Containers {
		usage.Containers = append(usage.Containers, api.ContainerUsage{
			Namespace:          container.Namespace,
			Pod:                container.Pod,
			Container:          container.Container,
			MemoryUsedBytes:    container.Use.MemoryBytes,
			CoresUsed:          container.Use.Cores,
			CoresUnknown:       container.Use.CoresUnknown,
			UnusedSeconds:      int64(container.Unused.Seconds()),
			Unlimited:          container.Unlimited(),
			Ungranted:          container.Ungranted(),
			OverGrant:          container.OverGrant(),
			Enforcement:        container.Enforcement(),
			CardFault:          container.Finding.CardFault,
			LimiterFault:       container.Finding.LimiterFault,
			ThrottledSeconds:   container.Throttled.Seconds(),
			AllocationsRefused: container.Refusals,
		})
	}
	return usage
}
