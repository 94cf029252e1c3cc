package allocator_test

import (
	"cmp"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-sh/kerf/allocator"
)

// drawStanding gives a history's queue quotas by model and protection, or none.
func drawStanding(t *rapid.T, q *allocator.Queue) {
	for _, model := range []string{"A100", "A10"} {
		if rapid.IntRange(0, 2).Draw(t, "has a quota of "+model) == 0 {
			quota := allocator.CardQuota{Models: []string{model}, Guarantee: rapid.Int64Range(0, 2).Draw(t, "cards guaranteed")}
			if above := rapid.Int64Range(-2, 2).Draw(t, "cards above that"); above >= 0 {
				quota.Limit = new(quota.Guarantee + above)
			}
			q.Cards = append(q.Cards, quota)
		}
	}
	q.Priority = rapid.SampledFrom([]*int32{nil, nil, nil, new(int32(0)), new(int32(1)), new(int32(-1))}).Draw(t, "queue's priority")
	q.NeverEvict = rapid.SampledFrom([]*bool{nil, nil, nil, nil, nil, new(false), new(true)}).Draw(t, "neverEvict")
	q.MinRun = rapid.SampledFrom([]*time.Duration{nil, nil, nil, new(5 * time.Minute)}).Draw(t, "minRun")
}

// cardsHeld returns the larger of the memory and the cores that a queue and its children have of a model, in cards.
func (h *history) cardsHeld(queue, model string, counts func(allocator.Pod) bool) float64 {
	var memory, cores float64
	for _, p := range h.pods {
		for _, card := range h.nodes[p.Node].Cards {
			for _, share := range p.Shares {
				if share.UUID == card.UUID && card.Model == "NVIDIA "+model && (p.Queue == queue || h.queues[p.Queue].Parent == queue) && counts(p) {
					memory += max(float64(share.MemoryMiB)/float64(card.MemoryMiB), float64(share.Cores/100))
					cores += float64(share.Cores) / 100
				}
			}
		}
	}
	return max(memory, cores)
}

func (h *history) checkCardLimits() {
	for name, q := range h.queues {
		for _, quota := range q.Cards {
			if quota.Limit != nil {
				held := h.cardsHeld(name, quota.Models[0], func(allocator.Pod) bool { return true })
				require.LessOrEqual(h.t, held, float64(*quota.Limit)+1e-6, "the limit of %s on %s", name, quota.Models)
			}
		}
	}
}

// checkProtection is for a victim among others, with the cause of each.
func (h *history) checkProtection(victim allocator.Pod, causes map[string]allocator.Cause) {
	cause, q := causes[victim.ID], h.queues[victim.Queue]
	if cause == allocator.BrokenGang || cause == allocator.IdleTimeout {
		return
	}
	parent := h.queues[q.Parent]
	require.False(h.t, *cmp.Or(q.NeverEvict, parent.NeverEvict, new(false)), "%s is never to be evicted", victim.ID)
	require.GreaterOrEqual(h.t, h.now.Sub(victim.Started), *cmp.Or(q.MinRun, parent.MinRun, new(time.Duration)), "the run of %s", victim.ID)
	for _, quota := range q.Cards {
		held := func(counts func(allocator.Pod) bool) float64 { return h.cardsHeld(q.Name, quota.Models[0], counts) }
		if cause == allocator.Reclaim && q.Name != "top" && held(func(p allocator.Pod) bool { return p.ID == victim.ID }) > 0 {
			kept := held(func(p allocator.Pod) bool { return !p.Terminating && causes[p.ID] != allocator.Reclaim })
			require.GreaterOrEqual(h.t, kept+1e-6, float64(quota.Guarantee), "the guarantee of %s on %s", q.Name, quota.Models)
		}
	}
}
