package simulated

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kerf-sh/kerf/internal/gpu"
	"github.com/kerf-sh/kerf/internal/gpu/simulated/mig"
	"github.com/kerf-sh/kerf/internal/spelling"
)

// maxCards equals api.MaxCards; this package keeps clear of Kubernetes.
const maxCards = 64

type model struct {
	short, name string
	memoryGiB   int64
	nvlink      bool
}

func models() []model {
	return []model{
		{"T4", "Tesla T4", 16, false},
		{"V100-32GB", "Tesla V100-SXM2-32GB", 32, true},
		{"A10", "NVIDIA A10", 24, false},
		{"A30", "NVIDIA A30", 24, false},
		{"A100-40GB", "NVIDIA A100-SXM4-40GB", 40, true},
		{"A100-80GB", "NVIDIA A100-SXM4-80GB", 80, true},
		{"L4", "NVIDIA L4", 24, false},
		{"L40S", "NVIDIA L40S", 48, false},
		{"H100-80GB", "NVIDIA H100 80GB HBM3", 80, true},
		{"H200", "NVIDIA H200", 141, true},
		{"B200", "NVIDIA B200", 180, true},
		{"B300", "NVIDIA B300", 288, true},
	}
}

// MeasuresInstances reports whether cards of this name measure the utilisation of their MIG instances.
func MeasuresInstances(name string) bool {
	return slices.ContainsFunc(models(), func(m model) bool { return m.name == name && mig.Models()[m.short].Hopper })
}

type cardSpec struct {
	model
	faulty bool
	// migMode marks a card that starts in MIG mode, and instances are the profiles that it is already cut into.
	migMode   bool
	instances []string
}

// parse reads a list such as "4xA100-40GB,1xT4:faulty,1xA30:mig=2g.12gb+1g.6gb".
func parse(spec string) ([]cardSpec, error) {
	var cards []cardSpec
	for entry := range strings.SplitSeq(spec, ",") {
		number, name, found := strings.Cut(strings.ToLower(strings.TrimSpace(entry)), "x")
		count, err := strconv.Atoi(number)
		if !found || err != nil || count < 1 {
			return nil, fmt.Errorf("%q is not a count and a model, such as 4xA100-40GB", entry)
		}
		if count > maxCards-len(cards) {
			return nil, fmt.Errorf("a node may have at most %d cards", maxCards)
		}
		name, faulty := strings.CutSuffix(name, ":faulty")
		name, layout, migMode := strings.Cut(name, ":mig")
		if layout != "" && !strings.HasPrefix(layout, "=") {
			return nil, fmt.Errorf("%q should end in :mig, or in instances such as :mig=3g.20gb+1g.5gb", entry)
		}
		chosen, err := modelNamed(name)
		if err != nil {
			return nil, err
		}
		for range count {
			cards = append(cards, cardSpec{chosen, faulty, migMode, strings.FieldsFunc(layout, func(r rune) bool { return r == '=' || r == '+' })})
		}
	}
	return cards, nil
}

func modelNamed(name string) (model, error) {
	var known []string
	for _, each := range models() {
		if strings.EqualFold(each.short, name) {
			return each, nil
		}
		known = append(known, each.short)
	}
	return model{}, spelling.Unknown("model", strings.ToUpper(name), known)
}

// standIn returns nil for a model that has no MIG.
func (c cardSpec) standIn(uuid string) (*mig.Card, error) {
	model, capable := mig.Models()[c.short]
	switch {
	case !capable && c.migMode:
		return nil, fmt.Errorf("MIG is not simulated for the %s, only for %s", c.short, strings.Join(slices.Sorted(maps.Keys(mig.Models())), ", "))
	case !capable:
		return nil, nil
	case !c.migMode:
		return mig.New(uuid, model), nil
	}
	card := mig.Enabled(uuid, model)
	for _, profile := range c.instances {
		if _, err := card.Cut(profile); err != nil {
			return nil, fmt.Errorf("%s: %w", c.short, err)
		}
	}
	return card, nil
}

// build lays the cards out as a two-socket server does: half on each NUMA node, in pairs under PCIe switches.
func build(node string, all []cardSpec) []gpu.Card {
	numa := func(index int) int { return 2 * index / len(all) }
	cards := make([]gpu.Card, len(all))
	for i, own := range all {
		card := gpu.Card{UUID: UUID(node, i), Index: i, Model: own.name, MemoryBytes: own.memoryGiB << 30, NUMA: numa(i)}
		for j, other := range all {
			if j != i && own.nvlink && own.model == other.model {
				card.NVLinkPeers = append(card.NVLinkPeers, j)
			}
			if j == i^1 && numa(j) == numa(i) {
				card.SwitchPeers = append(card.SwitchPeers, j)
			}
		}
		cards[i] = card
	}
	return cards
}

// UUID names a node's simulated card, so that every program and every restart agree on it.
func UUID(node string, index int) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s/%d", node, index))
	return fmt.Sprintf("GPU-%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
}
