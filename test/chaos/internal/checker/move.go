package checker

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// A Move is an entry of the scheduler's record of moves. Pod and Replacement are UIDs, and Run is that of their controller.
type Move struct{ Pod, Name, Run, Replacement, Outcome string }

// ObserveMoves judges the next version of a ConfigMap, if that is the record of moves.
func (c *Checker) ObserveMoves(name string, object *corev1.ConfigMap) {
	if name != "kerf-moves" || object == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	var record struct{ Moves []Move }
	if err := json.Unmarshal([]byte(object.Data["moves.json"]), &record); err != nil {
		c.violate("the record of moves cannot be read: %v", err)
	}
	if len(record.Moves) > c.cluster.MaxMoves {
		c.violate("%d pods were moved, and %d may be", len(record.Moves), c.cluster.MaxMoves)
	}
	replacements := map[string]bool{}
	for _, move := range record.Moves {
		if p := c.pods[move.Name]; p.UID == move.Pod && (!p.Movable || p.Gang != "" || p.Claims) {
			c.violate("%s was moved, and may not be", p.Name)
		}
		if replacements[move.Replacement] = true; replacements[move.Pod] {
			c.violate("%s was moved, and replaces a pod that was", move.Name)
		}
		if move.Outcome != "" && slices.ContainsFunc(c.moving, func(before Move) bool { return before.Pod == move.Pod }) {
			if c.tally.Moves++; move.Outcome == "replaced" {
				c.tally.Replaced++
			}
		}
	}
	c.moving = slices.DeleteFunc(record.Moves, func(move Move) bool { return move.Outcome != "" })
}

// Unreplaced returns the moves whose pods are leaving or gone, and for which the scheduler has seen no replacement.
func (c *Checker) Unreplaced() []Move {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.moving), func(move Move) bool { return move.Replacement != "" || c.pods[move.Name].Running() })
}
