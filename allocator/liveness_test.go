package allocator_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-sh/kerf/allocator"
)

// traits are a pod's Object, for houseRules.
type traits struct {
	// volume names an entry of houseRules.volumes. Pods with the same app keep off each other's nodes.
	volume, app string
	guarded     bool
}

func with(t traits) option { return func(p *allocator.Pod) { p.Object = t } }

func traitsOf(p *allocator.Pod) traits {
	t, _ := p.Object.(traits)
	return t
}

// houseRules stands in for volumes, anti-affinity and one disruption budget.
type houseRules struct {
	// volumes gives the one node that can reach each.
	volumes map[string]string
	apps    map[[2]string]int
	allowed int
}

func newHouseRules() *houseRules {
	return &houseRules{volumes: map[string]string{}, apps: map[[2]string]int{}}
}

func (r *houseRules) For(p *allocator.Pod) allocator.PodRules {
	if t := traitsOf(p); t.volume != "" || t.app != "" {
		return podRules{r, t}
	}
	return nil
}

func (r *houseRules) Occupy(p *allocator.Pod, node string) {
	r.apps[[2]string{traitsOf(p).app, node}]++
}
func (r *houseRules) Vacate(p *allocator.Pod, node string) {
	r.apps[[2]string{traitsOf(p).app, node}]--
}

func (r *houseRules) Allow(victims []*allocator.Pod) bool {
	return len(slices.DeleteFunc(slices.Clone(victims), func(p *allocator.Pod) bool { return !traitsOf(p).guarded })) <= r.allowed
}

type podRules struct {
	house *houseRules
	traits
}

func (podRules) HasPreferences() bool    { return false }
func (podRules) Prefer([]string) []int64 { return nil }

func (r podRules) Reject(node string) string {
	switch {
	case r.volume != "" && r.house.volumes[r.volume] != node:
		return "is out of its volume's reach"
	case r.app != "" && r.house.apps[[2]string{r.app, node}] > 0:
		return "has a pod of its app"
	}
	return ""
}

// complicate returns the events that involve Rules, Budgets, and pods that cannot be evicted or are slow to leave.
func (h *history) complicate() map[string]func(*rapid.T) {
	someNode := func(t *rapid.T) string { return fmt.Sprint("n", rapid.IntRange(0, len(h.nodes)-1).Draw(t, "node")) }
	return map[string]func(*rapid.T){
		"a volume moves": func(t *rapid.T) {
			h.rules.volumes[rapid.SampledFrom([]string{"v", "w"}).Draw(t, "volume")] = someNode(t)
			h.Reconsider()
		},
		"the budget changes": func(t *rapid.T) {
			h.rules.allowed = rapid.SampledFrom([]int{0, 1, 100}).Draw(t, "allowed")
			h.Reconsider()
		},
		"a DaemonSet's pod comes": func(t *rapid.T) {
			name := someNode(t)
			h.create(fmt.Sprint("daemon", h.made), queue(""), func(p *allocator.Pod) { p.Node, p.Permanent, p.Host.Pods = name, true, 499 })
		},
		"one victim leaves": func(t *rapid.T) {
			if names := h.names(func(p allocator.Pod) bool { return p.Terminating }); len(names) > 0 {
				h.remove(rapid.SampledFrom(names).Draw(t, "victim"))
			}
		},
	}
}

// restUnprompted calls Schedule only when the allocator asks for it or a victim leaves, until it asks no more.
func (w *world) restUnprompted() {
	for range 2000 {
		if w.settle(); len(w.reap()) > 0 {
			continue
		}
		if w.deadline.IsZero() {
			return
		}
		w.now = w.deadline
	}
	require.Fail(w.t, "the allocator never stops asking to be called")
}

func TestAGangIsWokenByARuleThatOnlyALaterAttemptMet(t *testing.T) {
	rules := newHouseRules()
	w := newWorld(t, allocator.Config{Policy: "best-fit", Rules: rules}, node("a", 8), node("b", 8))
	w.NeverRetryAll()
	// The first attempt runs out of room before it comes to the last member.
	for i, own := range [][]option{{memory(1)}, {memory(4)}, {memory(1), cores(100)}, {memory(4)}, {memory(1), with(traits{volume: "v"})}} {
		w.create(fmt.Sprint("member-", i), append(own, gang("g", 4))...)
	}
	w.restUnprompted()
	require.Empty(t, w.running(""))
	rules.volumes["v"] = "a"
	w.Reconsider()
	w.restUnprompted()
	require.Len(t, w.running(""), 4)
}

func TestAFreshAllocatorFindsNothingLeftToDo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := newHistory(t)
		h.NeverRetryAll()
		h.play(t)
		h.restUnprompted()

		config, rules := h.config, newHouseRules()
		rules.volumes, rules.allowed = h.rules.volumes, h.rules.allowed
		config.Rules, config.Budgets = rules, rules
		fresh := newWorld(t, config)
		fresh.now = h.now
		for _, name := range rapid.Permutation(h.names(func(allocator.Pod) bool { return true })).Draw(t, "order") {
			fresh.set(h.pods[name])
		}
		for _, q := range h.queues {
			fresh.SetQueue(q)
		}
		for _, g := range h.groups {
			fresh.SetGroup(g)
		}
		for _, n := range h.nodes {
			fresh.SetNode(n)
		}
		fresh.RestorePastUse(h.PastUse())
		fresh.settle()
		require.Empty(t, fresh.bound, "were left waiting")
		require.Empty(t, fresh.evicted, "were left running")
		for i, q := range fresh.Summary().Queues {
			old := h.Summary().Queues[i]
			q.Message, old.Message, q.PastShare, old.PastShare = "", "", 0, 0
			require.Equal(t, q, old)
		}
	})
}

