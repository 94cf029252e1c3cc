package allocator_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/allocator"
)

func staged(name string, shares int64) allocator.Group {
	return allocator.Group{ID: name, MinMember: 1, MinResources: allocator.Resources{Shares: shares}}
}

// twoLeaders has groups a and b, which need so many whole cards each and have only their leaders so far.
func twoLeaders(t *testing.T, config allocator.Config, shares int64, nodes ...allocator.Node) *world {
	w := newWorld(t, config, nodes...)
	w.NeverRetryAll()
	for _, name := range []string{"a", "b"} {
		w.SetGroup(staged(name, shares))
		w.create(name+"-leader", memory(16), in(name))
	}
	return w
}

func TestOneLeaderStartsAndRoomIsKeptForItsWorker(t *testing.T) {
	w := twoLeaders(t, allocator.Config{}, 2, node("n", 16, 16))
	w.settle()
	w.create("stranger", memory(1))
	w.settle()
	require.Equal(t, []string{"a-leader"}, w.running(""))
	w.requireWait("b-leader", allocator.Unschedulable, "some room is being held for pods that group a has yet to make")
	require.EqualValues(t, 16*gib, w.Summary().Kept[allocator.CardMemoryMiB])

	w.remove("stranger")
	w.create("a-worker", memory(16), in("a"))
	w.settle()
	require.Equal(t, []string{"a-leader", "a-worker"}, w.running(""))
	w.remove("a-worker")
	w.settle()
	w.requireWait("b-leader", allocator.Unschedulable, "")
	w.pass(time.Minute)
	w.requireWait("b-leader", allocator.Unschedulable, "group b starts only when all of its minResources fit: a part of the rest needs 1 whole card")
	w.remove("a-leader")
	w.settle()
	require.Equal(t, []string{"b-leader"}, w.running(""))
}

func TestDriversDoNotFillTheirQueue(t *testing.T) {
	w := newWorld(t, allocator.Config{}, node("n", cards(8, 16)...))
	w.NeverRetryAll()
	w.SetQueue(allocator.Queue{Name: "etl", Limit: limit(allocator.Shares, 3)})
	for _, name := range []string{"a", "b"} {
		w.SetGroup(staged(name, 2))
		w.create(name+"-driver", memory(16), in(name), queue("etl"))
	}
	w.settle()
	w.requireWait("b-driver", allocator.QueueLimit, "this needs 2 card shares more")
	w.create("a-executor", memory(16), in("a"), queue("etl"))
	w.settle()
	require.Equal(t, []string{"a-driver", "a-executor"}, w.running(""))
	w.remove("a-driver", "a-executor")
	w.settle()
	require.Equal(t, []string{"b-driver"}, w.running(""))
}

func TestMembersThatExistBeyondTheMinimumMustFitToo(t *testing.T) {
	w := newWorld(t, allocator.Config{}, node("n", 16, 16))
	w.create("other", memory(16), on("n/0"))
	w.SetGroup(staged("a", 2))
	w.createMany("a", 2, memory(16), in("a"))
	w.settle()
	require.Empty(t, w.running("a"))
	w.remove("other")
	w.settle()
	require.Len(t, w.running("a"), 2)
}

func TestMinResourcesThatTheMinimumCoversAskForNothingMore(t *testing.T) {
	w := newWorld(t, allocator.Config{}, node("n", 16, 16))
	w.SetGroup(allocator.Group{ID: "a", MinMember: 2, MinResources: allocator.Resources{Shares: 2, MemoryMiB: 32 * gib}})
	w.create("a-small", memory(1), in("a"))
	w.createMany("a-large", 2, memory(16), in("a"))
	w.settle()
	require.Len(t, w.running("a-large"), 2)
}

