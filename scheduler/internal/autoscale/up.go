package autoscale

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/allocator"
)

const (
	// enoughNodes is where a plan takes on no further job, and maxJobNodes the most that one job may add. Together they bound the stand-ins.
	enoughNodes = 100
	maxJobNodes = 1024
)

// scaleUp finds the waiting jobs their places, and wants the nodes that those need. Each job that gets one is charged to
// its queue, so that the jobs behind it meet the limits.
func (t *trial) scaleUp() {
	t.backoff.observe(t.real, t.cluster.Now)
	held, members := map[string]string{}, map[string][]*allocator.Pod{}
	for _, reservation := range t.cluster.Reservations {
		maps.Copy(held, reservation.Nodes)
	}
	holds := func(pod *allocator.Pod) int { return min(len(held[pod.ID]), 1) }
	slices.SortFunc(t.waiting, func(a, b *allocator.Pod) int {
		return cmp.Or(holds(b)-holds(a), cmp.Compare(b.Priority, a.Priority), a.Created.Compare(b.Created), cmp.Compare(a.Sequence, b.Sequence), cmp.Compare(a.ID, b.ID))
	})
	for _, pod := range t.waiting {
		job := cmp.Or(pod.Group, pod.ID)
		members[job] = append(members[job], pod)
	}
	failed := map[string]Note{}
	for _, pod := range t.waiting {
		like := likeness(pod)
		note, fails := failed[like]
		for !fails && !subjectOf(pod).placed {
			job := cmp.Or(pod.Group, pod.ID)
			members[job] = slices.DeleteFunc(members[job], func(member *allocator.Pod) bool { return subjectOf(member).placed })
			note, fails = t.place(pod, members[job])
		}
		if !fails || subjectOf(pod).placed {
			continue
		}
		if failed[like] = note; note.OverLimit || len(pod.Asks) > 0 {
			t.plan.Notes[pod.ID] = note
		}
		// The scheduler lets no other pod have the room that it holds for this one.
		if n := t.nodes[held[pod.ID]]; n != nil {
			t.open(n, false)
		}
	}
	t.want()
}

// likeness is equal for pods of which one's failure answers for the others.
func likeness(pod *allocator.Pod) string {
	spec := &subjectOf(pod).rules.Pod().Spec
	demand := fmt.Sprintf("%q %q %v %v %q", pod.Namespace, pod.Queue, pod.Host, pod.Asks, pod.Selector)
	switch {
	case pod.Group != "":
		// Without the filter, which volumes can make differ for each member: every search here is for the whole gang.
		return fmt.Sprintf("%s %q %q", demand, pod.Group, pod.Role)
	case len(podAffinityTerms(spec))+len(spec.TopologySpreadConstraints)+len(spec.Containers) > 0:
		// Its containers are only those with host ports. Pods of one controller are taken to have the same such rules.
		return fmt.Sprintf("%s %p %q", demand, pod.Filter, cmp.Or(pod.Run, pod.ID))
	}
	return fmt.Sprintf("%s %p", demand, pod.Filter)
}

// place commits the pod's job, on new nodes if it needs them, or else says why it fails.
func (t *trial) place(pod *allocator.Pod, members []*allocator.Pod) (_ Note, fails bool) {
	verdict, _ := t.allocator.Probe(pod.ID)
	switch {
	case verdict.Fits:
		t.commit(verdict)
		return Note{}, false
	case verdict.Reason != allocator.Unschedulable && verdict.Reason != allocator.QueueLimit:
		return Note{}, true
	case len(t.nodes)-len(t.real) >= enoughNodes:
		return Note{Message: "nodes are being added for the pods ahead of it"}, true
	}
	s := search{trial: t, pod: pod, most: t.mostNodes(members)}
	if s.run(members) {
		return Note{}, false
	}
	return s.explain(verdict), true
}

// mostNodes is more than the job could need.
func (t *trial) mostNodes(members []*allocator.Pod) int {
	rest := members[0].MinResources
	if group := t.groups[members[0].Group]; group != nil && !group.MinResources.IsZero() {
		rest = &group.MinResources
	}
	if rest != nil {
		return maxJobNodes
	}
	return min(len(members), maxJobNodes)
}

// A search looks for the cheapest nodes to add for one job.
type search struct {
	*trial
	pod     *allocator.Pod
	most    int
	domains []string
	blanks  []*node
	// What stood in the way: the words of a limit, and the types that are at their most or do not come.
	limit         string
	full, failing []string
}

func (s *search) run(members []*allocator.Pod) bool {
	var offers, late []offer
	all, domains := s.offersFor(members)
	for _, o := range all {
		switch s.backoff.standing(&o) {
		case sound:
			offers = append(offers, o)
		case slow:
			late = append(late, o)
		case withdrawn:
			s.failing = append(s.failing, o.kind.Name)
		}
	}
	s.domains = domains
	defer s.offer(nil, 0)
	// Members that are unlike may need nodes of several offers at once.
	return s.buyCheapest(offers) || s.buyCheapest(late) || len(members) > 1 && len(all) > 1 && s.buy(slices.Concat(offers, late))
}

