package top

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kerf-sh/kerf/cli/internal/output"
	"github.com/kerf-sh/kerf/cli/internal/overview"
	"github.com/kerf-sh/kerf/internal/spelling"
)

// A Domain is the nodes with cards that have one value of a label. That is empty for those without the label.
type Domain struct {
	Value string `json:"value"`
	Nodes int    `json:"nodes"`
	Cards int    `json:"cards"`
	// EmptyCards could be granted whole now, and EmptyNodes have only such cards.
	EmptyCards int   `json:"emptyCards"`
	EmptyNodes int   `json:"emptyNodes"`
	TotalMiB   int64 `json:"totalMemoryMiB"`
	overview.Holding
}

// Domains is the table of a label's domains.
type Domains struct {
	List[*Domain]
	Label string `json:"label"`
}

// DomainsOf sums the cards by a label of their nodes.
func DomainsOf(o *overview.Overview, nodes []*corev1.Node, label string) (Domains, error) {
	if len(validation.IsQualifiedName(label)) > 0 {
		return Domains{}, fmt.Errorf("%q cannot be the key of a node label", label)
	}
	values, keys := map[string]string{}, map[string]bool{}
	for _, node := range nodes {
		values[node.Name] = node.Labels[label]
		for key := range node.Labels {
			keys[key] = true
		}
	}
	if near, ok := spelling.Near(label, slices.Sorted(maps.Keys(keys))); ok && !keys[label] {
		return Domains{}, fmt.Errorf("no node has the label %s: did you mean %s?", label, near)
	} else if !keys[label] {
		return Domains{}, fmt.Errorf("no node has the label %s", label)
	}
	byValue := map[string]*Domain{}
	for _, node := range o.Nodes {
		value := values[node.Name]
		byValue[value] = cmp.Or(byValue[value], &Domain{Value: value})
		byValue[value].add(node)
	}
	domains := slices.SortedFunc(maps.Values(byValue), func(x, y *Domain) int { return cmp.Compare(x.Value, y.Value) })
	return Domains{listOf(o, domains), label}, nil
}

func (d *Domain) add(node *overview.Node) {
	empty := 0
	for _, card := range node.Cards {
		if card.Empty {
			empty++
		}
		d.TotalMiB += card.Capacity.MemoryMiB
		d.Add(card.Holding)
	}
	if d.Nodes, d.Cards, d.EmptyCards = d.Nodes+1, d.Cards+len(node.Cards), d.EmptyCards+empty; empty > 0 && empty == len(node.Cards) {
		d.EmptyNodes++
	}
}

// Describe writes the table.
func (d Domains) Describe(text *output.Text) {
	header := []string{d.Label, "NODES", "EMPTY", "CARDS", "EMPTY", memoryTitle, "USED", "GRANTED", "TOTAL"}
	d.write(text, noCards, header, func(domain *Domain) []output.Span {
		return []output.Span{
			cell(cmp.Or(domain.Value, "(no label)")), number(domain.Nodes), number(domain.EmptyNodes), number(domain.Cards), number(domain.EmptyCards),
			memoryBar(domain.Holding, domain.TotalMiB), usedMemory(domain.Holding), cell(output.Size(domain.Granted.MemoryMiB)), cell(output.Size(domain.TotalMiB)),
		}
	})
}
