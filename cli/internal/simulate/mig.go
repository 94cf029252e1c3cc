package simulate

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/simulate/trace"
	"github.com/kerf-sh/kerf/internal/translate"
)

// migOf returns the card that all are like, layouts aside, or nil if they are not in MIG mode.
func migOf(nodes []trace.Node) *api.MIGCard {
	if len(nodes) == 0 {
		return nil
	}
	return nodes[0].MIG
}

// askFor asks for thousandths of each of some cards, which are like the given one if they are in MIG mode.
// The driver keeps some of such a card, so its largest instance stands for anything larger.
func askFor(cards int, milli int64, mig *api.MIGCard) allocator.Ask {
	ask := allocator.Ask{Container: "main", Cards: cards, MemoryMiB: milli}
	if mig != nil {
		largest := slices.MaxFunc(mig.Profiles, func(a, b api.MIGProfile) int { return cmp.Compare(a.MemoryMiB, b.MemoryMiB) })
		ask.MIG, ask.MemoryMiB = true, min(mig.MemoryMiB*milli/trace.MilliPerCard, largest.MemoryMiB)
	}
	return ask
}

// instanceBound is upperBound for cards in MIG mode, in any layouts. It pools their slices, and fills those
// with the pods that use the most of their smallest instance.
func instanceBound(pods []trace.Pod, cards int64, mig *api.MIGCard, keep func(pod int) bool) (milli float64) {
	offered, kept := map[int64]float64{}, map[int64]float64{}
	for i, pod := range pods {
		if offered[pod.Milli] += float64(pod.Cards); keep(i) {
			kept[pod.Milli] += float64(pod.Cards)
		}
	}
	uncut := allocator.Card{MemoryMiB: mig.MemoryMiB, MIG: translate.MIGSpec(api.MIGCard{Profiles: mig.Profiles})}
	free, takes := float64(cards)*float64(mig.Slices()), map[int64]float64{}
	for _, size := range slices.Sorted(maps.Keys(offered)) {
		if instances := allocator.InstancesFor(askFor(1, size, mig), uncut); len(instances) > 0 {
			takes[size] = float64(instances[0].MIG.Size)
			milli, free = milli+kept[size]*float64(size), free-kept[size]*takes[size]
		}
	}
	for _, size := range slices.SortedFunc(maps.Keys(takes), func(a, b int64) int {
		return cmp.Or(cmp.Compare(float64(b)/takes[b], float64(a)/takes[a]), cmp.Compare(b, a))
	}) {
		count := min(offered[size]-kept[size], free/takes[size])
		milli, free = milli+count*float64(size), free-count*takes[size]
	}
	return milli
}
