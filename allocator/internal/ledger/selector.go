package ledger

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

func (s *Selector) empty() bool {
	return len(s.Models)+len(s.AvoidModels)+len(s.UUIDs)+len(s.AvoidUUIDs) == 0
}

func (s *Selector) namesCards() bool { return len(s.UUIDs)+len(s.AvoidUUIDs) > 0 }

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

type verdict uint8

const (
	unjudged verdict = iota
	allowed
	refused
)

// usableCards returns the node's cards that may take a share of the shape, if they have room.
func (s *Shape) usableCards(node *Node) cardSet {
	if node.sealed > 0 {
		return 0
	}
	return s.selectedCards(node)
}

func (s *Shape) selectedCards(node *Node) cardSet {
	usable := node.open
	if s.Selector.empty() {
		return usable
	}
	for i := range node.open.all() {
		if !s.selects(&node.Cards[i]) {
			usable = usable.without(i)
		}
	}
	return usable
}

func (s *Shape) selects(card *Card) bool {
	for len(s.models) <= card.modelID {
		s.models = append(s.models, unjudged)
	}
	if s.models[card.modelID] == unjudged {
		s.models[card.modelID] = refused
		if s.Selector.allowsModel(card.Spec.Model) {
			s.models[card.modelID] = allowed
		}
	}
	return s.models[card.modelID] == allowed && (!s.Selector.namesCards() || s.Selector.allowsUUID(card.Spec.UUID))
}
