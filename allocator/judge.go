package allocator

import (
	"cmp"
	"iter"
	"slices"

	"github.com/kerf-sh/kerf/allocator/internal/ledger"
)

// A judge applies to one pod what depends on other pods: its role's placement, and the caller's Rules.
// It is good until the next pod moves.
type judge struct {
	*Allocator
	pod *pod
	// rules are fetched only once some node has room, as that can be costly.
	rules    PodRules
	fetched  bool
	rejected bool
}

func (a *Allocator) judge(p *pod) *judge { return &judge{Allocator: a, pod: p} }

func (j *judge) podRules() PodRules {
	if !j.fetched {
		j.rules, j.fetched = j.config.Rules.For(&j.pod.Pod), true
	}
	return j.rules
}

func (j *judge) reject(node *ledger.Node) string {
	if g := j.pod.group; g != nil {
		if r := g.roles[j.pod.Role]; r.Spread && r.nodes[node.Name] > 0 {
			return "has a " + r.Name + " member already, and those are spread"
		}
	}
	if j.podRules() == nil {
		return ""
	}
	reason := j.rules.Reject(node.Name)
	j.rejected = j.rejected || reason != ""
	return reason
}

// candidates yields the nodes that have room and are not rejected, best first.
func (j *judge) candidates(q ledger.Query, indifferent bool) iter.Seq[*ledger.Node] {
	return func(yield func(*ledger.Node) bool) {
		if j.ledger.Best(q) == nil {
			return
		}
		if !indifferent && (j.anchors() != nil || j.follower() != nil || j.podRules() != nil && j.rules.HasPreferences()) {
			j.byPreference(q)(yield)
			return
		}
		for node := range j.ledger.Ranked(q) {
			if j.reject(node) == "" && !yield(node) {
				return
			}
		}
	}
}

// anchors returns the nodes that the pod wants to be near, or nil.
func (j *judge) anchors() map[string]int {
	if g := j.pod.group; g != nil {
		if anchor := g.roles[g.roles[j.pod.Role].Near]; anchor != nil && anchor.Name != "" && len(anchor.nodes) > 0 {
			return anchor.nodes
		}
	}
	return nil
}

// follower returns a waiting member that wants to be near the pod's role, or nil.
func (j *judge) follower() *pod {
	var oldest *pod
	if g := j.pod.group; g != nil && j.pod.Role != "" {
		for _, l := range g.lines {
			if l.role != j.pod.Role && g.roles[l.role].Near == j.pod.Role && (oldest == nil || byAge(l.head(), oldest) < 0) {
				oldest = l.head()
			}
		}
	}
	return oldest
}

// distance measures a node from the pod's anchors. A pod that is itself an anchor prefers nodes with room for a follower.
func (j *judge) distance() func(*ledger.Node) int {
	anchors, follower := j.anchors(), j.follower()
	if anchors != nil || follower == nil {
		return j.distanceFrom(anchors)
	}
	return func(node *ledger.Node) int {
		if j.ledger.Fits(way{policy: ledger.FirstFit}.query(follower), node) {
			return 0
		}
		return 1
	}
}

type preference struct {
	node     *ledger.Node
	distance int
	score    int64
	cost     ledger.Cost
}

// byPreference yields the nodes by nearness, then by the Rules' scores, and only then by the policy.
func (j *judge) byPreference(q ledger.Query) iter.Seq[*ledger.Node] {
	nodes, costs := j.ledger.Fitting(q)
	distance := j.distance()
	options, names := make([]preference, 0, len(nodes)), make([]string, 0, len(nodes))
	for i, node := range nodes {
		if j.reject(node) == "" {
			options, names = append(options, preference{node: node, distance: distance(node), cost: costs[i]}), append(names, node.Name)
		}
	}
	if len(options) > 1 && j.podRules() != nil && j.rules.HasPreferences() {
		for i, score := range j.rules.Prefer(names) {
			options[i].score = score
		}
	}
	return func(yield func(*ledger.Node) bool) {
		// The first is nearly always taken, so the rest are sorted only when asked for.
		if len(options) == 0 || !yield(slices.MinFunc(options, preference.compare).node) {
			return
		}
		slices.SortStableFunc(options, preference.compare)
		for _, option := range options[1:] {
			if !yield(option.node) {
				return
			}
		}
	}
}

func (p preference) compare(other preference) int {
	if c := cmp.Or(p.distance-other.distance, cmp.Compare(other.score, p.score)); c != 0 || p.cost == other.cost {
		return c
	}
	if p.cost.Less(other.cost) {
		return -1
	}
	return 1
}

// distanceFrom measures a node: 0 for an anchor, then by the smallest locality that it shares with one.
func (j *judge) distanceFrom(anchors map[string]int) func(*ledger.Node) int {
	type place struct {
		level int
		name  string
	}
	near := map[place]bool{}
	for name := range anchors {
		if anchor := j.ledger.Node(name); anchor != nil {
			for level, locality := range anchor.Locality {
				near[place{level, locality}] = locality != ""
			}
		}
	}
	const far = 1 << 16
	return func(node *ledger.Node) int {
		if anchors == nil || anchors[node.Name] > 0 {
			return 0
		}
		for level, locality := range node.Locality {
			if near[place{level, locality}] {
				return level + 1
			}
		}
		return far
	}
}
