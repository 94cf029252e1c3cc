package allocator_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/allocator"
)

func required(label string) option  { return func(p *allocator.Pod) { p.Topology.Required = label } }
func preferred(label string) option { return func(p *allocator.Pod) { p.Topology.Preferred = label } }

func inRack(rack string, n allocator.Node) allocator.Node {
	n.Labels = map[string]string{"rack": rack}
	return n
}

// racks has racks a, b and so on, of so many nodes of one card: a0, a1.
func racks(t *testing.T, sizes ...int) *world {
	w := newWorld(t, allocator.Config{})
	w.NeverRetryAll()
	for r, size := range sizes {
		for i := range size {
			rack := string(rune('a' + r))
			w.SetNode(inRack(rack, node(fmt.Sprint(rack, i), 16)))
		}
	}
	return w
}

// racksOf has a letter for each running pod with the prefix, in order.
func (w *world) racksOf(prefix string) string {
	var letters []byte
	for _, name := range w.running(prefix) {
		letters = append(letters, w.pods[name].Node[0])
	}
	slices.Sort(letters)
	return string(letters)
}

func member(minimum int, more ...option) []option {
	return append([]option{memory(16), gang("g", minimum), required("rack")}, more...)
}

func TestAGangTakesTheFullestRackThatHoldsIt(t *testing.T) {
	w := racks(t, 2, 5, 3, 4)
	w.createMany("m", 3, member(3)...)
	w.settle()
	require.Equal(t, "ccc", w.racksOf("m"))
}

func TestARackWithTheRoomInPiecesIsPassedOver(t *testing.T) {
	w := racks(t, 3, 4)
	w.create("half-0", memory(8), on("a0/0"))
	w.create("half-1", memory(8), on("a1/0"))
	w.createMany("m", 2, member(2)...)
	w.settle()
	require.Equal(t, "bb", w.racksOf("m"))
}

func TestAGangThatFitsNoRackNamesTheBestAndStartsWhenOneGrows(t *testing.T) {
	w := racks(t, 2, 3)
	w.SetNode(node("unlabelled", 16, 16, 16, 16))
	w.createMany("m", 4, member(4)...)
	w.createMany("other", 2, memory(1), gang("other", 2), required("row"))
	w.settle()
	w.requireWait("m-0", allocator.Unschedulable, "its nodes must have one value of the label rack, and the best is b: 3 of 4 members fit")
	w.requireWait("other-0", allocator.Unschedulable, "the label row, which no node has")
	w.SetNode(inRack("b", node("b9", 16)))
	w.settle()
	require.Equal(t, "bbbb", w.racksOf("m"))
}

func TestLaterMembersKeepToTheirGangsRack(t *testing.T) {
	w := racks(t, 2, 3)
	w.createMany("m", 2, member(2)...)
	w.settle()
	w.create("m-2", member(2)...)
	w.settle()
	require.Equal(t, "aa", w.racksOf("m"))
	w.requireWait("m-2", allocator.Unschedulable, "it must join its group in rack=a")

	w.remove("m-2")
	w.RemoveNode(w.pods["m-0"].Node)
	w.remove("m-0")
	w.create("m-again", member(2)...)
	w.settle()
	require.Equal(t, "a", w.racksOf("m"))
}

func TestAnUrgentGangEmptiesTheRackWhereThatLosesLeast(t *testing.T) {
	w := racks(t, 1, 2, 2)
	for name, hours := range map[string]int{"a0": 1, "b0": 2, "b1": 50, "c0": 10, "c1": 10} {
		w.create(name, memory(16), on(name+"/0"), func(p *allocator.Pod) { p.Started = w.now.Add(-time.Duration(hours) * time.Hour) })
	}
	w.createMany("huge", 3, memory(16), gang("huge", 3), required("rack"), priority(2))
	w.createMany("m", 2, member(2, priority(1))...)
	w.settle()
	require.ElementsMatch(t, []string{"c0", "c1"}, w.evicted)
	w.reap()
	require.Equal(t, "cc", w.racksOf("m"))
}

func TestAGangReservesOneRack(t *testing.T) {
	w := racks(t, 2, 2)
	for _, name := range []string{"a0", "a1", "b0", "b1"} {
		w.create(name, memory(16), on(name+"/0"))
	}
	w.createMany("m", 2, member(2)...)
	w.createMany("small", 2, memory(16))
	w.settle()
	w.remove("b0")
	w.settle()
	require.Empty(t, w.running("small"))
	w.remove("a0")
	w.settle()
	require.Len(t, w.running("small"), 1)
	w.remove("a1", "b1")
	w.settle()
	require.Contains(t, []string{"aa", "bb"}, w.racksOf("m"))
}

func TestAGangThatPrefersARackUsesAsFewAsItCan(t *testing.T) {
	for members, want := range map[int]string{3: "ccc", 7: "aabbbbb", 9: "bbbbbdddd"} {
		w := racks(t, 2, 5, 3, 4)
		w.createMany("m", members, memory(16), gang("g", members), preferred("rack"))
		w.settle()
		require.Equal(t, want, w.racksOf("m"))
	}
}