func TestAPodReclaimsOnceTheOtherQueueOutgrowsItsFairShare(t *testing.T) {
	w := newWorld(t, allocator.Config{}, node("large", 16), node("small", 8, 8, 8))
	w.NeverRetryAll()
	w.SetQueue(allocator.Queue{Name: "giver", Reclaimable: true})
	w.SetQueue(allocator.Queue{Name: "taker", Reclaimable: true})
	w.create("first", memory(8), queue("giver"), on("large/0"))
	w.create("wide", memory(12), queue("taker"))
	w.pass(time.Minute)
	require.Empty(t, w.evicted)

	w.createMany("more", 3, memory(8), queue("giver"), only("small/0", "small/1", "small/2"))
	w.pass(time.Second)
	require.Equal(t, []string{"first"}, w.evicted)
}

func TestAPodThatARuleKeepsOutDoesNotStopItsLookAlikes(t *testing.T) {
	w := newWorld(t, allocator.Config{Rules: newHouseRules()}, node("n", 16))
	w.create("low", memory(16), on("n/0"))
	w.create("stranded", memory(16), priority(10), with(traits{volume: "elsewhere"}))
	w.create("free", memory(16), priority(10))
	w.settle()
	w.reap()
	require.Equal(t, []string{"free"}, w.running(""))
}

func TestAPodThatARuleSetsAgainstAPreemptorIsNotPlacedAndTakenBackForEver(t *testing.T) {
	w := newWorld(t, allocator.Config{Rules: newHouseRules()}, node("n", 16, 8))
	w.create("slow", memory(16), on("n/0"))
	w.create("urgent", memory(16), priority(10), with(traits{app: "x"}))
	w.create("rival", memory(8), with(traits{app: "x"}))
	w.pass(time.Minute)
	w.reap()
	require.Equal(t, []string{"urgent"}, w.running(""))
	require.Equal(t, []string{"slow"}, w.evicted)
}

func TestASmallPodIsReachedBehindGangsThatDoNotFitWhilePodsKeepLeaving(t *testing.T) {
	w := newWorld(t, allocator.Config{}, node("n", cards(8, 16)...), node("spare", 1))
	for i := range 200 {
		w.create(fmt.Sprint("tenant-", i), containers(1), func(p *allocator.Pod) {
			p.Node, p.Shares = "n", []allocator.Share{{UUID: fmt.Sprint("n/", i%8), MemoryMiB: 600}}
		})
	}
	// No two are alike, so each costs a search.
	for i := range 1100 {
		w.createMany(fmt.Sprint("gang-", i), 4, containers(int64(14*gib+i)), gang(fmt.Sprint("gang-", i), 4))
	}
	w.create("small", memory(1), only("spare/0"))
	for i := range 100 {
		w.remove(fmt.Sprint("tenant-", i))
		if placements := w.Schedule(64).Placements; len(placements) > 0 {
			require.Equal(t, "small", placements[0].Pod.ID)
			return
		}
	}
	require.Fail(t, "the small pod was never reached")
}

func TestThePeriodicRetryFindsWhatNoEventAnnounced(t *testing.T) {
	rules := newHouseRules()
	w := newWorld(t, allocator.Config{Rules: rules}, node("n", 16))
	w.create("p", memory(1), with(traits{volume: "v"}))
	w.pass(time.Minute)
	rules.volumes["v"] = "n"
	w.pass(4 * time.Minute)
	require.Empty(t, w.running("p"))
	w.settle()
	require.NotEmpty(t, w.running("p"))
}

// crowded has two pods of 8 GiB on each card of 200 nodes.
func crowded(t *testing.T) *world {
	w := newWorld(t, allocator.Config{}, node("spare", 1))
	for n := range 200 {
		w.SetNode(node(fmt.Sprint("n", n), cards(8, 16)...))
		for i := range 16 {
			w.create(fmt.Sprint("low-", n, "-", i), memory(8), on(fmt.Sprint("n", n, "/", i%8)))
		}
	}
	w.maxRounds = 1000
	return w
}

func TestALongSearchYieldsToOthersAndThenEnds(t *testing.T) {
	w := crowded(t)
	w.createMany("urgent", 600, memory(16), gang("g", 600), priority(10))
	first := w.Schedule(64)
	require.True(t, first.More)
	require.Equal(t, "group g", first.CostliestJob)
	require.Empty(t, first.Evictions)

	w.create("bystander", memory(1), namespace("other"))
	second := w.Schedule(64)
	require.Len(t, second.Placements, 1)
	require.Empty(t, second.Evictions)

	// What the search has found so far changes under it.
	w.remove("low-0-0", "low-0-8", "low-1-0")
	w.RemoveNode("n10")
	w.settle()
	require.LessOrEqual(t, len(w.evicted), 2*600-3)
	w.reap()
	require.Len(t, w.running("urgent"), 600)
}

func TestOneTenantsLongSearchesDoNotKeepAnothersWaiting(t *testing.T) {
	w := crowded(t)
	for i := range 20 {
		w.createMany(fmt.Sprint("hog-", i), 300, memory(16), gang(fmt.Sprint("hog-", i), 300), priority(10), namespace("a"))
	}
	w.create("bystander", memory(1))
	w.Schedule(64)
	placements := w.Schedule(64).Placements
	require.Len(t, placements, 1, "though its queue is far the richer")
}
