package allocator_test

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-sh/kerf/allocator"
)

// TestMain seeds the property tests, and keeps them short; -rapid.seed=0 -rapid.checks=1000 explores afresh.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "50")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// A history is a random sequence of events, with its own account of what the promises require.
type history struct {
	*world
	config   allocator.Config
	rules    *houseRules
	nodes    map[string]allocator.Node
	queues   map[string]allocator.Queue
	minimums map[string]int
	groups   map[string]allocator.Group
	mig      bool
}

func newHistory(t *rapid.T) *history {
	h := &history{
		nodes: map[string]allocator.Node{}, queues: map[string]allocator.Queue{}, minimums: map[string]int{}, groups: map[string]allocator.Group{},
	}
	h.rules = newHouseRules()
	h.config = allocator.Config{
		Rules: h.rules, Budgets: h.rules,
		ReclaimPatience: rapid.SampledFrom([]time.Duration{allocator.NoReclaimPatience, 20 * time.Minute}).Draw(t, "patience"),
		Policy:          rapid.SampledFrom([]string{"best-fit", "idle-first", "least-waste"}).Draw(t, "policy"), DRFFirst: rapid.Bool().Draw(t, "drfFirst"),
	}
	// Past use wakes jobs a hundred times in a half-life. If that were more often than a search backs off, they would never rest.
	h.config.FairShareHalfLife = rapid.SampledFrom([]time.Duration{0, 0, 20 * time.Minute}).Draw(t, "half-life")
	h.world = newWorld(t, h.config)
	for i := range rapid.IntRange(1, 3).Draw(t, "nodes") {
		n := node(fmt.Sprint("n", i), rapid.SliceOfN(rapid.SampledFrom([]int64{8, 16}), 1, 3).Draw(t, "cards")...)
		n = ofModel(n, rapid.SampledFrom([][]string{{"A100"}, {"A10"}, {"A10", "A100"}}).Draw(t, "models")...)
		n.Allocatable.MilliCPU = 12_000
		n.Labels = map[string]string{"rack": rapid.SampledFrom([]string{"x", "x", "y", ""}).Draw(t, "rack")}
		h.nodes[n.Name] = n
		h.SetNode(n)
	}
	h.turnOnMIG(t)
	for _, name := range []string{"top", "left", "right", "solo"} {
		q := allocator.Queue{Name: name, Weight: rapid.IntRange(1, 3).Draw(t, "weight"), Reclaimable: rapid.IntRange(0, 4).Draw(t, "reclaimable") > 0}
		if name == "left" || name == "right" {
			q.Parent = "top"
		}
		q.Guarantee[allocator.CardMemoryMiB] = rapid.SampledFrom([]int64{0, 0, 4, 12}).Draw(t, "guarantee") * gib
		if rapid.IntRange(0, 3).Draw(t, "limited") == 0 {
			q.Limit = limit(allocator.CardMemoryMiB, rapid.Int64Range(12, 32).Draw(t, "limit")*gib)
		}
		q.OnlyForGuarantees = rapid.IntRange(0, 4).Draw(t, "onlyForGuarantees") == 0
		if rapid.IntRange(0, 5).Draw(t, "confined") == 0 {
			q.Nodes = []allocator.NodeRequirement{{Label: "rack", Values: []string{"y"}, Not: true}}
		}
		if rapid.IntRange(0, 5).Draw(t, "limits pods") == 0 {
			q.OtherLimits = map[string]int64{"pods": rapid.Int64Range(2, 6).Draw(t, "pods")}
		}
		q.Idle = drawIdlePolicy(t)
		drawStanding(t, &q)
		h.queues[name] = q
		h.SetQueue(q)
	}
	h.onEviction, h.onPlacement = h.checkEvictions, h.checkPlacement
	return h
}