func TestRoomIsKeptForABoundedTimeAndAcrossARestart(t *testing.T) {
	before := twoLeaders(t, allocator.Config{}, 2, node("n", 16, 16))
	before.pass(4 * time.Minute)
	w := newWorld(t, allocator.Config{}, node("n", 16, 16))
	w.NeverRetryAll()
	w.now = before.now
	w.create("stranger", memory(1))
	w.set(before.pods["a-leader"])
	w.SetGroup(staged("a", 2))
	w.pass(5 * time.Minute)
	require.Empty(t, w.running("stranger"))
	w.pass(time.Minute)
	require.NotEmpty(t, w.running("stranger"))
}

func TestKeptRoomIsAsWideAsTheLeader(t *testing.T) {
	w := newWorld(t, allocator.Config{}, node("wide", 16, 16), node("x", 16), node("y", 16))
	w.SetGroup(staged("a", 4))
	w.create("leader", memory(16), times(2), in("a"))
	w.settle()
	w.requireWait("leader", allocator.Unschedulable, "needs 2 whole cards")
}

func TestCPUAndOtherResourcesAreKept(t *testing.T) {
	nic := func(n int64) option {
		return func(p *allocator.Pod) { p.Host.Other = map[string]int64{"example.com/nic": n} }
	}
	n := node("n")
	n.Allocatable.MilliCPU, n.Allocatable.Other = 10_000, map[string]int64{"example.com/nic": 2}
	w := newWorld(t, allocator.Config{}, n)
	w.SetGroup(allocator.Group{ID: "a", MinMember: 1, MinResources: allocator.Resources{
		Host: allocator.Host{MilliCPU: 8000, Other: map[string]int64{"example.com/nic": 2}},
	}})
	w.create("driver", host(1, 0), in("a"))
	w.settle()
	w.create("fits", host(2, 0))
	w.create("hungry", host(3, 0))
	w.create("networked", nic(1))
	w.settle()
	w.create("executor", host(7, 0), nic(2), in("a"))
	w.settle()
	require.Equal(t, []string{"driver", "executor", "fits"}, w.running(""))
}

func TestAnUrgentGroupEvictsForAllThatItNeedsAndTakesKeptRoom(t *testing.T) {
	w := newWorld(t, allocator.Config{}, node("n", cards(4, 16)...))
	w.createMany("low", 4, memory(16))
	w.settle()
	w.SetGroup(staged("a", 3))
	w.create("leader", memory(16), in("a"), priority(1))
	w.settle()
	require.Len(t, w.reap(), 3)
	w.create("low-again", memory(16))
	w.create("higher", memory(16), priority(2))
	w.settle()
	require.Len(t, w.evicted, 3)
	require.Empty(t, w.running("low-again"))
	require.Len(t, append(w.running("leader"), w.running("higher")...), 2)
}

// shareQuota admits so many more shares in every namespace.
type shareQuota struct{ left int64 }

func (q *shareQuota) Refuse(_ string, more, promised allocator.Resources) string {
	if more.Shares+promised.Shares > q.left {
		return fmt.Sprint("the quota has ", q.left-promised.Shares, " left")
	}
	return ""
}

func TestGroupsAreLetIntoANamespacesQuotaOneByOne(t *testing.T) {
	quota := &shareQuota{3}
	w := twoLeaders(t, allocator.Config{Quotas: quota}, 3, node("n", cards(8, 16)...))
	w.settle()
	require.Equal(t, []string{"a-leader"}, w.running(""))
	w.requireWait("b-leader", allocator.NamespaceQuota, "the quota has 1 left")
	quota.left++
	w.Reconsider()
	w.pass(time.Second)
	require.Len(t, w.running(""), 2)
}

func TestNoneOfAResourceInMinResourcesReservesNothing(t *testing.T) {
	w := newWorld(t, allocator.Config{}, node("n", 16, 16))
	group := staged("g", 2)
	group.MinResources.Host.Other = map[string]int64{"example.com/nic": 0}
	w.SetGroup(group)
	w.create("leader", memory(16), in("g"))
	w.settle()
	require.Equal(t, []string{"leader"}, w.running(""))
}
