package allocator_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/allocator"
)

// inMIGMode gives a card the profiles of an A100 of 40 GiB, with their memory in proportion to its own.
func inMIGMode(card *allocator.Card) {
	of := func(mib int64) int64 { return mib * card.MemoryMiB / (40 * gib) }
	card.Slots, card.MIG = 7, &allocator.MIGSpec{Profiles: []allocator.Profile{
		{Name: "7g.40gb", MemoryMiB: of(40192), Cores: 100, Size: 8, Starts: []int{0}},
		{Name: "4g.20gb", MemoryMiB: of(19968), Cores: 57, Size: 4, Starts: []int{0}},
		{Name: "3g.20gb", MemoryMiB: of(19968), Cores: 42, Size: 4, Starts: []int{0, 4}},
		{Name: "2g.10gb", MemoryMiB: of(9856), Cores: 28, Size: 2, Starts: []int{0, 2, 4}},
		{Name: "1g.10gb", MemoryMiB: of(9856), Cores: 14, Size: 2, Starts: []int{0, 2, 4, 6}},
		{Name: "1g.5gb", MemoryMiB: of(4864), Cores: 14, Size: 1, Starts: []int{0, 1, 2, 3, 4, 5, 6}},
	}}
}

func migNode(name string, count int) allocator.Node {
	n := node(name, cards(count, 40)...)
	for i := range n.Cards {
		inMIGMode(&n.Cards[i])
	}
	return n
}

func profiles() []allocator.Profile { return migNode("", 1).Cards[0].MIG.Profiles }

func profileNamed(name string) allocator.Profile {
	all := profiles()
	return all[slices.IndexFunc(all, func(p allocator.Profile) bool { return p.Name == name })]
}

func isolated(p *allocator.Pod) {
	for i := range p.Asks {
		p.Asks[i].MIG = true
	}
}

// instance adds a container that asks for the memory and cores of a profile.
func instance(name string) option {
	return func(p *allocator.Pod) {
		profile := profileNamed(name)
		p.Asks = append(p.Asks, allocator.Ask{Container: fmt.Sprint("c", len(p.Asks)), Cards: 1, MemoryMiB: profile.MemoryMiB, Cores: profile.Cores, MIG: true})
	}
}

// asInit makes the last container so far a plain init container.
func asInit(p *allocator.Pod) { p.Asks[len(p.Asks)-1].RunsAlone = true }

// cut binds the pod to an instance.
func cut(card, name string, start int) option {
	return func(p *allocator.Pod) {
		instance(name)(p)
		on(card)(p)
		p.Shares[0].MIG = allocator.Instance{Profile: name, Start: start, Size: profileNamed(name).Size}
	}
}

// instancesOf returns the pod's shares, as "n/0 2g.10gb@4".
func (w *world) instancesOf(name string) (places []string) {
	for _, share := range w.pods[name].Shares {
		places = append(places, fmt.Sprintf("%s %s@%d", share.UUID, share.MIG.Profile, share.MIG.Start))
	}
	return places
}

func TestAPodGetsTheSmallestProfileThatCoversIt(t *testing.T) {
	for i, c := range []struct {
		asks []option
		want string
	}{
		{[]option{memory(4)}, "1g.5gb"},
		{[]option{memory(5)}, "1g.10gb"},
		{[]option{memory(1), cores(15)}, "2g.10gb"},
		{[]option{memory(10)}, "3g.20gb"},
		{[]option{memory(1), cores(50)}, "4g.20gb"},
		{[]option{percent(20)}, "1g.10gb"},
		{[]option{percent(100)}, "7g.40gb"},
		{[]option{memory(1), cores(100)}, "7g.40gb"},
	} {
		w := newWorld(t, allocator.Config{}, migNode("n", 1))
		w.create("p", append(c.asks, isolated)...)
		w.settle()
		want, share := profileNamed(c.want), w.pods["p"].Shares[0]
		require.Equal(t, []any{c.want, want.Size, want.MemoryMiB, want.Cores}, []any{share.MIG.Profile, share.MIG.Size, share.MemoryMiB, share.Cores}, i)
		require.Equal(t, want.MemoryMiB, w.Summary().Queues[0].Granted[allocator.CardMemoryMiB])
	}
}

func TestOnlyPodsThatAskGetInstances(t *testing.T) {
	w := newWorld(t, allocator.Config{}, migNode("cut", 1), node("plain", 8))
	w.createMany("share", 2, memory(8))
	w.createMany("instance", 2, instance("4g.20gb"))
	w.create("huge", memory(40), isolated)
	w.settle()
	require.Equal(t, []string{"instance-0", "share-0"}, w.running(""))
	w.requireWait("share-1", allocator.Unschedulable, "1 node has only cards in MIG mode")
	w.requireWait("instance-1", allocator.Unschedulable, "the largest free is a 3g.20gb, on cut card 0; "+
		"1 card has enough free slices, but not where a 4g.20gb can be; 1 node has no card in MIG mode")
	require.EqualValues(t, 19968, w.FragmentedMiB())
	w.requireWait("huge", allocator.Unschedulable, "needs a MIG instance with 40 GiB of GPU memory on one card; the largest on offer is a 7g.40gb")
}

