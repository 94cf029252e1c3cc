package why

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/cli/internal/model"
	"github.com/kerf-sh/kerf/internal/translate"
	"github.com/kerf-sh/kerf/internal/units"
)

// suggestMoves says if moving pods would make room for a group that lacks it, and which of them are yet to be marked.
func (q *inquiry) suggestMoves(g group) {
	if moves := q.movesFor(g, translate.Mobility); len(moves) > 0 {
		say(&q.Help, "Moving %s would make room: %s.", units.Count(len(moves), "movable pod"), describeMoves(moves))
		say(&q.Help, "The scheduler does that once the wait passes its --consolidate-after, unless the job may not evict, or a disruption budget or the limit on moves forbids it.")
		return
	}
	moves := q.movesFor(g, func(pod *corev1.Pod) allocator.Mobility {
		if translate.Mobility(pod) == allocator.Fixed {
			return allocator.Fixed
		}
		return allocator.Movable
	})
	if len(moves) == 0 {
		return
	}
	say(&q.Help, "Moving %s would make room: %s.", units.Count(len(moves), "pod"), describeMoves(moves))
	say(&q.Help, "If a restart does no harm, allow that, or set movable: true on the Queue:")
	byNamespace := map[string][]string{}
	var namespaces []string
	for _, move := range moves {
		if translate.Mobility(cluster.Find(q.snapshot.Pods, move.Namespace, move.Name)) == allocator.Movable {
			continue
		}
		if byNamespace[move.Namespace] = append(byNamespace[move.Namespace], move.Name); !slices.Contains(namespaces, move.Namespace) {
			namespaces = append(namespaces, move.Namespace)
		}
	}
	for _, namespace := range namespaces {
		say(&q.Help, "  kubectl annotate pod -n %s %s %s=true", namespace, strings.Join(byNamespace[namespace], " "), api.AnnotationMovable)
	}
}

func (q *inquiry) movesFor(g group, mobility func(*corev1.Pod) allocator.Mobility) []allocator.Move {
	m, _ := model.NewMoving(q.snapshot, allocator.Config{Moves: allocator.DefaultMoveConfig()}, mobility, time.Now()) // Only an unknown policy is an error.
	first := ""
	for _, pod := range g.waiting {
		if m.AddWaiting(pod) && first == "" {
			first = string(pod.UID)
		}
	}
	return m.MovesFor(first)
}

func describeMoves(moves []allocator.Move) string {
	var each []string
	for _, move := range moves {
		to := "from " + move.From + " to " + move.To
		if move.From == move.To {
			to = "to other cards of " + move.To
		}
		each = append(each, move.Namespace+"/"+move.Name+" "+to)
	}
	return strings.Join(each, ", ")
}
