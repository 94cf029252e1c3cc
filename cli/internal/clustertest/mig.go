package clustertest

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
)

func profiles() []api.MIGProfile {
	return []api.MIGProfile{
		{Name: "1g.5gb", MemoryMiB: 4864, Cores: 14, Size: 1, Starts: []int{0, 1, 2, 3, 4, 5, 6}},
		{Name: "2g.10gb", MemoryMiB: 9856, Cores: 28, Size: 2, Starts: []int{0, 2, 4}},
		{Name: "3g.20gb", MemoryMiB: 19968, Cores: 42, Size: 4, Starts: []int{0, 4}},
		{Name: "4g.20gb", MemoryMiB: 19968, Cores: 57, Size: 4, Starts: []int{0}},
		{Name: "7g.40gb", MemoryMiB: 40192, Cores: 100, Size: 8, Starts: []int{0}},
	}
}

// MIGNode adds a node with an A100 of 40 GiB in MIG mode for each of the cards, of which only the layout is read.
func (c *Cluster) MIGNode(name string, cards ...api.MIGCard) *corev1.Node {
	sizes, inventory := make([]int64, len(cards)), api.Inventory{Simulated: true}
	for i, card := range cards {
		card.UUID, card.Index, card.Model, card.MemoryMiB, card.Healthy, card.Profiles = UUID(name, i), i, "NVIDIA A100", 40*GiB, true, profiles()
		sizes[i], inventory.MIGCards = 40, append(inventory.MIGCards, card)
	}
	node := c.Node(name, sizes...)
	node.Annotations[api.AnnotationCards] = inventory.Encode()
	return node
}

// Isolated has the pod ask for instances.
func (p *Pod) Isolated() *Pod { return p.Annotate(api.AnnotationIsolation, api.IsolationMIG) }

// OnInstance runs the pod on one.
func (p *Pod) OnInstance(node string, card int, profileName string, start int) *Pod {
	profile, _ := api.MIGCard{Profiles: profiles()}.Profile(profileName)
	grant, err := api.GrantOf(p.Isolated().On(node, card).Pod)
	if err != nil {
		panic(err)
	}
	grant.Containers["main"] = []api.Share{{
		UUID: UUID(node, card), MemoryMiB: profile.MemoryMiB, Cores: profile.Cores, MIG: api.MIGInstance{Profile: profileName, Start: start, Size: profile.Size},
	}}
	return p.Annotate(api.AnnotationGrant, grant.Encode())
}

// Sliced returns a cluster whose node n1 has a card that Kerf cuts, with a closed slice, and one that someone else has cut.
func Sliced() *Cluster {
	c := New()
	c.MIGNode("n1", api.MIGCard{Closed: []api.ClosedPlace{{Start: 0, Size: 1, Reason: "in use"}}},
		api.MIGCard{Fixed: true, Instances: []api.MIGInstance{{Profile: "2g.10gb", Size: 2}, {Profile: "3g.20gb", Start: 4, Size: 4}}})
	c.Pod("small", "vgpu-memory=4Gi").OnInstance("n1", 0, "1g.5gb", 6).Using(2*GiB, 0)
	c.Pod("medium", "vgpu-memory=8Gi").OnInstance("n1", 0, "2g.10gb", 4).Using(6*GiB, 0)
	c.Pod("large", "vgpu-memory=16Gi").OnInstance("n1", 1, "3g.20gb", 4).Using(12*GiB, 0)
	for i := range c.snapshot.Usage["n1"].Cards {
		c.snapshot.Usage["n1"].Cards[i].UtilizationUnknown = true
	}
	return c
}
