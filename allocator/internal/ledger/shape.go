package ledger

import (
	"maps"
	"slices"
)

// A Demand is all that decides where a pod fits, apart from its relations to other pods.
type Demand struct {
	Host Host
	// Asks come in the order that their containers start.
	Asks     []Ask
	Selector Selector
	// Filter is nil when every node will do.
	Filter NodeFilter
}

// An Ask is one container's request. Exactly one of MemoryMiB and MemoryPercent is set.
type Ask struct {
	Container string
	// RunsAlone marks a plain init container, which ends before the next container starts.
	RunsAlone                       bool
	Cards                           int
	MemoryMiB, MemoryPercent, Cores int64
}

func (a *Ask) loadOn(card *Card) Load {
	if a.MemoryPercent > 0 {
		return shareLoad(max(card.physical*a.MemoryPercent/100, 1), a.Cores)
	}
	return shareLoad(a.MemoryMiB, a.Cores)
}

// A NodeFilter judges what depends on the node alone, such as its taints and labels.
// Its verdict may change only when the node is set again. Pods with equal filters share their work,
// so the dynamic type must be comparable.
type NodeFilter interface {
	// Reject returns "", or why the node will not do, worded to follow "1 node".
	Reject(node string) string
}

// A Shape is a Demand made ready for fitting.
type Shape struct {
	Demand
	Key      ShapeKey
	audience audienceKey
	// largestMiB is the most that an ask names in MiB, or -1 for a shape with no ask.
	largestMiB int64
	cardsOnly  *Shape
	// models remembers the selector's verdicts by model ID.
	models []verdict
}

// A ShapeKey is equal for demands that fit in the same places, whatever their containers are called.
type ShapeKey struct {
	Text   string
	filter NodeFilter
}

// NewShape prepares a demand.
func NewShape(demand Demand) *Shape {
	shape := &Shape{Demand: demand, largestMiB: -1}
	key := appendNumbers(make([]byte, 0, 64), demand.Host.MilliCPU, demand.Host.MemoryBytes, demand.Host.Pods, int64(len(demand.Asks)))
	for _, ask := range demand.Asks {
		cards := int64(ask.Cards)
		if ask.RunsAlone {
			cards = -cards
		}
		key = appendNumbers(key, cards, ask.MemoryMiB, ask.MemoryPercent, ask.Cores)
		shape.largestMiB = max(shape.largestMiB, ask.MemoryMiB)
	}
	selector, from := demand.Selector, len(key)
	for _, list := range [...][]string{selector.Models, selector.AvoidModels, selector.UUIDs, selector.AvoidUUIDs} {
		key = appendTexts(key, list...)
	}
	to := len(key)
	if len(demand.Host.Other) > 0 {
		for _, name := range slices.Sorted(maps.Keys(demand.Host.Other)) {
			key = appendNumbers(appendTexts(key, name), demand.Host.Other[name])
		}
	}
	shape.Key = ShapeKey{string(key), demand.Filter}
	shape.audience = audienceKey{shape.Key.Text[from:to], demand.Filter}
	return shape
}

func appendTexts(key []byte, texts ...string) []byte {
	key = appendNumbers(key, int64(len(texts)))
	for _, text := range texts {
		key = append(appendNumbers(key, int64(len(text))), text...)
	}
	return key
}

func (s *Shape) withoutHost() *Shape {
	if s.cardsOnly == nil {
		s.cardsOnly = NewShape(Demand{Asks: s.Asks, Selector: s.Selector, Filter: s.Filter})
	}
	return s.cardsOnly
}

// Totals is what the shape costs a queue if its percentages are of cards of the given size,
// and its init containers reuse the room of the others.
func (s *Shape) Totals(physicalMiB int64) Totals {
	card := Card{physical: physicalMiB}
	var running, peak Load
	for i := range s.Asks {
		ask := &s.Asks[i]
		now := running.plus(ask.loadOn(&card).times(int64(ask.Cards)))
		if peak = peak.atLeast(now); !ask.RunsAlone {
			running = now
		}
	}
	return s.Host.totals().plusCard(peak)
}

// Simple reports whether the shape is at most one share, so that no choice of card costs the next such pod its place.
func (s *Shape) Simple() bool {
	return len(s.Asks) == 0 || len(s.Asks) == 1 && s.Asks[0].Cards == 1
}

func (s *Shape) rejection(node *Node) string {
	if s.Filter == nil {
		return ""
	}
	return s.Filter.Reject(node.Name)
}
