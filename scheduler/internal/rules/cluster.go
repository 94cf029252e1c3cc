package rules

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// cluster is the plugins' view of nodes and pods. Unlike kube-scheduler's snapshot it is live,
// so each member of a gang sees those placed before it.
type cluster struct {
	// The listers of upstream's own pod groups are left nil: no plugin used here calls them.
	fwk.SharedLister
	nodes                   map[string]*node
	all, affine, antiAffine nodeSet
	claimUsers              map[string]int
	// softTainted counts the nodes with a PreferNoSchedule taint.
	softTainted int
	versions    uint32
}

type node struct {
	*framework.NodeInfo
	// version changes with anything that a class's verdict rests on.
	version uint32
}

// nodeSet lists its members only when asked.
type nodeSet struct {
	members map[*node]struct{}
	list    []fwk.NodeInfo
}

func (s *nodeSet) empty() bool { return len(s.members) == 0 }

func (s *nodeSet) put(n *node, in bool) {
	if _, was := s.members[n]; was == in {
		return
	}
	if !in {
		delete(s.members, n)
		s.list = nil
		return
	}
	if s.members == nil {
		s.members = map[*node]struct{}{}
	}
	if s.members[n] = struct{}{}; s.list != nil {
		s.list = append(s.list, n.NodeInfo)
	}
}

func (s *nodeSet) infos() []fwk.NodeInfo {
	if s.list == nil {
		for n := range s.members {
			s.list = append(s.list, n.NodeInfo)
		}
	}
	return s.list
}

func newCluster() *cluster {
	return &cluster{nodes: map[string]*node{}, claimUsers: map[string]int{}}
}

func (c *cluster) setNode(object *corev1.Node) (changed bool) {
	n := c.entry(object.Name)
	old := n.Node()
	changed = old == nil || !maps.Equal(old.Labels, object.Labels) || !equality.Semantic.DeepEqual(old.Spec, object.Spec) ||
		!slices.Equal(old.Status.DeclaredFeatures, object.Status.DeclaredFeatures)
	if changed {
		c.versions++
		n.version = c.versions
	}
	c.softTainted += softTaints(object) - softTaints(old)
	n.SetNode(object)
	c.file(object.Name, n)
	return changed
}

func (c *cluster) removeNode(name string) {
	if n := c.nodes[name]; n != nil {
		c.softTainted -= softTaints(n.Node())
		n.RemoveNode()
		c.file(name, n)
	}
}

func softTaints(node *corev1.Node) int {
	soft := func(taint corev1.Taint) bool { return taint.Effect == corev1.TaintEffectPreferNoSchedule }
	if node != nil && slices.ContainsFunc(node.Spec.Taints, soft) {
		return 1
	}
	return 0
}

func (c *cluster) entry(name string) *node {
	n := c.nodes[name]
	if n == nil {
		n = &node{NodeInfo: framework.NewNodeInfo()}
		c.nodes[name] = n
	}
	return n
}

// change adds or removes a pod by calling apply.
func (c *cluster) change(name string, pod *corev1.Pod, sign int, apply func(*framework.NodeInfo)) {
	n := c.entry(name)
	apply(n.NodeInfo)
	for key := range framework.PodPVCKeys(pod) {
		if c.claimUsers[key] += sign; c.claimUsers[key] == 0 {
			delete(c.claimUsers, key)
		}
	}
	c.file(name, n)
}

// file puts the node in the sets where it now belongs.
func (c *cluster) file(name string, n *node) {
	present := n.Node() != nil
	c.all.put(n, present)
	c.affine.put(n, present && len(n.PodsWithAffinity) > 0)
	c.antiAffine.put(n, present && len(n.PodsWithRequiredAntiAffinity) > 0)
	if !present && len(n.Pods) == 0 {
		delete(c.nodes, name)
	}
}

func (c *cluster) NodeInfos() fwk.NodeInfoLister       { return c }
func (c *cluster) StorageInfos() fwk.StorageInfoLister { return c }
func (c *cluster) IsPVCUsedByPods(key string) bool     { return c.claimUsers[key] > 0 }
func (c *cluster) List() ([]fwk.NodeInfo, error)       { return c.all.infos(), nil }

func (c *cluster) HavePodsWithAffinityList() ([]fwk.NodeInfo, error) { return c.affine.infos(), nil }

func (c *cluster) HavePodsWithRequiredAntiAffinityList() ([]fwk.NodeInfo, error) {
	return c.antiAffine.infos(), nil
}

// HavePodsWithRequiredNonHostScopedAntiAffinityList may list too many, which costs only time.
func (c *cluster) HavePodsWithRequiredNonHostScopedAntiAffinityList() ([]fwk.NodeInfo, error) {
	return c.antiAffine.infos(), nil
}

func (c *cluster) Get(name string) (fwk.NodeInfo, error) {
	if n := c.nodes[name]; n != nil && n.Node() != nil {
		return n.NodeInfo, nil
	}
	return nil, fmt.Errorf("node %s does not exist", name)
}
