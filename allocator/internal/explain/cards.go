package explain

import (
	"fmt"
	"strings"

	"github.com/kerf-sh/kerf/allocator/internal/device"
	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/internal/units"
)

// cardShortage gathers what the cards lack, over the nodes whose cards cannot hold a shape.
type cardShortage struct {
	shape *ledger.Shape
	nodes int
	// roomiest is the card with the most free memory.
	roomiest     *device.Card
	roomiestNode *ledger.Node
	mostFreeMiB  int64
	// mostCards is the most cards of one node that could each take the largest ask.
	mostCards     int
	mostCardsNode *ledger.Node
	// cardsByReason counts the cards that are cordoned, or have the memory but lack something else.
	cardsByReason map[string]int
	instances     instanceShortage
}

func (s *cardShortage) add(node *ledger.Node) {
	s.nodes++
	if cards := cordonedFor(s.shape, node); cards > 0 {
		s.cardsByReason["is cordoned"] += cards
	}
	usable := s.shape.UsableCards(node)
	ask := s.largestAsk(&node.Cards[usable.First()])
	able := 0
	for i := range usable.All() {
		card := &node.Cards[i]
		taken, share := card.Taken[device.Now], ask.LoadOn(card)
		free := min(card.Free().MemoryMiB, card.PhysicalMiB)
		if s.roomiest == nil || free > s.mostFreeMiB {
			s.roomiest, s.roomiestNode, s.mostFreeMiB = card, node, free
		}
		fits, reason := card.Admits(taken, share), ""
		if s.shape.MIG {
			fits, reason = s.instances.add(node, card, ask)
		} else if !fits && free >= share.MemoryMiB {
			reason = refusal(card, taken, share)
		}
		if fits {
			able++
		} else if reason != "" {
			s.cardsByReason[reason]++
		}
	}
	if able > s.mostCards {
		s.mostCards, s.mostCardsNode = able, node
	}
}

func refusal(card *device.Card, taken, share device.Load) string {
	switch {
	case taken.Alone > 0:
		return "is taken whole by another pod"
	case share.Alone > 0 && taken.Slots > 0:
		return "is shared, and 100 cores take a card alone"
	case taken.Slots >= card.Capacity.Slots:
		return "has the memory but no free slot"
	}
	return "has the memory but too few free cores"
}

func (s *cardShortage) largestAsk(on *device.Card) *device.Ask {
	largest := &s.shape.Asks[0]
	for k := range s.shape.Asks {
		if ask := &s.shape.Asks[k]; ask.LoadOn(on).MemoryMiB > largest.LoadOn(on).MemoryMiB {
			largest = ask
		}
	}
	return largest
}

func (s *cardShortage) clauses() []string {
	if s.nodes == 0 {
		return nil
	}
	needs := make([]string, len(s.shape.Asks))
	for k := range s.shape.Asks {
		if needs[k] = s.shape.Asks[k].String(); len(needs) > 1 {
			needs[k] += fmt.Sprintf(" for %q", s.shape.Asks[k].Container)
		}
	}
	clauses := []string{"needs " + strings.Join(needs, ", and ")}
	switch {
	case s.mostCards >= s.largestAsk(s.roomiest).Cards:
		clauses = append(clauses, "no node has room for all of its containers at once")
	case s.mostCards > 0:
		clauses = append(clauses, fmt.Sprintf("the most such cards on one node is %d, on %s", s.mostCards, s.mostCardsNode.Name))
	case s.shape.MIG:
		clauses = append(clauses, s.instances.clause())
	case s.mostFreeMiB == 0:
		clauses = append(clauses, "no card has any memory free")
	default:
		clauses = append(clauses, fmt.Sprintf("the most free is %s, on %s card %d",
			units.MiB(s.mostFreeMiB), s.roomiestNode.Name, s.roomiest.Spec.Index))
	}
	return append(clauses, counted(s.cardsByReason, "card")...)
}
