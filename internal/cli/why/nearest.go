package why

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/cli/output"
	"github.com/kerf-sh/kerf/internal/cli/overview"
	"github.com/kerf-sh/kerf/internal/units"
)

// findNearest places the members that the group needs, largest first, and describes the first that finds no room.
func (q *inquiry) findNearest(g group) {
	rooms, shapes := q.rooms(g), shapesOf(g)
	var nodes []string
	var missed *shape
	var miss *attempt
	for _, s := range shapes {
		if a := nearest(rooms, s); a != nil && a.fits() {
			a.commit()
			nodes = append(nodes, a.room.node.Name)
		} else if missed == nil {
			missed, miss = &s, a
		}
	}
	if missed == nil {
		say(&q.Nearest, "by cards, CPU and memory there is room now, on %s", output.Some(slices.Compact(slices.Sorted(slices.Values(nodes)))))
		if q.Reason == api.ReasonUnschedulable {
			say(&q.Help, "Cards are not what is short: see to what is in the way, above.")
		}
		return
	}
	if len(shapes) > 1 {
		say(&q.Nearest, "there is room for %d of the %d members; this is the nearest for one more, %s:", len(nodes), len(shapes), missed.pod.Name)
	}
	if len(nodes) > 0 && (g.object == nil || len(g.object.Spec.TaskGroups) == 0) {
		say(&q.Help, "Lower the group's minimum to %d, if the job can run with so few.", len(g.placed)+len(nodes))
	}
	if miss == nil {
		q.describeNoCards(rooms, *missed)
	} else {
		q.describeMiss(miss, len(shapes) == 1)
	}
}

func shapesOf(g group) []shape {
	var shapes []shape
	for _, pod := range g.nextMembers() {
		if s, err := shapeOf(pod); err == nil {
			placement := g.role(roleOf(pod)).Placement
			s.spread = placement != nil && placement.Spread
			shapes = append(shapes, s)
		}
	}
	size := func(s shape) (size int64) {
		for _, request := range s.requests {
			size += int64(request.Cards) * (request.MemoryMiB + request.MemoryPercent*api.MaxMemoryMiB/100)
		}
		return size
	}
	slices.SortStableFunc(shapes, func(a, b shape) int { return cmp.Compare(size(b), size(a)) })
	return shapes
}

// describeNoCards is for a pod that no node has enough usable cards for, even empty.
func (q *inquiry) describeNoCards(rooms []*room, s shape) {
	most, models := 0, []string{}
	for _, r := range rooms {
		usable := 0
		for _, card := range r.cards {
			if card.Healthy && s.selector.Allows(card.Model, card.UUID) {
				usable++
			}
			if card.Healthy && !slices.Contains(models, card.Model) {
				models = append(models, card.Model)
			}
		}
		most = max(most, usable)
	}
	switch {
	case len(models) == 0:
		say(&q.Nearest, "the cluster has no healthy card")
		say(&q.Help, "Add a node with cards. If there should be some, `kerf doctor` says why there are not.")
	case most == 0:
		say(&q.Nearest, "no healthy card meets its selectors; the cluster has %s", strings.Join(models, ", "))
		say(&q.Help, "Change or remove its card selectors, or add a node with such a card.")
	default:
		say(&q.Nearest, "no node has more than %s that it may use", units.Count(most, "healthy card"))
		say(&q.Help, "Ask for at most %s (%s), or add a node with more.", units.Count(most, "card"), api.ResourceNumber)
	}
}

// describeMiss says what the nearest node lacks. A smaller request is offered only for a pod that waits alone:
// for a gang it would make room for one member, and promise nothing about the rest.
func (q *inquiry) describeMiss(a *attempt, alone bool) {
	var blockers []string
	tooSmall, clearable := false, true
	for _, pick := range a.picks {
		say(&q.Nearest, "%s", pick)
		if pick.distance() == 0 {
			continue
		}
		tenants := pick.blockers()
		tooSmall, clearable = tooSmall || pick.tooSmall(), clearable && len(tenants) > 0
		for _, tenant := range tenants {
			say(&q.Nearest, "  %s/%s %s", tenant.Namespace, tenant.Pod, holding(tenant))
			if name := tenant.Namespace + "/" + tenant.Pod; !slices.Contains(blockers, name) {
				blockers = append(blockers, name)
			}
		}
	}
	for _, bar := range a.bars {
		say(&q.Nearest, "%s %s", a.room.node.Name, bar.fact)
		say(&q.Help, "%s", bar.remedy)
	}
	if smaller := a.smallerRequest(); smaller != "" && alone {
		say(&q.Help, "Ask for %s, which %s has free.", smaller, a.room.node.Name)
	}
	if len(blockers) > 0 && clearable {
		say(&q.Help, "Make room on %s: end %s, or wait for that.", a.room.node.Name, strings.Join(blockers, " and "))
	}
	if tooSmall {
		say(&q.Help, "Add a node with larger cards: waiting will not help.")
	} else if a.distance > 0 {
		say(&q.Help, "Add a node with such cards.")
	}
}

// smallerRequest words the largest request that the picked cards could take now, if that is worth having.
func (a *attempt) smallerRequest() string {
	if len(a.shape.requests) != 1 || a.distance == 0 {
		return ""
	}
	request := a.shape.requests[0]
	most := overview.Amount{MemoryMiB: api.MaxMemoryMiB, Cores: request.Cores}
	var short overview.Amount
	for _, pick := range a.picks {
		if pick.closed() != "" || pick.freeCores() == 0 || pick.freeMiB() < pick.want.MemoryMiB/10+1 {
			return ""
		}
		most = overview.Amount{MemoryMiB: min(most.MemoryMiB, pick.freeMiB()), Cores: min(most.Cores, pick.freeCores())}
		short = overview.Amount{MemoryMiB: max(short.MemoryMiB, pick.shortMiB()), Cores: max(short.Cores, pick.shortCores())}
	}
	var limits []string
	if short.MemoryMiB > 0 {
		limits = append(limits, fmt.Sprintf("%s: %s", api.ResourceMemory, resource.NewQuantity(most.MemoryMiB*api.MiB, resource.BinarySI)))
	}
	if short.Cores > 0 {
		limits = append(limits, fmt.Sprintf("%s: %d", api.ResourceCores, most.Cores))
	}
	return strings.Join(limits, " and ")
}