func TestASearchOfManyRacksYieldsAndThenEnds(t *testing.T) {
	w := crowded(t)
	for n := range 200 {
		w.SetNode(inRack(fmt.Sprint(n/8), node(fmt.Sprint("n", n), cards(8, 16)...)))
	}
	w.createMany("m", 64, member(64, priority(1))...)
	require.Empty(t, w.Schedule(64).Evictions)
	w.settle()
	require.Len(t, w.evicted, 128)
	w.reap()
	require.Len(t, w.running("m"), 64)
}

// sameRack stands in for required pod affinity among the pods of one app: the first may go anywhere.
type sameRack map[[2]string]int

func (r sameRack) Occupy(p *allocator.Pod, node string) { r[[2]string{traitsOf(p).app, node[:1]}]++ }
func (r sameRack) Vacate(p *allocator.Pod, node string) { r[[2]string{traitsOf(p).app, node[:1]}]-- }

func (r sameRack) For(p *allocator.Pod) allocator.PodRules {
	if p.Affinity == "" {
		return nil
	}
	return sameRackFor{sameRack: r, app: traitsOf(p).app}
}

type sameRackFor struct {
	podRules
	sameRack
	app string
}

func (r sameRackFor) Reject(node string) string {
	for at, pods := range r.sameRack {
		if at[0] == r.app && pods > 0 && r.sameRack[[2]string{r.app, node[:1]}] == 0 {
			return "is ruled out by pod affinity"
		}
	}
	return ""
}

func withAffinity(t *testing.T, members int, more ...option) *world {
	w := newWorld(t, allocator.Config{Rules: sameRack{}})
	for rack, size := range map[string]int{"a": 7, "m": 3, "z": 8} {
		for i := range size {
			w.SetNode(inRack(rack, node(fmt.Sprint(rack, i), 16)))
		}
	}
	w.createMany("m", members, append(more, memory(16), gang("g", members), with(traits{app: "x"}), func(p *allocator.Pod) { p.Affinity = "rack" })...)
	return w
}

func TestAGangWithAffinityToItselfFindsTheRackThatHoldsIt(t *testing.T) {
	w := withAffinity(t, 8)
	w.settle()
	require.Equal(t, "zzzzzzzz", w.racksOf("m"))
}

func TestAGangWithAffinityToItselfEvictsOnlyInARackThatHoldsIt(t *testing.T) {
	w := withAffinity(t, 8, priority(1))
	for _, name := range []string{"z0", "z1", "z2", "a0"} {
		w.create(name, memory(16), on(name+"/0"))
	}
	w.settle()
	require.ElementsMatch(t, []string{"z0", "z1", "z2"}, w.evicted)
	w.reap()
	require.Equal(t, "zzzzzzzz", w.racksOf("m"))
}

func TestPodsOutsideAGangMayOpenSeveralRacksToItsAffinity(t *testing.T) {
	w := withAffinity(t, 13)
	for _, name := range []string{"a0", "z0"} {
		w.create(name, memory(16), on(name+"/0"), with(traits{app: "x"}))
	}
	w.settle()
	require.Equal(t, "aaaaaazzzzzzz", w.racksOf("m"))
}

func cliques(roles ...string) allocator.Group {
	group := allocator.Group{ID: "g", MinMember: 1, Roles: []allocator.Role{{Name: "ps", MinMember: 1}}}
	for _, role := range roles {
		group.MinMember += 3
		group.Roles = append(group.Roles, allocator.Role{Name: role, MinMember: 3, Topology: allocator.Topology{Required: "rack"}})
	}
	return group
}

func TestEachTaskGroupTakesARackOfItsOwnChoosing(t *testing.T) {
	w := racks(t, 2, 3, 5, 4)
	w.SetNode(node("unlabelled"))
	w.SetGroup(cliques("x", "y"))
	w.create("ps", in("g"), as("ps"))
	w.createMany("x", 3, memory(16), in("g"), as("x"))
	w.createMany("y", 3, memory(16), in("g"), as("y"))
	w.settle()
	require.Equal(t, []string{"u", "bbb", "ddd"}, []string{w.racksOf("ps"), w.racksOf("x"), w.racksOf("y")})
	w.create("x-more", memory(16), in("g"), as("x"))
	w.create("y-more", memory(16), in("g"), as("y"))
	w.settle()
	require.Equal(t, "dddd", w.racksOf("y"))
	w.requireWait("x-more", allocator.Unschedulable, "it must join its task group x in rack=b")
}

