package why

import (
	"slices"
	"sort"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/cluster"
	"github.com/kerf-sh/kerf/cli/internal/output"
	"github.com/kerf-sh/kerf/cli/internal/overview"
	"github.com/kerf-sh/kerf/internal/compat"
	"github.com/kerf-sh/kerf/internal/translate"
	"github.com/kerf-sh/kerf/internal/units"
)

// findNearest asks the allocator for room, and describes how near the member that finds none comes to fitting.
func (q *inquiry) findNearest(g group) {
	p := q.probeFor(g)
	if p == nil {
		return
	}
	verdict := p.verdict()
	var nodes []string
	for _, placement := range verdict.Placements {
		nodes = append(nodes, placement.Node)
	}
	if verdict.Fits {
		say(&q.Nearest, "by cards, CPU and memory there is room now, on %s", output.Some(slices.Compact(slices.Sorted(slices.Values(nodes)))))
	}
	q.helpWithRoom(g, verdict.Fits)
	if verdict.Misfit == nil {
		if !verdict.Fits && len(nodes) > 0 {
			say(&q.Nearest, "there is room for the members that exist, but not for the rest of the group's minResources")
			say(&q.Help, "Wait for pods to end, add nodes, or lower minResources if the job can run with less.")
		}
		return
	}
	misfit, _ := shapeOf(verdict.Misfit.Object.(*corev1.Pod)) // It would not have been tried if it were malformed.
	placement := g.role(roleOf(misfit.pod)).Placement
	misfit.spread = placement != nil && placement.Spread
	members := max(g.missing(), len(nodes)+1)
	if members > 1 {
		say(&q.Nearest, "there is room for %d of the %d members; this is the nearest for one more, %s:", len(nodes), members, misfit.pod.Name)
	}
	if len(nodes) > 0 && (g.object == nil || len(g.object.Spec.TaskGroups) == 0) {
		say(&q.Help, "Lower the group's minimum to %d, if the job can run with so few.", len(g.placed)+len(nodes))
	}
	rooms := q.rooms(g, verdict.Placements)
	closest := nearest(rooms, misfit)
	switch cordoned := q.describeCordons(rooms, misfit, closest == nil); {
	case closest == nil && cordoned:
		say(&q.Help, "Add a node with such cards.")
	case closest == nil:
		q.describeNoCards(rooms, misfit)
	case closest.fits():
		// What is short is none of the things that are measured here.
		q.Nearest = append(q.Nearest, clauses(verdict.Message)...)
	default:
		// For a gang, a smaller request would make room for one member and promise nothing about the rest.
		if members == 1 && verdict.Misfit.ID == p.first.ID {
			q.suggestSmaller(p, misfit)
		}
		q.describeNearest(closest)
	}
}

// helpWithRoom is for a group that the scheduler has found no room for, and which fits by the snapshot or does not.
func (q *inquiry) helpWithRoom(g group, fits bool) {
	switch {
	case q.Reason != api.ReasonUnschedulable && q.Reason != api.ReasonNoRoom:
	case fits:
		say(&q.Help, "Cards are not what is short: see to what is in the way, above.")
	default:
		q.suggestMoves(g)
	}
}

// describeNoCards is for a pod that no node has enough usable cards for, even empty.
func (q *inquiry) describeNoCards(rooms []*room, s shape) {
	if q.describeWrongMode(rooms, s) {
		return
	}
	s.ignoreCordons = true // Lifting them would not be enough.
	most, models := 0, []string{}
	for _, r := range rooms {
		usable := 0
		for _, card := range r.cards {
			if s.mayUse(card) {
				usable++
			}
			if card.Healthy && s.suitsMode(card) && !slices.Contains(models, card.Model) {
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

// describeNearest says what the nearest node lacks, and whose end would make room there.
func (q *inquiry) describeNearest(a *attempt) {
	var blockers []string
	tooSmall, clearable, endable := false, true, true
	for _, pick := range a.picks {
		say(&q.Nearest, "%s", pick)
		if pick.distance() == 0 {
			continue
		}
		tenants := pick.blockers(func(tenant *overview.Tenant) bool { return q.mayEnd(a.shape.pod, tenant) })
		if tenants == nil {
			tenants, endable = pick.blockers(func(*overview.Tenant) bool { return true }), false
		}
		tooSmall, clearable = tooSmall || pick.tooSmall(), clearable && len(tenants) > 0
		for _, tenant := range tenants {
			say(&q.Nearest, "  %s/%s %s", tenant.Namespace, tenant.Pod, holding(tenant))
			if name := tenant.Namespace + "/" + tenant.Pod; !slices.Contains(blockers, name) {
				blockers = append(blockers, name)
			}
		}
	}
	for _, obstacle := range a.obstacles {
		say(&q.Nearest, "%s %s", a.room.node.Name, obstacle.fact)
		say(&q.Help, "%s", obstacle.remedy)
	}
	if len(blockers) > 0 && clearable && !endable {
		say(&q.Help, "Wait for %s to leave %s.", strings.Join(blockers, " and "), a.room.node.Name)
	} else if len(blockers) > 0 && clearable {
		say(&q.Help, "Make room on %s: end %s, or wait for that.", a.room.node.Name, strings.Join(blockers, " and "))
	}
	if tooSmall {
		say(&q.Help, "Add a node with larger cards: waiting will not help.")
	} else if a.distance > 0 {
		say(&q.Help, "Add a node with such cards.")
	}
}

// suggestSmaller offers the most memory, or the most cores, with which the pod as it otherwise is would fit now.
func (q *inquiry) suggestSmaller(p *probe, s shape) {
	if len(s.requests) != 1 {
		return
	}
	asked := s.requests[0]
	plain := func(n int64) string { return strconv.FormatInt(n, 10) }
	size := func(mib int64) string { return resource.NewQuantity(mib*api.MiB, resource.BinarySI).String() }
	for _, option := range []struct {
		name  corev1.ResourceName
		field func(*api.Request) *int64
		write func(int64) string
	}{
		{api.ResourceMemory, func(r *api.Request) *int64 { return &r.MemoryMiB }, size},
		{api.ResourceMemoryPercentage, func(r *api.Request) *int64 { return &r.MemoryPercent }, plain},
		{api.ResourceCores, func(r *api.Request) *int64 { return &r.Cores }, plain},
	} {
		nodeFor := func(amount int) string {
			smaller := asked
			*option.field(&smaller) = int64(amount)
			return p.nodeFor(smaller)
		}
		wanted := int(*option.field(&asked))
		// Less than a tenth of what was asked for is no use to anyone.
		if most := sort.Search(wanted, func(n int) bool { return nodeFor(n+1) == "" }); most > wanted/10 {
			say(&q.Help, "Ask for %s: %s, which fits on %s now.", option.name, option.write(int64(most)), nodeFor(most))
		}
	}
}

// mayEnd reports whether it is for the owner of a waiting pod to end a tenant: one of the same namespace, and no more important.
func (q *inquiry) mayEnd(asker *corev1.Pod, tenant *overview.Tenant) bool {
	pod := cluster.Find(q.snapshot.Pods, tenant.Namespace, tenant.Pod)
	if pod == nil || pod.Namespace != asker.Namespace {
		return false
	}
	spec, _ := translate.Bound(pod, compat.Options{})
	return !spec.Permanent && spec.Priority <= ptr.Deref(asker.Spec.Priority, 0)
}