func TestSmallInstancesLeaveTheOnlyPlaceOfALargeOne(t *testing.T) {
	for _, name := range []string{"best-fit", "idle-first", "worst-fit", "first-fit", "numa-first", "least-waste"} {
		for _, order := range [][]string{{"1g.5gb", "2g.10gb", "4g.20gb"}, {"2g.10gb", "1g.5gb", "4g.20gb"}, {"3g.20gb", "4g.20gb"}} {
			w := newWorld(t, allocator.Config{Policy: name}, migNode("n", 1))
			for _, profile := range order {
				w.create(profile, instance(profile))
				w.settle()
			}
			require.Len(t, w.running(""), len(order), "%s %v", name, order)
		}
	}
	// Both cards have as much free, and only the first a place for a 4g.
	w := newWorld(t, allocator.Config{Policy: allocator.DefaultPolicy}, migNode("a", 1), migNode("b", 1))
	w.create("upper", cut("a/0", "3g.20gb", 4))
	w.create("lower", cut("b/0", "4g.20gb", 0))
	w.create("small", instance("1g.5gb"))
	w.settle()
	require.Equal(t, []string{"b/0 1g.5gb@6"}, w.instancesOf("small"))
}

func TestAnInitContainerPassesOnItsInstance(t *testing.T) {
	for i, c := range []struct {
		containers []option
		want       []string
		chargedMiB int64
	}{
		{[]option{instance("1g.5gb"), asInit, instance("1g.5gb"), instance("3g.20gb")}, []string{"n/0 3g.20gb@4", "n/0 1g.5gb@0", "n/0 3g.20gb@4"}, 19968 + 4864},
		{[]option{instance("7g.40gb"), asInit, instance("1g.5gb")}, []string{"n/0 7g.40gb@0", "n/0 7g.40gb@0"}, 40192},
		// A sidecar has started by the time that the init container runs.
		{[]option{instance("3g.20gb"), instance("1g.5gb"), asInit}, []string{"n/0 3g.20gb@4", "n/0 1g.5gb@0"}, 19968 + 4864},
	} {
		w := newWorld(t, allocator.Config{}, migNode("n", 1))
		w.create("p", c.containers...)
		w.settle()
		require.Equal(t, c.want, w.instancesOf("p"), i)
		require.Equal(t, c.chargedMiB, w.Summary().Queues[0].Granted[allocator.CardMemoryMiB], i)
	}
}

func TestAFixedCardGrantsOnlyItsInstancesAndAClosedPlaceNone(t *testing.T) {
	n := migNode("n", 2)
	n.Cards[0].MIG.Fixed, n.Cards[0].MIG.Instances = true, []allocator.Instance{{Profile: "3g.20gb", Size: 4}, {Profile: "1g.5gb", Start: 5, Size: 1}}
	n.Cards[1].MIG.Closed = []int{0, 1, 2, 3, 4, 5, 6}
	w := newWorld(t, allocator.Config{}, n)
	w.createMany("p", 3, instance("1g.5gb"))
	w.settle()
	require.Equal(t, []string{"n/0 1g.5gb@5", "n/0 3g.20gb@0"}, append(w.instancesOf("p-0"), w.instancesOf("p-1")...))
	w.requireWait("p-2", allocator.Unschedulable, "1 card has a place for it only on slices that are closed")

	w.SetNode(cordoned(migNode("n", 2), 0))
	w.settle()
	require.Equal(t, []string{"n/1 1g.5gb@6"}, w.instancesOf("p-2"))
}

func TestALimitCountsInstancesAtTheirRealSize(t *testing.T) {
	w := newWorld(t, allocator.Config{}, migNode("n", 1))
	w.SetQueue(allocator.Queue{Name: "q", Limit: limit(allocator.CardMemoryMiB, 30*gib)})
	w.create("other", cut("n/0", "3g.20gb", 0))
	w.createMany("p", 2, memory(10), isolated, queue("q"))
	w.settle()
	// No room is left either, but another node would not help.
	w.requireWait("p-1", allocator.QueueLimit, "it holds 19.5 GiB of GPU memory, and this needs 19.5 GiB of GPU memory more")
}

func TestAPreemptorEvictsThoseOnOnePlace(t *testing.T) {
	w := newWorld(t, allocator.Config{}, migNode("n", 1))
	w.create("large", cut("n/0", "2g.10gb", 2))
	w.pass(time.Minute)
	for _, start := range []int{0, 1, 4, 5, 6} {
		w.create(fmt.Sprint("small-", start), cut("n/0", "1g.5gb", start))
	}
	w.pass(time.Hour)
	w.create("urgent", instance("4g.20gb"), priority(5))
	w.settle()
	require.ElementsMatch(t, []string{"large", "small-0", "small-1"}, w.evicted)

	w.remove("small-0")
	w.create("late", instance("1g.5gb"))
	w.settle()
	w.reap()
	require.Equal(t, []string{"n/0 4g.20gb@0"}, w.instancesOf("urgent"))
	require.Empty(t, w.running("late"))
}