func (h *history) submit(t *rapid.T) {
	name := fmt.Sprint("job", h.made)
	shared := []option{
		rapid.SampledFrom([]option{queue("left"), queue("right"), queue("solo"), queue("top"), namespace("a"), namespace("b")}).Draw(t, "queue"),
		host(rapid.Int64Range(0, 3).Draw(t, "cpus"), 0), h.isolation(t),
	}
	guarded := rapid.IntRange(0, 3).Draw(t, "guarded") == 0
	if value := rapid.SampledFrom([]int32{0, 0, 0, 0, 1, 1, 2, 2, 3, 2e9}).Draw(t, "priority"); value > 0 {
		shared = append(shared, priority(value))
	}
	members, servers := rapid.IntRange(1, 5).Draw(t, "members"), 0
	if minimum := rapid.IntRange(0, members).Draw(t, "minimum"); minimum > 0 {
		h.minimums[name], shared = minimum, append(shared, gang(name, minimum))
		shared = append(shared, rapid.SampledFrom([]option{required(""), required(""), required("rack"), preferred("rack")}).Draw(t, "topology"))
		if servers = rapid.IntRange(0, min(minimum, 2)).Draw(t, "servers"); servers > 0 {
			h.groups[name] = allocator.Group{ID: name, MinMember: minimum, Roles: []allocator.Role{
				{Name: "ps", MinMember: servers, Spread: rapid.Bool().Draw(t, "spread")},
				{Name: "worker", Near: "ps", Topology: rapid.SampledFrom([]allocator.Topology{{}, {}, {Required: "rack"}, {Preferred: "rack"}}).Draw(t, "workers' topology")},
			}}
		}
		if shares := rapid.SampledFrom([]int64{0, 0, 0, 2, 4}).Draw(t, "minResources"); shares > 0 {
			h.groups[name] = allocator.Group{ID: name, MinMember: minimum, Roles: h.groups[name].Roles, MinResources: allocator.Resources{
				Shares: shares, MemoryMiB: shares * gib * rapid.Int64Range(0, 4).Draw(t, "size"), Host: allocator.Host{MilliCPU: shares * 1000},
			}}
		}
		if group, defined := h.groups[name]; defined {
			h.SetGroup(group)
		}
	}
	for i := range members {
		size := rapid.SampledFrom([]option{memory(1), memory(2), memory(4), memory(7), percent(50), percent(100)}).Draw(t, "size")
		role := "worker"
		if i < servers {
			role = "ps"
		}
		h.create(fmt.Sprint(name, "-", i), append([]option{
			with(traits{rapid.SampledFrom([]string{"", "", "", "", "v", "w"}).Draw(t, "volume"), rapid.SampledFrom([]string{"", "", "", "", "x"}).Draw(t, "app"), guarded}),
			func(p *allocator.Pod) {
				p.GracePeriod = rapid.SampledFrom([]time.Duration{0, time.Hour}).Draw(t, "grace")
			},
			rapid.SampledFrom([]option{model("NVIDIA"), model("NVIDIA"), model("NVIDIA"), model("A100")}).Draw(t, "model"),
			as(role), size, times(rapid.SampledFrom([]int{1, 1, 1, 2}).Draw(t, "cards")), cores(rapid.SampledFrom([]int64{0, 0, 30, 100}).Draw(t, "cores")),
		}, shared...)...)
	}
}

func (h *history) play(t *rapid.T) {
	events := h.complicate()
	maps.Copy(events, map[string]func(*rapid.T){
		"submit again": h.submit,
		"submit":       h.submit,
		"delete": func(t *rapid.T) {
			if names := h.names(func(allocator.Pod) bool { return true }); len(names) > 0 {
				h.remove(rapid.SampledFrom(names).Draw(t, "pod"))
			}
		},
		"reap":                 func(*rapid.T) { h.reap() },
		"cards lie unused":     h.measure,
		"a pod uses its cards": h.resume,
		"submit, and have every bind and eviction refused once": func(t *rapid.T) {
			h.submit(t)
			d := h.Schedule(64)
			for _, wait := range d.Waits {
				h.waits[wait.Pod.ID] = wait
			}
			h.hear(d.IdleNotices)
			for _, placement := range d.Placements {
				h.Unplace(placement.Pod.ID)
			}
			for _, eviction := range d.Evictions {
				h.Spare(eviction.Pod.ID)
			}
		},
		"a card fails or recovers": func(t *rapid.T) {
			h.editCard(t, func(card *allocator.Card) { card.Healthy = !card.Healthy })
		},
		"a card is cordoned or uncordoned": func(t *rapid.T) {
			h.editCard(t, func(card *allocator.Card) { card.Cordoned = !card.Cordoned })
		},
		"a slice is closed or opened": h.closeOrOpenASlice,
		"a node goes and comes back": func(t *rapid.T) {
			n := h.nodes[fmt.Sprint("n", rapid.IntRange(0, len(h.nodes)-1).Draw(t, "node"))]
			h.RemoveNode(n.Name)
			h.settle()
			h.SetNode(n)
		},
		"wait": func(t *rapid.T) {
			h.pass(rapid.SampledFrom([]time.Duration{time.Second, time.Minute, 11 * time.Minute}).Draw(t, "for"))
		},
		"": func(*rapid.T) {
			h.settle()
			h.checkRoom()
		},
	})
	t.Repeat(events)
}

func (h *history) editCard(t *rapid.T, edit func(*allocator.Card)) {
	n := h.nodes[fmt.Sprint("n", rapid.IntRange(0, len(h.nodes)-1).Draw(t, "node"))]
	n.Cards = slices.Clone(n.Cards)
	edit(&n.Cards[rapid.IntRange(0, len(n.Cards)-1).Draw(t, "card")])
	h.nodes[n.Name] = n
	h.SetNode(n)
}

