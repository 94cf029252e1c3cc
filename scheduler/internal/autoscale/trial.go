package autoscale

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/internal/autoscalers"
	"github.com/kerf-sh/kerf/internal/translate"
	"github.com/kerf-sh/kerf/scheduler/internal/rules"
)

// shortGrace is the longest grace period of a pod whose room is waited for, since a new node would take longer.
const shortGrace = 2 * time.Minute

// A trial is a copy of the cluster, in which one plan is worked out.
type trial struct {
	*Planner
	cluster   *Cluster
	allocator *allocator.Allocator
	types     []*nodeType
	nodes     map[string]*node
	// real lists the nodes that exist.
	real []*node
	// blanks counts the blank nodes made so far, to name the next.
	blanks  int
	queues  map[string]allocator.Queue
	groups  map[string]*allocator.Group
	waiting []*allocator.Pod
	// limited holds, by queue, the smallest pod that waits there for a limit.
	limited map[string]*allocator.Pod
	filters map[allocator.NodeFilter]*filter
	plan    Plan
}

type node struct {
	object *corev1.Node
	spec   allocator.Node
	// kind is nil for a real node of no type, and offer for every real node.
	kind  *nodeType
	offer *offer
	// pods are those that run there and have cards or a group. occupied says that some pod holds a slot, if only while it leaves.
	pods     []*allocator.Pod
	occupied bool
	// starting says that a pod can start there now, or once it is made, and awaited holds the pods that must wait for other nodes first.
	starting bool
	awaited  []*allocator.Pod
}

func (n *node) count(pod *allocator.Pod) {
	holdsCards := len(pod.Shares) > 0 || pod.CardsUnknown
	n.occupied = n.occupied || holdsCards
	// A DaemonSet's pod needs no other node.
	if !pod.Terminating && (pod.CardsUnknown || pod.Group != "" || holdsCards && !pod.Permanent) {
		n.pods = append(n.pods, pod)
	}
}

// A subject is a pod's Object in the trial.
type subject struct {
	rules  rules.Subject
	placed bool
}

// Subject implements rules.Subjected.
func (s *subject) Subject() *rules.Subject { return &s.rules }

func subjectOf(pod *allocator.Pod) *subject { return pod.Object.(*subject) }

func (p *Planner) newTrial(cluster *Cluster) (*trial, error) {
	config := p.Allocator
	config.Now, config.Rules, config.Budgets = func() time.Time { return cluster.Now }, p.rules, nil
	config.Moves, config.MoveBudgets = allocator.MoveConfig{}, nil
	scratch, err := allocator.New(config)
	if err != nil {
		return nil, err
	}
	t := &trial{
		Planner: p, cluster: cluster, allocator: scratch,
		queues: map[string]allocator.Queue{}, nodes: map[string]*node{}, groups: map[string]*allocator.Group{}, filters: map[allocator.NodeFilter]*filter{},
		plan: Plan{Wants: map[string]*Want{}, Keep: map[string]string{}, Notes: map[string]Note{}, Problems: map[string]string{}},
	}
	t.readTypes()
	for _, object := range cluster.Nodes {
		t.addReal(object)
	}
	for _, queue := range cluster.Queues {
		t.queues[queue.Name] = queue
		scratch.SetQueue(queue)
	}
	for _, group := range cluster.Groups {
		group.Eviction, group.Patience.MaxPending = new(allocator.MayNotEvict), 0
		t.groups[group.ID] = &group
		scratch.SetGroup(group)
	}
	t.addPods()
	return t, nil
}

// addReal counts a new node as open already, so that its stand-in is gone before its pods come. Otherwise the stand-in
// would no longer fit there, and would buy another.
func (t *trial) addReal(object *corev1.Node) {
	if slices.ContainsFunc(object.Spec.Taints, autoscalers.IsStartup) {
		object = object.DeepCopy()
		object.Spec.Taints = slices.DeleteFunc(object.Spec.Taints, autoscalers.Passes)
	}
	n := &node{object: object, spec: translate.Node(object, t.LocalityLabels)}
	if i := slices.IndexFunc(t.types, func(kind *nodeType) bool { return autoscalers.IsOfType(object, &kind.Spec) }); i >= 0 {
		n.kind = t.types[i]
		n.kind.nodes++
	}
	t.real = append(t.real, n)
	t.add(n)
}

func (t *trial) add(n *node) {
	t.nodes[n.spec.Name] = n
	t.rules.SetNode(n.object)
	t.allocator.SetNode(n.spec)
}

// open lets the node's cards take pods as they did at first, or keeps all pods off them.
func (t *trial) open(n *node, open bool) {
	spec := n.spec
	if !open {
		spec.Closed = "is set aside"
	}
	t.allocator.SetNode(spec)
}

func (t *trial) addPods() {
	nominated := map[string]bool{}
	for _, reservation := range t.cluster.Reservations {
		for _, name := range reservation.Nodes {
			nominated[name] = nominated[name] || reservation.Kind == "nomination"
		}
	}
	// The packing policy learns from pods in the order that it meets them, and like clusters must get like plans.
	pods := make([]*allocator.PodStatus, len(t.cluster.Pods))
	for i := range pods {
		pods[i] = &t.cluster.Pods[i]
	}
	slices.SortFunc(pods, func(a, b *allocator.PodStatus) int {
		return cmp.Or(cmp.Compare(a.Sequence, b.Sequence), cmp.Compare(a.ID, b.ID))
	})
	for _, status := range pods {
		pod := status.Pod
		if pod.Node == "" && !pod.Succeeded {
			if t.prepare(&pod) {
				// Whatever the pod's own policy, new nodes are to be few.
				pod.Policy = "best-fit"
				t.waiting = append(t.waiting, &pod)
				t.allocator.SetPod(pod)
			} else {
				t.plan.Notes[pod.ID] = Note{Message: "no node is asked for until its volumes can be had"}
			}
			continue
		}
		pod.Object, pod.Filter = newSubject(pod.Object.(Pod).Pod), nil
		if n := t.nodes[pod.Node]; n != nil && !pod.Succeeded {
			n.count(&pod)
		}
		if !pod.Terminating || pod.GracePeriod > shortGrace && !nominated[pod.Node] {
			t.allocator.SetPod(pod)
		}
	}
}

// prepare makes a waiting pod the trial's own. It reports false for one whose volumes would keep it off any node.
func (t *trial) prepare(pod *allocator.Pod) bool {
	given := pod.Object.(Pod)
	object, ready := t.volumes.pin(given.Pod)
	if !ready {
		return false
	}
	pod.Object, pod.Filter = newSubject(object), t.filterFor(object, given.NodeFeatures)
	pod.Eviction, pod.Nominated = allocator.MayNotEvict, false
	return true
}

// newSubject leaves out volumes and resource claims, of which a node that does not exist has no record.
func newSubject(pod *corev1.Pod) *subject {
	if len(pod.Spec.Volumes)+len(pod.Spec.ResourceClaims) > 0 {
		pod = new(*pod)
		pod.Spec.Volumes, pod.Spec.ResourceClaims = nil, nil
	}
	s := &subject{}
	s.rules.Update(pod)
	return s
}

// bind counts a placement as done.
func (t *trial) bind(placement allocator.Placement) *allocator.Pod {
	pod := *placement.Pod
	pod.Node, pod.Shares, pod.Queue = placement.Node, placement.Shares, placement.Queue
	subjectOf(&pod).placed = true
	t.allocator.SetPod(pod)
	return &pod
}
