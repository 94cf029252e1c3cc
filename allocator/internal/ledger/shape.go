package ledger

import (
	"maps"
	"slices"

	"github.com/kerf-sh/kerf/allocator/internal/device"
)

// A Demand is all that decides where a pod fits, apart from its relations to other pods.
type Demand struct {
	Host Host
	// Asks come in the order that their containers start.
	Asks     []device.Ask
	Selector device.Selector
	// Filter is nil when every node will do.
	Filter NodeFilter
	// closedModels is set by Ledger.Without.
	closedModels []string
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
	// MIG says that the asks are for instances.
	MIG       bool
	Key       ShapeKey
	selection selectionKey
	// largestMiB is the most that an ask names in MiB, or -1 for a shape with no ask.
	largestMiB int64
	cardsOnly  *Shape
	Matcher    device.Matcher
}

// A ShapeKey is equal for demands that fit in the same places, whatever their containers are called.
type ShapeKey struct {
	Text   string
	filter NodeFilter
}

// NewShape prepares a demand.
func NewShape(demand Demand) *Shape {
	key, selector := demand.appendKey(make([]byte, 0, 64))
	shape := &Shape{Demand: demand, MIG: device.WantMIG(demand.Asks), Key: ShapeKey{string(key), demand.Filter}, largestMiB: -1}
	shape.Matcher, shape.selection = device.NewMatcher(&shape.Selector, demand.closedModels), selectionKey{shape.Key.Text[selector:], demand.Filter}
	for _, ask := range demand.Asks {
		shape.largestMiB = max(shape.largestMiB, ask.MemoryMiB)
	}
	return shape
}

// maxShapes bounds the shapes that are kept for use again.
const maxShapes = 4096

// ShapeOf is NewShape, but returns the same for like demands, with all that has been worked out about it.
func (l *Ledger) ShapeOf(demand *Demand) *Shape {
	l.key, _ = demand.appendKey(l.key[:0])
	shape := l.shapes[ShapeKey{string(l.key), demand.Filter}]
	if shape == nil || !slices.Equal(shape.Asks, demand.Asks) {
		if l.shapes == nil || len(l.shapes) == maxShapes {
			l.shapes = map[ShapeKey]*Shape{}
		}
		shape = NewShape(*demand)
		l.shapes[shape.Key] = shape
	}
	return shape
}

// appendKey also returns where the selector's part, which is the last, begins.
func (d *Demand) appendKey(key []byte) (_ []byte, selector int) {
	key = appendNumbers(key, d.Host.MilliCPU, d.Host.MemoryBytes, d.Host.Pods, int64(len(d.Asks)), int64(len(d.Host.Other)))
	for _, ask := range d.Asks {
		cards := int64(ask.Cards)
		if ask.RunsAlone {
			cards = -cards
		}
		if ask.MIG {
			// No ask has 0 cards.
			key = appendNumbers(key, 0)
		}
		key = appendNumbers(key, cards, ask.MemoryMiB, ask.MemoryPercent, ask.Cores)
	}
	if len(d.Host.Other) > 0 {
		for _, name := range slices.Sorted(maps.Keys(d.Host.Other)) {
			key = appendNumbers(appendTexts(key, name), d.Host.Other[name])
		}
	}
	selector = len(key)
	for _, list := range [...][]string{d.Selector.Models, d.Selector.AvoidModels, d.Selector.UUIDs, d.Selector.AvoidUUIDs, d.closedModels} {
		key = appendTexts(key, list...)
	}
	return key, selector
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
		s.cardsOnly = NewShape(Demand{Asks: s.Asks, Selector: s.Selector, Filter: s.Filter, closedModels: s.closedModels})
	}
	return s.cardsOnly
}

// Totals is what the demand adds up to if its percentages are of cards of the given size,
// and its init containers reuse the room of the others. Instances cost more: see Ledger.LeastCost.
func (d *Demand) Totals(physicalMiB int64) Totals {
	return d.Host.totals().plusCard(device.LeastLoad(d.Asks, physicalMiB))
}

// Simple reports whether the shape is at most one share, so that no choice of card costs the next such pod its place.
func (s *Shape) Simple() bool {
	return len(s.Asks) == 0 || len(s.Asks) == 1 && s.Asks[0].Cards == 1
}

// Rejection returns "", or why the shape's Filter rejects the node.
func (s *Shape) Rejection(node *Node) string {
	if s.Filter == nil {
		return ""
	}
	return s.Filter.Reject(node.Name)
}

// UsableCards returns the node's cards that may take a share of the shape, if they have room.
func (s *Shape) UsableCards(node *Node) device.Set {
	if node.sealed > 0 {
		return 0
	}
	return s.selectedCards(node)
}

func (s *Shape) selectedCards(node *Node) device.Set {
	return s.Matcher.Among(&node.Inventory, node.OpenTo(s.MIG))
}