func TestATaskGroupsRackIsInsideItsGroupsZone(t *testing.T) {
	w := newWorld(t, allocator.Config{})
	for _, name := range []string{"a0", "a1", "b0", "b1", "c0", "c1", "c2", "d0", "d1"} {
		n := inRack(name[:1], node(name, 16))
		n.Labels["zone"] = fmt.Sprint(name < "c")
		w.SetNode(n)
	}
	group := cliques("x")
	group.Topology.Required = "zone"
	w.SetGroup(group)
	w.create("ps", memory(16), in("g"), as("ps"))
	w.createMany("x", 3, memory(16), in("g"), as("x"))
	w.settle()
	require.Equal(t, "dccc", w.racksOf("ps")+w.racksOf("x"))
}

func TestUrgentTaskGroupsEmptyOnlyRacksThatHoldThem(t *testing.T) {
	w := racks(t, 2, 3, 3, 3)
	for _, name := range []string{"a0", "b0", "b1", "b2", "c0", "d0", "d1"} {
		w.create(name, memory(16), on(name+"/0"))
	}
	w.SetGroup(cliques("x", "y"))
	w.create("ps", in("g"), as("ps"), priority(1))
	w.createMany("x", 3, memory(16), in("g"), as("x"), priority(1))
	w.createMany("y", 3, memory(16), in("g"), as("y"), priority(1))
	w.settle()
	require.ElementsMatch(t, []string{"c0", "d0", "d1"}, w.evicted)
	w.reap()
	require.ElementsMatch(t, []string{"ccc", "ddd"}, []string{w.racksOf("x"), w.racksOf("y")})
}

func TestUrgentTaskGroupsLookPastTheRoomiestRacksIfThoseCannotBeEmptied(t *testing.T) {
	w := racks(t, slices.Repeat([]int{3}, 12)...)
	for _, rack := range "abcdefghij" {
		w.create(string(rack), memory(16), priority(2), on(string(rack)+"0/0"))
	}
	for _, name := range []string{"k0", "k1", "l0", "l1"} {
		w.create(name, memory(16), on(name+"/0"))
	}
	w.SetGroup(cliques("x", "y"))
	w.create("ps", in("g"), as("ps"), priority(1))
	w.createMany("x", 3, memory(16), in("g"), as("x"), priority(1))
	w.createMany("y", 3, memory(16), in("g"), as("y"), priority(1))
	w.settle()
	w.reap()
	require.ElementsMatch(t, []string{"kkk", "lll"}, []string{w.racksOf("x"), w.racksOf("y")})
}

func TestATaskGroupThatFitsNoRackSaysSo(t *testing.T) {
	w := racks(t, 2, 2)
	w.SetGroup(cliques("x"))
	w.create("ps", in("g"), as("ps"))
	w.createMany("x", 3, memory(16), in("g"), as("x"))
	w.settle()
	w.requireWait("ps", allocator.Unschedulable, "the nodes of its task group x must have one value of the label rack, and the best is a: 3 of 4 members fit")
}

func TestAGangTakesARackThatHoldsItsElasticMembersToo(t *testing.T) {
	w := racks(t, 2, 4, 3)
	w.createMany("m", 3, member(2)...)
	w.settle()
	require.Equal(t, "ccc", w.racksOf("m"))
}

func TestWorkWithNoTopologyFillsTheFullestRack(t *testing.T) {
	for _, policy := range []string{"best-fit", "least-waste"} {
		w := newWorld(t, allocator.Config{Policy: policy})
		for i := range 9 {
			n := node(fmt.Sprint("n", i), 16)
			n.Locality = []string{"", fmt.Sprint(i % 3)}
			w.SetNode(n)
		}
		w.create("first", memory(16), on("n5/0"))
		w.createMany("p", 3, memory(16))
		w.settle()
		require.Equal(t, []string{"n2", "n8", "n0"}, []string{w.pods["p-0"].Node, w.pods["p-1"].Node, w.pods["p-2"].Node})
	}
}

func TestTheRacksThatWorkFillsAreThoseThatGangsAskFor(t *testing.T) {
	w := racks(t, 4, 3)
	w.createMany("m", 2, member(2)...)
	w.settle()
	w.create("p", memory(16))
	w.settle()
	require.Equal(t, "bbb", w.racksOf(""))
}

func TestANodeMayGoWhileTheSearchAmongRacksIsSuspended(t *testing.T) {
	w := newWorld(t, allocator.Config{})
	// Each rack has the memory for 64 members, but cards for only 60.
	for i := range 100 * 15 {
		rack := fmt.Sprintf("r%02d", i/15)
		w.SetNode(inRack(rack, node(fmt.Sprint(rack, "-", i%15), cards(4, 40)...)))
	}
	w.SetQueue(allocator.Queue{Name: "q", Nodes: []allocator.NodeRequirement{{Label: "rack", Values: []string{"other"}, Not: true}}})
	w.createMany("m", 64, member(64, memory(30), queue("q"))...)
	first := w.Schedule(64)
	require.True(t, first.More)
	require.Empty(t, first.Waits, "the search should be unfinished")
	w.RemoveNode("r00-14")
	w.settle()
	w.requireWait("m-0", allocator.Unschedulable, "60 of 64 members fit")
}
