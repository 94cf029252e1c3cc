package trace

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/commalist"
	"github.com/kerf-sh/kerf/internal/spelling"
)

// ReadMIGCard reads a node's inventory, and returns its first card in MIG mode as if nothing had been cut.
func ReadMIGCard(file string, from io.Reader) (api.MIGCard, error) {
	text, err := readText(from, "JSON")
	if err != nil {
		return api.MIGCard{}, fmt.Errorf("%s: %w", file, err)
	}
	inventory, err := api.DecodeInventory(string(text))
	if err == nil {
		err = checkFirst(inventory.MIGCards)
	}
	if err != nil {
		return api.MIGCard{}, fmt.Errorf("%s must hold a node's annotation %s: %w", file, api.AnnotationCards, err)
	}
	return api.MIGCard{MemoryMiB: inventory.MIGCards[0].MemoryMiB, Profiles: inventory.MIGCards[0].Profiles}, nil
}

func checkFirst(cards []api.MIGCard) error {
	if len(cards) == 0 || len(cards[0].Profiles) == 0 {
		return errors.New("it lists no card with profiles under migCards")
	}
	for _, profile := range cards[0].Profiles {
		if len(profile.Starts) == 0 {
			return fmt.Errorf("the profile %.80q has no starts", profile.Name)
		}
	}
	return nil
}

// InMIGMode makes every card of the nodes one like the given. With no layouts they are cut on demand. Otherwise each node
// has one fixed layout, and the layouts have the cards in proportion to their weights. One is written "3g.20gb,3g.20gb=WEIGHT".
func InMIGMode(nodes []Node, card api.MIGCard, layouts []string) error {
	cards, weights := []*api.MIGCard{&card}, []float64{1}
	if len(layouts) > 0 {
		cards, weights = make([]*api.MIGCard, len(layouts)), make([]float64, len(layouts))
	}
	for i, text := range layouts {
		var err error
		if cards[i], weights[i], err = parseLayout(card, text); err != nil {
			return fmt.Errorf("the layout %.80q: %w", text, err)
		}
	}
	has := make([]float64, len(cards))
	for i := range nodes {
		// The layout that is furthest behind takes the node, which spreads each over the whole list.
		next := 0
		for k := range cards {
			if (has[k]+float64(nodes[i].Cards)/2)/weights[k] < (has[next]+float64(nodes[i].Cards)/2)/weights[next] {
				next = k
			}
		}
		nodes[i].MIG, has[next] = cards[next], has[next]+float64(nodes[i].Cards)
	}
	if unused := slices.Index(has, 0); unused >= 0 && len(layouts) > 0 {
		return fmt.Errorf("the layout %.80q gets no card, as each node has one layout: give it more weight, or list more nodes", layouts[unused])
	}
	return nil
}

func parseLayout(card api.MIGCard, text string) (*api.MIGCard, float64, error) {
	list, number, weighted := strings.Cut(text, "=")
	weight, err := strconv.ParseUint(strings.TrimSpace(number), 10, 32)
	if !weighted {
		weight = 1
	} else if err != nil || weight == 0 {
		return nil, 0, errors.New("the weight after = must be a whole number above 0")
	}
	var wanted []api.MIGProfile
	var names []string
	for _, profile := range card.Profiles {
		names = append(names, profile.Name)
	}
	size := 0
	for _, name := range commalist.Split(list) {
		profile, found := card.Profile(name)
		if !found {
			return nil, 0, spelling.Unknown("profile", name, names)
		}
		wanted, size = append(wanted, profile), size+profile.Size
	}
	if len(wanted) == 0 {
		return nil, 0, errors.New("it names no profile")
	}
	slices.SortFunc(wanted, func(a, b api.MIGProfile) int { return cmp.Or(b.Size-a.Size, strings.Compare(a.Name, b.Name)) })
	if card.Fixed = true; size <= card.Slices() {
		card.Instances = arrange(nil, wanted)
	}
	if card.Instances == nil {
		return nil, 0, errors.New("those instances do not fit on one card together")
	}
	return &card, float64(weight), nil
}

// arrange adds an instance of each profile to those that are cut, or returns nil. Equal profiles must be side by side.
func arrange(cut []api.MIGInstance, wanted []api.MIGProfile) []api.MIGInstance {
	if len(wanted) == 0 {
		return cut
	}
	for _, start := range wanted[0].Starts {
		instance := api.MIGInstance{Profile: wanted[0].Name, Start: start, Size: wanted[0].Size}
		inTheWay := func(other api.MIGInstance) bool {
			// Equal instances are cut in order, so that no arrangement is tried twice.
			return other.Overlaps(start, instance.Size) || other.Profile == instance.Profile && other.Start > start
		}
		if slices.ContainsFunc(cut, inTheWay) {
			continue
		}
		if all := arrange(append(cut, instance), wanted[1:]); all != nil {
			return all
		}
	}
	return nil
}
