// Package export serves reports as Prometheus metrics, and as the JSON that the kerf command reads.
package export

import (
	"slices"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/metrics"
	"github.com/kerf-sh/kerf/monitor/internal/report"
)

// A collector keeps no series of its own, so those of a deleted pod end with the next report.
type collector struct {
	latest func() []*report.Node
	descs  map[string]*prometheus.Desc
}

func newCollector(latest func() []*report.Node) collector {
	descs := map[string]*prometheus.Desc{}
	for _, definition := range slices.Concat(metrics.Card(), metrics.Container(), metrics.Instance()) {
		descs[definition.Name] = definition.Desc()
	}
	return collector{latest, descs}
}

func (c collector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range c.descs {
		out <- desc
	}
}

func (c collector) Collect(out chan<- prometheus.Metric) {
	for _, node := range c.latest() {
		for _, card := range node.Cards {
			onCard := series{c.descs, out, []string{node.Name, strconv.Itoa(card.Index), card.UUID}}
			onCard.with(card.Model, strconv.FormatBool(node.Simulated)).set(metrics.CardInfo, 1)
			collectCard(onCard, card)
			if card.MIG != nil {
				collectInstances(onCard, card)
			}
			for _, container := range card.Containers {
				collectContainer(onCard.with(container.Namespace, container.Pod, container.Container, container.Queue), card, container)
			}
		}
	}
}

func collectCard(s series, card *report.Card) {
	s.flag(metrics.CardHealthy, card.Healthy)
	s.flag(metrics.CardCordoned, card.Cordoned)
	s.flag(metrics.CardReadable, card.Err == nil)
	s.set(metrics.CardMemoryTotal, float64(card.Physical()*api.MiB))
	s.set(metrics.CardMemoryGrantable, float64(card.MemoryMiB*api.MiB))
	s.set(metrics.CardMemoryGranted, float64(card.Granted.MemoryMiB*api.MiB))
	s.set(metrics.CardCoresGranted, float64(card.Granted.Cores)/100)
	s.set(metrics.CardTenants, float64(card.Granted.Slots))
	s.set(metrics.CardSlots, float64(card.Slots))
	s.set(metrics.CardXIDs, float64(card.Events.XIDs))
	s.set(metrics.CardLastXID, float64(card.Events.LastXID))
	s.set(metrics.CardECCErrors, float64(card.Events.ECCErrors))
	if card.Err != nil {
		return // A zero would pass for an idle card.
	}
	s.set(metrics.CardMemoryUsed, float64(card.Reading.MemoryUsedBytes))
	s.set(metrics.CardMemoryUnattributed, float64(card.Unattributed.MemoryBytes))
	s.setIfMeasured(metrics.CardCoresUnattributed, cores(card.Unattributed))
	s.setIfMeasured(metrics.CardUtilization, card.Reading.Utilization)
	s.setIfMeasured(metrics.CardTemperature, card.Reading.TemperatureCelsius)
	s.setIfMeasured(metrics.CardPower, card.Reading.PowerWatts)
}

func collectContainer(s series, card *report.Card, container *report.Container) {
	s.set(metrics.ContainerMemoryGranted, float64(container.Share.MemoryMiB*api.MiB))
	s.set(metrics.ContainerCoresGranted, float64(container.Share.Cores)/100)
	s.set(metrics.ContainerThrottled, container.Throttled.Seconds())
	s.set(metrics.ContainerRefusals, float64(container.Refusals))
	s.flag(metrics.ContainerCardMissing, container.Finding.CardFault != "")
	s.flag(metrics.ContainerLimiterFailed, container.Finding.LimiterFault != "")
	if card.Err != nil {
		return
	}
	s.set(metrics.ContainerMemoryUsed, float64(container.Use.MemoryBytes))
	s.setIfMeasured(metrics.ContainerCoresUsed, cores(container.Use))
	s.set(metrics.ContainerUnused, container.Unused.Seconds())
	s.flag(metrics.ContainerOverGrant, container.OverGrant())
	s.flag(metrics.ContainerUnlimited, container.Unlimited())
	if enforcement := container.Enforcement(); enforcement != "" {
		s.with(string(enforcement)).set(metrics.ContainerEnforcement, 1)
	}
}

func cores(use report.Use) *float64 {
	if use.CoresUnknown {
		return nil
	}
	return &use.Cores
}