func TestAReservationKeepsOnePlaceAndLeavesTheRest(t *testing.T) {
	w := newWorld(t, allocator.Config{}, migNode("n", 1))
	w.createMany("small", 7, instance("1g.5gb"))
	w.settle()
	w.create("large", instance("4g.20gb"))
	// Each small pod that ends has a successor waiting.
	for i := range 7 {
		w.create(fmt.Sprint("next-", i), instance("1g.5gb"))
		w.pass(time.Second)
		w.remove(fmt.Sprint("small-", 6-i))
		w.pass(time.Second)
	}
	require.Equal(t, []string{"n/0 4g.20gb@0"}, w.instancesOf("large"))
	require.Len(t, w.running("next"), 3)
}

func TestMinResourcesKeepInstancesForMembersYetToBeMade(t *testing.T) {
	w := newWorld(t, allocator.Config{}, migNode("n", 2), node("plain", 80))
	w.SetGroup(allocator.Group{ID: "g", MinMember: 1, MinResources: allocator.Resources{Shares: 4, MemoryMiB: 4 * 10 * gib}})
	w.create("member-0", memory(10), isolated, in("g"))
	w.settle()
	w.create("outsider", instance("1g.5gb"))
	w.settle()
	w.requireWait("outsider", allocator.Unschedulable, "yet to make")
	w.createMany("member-later", 3, memory(10), isolated, in("g"))
	w.settle()
	require.Len(t, w.running("member"), 4)
}

func TestAPodWithNoCardLeavesTheCPUOfInstancesAlone(t *testing.T) {
	busy, spare := migNode("a", 8), node("b", 16)
	busy.Allocatable.MilliCPU, spare.Allocatable.MilliCPU = 16_000, 16_000
	w := newWorld(t, allocator.Config{Policy: "least-waste"}, busy, spare)
	w.createMany("share", 10, memory(1), host(1, 0))
	w.settle()
	w.create("cardless", host(2, 0))
	w.settle()
	require.Equal(t, "b", w.pods["cardless"].Node)
}

func TestALimitByModelCountsInstancesAsPartsOfTheirCard(t *testing.T) {
	w := newWorld(t, allocator.Config{}, migNode("n", 2))
	w.SetQueue(allocator.Queue{Name: "q", Cards: atMost(1, "A100")})
	w.createMany("p", 3, memory(10), isolated, queue("q"))
	w.settle()
	w.requireWait("p-2", allocator.QueueLimit, "limited to 1 A100 card")
	require.InDelta(t, 2*19968.0/40960, w.statusOf("q").Cards()[0].Granted, 1e-6)
}

func TestAGuaranteeReclaimsAPlace(t *testing.T) {
	w := newWorld(t, allocator.Config{}, migNode("n", 1))
	w.SetQueue(allocator.Queue{Name: "borrower", Reclaimable: true})
	w.SetQueue(allocator.Queue{Name: "owner", Cards: atLeast(1, "A100")})
	w.createMany("small", 7, instance("1g.5gb"), queue("borrower"))
	w.pass(time.Hour)
	w.create("p", memory(10), isolated, queue("owner"))
	w.settle()
	require.Len(t, w.reap(), 3, "the upper half has one instance fewer")
	require.Equal(t, []string{"n/0 3g.20gb@4"}, w.instancesOf("p"))
}

func TestProbeSaysWhichNodeWouldHelpAnInstance(t *testing.T) {
	w := newWorld(t, allocator.Config{}, node("plain", 80))
	w.create("p", instance("2g.10gb"))
	verdict, _ := w.Probe("p")
	require.Equal(t, allocator.Unschedulable, verdict.Reason)
	w.SetNode(migNode("new", 1))
	verdict, _ = w.Probe("p")
	require.Equal(t, allocator.Instance{Profile: "2g.10gb", Start: 4, Size: 2}, verdict.Placements[0].Shares[0].MIG)
}

func TestAMovableInstanceMakesWayForALargerOneOnItsOwnCard(t *testing.T) {
	w := movingWorld(t, migNode("n", 1))
	w.create("small", cut("n/0", "1g.5gb", 1), movable())
	w.create("large", instance("4g.20gb"))
	w.pass(consolidateAfter + time.Minute)
	w.finishMoves()
	require.Equal(t, []string{"n/0 4g.20gb@0", "n/0 1g.5gb@6"}, append(w.instancesOf("large"), w.instancesOf("small'")...))
}

func TestAGangsInstancesTakeTheOnlyPlacesWhereAllFit(t *testing.T) {
	w := newWorld(t, allocator.Config{}, migNode("n", 1))
	w.create("tenant", cut("n/0", "2g.10gb", 0))
	w.create("member-large", instance("1g.10gb"), gang("g", 5))
	w.createMany("member-small", 4, instance("1g.5gb"), gang("g", 5))
	w.settle()
	require.Len(t, w.running("member"), 5)
	require.Equal(t, 6, w.pods["member-large"].Shares[0].MIG.Start, "no smaller instance can use the last slice")
}