func (h *history) checkPlacement(placement allocator.Placement) {
	q := h.queues[placement.Queue]
	require.False(h.t, len(q.Nodes)+len(h.queues[q.Parent].Nodes) > 0 && h.nodes[placement.Node].Labels["rack"] == "y", "%s is off its queue's nodes", placement.Pod.ID)
	for _, card := range h.nodes[placement.Node].Cards {
		if i := slices.IndexFunc(placement.Shares, func(share allocator.Share) bool { return share.UUID == card.UUID }); i >= 0 {
			require.False(h.t, card.Cordoned || !card.Healthy, "%s was granted %s, which is closed", placement.Pod.ID, card.UUID)
			h.checkInstance(placement.Pod, placement.Shares[i], card)
		}
	}
}

// held sums a queue's GPU memory, with its children's.
func (h *history) held(queue string, counts func(allocator.Pod) bool) (mib int64) {
	for _, p := range h.pods {
		if (p.Queue == queue || h.queues[p.Queue].Parent == queue) && counts(p) {
			for _, share := range p.Shares {
				mib += share.MemoryMiB
			}
		}
	}
	return mib
}

func (h *history) checkRoom() {
	for _, n := range h.nodes {
		var cpu int64
		shares := map[string][]allocator.Share{}
		for _, p := range h.pods {
			if p.Node == n.Name {
				cpu += p.Host.MilliCPU
				for _, share := range p.Shares {
					shares[share.UUID] = append(shares[share.UUID], share)
				}
			}
		}
		require.LessOrEqual(h.t, cpu, n.Allocatable.MilliCPU)
		for _, card := range n.Cards {
			var mib, cores int64
			for _, share := range shares[card.UUID] {
				mib, cores = mib+share.MemoryMiB, cores+share.Cores
				require.True(h.t, share.Cores < 100 || len(shares[card.UUID]) == 1, "%s is not alone", card.UUID)
			}
			require.True(h.t, mib <= card.MemoryMiB && cores <= card.Cores, "%s is overbooked", card.UUID)
		}
	}
	servers := map[[2]string]bool{}
	for _, p := range h.pods {
		if at := [2]string{p.Group, p.Node}; p.Role == "ps" && p.Node != "" && !p.Terminating && h.groups[p.Group].Roles[0].Spread {
			require.False(h.t, servers[at], "the servers of %s are not spread", p.Group)
			servers[at] = true
		}
	}
	h.checkRacks()
	h.checkCardLimits()
	for name, q := range h.queues {
		if most, ok := q.OtherLimits["pods"]; ok {
			pods := h.names(func(p allocator.Pod) bool {
				return p.Node != "" && (p.Queue == name || h.queues[p.Queue].Parent == name)
			})
			require.LessOrEqual(h.t, int64(len(pods)), most, "the pods of %s", name)
		}
		if most, ok := q.Limit[allocator.CardMemoryMiB]; ok {
			require.LessOrEqual(h.t, h.held(name, func(allocator.Pod) bool { return true }), most, "the limit of %s", name)
		}
	}
}

func (h *history) checkRacks() {
	racks := map[string]string{}
	for _, p := range h.pods {
		roles := h.groups[p.Group].Roles
		confined := p.Topology.Required != "" || p.Role == "worker" && len(roles) > 0 && roles[1].Topology.Required != ""
		if rack := h.nodes[p.Node].Labels["rack"]; confined && p.Node != "" && !p.Terminating {
			racks[p.Group] = cmp.Or(racks[p.Group], rack)
			require.True(h.t, rack != "" && rack == racks[p.Group], "%s is not in one rack", p.Group)
		}
	}
}

func (h *history) checkEvictions(evictions []allocator.Eviction) {
	causes := map[string]allocator.Cause{}
	for _, eviction := range evictions {
		causes[eviction.Pod.ID] = eviction.Cause
	}
	for _, eviction := range evictions {
		victim := h.pods[eviction.Pod.ID]
		h.checkProtection(victim, causes)
		h.checkIdle(eviction)
		require.True(h.t, eviction.Cause == allocator.BrokenGang || victim.Priority < 2e9 && !victim.Permanent, "%s may not be evicted", victim.ID)
		left := len(h.names(func(p allocator.Pod) bool {
			return p.Group == victim.Group && p.Node != "" && !p.Terminating && causes[p.ID] == ""
		}))
		require.True(h.t, victim.Group == "" || left == 0 || left >= h.minimums[victim.Group], "%s is left below its minimum", victim.Group)
		if q, defined := h.queues[victim.Queue]; defined && eviction.Cause == allocator.Reclaim && q.Name != "top" {
			require.True(h.t, q.Reclaimable)
			kept := h.held(q.Name, func(p allocator.Pod) bool { return !p.Terminating && causes[p.ID] != allocator.Reclaim })
			require.GreaterOrEqual(h.t, kept, q.Guarantee[allocator.CardMemoryMiB], "the guarantee of %s", q.Name)
		}
	}
}

