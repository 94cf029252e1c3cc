package allocator_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-sh/kerf/allocator"
)

// turnOnMIG puts some of the cards in MIG mode, in some histories.
func (h *history) turnOnMIG(t *rapid.T) {
	if h.mig = rapid.IntRange(0, 2).Draw(t, "mig") == 0; !h.mig {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(h.nodes)) {
		n := h.nodes[name]
		n.Cards = slices.Clone(n.Cards)
		for i := range n.Cards {
			switch card := &n.Cards[i]; rapid.SampledFrom([]string{"on demand", "on demand", "fixed", "off"}).Draw(t, "mode") {
			case "on demand":
				inMIGMode(card)
			case "fixed":
				inMIGMode(card)
				card.MIG.Fixed, card.MIG.Instances = true, []allocator.Instance{
					{Profile: "3g.20gb", Size: 4}, {Profile: "2g.10gb", Start: 4, Size: 2}, {Profile: "1g.5gb", Start: 6, Size: 1},
				}
			}
		}
		h.nodes[name] = n
		h.SetNode(n)
	}
}

// isolation has most of the jobs of such a history ask for instances.
func (h *history) isolation(t *rapid.T) option {
	if h.mig && rapid.IntRange(0, 3).Draw(t, "isolated") > 0 {
		return isolated
	}
	return func(*allocator.Pod) {}
}

func (h *history) closeOrOpenASlice(t *rapid.T) {
	h.editCard(t, func(card *allocator.Card) {
		if card.MIG != nil {
			card.MIG = new(*card.MIG)
			card.MIG.Closed = rapid.SliceOfN(rapid.IntRange(0, 7), 0, 1).Draw(t, "closed")
		}
	})
}

func slicesOf(start, size int) int { return (1<<size - 1) << start }

// checkInstance checks a share that is about to be bound.
func (h *history) checkInstance(pod *allocator.Pod, share allocator.Share, card allocator.Card) {
	require.Equal(h.t, pod.Asks[0].MIG, card.MIG != nil, "%s is on a card in the wrong mode", pod.ID)
	if card.MIG == nil {
		return
	}
	profile := card.MIG.Profiles[slices.IndexFunc(card.MIG.Profiles, func(p allocator.Profile) bool { return p.Name == share.MIG.Profile })]
	require.Contains(h.t, profile.Starts, share.MIG.Start)
	require.True(h.t, share.MemoryMiB == profile.MemoryMiB && share.MemoryMiB >= pod.Asks[0].MemoryMiB && share.Cores >= pod.Asks[0].Cores)
	require.True(h.t, !card.MIG.Fixed || slices.Contains(card.MIG.Instances, share.MIG), "%s has an instance that was never cut", pod.ID)
	held := 0
	for _, slice := range card.MIG.Closed {
		held |= 1 << slice
	}
	for _, other := range h.pods {
		for _, theirs := range other.Shares {
			if theirs.UUID == card.UUID {
				held |= slicesOf(theirs.MIG.Start, theirs.MIG.Size)
			}
		}
	}
	require.Zero(h.t, held&slicesOf(share.MIG.Start, share.MIG.Size), "%s has slices that are taken or closed", pod.ID)
}

// canCut tries every place for every profile, on cards of which some slices are held.
func canCut(held []int, wanted []allocator.Profile) bool {
	if len(wanted) == 0 {
		return true
	}
	for card := range held {
		for _, start := range wanted[0].Starts {
			if place := slicesOf(start, wanted[0].Size); held[card]&place == 0 {
				held[card] ^= place
				fits := canCut(held, wanted[1:])
				if held[card] ^= place; fits {
					return true
				}
			}
		}
	}
	return false
}

// partlyCut returns a node whose cards have instances at random places, and the slices that those hold.
func partlyCut(t *rapid.T, count int) (w *world, held []int) {
	name := rapid.SampledFrom([]string{"least-waste", "worst-fit", "idle-first", "numa-first"}).Draw(t, "policy")
	n := migNode("n", count)
	n.Cards[0].NUMA = 1
	w, held = newWorld(t, allocator.Config{Policy: name}, n), make([]int, count)
	for i := range rapid.IntRange(0, 2*count).Draw(t, "tenants") {
		card, profile := rapid.IntRange(0, count-1).Draw(t, "card"), rapid.SampledFrom(profiles()[1:]).Draw(t, "profile")
		if start := rapid.SampledFrom(profile.Starts).Draw(t, "start"); held[card]&slicesOf(start, profile.Size) == 0 {
			held[card] |= slicesOf(start, profile.Size)
			w.create(fmt.Sprint("tenant-", i), cut(fmt.Sprint("n/", card), profile.Name, start))
		}
	}
	return w, held
}

func TestInstancesThatCanBeCutTogetherAre(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w, held := partlyCut(t, rapid.IntRange(1, 3).Draw(t, "cards"))
		wanted, members := rapid.SliceOfN(rapid.SampledFrom(profiles()[1:]), 1, 6).Draw(t, "wanted"), 1
		var containers []option
		for _, profile := range wanted {
			containers = append(containers, instance(profile.Name))
		}
		if rapid.Bool().Draw(t, "as a gang") {
			members = len(wanted)
			for i, container := range containers {
				w.create(fmt.Sprint("new-", i), container, gang("g", members))
			}
		} else {
			w.create("new", containers...)
		}
		w.settle()
		require.Equal(t, canCut(held, wanted), len(w.running("new")) == members)
		for _, name := range w.running("new") {
			for _, share := range w.pods[name].Shares {
				card, place := &held[share.UUID[len("n/")]-'0'], slicesOf(share.MIG.Start, share.MIG.Size)
				require.Zero(t, *card&place, "%s overlaps", name)
				*card |= place
			}
		}
	})
}

func TestNoOtherPlaceWouldLeaveRoomForALargerInstance(t *testing.T) {
	// largest is the rank of the largest profile that still fits, 0 being the whole card.
	largest := func(held int) (rank int) {
		for rank < len(profiles()) && !canCut([]int{held}, profiles()[rank:rank+1]) {
			rank++
		}
		return rank
	}
	// A closed slice is as much in the way as a held one, and can be any.
	for held := range 1 << 8 {
		n := migNode("n", 1)
		for slice := range 8 {
			if held&(1<<slice) != 0 {
				n.Cards[0].MIG.Closed = append(n.Cards[0].MIG.Closed, slice)
			}
		}
		for _, profile := range profiles() {
			w := newWorld(t, allocator.Config{}, n)
			w.create("p", instance(profile.Name))
			w.settle()
			for _, start := range profile.Starts {
				if other := slicesOf(start, profile.Size); held&other == 0 {
					got := w.pods["p"].Shares[0].MIG
					require.LessOrEqual(t, largest(held|slicesOf(got.Start, got.Size)), largest(held|other), "%08b: %v", held, got)
				}
			}
		}
	}
}
