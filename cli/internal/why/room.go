package why

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	schedulinghelper "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/overview"
	"github.com/kerf-sh/kerf/internal/translate"
	"github.com/kerf-sh/kerf/internal/units"
)

// A shape is what a pod asks of a node.
type shape struct {
	pod             *corev1.Pod
	requests        []api.Request
	selector        allocator.Selector
	affinity        nodeaffinity.RequiredNodeAffinity
	milliCPU, bytes int64
	// spread keeps the pod off the nodes that have its role already.
	spread bool
	// ignoreCordons asks where the pod would fit if no card were cordoned.
	ignoreCordons bool
}

func (s shape) mayUse(card cardUse) bool {
	return card.Healthy && s.suitsMode(card) && (!card.Cordoned || s.ignoreCordons) && s.selector.Allows(card.Model, card.UUID)
}

func shapeOf(pod *corev1.Pod) (shape, error) {
	requests, err := api.ParseRequests(pod)
	if err != nil {
		return shape{}, err
	}
	options, err := api.ParseOptions(pod.Annotations)
	host := hostRequests(pod)
	return shape{
		pod: pod, requests: requests, affinity: nodeaffinity.GetRequiredNodeAffinity(pod),
		selector: translate.Selector(options),
		milliCPU: host.Cpu().MilliValue(), bytes: host.Memory().Value(),
	}, err
}

func hostRequests(pod *corev1.Pod) corev1.ResourceList {
	return resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
}

// A room is what one node has free, with the members of a group that the allocator found room for.
type room struct {
	node            *corev1.Node
	cards           []cardUse
	milliCPU, bytes int64
	roles           []string
	closedBy        []overview.PodName
}

func (q *inquiry) rooms(g group, placements []allocator.Placement) []*room {
	var rooms []*room
	byName := map[string]*room{}
	for _, node := range q.snapshot.Nodes {
		r := &room{node: node, milliCPU: node.Status.Allocatable.Cpu().MilliValue(), bytes: node.Status.Allocatable.Memory().Value()}
		rooms, byName[node.Name] = append(rooms, r), r
	}
	for _, node := range q.overview.Nodes {
		byName[node.Name].closedBy = node.ClosedBy
		for _, card := range node.Cards {
			byName[node.Name].cards = append(byName[node.Name].cards, useOf(card))
		}
	}
	for _, pod := range q.snapshot.Pods {
		if r := byName[pod.Spec.NodeName]; r != nil && !api.Finished(pod) {
			host := hostRequests(pod)
			r.milliCPU, r.bytes = r.milliCPU-host.Cpu().MilliValue(), r.bytes-host.Memory().Value()
		}
	}
	for _, pod := range g.placed {
		if r := byName[pod.Spec.NodeName]; r != nil && !api.Finished(pod) {
			r.roles = append(r.roles, roleOf(pod))
		}
	}
	for _, placement := range placements {
		byName[placement.Node].take(placement)
	}
	return rooms
}

// take charges each card the most that the pod holds of it at once, as the ledger does.
func (r *room) take(placement allocator.Placement) {
	running := slices.Clone(r.cards)
	for _, share := range placement.Shares {
		if at := slices.IndexFunc(running, func(card cardUse) bool { return card.UUID == share.UUID }); at >= 0 {
			r.cards[at].held = append(slices.Clip(r.cards[at].held), api.MIGInstance(share.MIG))
			with := running[at]
			with.add(overview.Amount{MemoryMiB: share.MemoryMiB, Cores: share.Cores}, 1)
			if r.cards[at].raiseTo(with); !share.RunsAlone {
				running[at] = with
			}
		}
	}
	r.roles = append(r.roles, placement.Pod.Role)
	r.milliCPU, r.bytes = r.milliCPU-placement.Pod.Host.MilliCPU, r.bytes-placement.Pod.Host.MemoryBytes
}

// An obstacle is something other than its cards that keeps a pod off a node.
type obstacle struct{ fact, remedy string }