// rest lets every timeout pass and every evicted pod go.
func (h *history) rest() {
	for range 100 {
		if h.pass(2 * time.Minute); len(h.reap()) == 0 {
			return
		}
	}
	require.Fail(h.t, "evictions never stop")
}

func TestNoHistoryLeavesAGangPartlyBound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := newHistory(t)
		h.play(t)
		h.rest()
		h.checkRoom()
		for group, minimum := range h.minimums {
			running := len(h.running(group + "-"))
			require.True(t, running == 0 || running >= minimum, "%s has %d of %d", group, running, minimum)
		}
	})
}

func TestNoHistoryEvictsInCircles(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := newHistory(t)
		h.play(t)
		converge(h.world)
		h.checkRoom()
	})
}

// Each eviction must be one without which the preemptor would not fit, and together they must let it in.
func TestNoEvictionIsNeedless(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nodes := []allocator.Node{node("a", 16, 16), node("b", 16)}
		w := newWorld(t, allocator.Config{}, nodes...)
		for i, size := range rapid.SliceOfN(rapid.Int64Range(1, 9), 6, 20).Draw(t, "tenants") {
			w.create(fmt.Sprint("tenant", i), memory(size), func(p *allocator.Pod) { p.Priority = rapid.Int32Range(0, 6).Draw(t, "priority") })
			w.settle()
		}
		w.remove(w.names(func(p allocator.Pod) bool { return p.Node == "" })...)
		members := rapid.IntRange(1, 3).Draw(t, "members")
		urgent := []option{memory(rapid.Int64Range(2, 16).Draw(t, "size")), times(rapid.IntRange(1, 2).Draw(t, "cards")), gang("g", members)}
		w.createMany("urgent", members, append(urgent, priority(5))...)
		w.settle()
		for _, spared := range w.evicted {
			require.Less(t, w.pods[spared].Priority, int32(5))
			other := newWorld(t, allocator.Config{}, nodes...)
			for _, p := range w.pods {
				if p.Node != "" && (p.ID == spared || !slices.Contains(w.evicted, p.ID)) {
					other.set(p)
				}
			}
			other.createMany("urgent", members, urgent...)
			other.settle()
			require.Empty(t, other.running("urgent"), "%s need not have gone", spared)
		}
		if evicted := len(w.reap()); evicted > 0 {
			require.Len(t, w.running("urgent"), members)
			require.Len(t, w.evicted, evicted)
		}
	})
}

// A gang that would fit if every less important pod were gone must get in, however unlike its members are.
func TestNoEvictionThatWouldHelpIsMissed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nodes := []allocator.Node{node("a", 16, 16), node("b", 16), node("c", 8)}
		w, cleared := newWorld(t, allocator.Config{}, nodes...), newWorld(t, allocator.Config{}, nodes...)
		for i, size := range rapid.SliceOfN(rapid.Int64Range(1, 12), 6, 14).Draw(t, "tenants") {
			w.create(fmt.Sprint("tenant", i), memory(size), func(p *allocator.Pod) { p.Priority = rapid.SampledFrom([]int32{0, 0, 9}).Draw(t, "priority") })
			w.settle()
		}
		w.remove(w.names(func(p allocator.Pod) bool { return p.Node == "" })...)
		for _, name := range w.names(func(p allocator.Pod) bool { return p.Priority > 0 }) {
			cleared.set(w.pods[name])
		}
		servers, workers := rapid.IntRange(1, 2).Draw(t, "servers"), rapid.IntRange(1, 3).Draw(t, "workers")
		sizes := rapid.SliceOfN(rapid.Int64Range(1, 16), 2, 2).Draw(t, "sizes")
		for _, each := range []*world{w, cleared} {
			each.SetGroup(allocator.Group{ID: "g", MinMember: servers + workers, Roles: []allocator.Role{
				{Name: "ps", MinMember: servers, Spread: true}, {Name: "worker", Near: "ps"},
			}})
			each.createMany("urgent-ps", servers, memory(sizes[0]), in("g"), as("ps"), priority(5))
			each.createMany("urgent-worker", workers, memory(sizes[1]), in("g"), as("worker"), priority(5))
			each.settle()
			each.reap()
		}
		require.Equal(t, cleared.running("urgent"), w.running("urgent"))
	})
}
