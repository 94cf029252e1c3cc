package autoscale

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// addRandomJob makes a pod or a gang, of which some fit no type.
func (w *world) addRandomJob(random *rand.Rand) {
	pick := func(values ...string) string { return values[random.IntN(len(values))] }
	labels, annotations, pods := pick("", "kerf.sh/queue: a,", "kerf.sh/queue: b,"), pick("", "", "kerf.sh/card-models: T4,", "kerf.sh/policy: worst-fit,"), 1
	if random.IntN(4) == 0 {
		pods = 2 + random.IntN(5)
		labels, annotations = labels+fmt.Sprintf("kerf.sh/pod-group: g%d", w.made), annotations+fmt.Sprintf(`kerf.sh/min-member: "%d"`, pods)
	}
	size := pick(gib(1+random.IntN(44)), gib(1+random.IntN(12)), "kerf.sh/vgpu-memory-percentage: 60", "kerf.sh/vgpu-cores: 100")
	w.add(pods, fmt.Sprintf("labels: {%s}, annotations: {%s}", labels, annotations), size+", kerf.sh/vgpu-number: "+pick("1", "1", "2", "3"), "")
}

func TestWithTheNodesThatAreAskedForAllStartThatCan(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		w := newWorld(t).nodeType("t4", t4).nodeType("four", fourT).nodeType("a100", a100)
		w.queue("a", "limit: {kerf.sh/vgpu-memory: 150Gi}")
		w.queue("b", "cards: [{models: [A100], limit: 3}]")
		used, plan := map[string]bool{}, Plan{}
		for round := 0; round < 3 || len(plan.Wants) > 0; round++ {
			require.Less(t, round, 10, "seed %d: nodes are still being asked for", seed)
			for range max(10-4*round, 0) {
				w.addRandomJob(random)
			}
			for _, pod := range w.schedule() {
				used[pod.Node] = true
			}
			plan = w.plan()
			missing := wanted(plan)
			// As an autoscaler does, let each empty node answer for one stand-in.
			for name, node := range w.nodes {
				if !used[name] {
					missing[node.Labels["type"]]--
				}
			}
			for _, kind := range slices.Sorted(maps.Keys(missing)) {
				for range missing[kind] {
					w.node(kind, nil)
				}
			}
		}
		for _, pod := range w.live.Snapshot().Pods {
			if note := plan.Notes[pod.ID]; pod.Node == "" && !note.OverLimit {
				require.Equal(t, "no node type would fit it", note.Message, "seed %d: %s was told %q", seed, pod.ID, pod.Message)
			}
		}
	}
}