func (r *room) obstacles(s shape) []obstacle {
	var obstacles []obstacle
	name := r.node.Name
	switch trouble := overview.Trouble(r.node); {
	case trouble == overview.Cordoned:
		obstacles = append(obstacles, obstacle{"is cordoned", fmt.Sprintf("Uncordon it: `kubectl uncordon %s`.", name)})
	case trouble == overview.NotReady:
		obstacles = append(obstacles, obstacle{"is not ready", fmt.Sprintf("Bring %s back: `kubectl describe node %[1]s` says what is wrong.", name)})
	case trouble == overview.NoSlots && len(s.requests) > 0:
		obstacles = append(obstacles, obstacle{"offers no slots", "Get its device plugin running: `kerf doctor` says what is wrong."})
	default:
		hard := func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }
		if taint, ok := schedulinghelper.FindMatchingUntoleratedTaint(logr.Discard(), r.node.Spec.Taints, s.pod.Spec.Tolerations, hard, true); ok {
			obstacles = append(obstacles, obstacle{"has the taint " + taint.ToString(), fmt.Sprintf("Give the pod a toleration for %s.", taint.ToString())})
		}
	}
	if len(r.closedBy) > 0 && len(s.requests) > 0 {
		pod := r.closedBy[0].Namespace + "/" + r.closedBy[0].Pod
		obstacles = append(obstacles, obstacle{"is closed by " + pod + ", which holds cards and does not say which", fmt.Sprintf("Wait for %s to leave %s.", pod, name)})
	}
	if matches, _ := s.affinity.Match(r.node); !matches {
		obstacles = append(obstacles, obstacle{"does not match the pod's node selector or affinity", fmt.Sprintf("Widen the node selector or affinity, or label %s to match.", name)})
	}
	if s.spread && slices.Contains(r.roles, roleOf(s.pod)) {
		obstacles = append(obstacles, obstacle{"has a pod of the role already", fmt.Sprintf("Add a node, or stop spreading the role %s.", roleOf(s.pod))})
	}
	if s.milliCPU > max(r.milliCPU, 0) {
		free := fmt.Sprintf("%g CPU", float64(max(r.milliCPU, 0))/1000)
		obstacles = append(obstacles, obstacle{"has only " + free + " free", "Request at most " + free + "."})
	}
	if s.bytes > max(r.bytes, 0) {
		free := units.MiB(max(r.bytes, 0)/api.MiB) + " of memory"
		obstacles = append(obstacles, obstacle{"has only " + free + " free", "Request at most " + free + "."})
	}
	return obstacles
}

// An attempt is how near a pod comes to fitting on one node.
type attempt struct {
	shape     shape
	room      *room
	obstacles []obstacle
	picks     []pick
	// distance is 0 when the cards have room, and grows with what they lack.
	distance float64
	// slack breaks ties as best-fit does.
	slack int64
}

func (a *attempt) fits() bool { return len(a.obstacles) == 0 && a.distance == 0 }

// try gives each container the cards that lack the least. It returns nil if the node has too few that the pod may use.
func (r *room) try(s shape) *attempt {
	a := &attempt{shape: s, room: r}
	running := slices.Clone(r.cards)
	for _, request := range s.requests {
		var picks []pick
		for i, card := range running {
			if s.mayUse(card) {
				picks = append(picks, card.pick(i, request))
			}
		}
		if len(picks) < request.Cards {
			return nil
		}
		slices.SortStableFunc(picks, func(a, b pick) int {
			return cmp.Or(cmp.Compare(a.distance(), b.distance()), cmp.Compare(a.freeMiB(), b.freeMiB()))
		})
		for _, pick := range picks[:request.Cards] {
			a.picks, a.distance, a.slack = append(a.picks, pick), a.distance+pick.distance(), a.slack+pick.freeMiB()
			pick.take()
			if !request.RunsAlone {
				running[pick.at] = pick.cardUse
			}
		}
	}
	a.obstacles = r.obstacles(s)
	return a
}

// nearest returns the best attempt over all rooms, or nil. An obstacle weighs as much as a card that lacks everything.
func nearest(rooms []*room, s shape) *attempt {
	var best *attempt
	far := func(a *attempt) float64 { return a.distance + float64(len(a.obstacles)) }
	for _, r := range rooms {
		if a := r.try(s); a != nil && (best == nil || cmp.Or(cmp.Compare(far(a), far(best)), cmp.Compare(a.slack, best.slack)) < 0) {
			best = a
		}
	}
	return best
}
