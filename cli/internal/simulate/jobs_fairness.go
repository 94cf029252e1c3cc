package simulate

import (
	"cmp"
	"maps"
	"slices"
)

// fairTimes divides the GPU time that tenants were allocated in all equally among them, but gives none more than it asked for.
// A tenant asked for what it would have had by now if each of its jobs had started at once. The result is in card-seconds.
func (r *jobReplay) fairTimes() map[*tenant]float64 {
	asked, left := map[*tenant]float64{}, 0.0
	for _, j := range r.jobs {
		asked[j.tenant] += float64(j.Cards) * min(j.Duration, r.now.Sub(j.Submitted)).Seconds()
	}
	for _, t := range r.tenants {
		left += t.allocated - t.lost
	}
	fair := map[*tenant]float64{}
	tenants := slices.SortedFunc(maps.Keys(asked), func(x, y *tenant) int { return cmp.Compare(asked[x], asked[y]) })
	for i, t := range tenants {
		fair[t] = min(asked[t], left/float64(len(tenants)-i))
		left -= fair[t]
	}
	return fair
}
