package device

import (
	"slices"
	"strings"
	"unicode"
)

// A Selector narrows the cards that a pod may have. Empty lists allow all.
type Selector struct {
	// Models and AvoidModels match whole words of a card's model, in any letter case.
	Models, AvoidModels []string
	UUIDs, AvoidUUIDs   []string
}

// Allows reports whether a card of the model and UUID may be chosen.
func (s *Selector) Allows(model, uuid string) bool { return s.allowsModel(model) && s.allowsUUID(uuid) }

func (s *Selector) allowsModel(model string) bool {
	matches := func(entry string) bool { return containsRun(words(model), words(entry)) }
	return (len(s.Models) == 0 || slices.ContainsFunc(s.Models, matches)) && !slices.ContainsFunc(s.AvoidModels, matches)
}

func (s *Selector) allowsUUID(uuid string) bool {
	matches := func(entry string) bool { return strings.EqualFold(entry, uuid) }
	return (len(s.UUIDs) == 0 || slices.ContainsFunc(s.UUIDs, matches)) && !slices.ContainsFunc(s.AvoidUUIDs, matches)
}

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func containsRun(all, run []string) bool {
	for start := 0; len(run) > 0 && start+len(run) <= len(all); start++ {
		if slices.Equal(all[start:start+len(run)], run) {
			return true
		}
	}
	return false
}

// A Matcher applies a Selector to many cards, and remembers its verdict on each model.
type Matcher struct {
	selector *Selector
	// closed holds whole names of models that are refused, whatever the selector says.
	closed []string
	// models is by Card.ModelID.
	models []verdict
}

type verdict uint8

const (
	unknown verdict = iota
	allowed
	refused
)

// NewMatcher returns one that refers to the selector, and also refuses the models with exactly the closed names.
func NewMatcher(s *Selector, closed []string) Matcher { return Matcher{selector: s, closed: closed} }

// NamesCards reports whether the selector can tell two cards of a model apart.
func (m *Matcher) NamesCards() bool { return len(m.selector.UUIDs)+len(m.selector.AvoidUUIDs) > 0 }

// Among returns those of some cards that the selector allows.
func (m *Matcher) Among(inventory *Inventory, cards Set) Set {
	if !m.NamesCards() && len(m.selector.Models)+len(m.selector.AvoidModels)+len(m.closed) == 0 {
		return cards
	}
	for i := range cards.All() {
		if !m.Allows(&inventory.Cards[i]) {
			cards = cards.Without(i)
		}
	}
	return cards
}

// Allows reports whether the card may be chosen.
func (m *Matcher) Allows(card *Card) bool {
	for len(m.models) <= card.ModelID {
		m.models = append(m.models, unknown)
	}
	if m.models[card.ModelID] == unknown {
		m.models[card.ModelID] = refused
		if m.selector.allowsModel(card.Spec.Model) && !slices.Contains(m.closed, card.Spec.Model) {
			m.models[card.ModelID] = allowed
		}
	}
	return m.models[card.ModelID] == allowed && (!m.NamesCards() || m.selector.allowsUUID(card.Spec.UUID))
}
