package top

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kerf-sh/kerf/cli/internal/output"
	"github.com/kerf-sh/kerf/cli/internal/overview"
)

// Cards is the table of cards.
type Cards struct {
	List[*overview.Card]
	troubles map[string]string
}

// CardsOf lists the cards of the named nodes, or of all.
func CardsOf(o *overview.Overview, nodes []string) (Cards, error) {
	var cards []*overview.Card
	troubles := map[string]string{}
	for _, node := range o.Nodes {
		if troubles[node.Name] = node.Trouble; len(nodes) == 0 || slices.Contains(nodes, node.Name) {
			cards = append(cards, node.Cards...)
		}
	}
	for _, name := range nodes {
		if _, ok := troubles[name]; !ok {
			return Cards{}, fmt.Errorf("no node named %q has published cards", name)
		}
	}
	return Cards{listOf(o, cards), troubles}, nil
}

// Describe writes the table.
func (c Cards) Describe(text *output.Text) {
	header := []string{"NODE", "CARD", "MODEL", memoryTitle, "USED", "GRANTED", "TOTAL", coresTitle}
	anyMIG := slices.ContainsFunc(c.Items, func(card *overview.Card) bool { return card.MIG != nil })
	if anyMIG {
		header = append(header, slicesTitle)
	}
	c.write(text, noCards, append(header, "PODS"), func(card *overview.Card) []output.Span {
		row := []output.Span{
			cell(card.Node), number(card.Index), cell(strings.TrimPrefix(card.Model, "NVIDIA ")),
			memoryBar(card.Holding, card.Capacity.MemoryMiB), usedMemory(card.Holding),
			cell(output.Size(card.Granted.MemoryMiB)), cell(output.Size(card.Capacity.MemoryMiB)),
			cores(card.Holding),
		}
		if anyMIG {
			row = append(row, drawSlices(card.MIG))
		}
		return append(row, c.tenants(card))
	})
}

// tenants names the card's pods, after anything that is wrong with it.
func (c Cards) tenants(card *overview.Card) output.Span {
	var names []string
	for _, tenant := range card.Tenants {
		names = append(names, tenant.Pod)
	}
	pods := closedPlaces(card.MIG) + output.Some(names)
	if card.Cordoned {
		pods = "[cordoned] " + pods
	}
	switch {
	case !card.Healthy:
		return output.Bad.Of("[%s] %s", cmp.Or(card.Fault, "unhealthy"), pods)
	case c.troubles[card.Node] == overview.Cordoned:
		return output.Warning.Of("[node cordoned] %s", pods)
	case c.troubles[card.Node] != "":
		return output.Warning.Of("[%s] %s", c.troubles[card.Node], pods)
	case card.Unreadable != "":
		return output.Warning.Of("[unreadable: %s] %s", card.Unreadable, pods)
	case card.Cordoned:
		return output.Warning.Of("%s", pods)
	default:
		return cell(pods)
	}
}