func (s *search) buyCheapest(offers []offer) bool {
	var best []offer
	var least float64
	for i, o := range offers {
		if best != nil && o.kind.price >= least {
			break
		}
		if nodes := s.fewest(offers[i : i+1]); nodes > 0 && (best == nil || float64(nodes)*o.kind.price < least) {
			best, least = offers[i:i+1], float64(nodes)*o.kind.price
		}
	}
	return best != nil && s.buy(best)
}

func (s *search) buy(offers []offer) bool {
	nodes := s.fewest(offers)
	if nodes == 0 {
		return false
	}
	verdict := s.try(offers, nodes)
	if verdict.Fits {
		s.commit(verdict)
	}
	return verdict.Fits
}

// fewest returns the least number of each offer with which the job fits, or 0.
func (s *search) fewest(offers []offer) int {
	tooFew, enough := 0, 1
	for ; !s.try(offers, enough).Fits; tooFew, enough = enough, min(2*enough, s.most) {
		if enough == s.most || len(s.blanks) <= tooFew {
			return 0
		}
	}
	return tooFew + 1 + sort.Search(enough-tooFew-1, func(more int) bool { return s.try(offers, tooFew+1+more).Fits })
}

func (s *search) try(offers []offer, each int) allocator.Verdict {
	s.offer(offers, each)
	verdict, _ := s.allocator.Probe(s.pod.ID)
	if verdict.Reason == allocator.QueueLimit {
		s.limit = verdict.Message
	}
	return verdict
}

// offer replaces the search's unused blank nodes with so many of each offer, as far as their types allow.
func (s *search) offer(offers []offer, each int) {
	for _, n := range slices.Backward(s.blanks) {
		if n.awaited == nil {
			s.removeBlank(n)
		}
	}
	s.blanks = nil
	for i := range offers {
		for range each {
			if kind := offers[i].kind; kind.Spec.MaxNodes != nil && kind.nodes >= int(*kind.Spec.MaxNodes) {
				s.full = append(s.full, kind.Name)
				break
			}
			s.blanks = append(s.blanks, s.addBlank(&offers[i], s.domains))
		}
	}
}

func (s *search) explain(first allocator.Verdict) Note {
	switch {
	case s.limit != "" || first.Reason == allocator.QueueLimit:
		return Note{true, "once the pods ahead of it have started, " + cmp.Or(s.limit, first.Message)}
	case len(s.failing) > 0:
		return Note{Message: fmt.Sprintf("asked in vain for %s of node type %s, and will ask again later", s.Timeout, list(s.failing))}
	case len(s.full) > 0:
		return Note{Message: "no node type that is below its maxNodes would fit it; at it: " + list(s.full)}
	case len(s.types) == 0:
		return Note{Message: "no node can be asked for, as there is no NodeType"}
	}
	return Note{Message: "no node type would fit it"}
}

func list(names []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", ")
}

// commit counts a job as started, and notes which nodes it needs.
func (t *trial) commit(verdict allocator.Verdict) {
	var pods []*allocator.Pod
	var nodes []*node
	for _, placement := range verdict.Placements {
		pods, nodes = append(pods, t.bind(placement)), append(nodes, t.nodes[placement.Node])
	}
	lead := slices.MaxFunc(pods, func(a, b *allocator.Pod) int { return len(a.Asks) - len(b.Asks) })
	for _, name := range verdict.Kept {
		pods, nodes = append(pods, lead), append(nodes, t.nodes[name])
	}
	var types []string
	late := ""
	for _, n := range nodes {
		if n.offer != nil {
			if types = append(types, n.kind.Name); t.backoff.standing(n.offer) == slow {
				late = fmt.Sprintf(", but none has come in %s", t.Timeout)
			}
		}
	}
	note := Note{Message: "waiting for a new node of type " + list(types) + late}
	for i, n := range nodes {
		if types == nil {
			n.starting = true
		} else {
			n.awaited, t.plan.Notes[pods[i].ID] = append(n.awaited, pods[i]), note
		}
	}
}

// want counts the blank nodes that have pods. It also counts the empty nodes that a gang has already while it waits for the rest,
// since the autoscaler will think that a stand-in can go to each.
func (t *trial) want() {
	for _, n := range t.nodes {
		if n.awaited == nil || n.kind == nil || n.occupied || n.starting {
			continue
		}
		o := n.offer
		if o == nil {
			o = t.offerOf(n)
		}
		want := t.plan.Wants[o.key]
		if want == nil {
			want = &Want{offer: *o}
			t.plan.Wants[o.key] = want
		}
		want.Nodes++
		for _, pod := range n.awaited {
			want.MilliCPU, want.MemoryBytes = max(want.MilliCPU, pod.Host.MilliCPU), max(want.MemoryBytes, pod.Host.MemoryBytes)
		}
	}
}

// offerOf returns the offer that would have bought a real node for the pods that await it.
func (t *trial) offerOf(n *node) *offer {
	open, _ := n.awaited[0].Filter.(*filter).openOn(n.kind)
	zone := ""
	if len(t.zones(t.domainLabels(n.awaited), n.kind)) > 0 {
		zone = n.spec.Labels[corev1.LabelTopologyZone]
	}
	return new(newOffer(n.kind, open, zone))
}
