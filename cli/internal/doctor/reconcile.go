package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/cli/internal/output"
	"github.com/kerf-sh/kerf/cli/internal/overview"
	"github.com/kerf-sh/kerf/internal/units"
)

// checkGrants reconciles grants with requests and inventories.
func (e *examination) checkGrants(context.Context) string {
	var invalid, lost, overbooked []string
	for _, pod := range e.livePods() {
		grant, err := overview.GrantOf(pod)
		if err != nil && (len(overview.Needs(pod)) > 0 || !errors.Is(err, api.ErrNoGrant)) {
			invalid = append(invalid, fmt.Sprintf("%s (%v)", nameOf(pod), err))
		}
		if charges := grant.Charges(pod); len(charges) > 0 {
			inventory, err := api.InventoryOf(cluster.Find(e.snapshot.Nodes, "", pod.Spec.NodeName))
			for _, card := range inventory.AllCards() {
				delete(charges, card.UUID)
			}
			if err == nil && len(charges) > 0 {
				lost = append(lost, nameOf(pod)+" on "+pod.Spec.NodeName)
			}
		}
	}
	for _, node := range e.overview.Nodes {
		for _, card := range node.Cards {
			if excess := excessOf(card); excess != "" {
				overbooked = append(overbooked, fmt.Sprintf("%s (%s)", nameCard(card), excess))
			}
		}
	}
	e.recordAll(Problem, invalid, "pods are on a node with no valid grant", "Create them again, without spec.nodeName or another scheduler's name, so that Kerf places them.")
	e.recordAll(Problem, lost, "pods were granted cards that their node no longer lists", "Delete the pods, so that they are placed again, or bring the cards back.")
	e.recordAll(Problem, overbooked, "cards have more granted than they offer", "Delete pods on them until the rest fit, or restore the overcommit or slot setting that was lowered.")
	return fmt.Sprintf("the grants of %s fit their cards", units.Count(e.overview.Totals.Pods, "pod"))
}

func excessOf(card *overview.Card) string {
	switch {
	case card.Granted.MemoryMiB > card.Capacity.MemoryMiB:
		return units.MiB(card.Granted.MemoryMiB) + " of " + units.MiB(card.Capacity.MemoryMiB)
	case card.Granted.Cores > card.Capacity.Cores:
		return fmt.Sprintf("%d of %d cores", card.Granted.Cores, card.Capacity.Cores)
	case card.SlotsTaken > card.Slots:
		return fmt.Sprintf("%d of %d slots", card.SlotsTaken, card.Slots)
	}
	return ""
}

// checkUse reconciles real use with grants and inventories.
func (e *examination) checkUse(context.Context) string {
	monitorFix := "Set the chart value monitor.enabled, or see why it does not answer: " + e.logsOf(monitor) + "."
	if i := slices.IndexFunc(e.snapshot.Gaps, func(gap cluster.Gap) bool { return gap.Part == cluster.Usage }); i >= 0 {
		if gap := e.snapshot.Gaps[i]; gap.Forbidden {
			e.skip(gap.Message)
		} else {
			e.record(Skipped, gap.Message, monitorFix)
		}
	}
	var found misuse
	var unmeasured []string
	for _, node := range e.overview.Nodes {
		usage, ok := e.snapshot.Usage[node.Name]
		if !ok && len(node.Cards) > 0 && !e.snapshot.Lacks(cluster.Usage) {
			unmeasured = append(unmeasured, node.Name)
		}
		for _, card := range node.Cards {
			if i := slices.IndexFunc(usage.Cards, func(c api.CardUsage) bool { return c.UUID == card.UUID }); i >= 0 {
				found.add(card, usage.Cards[i])
			} else if ok {
				found.unreadable = append(found.unreadable, nameCard(card)+" (the driver does not list it)")
			}
		}
	}
	e.recordAll(Skipped, unmeasured, "no monitor reports on these nodes", monitorFix)
	e.recordAll(Problem, found.unreadable, "the monitor cannot read cards that the inventory lists", "Run nvidia-smi on the node: the card may need a reset.")
	e.recordAll(Problem, found.ungranted, "containers use cards that they were not granted",
		"Have them ask for "+string(api.ResourceMemory)+". Many CUDA images set "+visibleDevices+"=all: set it to void in pods that should have no card.")
	e.recordAll(Problem, found.over, "containers use more memory than they were granted", "Raise their "+string(api.ResourceMemory)+", and see that the limiter is on for them.")
	e.recordAll(Warning, found.unlimited, "containers run with no limiter", "See the chart values limiter.enabled and limiter.offNamespaces, and use images with glibc and dynamically linked programs.")
	e.recordAll(Warning, found.stray, "processes outside any pod hold memory that Kerf counts as free", "Stop them, or leave those cards out with the device plugin's excludeCards.")
	return "every container keeps to its grant"
}

// misuse lists what the monitors saw that no grant allows for.
type misuse struct{ unreadable, ungranted, over, unlimited, stray []string }

func (m *misuse) add(card *overview.Card, usage api.CardUsage) {
	if usage.Error != "" {
		m.unreadable = append(m.unreadable, fmt.Sprintf("%s (%s)", nameCard(card), usage.Error))
	}
	if card.Stray {
		m.stray = append(m.stray, fmt.Sprintf("%s (%s)", nameCard(card), output.Size(card.UnattributedMiB)))
	}
	for _, container := range usage.Containers {
		subject := fmt.Sprintf("%s/%s container %s (%s of %s)",
			container.Namespace, container.Pod, container.Container, output.Size(container.MemoryUsedBytes/api.MiB), nameCard(card))
		switch {
		case container.Ungranted:
			m.ungranted = append(m.ungranted, subject)
		case container.OverGrant:
			m.over = append(m.over, subject)
		case container.Unlimited && container.Enforcement != api.EnforcementDriver && container.LimiterFault == "":
			m.unlimited = append(m.unlimited, subject)
		}
	}
}
