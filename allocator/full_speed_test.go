//go:build linux

package allocator_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/kerf-sh/kerf/allocator"
)

var (
	fullNodes = flag.Int("nodes", 1000, "size of the cluster in BenchmarkFull")
	// The default spans five minutes, so that the periodic retry of every job is counted.
	turnovers = flag.Int("turnovers", 330, "departures and arrivals in each backlog of BenchmarkFull")
)

// A fullCluster has nodes of 8 cards, and times the allocator's rounds in CPU time of their thread.
type fullCluster struct {
	*world
	b      *testing.B
	random *rand.Rand
	// models go to the nodes in turn.
	models []string
	// longest is the longest round so far, and total their sum.
	longest, total time.Duration
	rounds         int
}

func (c *fullCluster) timed(call func()) {
	now := func() time.Duration {
		var t unix.Timespec
		require.NoError(c.b, unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &t))
		return time.Duration(t.Nano())
	}
	start := now()
	call()
	took := now() - start
	c.rounds++
	c.longest, c.total = max(c.longest, took), c.total+took
}

// fill puts two pods of 8 GiB on each card, with the options for the i-th.
func (c *fullCluster) fill(options func(i int) []option) {
	for n := range *fullNodes {
		c.SetNode(ofModel(inRack(fmt.Sprint(n/32), node(fmt.Sprintf("n%04d", n), cards(8, 16)...)), c.models[n%len(c.models)]))
		for i := 16 * n; i < 16*(n+1); i++ {
			c.create(fmt.Sprint("old-", i), append([]option{memory(8), on(fmt.Sprintf("n%04d/%d", n, i%8))}, options(i)...)...)
			c.bound = append(c.bound, fmt.Sprint("old-", i))
		}
	}
	c.settle()
}

// useRules starts afresh with Rules and Budgets, which make every trial costlier.
func (c *fullCluster) useRules() {
	rules := newHouseRules()
	c.start(allocator.Config{Rules: rules, Budgets: rules})
}

func (c *fullCluster) start(config allocator.Config) {
	config.Policy = allocator.DefaultPolicy
	c.world = newWorld(c.b, config)
	c.aroundRound, c.maxRounds = c.timed, 100_000
}

// fillWithYielding has one pod of each node yield, and returns those.
func (c *fullCluster) fillWithYielding() (idle []string) {
	c.SetQueue(allocator.Queue{Name: "lab", Idle: allocator.IdlePolicy{After: time.Minute, Action: allocator.YieldIdle}})
	c.fill(func(int) []option { return []option{queue("lab")} })
	for n := range *fullNodes {
		idle = append(idle, fmt.Sprint("old-", 16*n))
	}
	c.idleFor(2*time.Minute, idle...)
	return idle
}

// scatter starts afresh with a movable pod of 4 to 8 GiB on each half of a card, in so many queues that reclaim nothing.
func (c *fullCluster) scatter(queues int) func(i int) option {
	c.start(allocator.Config{Moves: allocator.MoveConfig{After: time.Minute, MaxPerHour: 60}})
	in := c.queues(queues)
	for i := range queues {
		c.SetQueue(allocator.Queue{Name: fmt.Sprint("q", i)})
	}
	c.fill(func(i int) []option {
		return []option{in(i), movable(), memory(4 + c.random.Int64N(5)), on(fmt.Sprintf("n%04d/%d", i/16, i%8))}
	})
	return in
}

func plain(int) []option { return nil }

func (c *fullCluster) queues(n int) func(i int) option {
	for i := range n {
		c.SetQueue(allocator.Queue{Name: fmt.Sprint("q", i), Reclaimable: true})
	}
	return func(i int) option { return queue(fmt.Sprint("q", i%n)) }
}

// evict lets the pods named urgent make room, and checks that all start at the cost of so many victims.
func (c *fullCluster) evict(urgent, victims int) {
	c.settle()
	for i, victim := range c.evicted {
		if c.remove(victim); i%10 == 9 {
			c.settle()
		}
	}
	c.settle()
	require.Len(c.b, c.running("urgent"), urgent)
	require.Equal(c.b, victims, len(c.evicted), "victims")
	c.b.ReportMetric(c.total.Seconds()*1000, "ms-in-all")
}

// turnOver ends a pod and makes another, once a second.
func (c *fullCluster) turnOver(arrive func(i int)) {
	steps := *turnovers
	c.settle()
	c.b.ReportMetric(c.total.Seconds()*1000, "ms-to-take-in")
	var costs []time.Duration
	start := c.total
	for i := range steps {
		before := c.total
		for _, victim := range c.evicted {
			c.remove(victim)
		}
		c.evicted = nil
		for left := false; !left; {
			name := c.bound[c.random.IntN(len(c.bound))]
			_, left = c.pods[name]
			c.remove(name)
		}
		c.settle()
		arrive(i)
		c.pass(time.Second)
		costs = append(costs, c.total-before)
	}
	slices.Sort(costs)
	c.b.ReportMetric((c.total-start).Seconds()*1000/float64(steps), "ms-mean-turnover")
	c.b.ReportMetric(costs[steps/2].Seconds()*1000, "ms-median-turnover")
}

// backlog has so many jobs wait, and more of them arrive.
func (c *fullCluster) backlog(jobs int, create func(name string, i int)) {
	for i := range jobs {
		create(fmt.Sprint("job-", i), i)
	}
	c.turnOver(func(i int) { create(fmt.Sprint("job-", jobs+i), jobs+i) })
}

func shape(i int) option {
	return func(p *allocator.Pod) {
		p.Asks = []allocator.Ask{{Container: "main", Cards: []int{1, 1, 1, 2, 4, 8}[i%150/25], MemoryMiB: int64(4*gib + i%25*500)}}
	}
}

var fullCases = []struct {
	name string
	run  func(*fullCluster)
}{
	{"gang-of-64x8-preempts", func(c *fullCluster) {
		c.fill(plain)
		c.createMany("urgent", 64, percent(100), cores(100), times(8), gang("g", 64), priority(10))
		c.evict(64, 1024)
	}},
	{"gang-of-512-reclaims", func(c *fullCluster) {
		in := c.queues(2)
		c.fill(func(int) []option { return []option{in(0)} })
		c.createMany("urgent", 512, percent(100), cores(100), gang("g", 512), in(1))
		c.evict(512, 1024)
	}},
	{"gang-of-64-unlike-preempts", func(c *fullCluster) {
		c.fill(plain)
		for i := range 64 {
			c.create(fmt.Sprint("urgent-", i), containers(int64(9*gib+100*i)), gang("g", 64), priority(10))
		}
		c.evict(64, 128)
	}},
	{"gang-of-512-preempts-gangs", func(c *fullCluster) {
		c.fill(func(i int) []option {
			return []option{gang(fmt.Sprint("old-", i/256), min(256, 16**fullNodes-i/256*256))}
		})
		c.createMany("urgent", 512, memory(16), gang("g", 512), priority(10))
		c.evict(512, 1024)
	}},
	{"gang-of-256-preempts-in-one-rack", func(c *fullCluster) {
		c.fill(plain)
		c.createMany("urgent", 256, memory(16), gang("g", 256), priority(10), required("rack"))
		c.evict(256, 512)
	}},
	{"gang-of-512-preempts-in-one-rack", func(c *fullCluster) {
		c.fill(plain)
		c.createMany("urgent", 512, memory(8), gang("g", 512), priority(10), required("rack"))
		c.evict(512, 512)
	}},
	{"4-task-groups-preempt-a-rack-each", func(c *fullCluster) {
		c.fill(plain)
		group := allocator.Group{ID: "g", MinMember: 4 * 32}
		for _, role := range []string{"w", "x", "y", "z"} {
			group.Roles = append(group.Roles, allocator.Role{Name: role, MinMember: 32, Topology: allocator.Topology{Required: "rack"}})
			c.createMany("urgent-"+role, 32, memory(16), times(8), in("g"), as(role), priority(10))
		}
		c.SetGroup(group)
		c.evict(128, 2048)
	}},
	{"leader-preempts-for-512-cards", func(c *fullCluster) {
		c.fill(plain)
		c.SetGroup(staged("g", 512))
		c.create("urgent", memory(16), in("g"), priority(10))
		c.evict(1, 1024)
	}},
	{"2000-leaders-wait", func(c *fullCluster) {
		c.fill(plain)
		c.backlog(2000, func(name string, i int) {
			c.SetGroup(staged(name, int64(2+i%32)))
			c.create(name, memory(16), in(name))
		})
	}},
	{"2000-pods-preempt", func(c *fullCluster) {
		c.fill(plain)
		c.createMany("urgent", 2000, memory(8), priority(10))
		c.evict(2000, 2000)
	}},
	{"2000-pods-preempt-under-a-limit", func(c *fullCluster) {
		c.SetQueue(allocator.Queue{Name: "q", Limit: limit(allocator.CardMemoryMiB, int64(*fullNodes)*256*gib)})
		c.fill(func(int) []option { return []option{queue("q")} })
		c.createMany("urgent", 2000, memory(8), priority(10), queue("q"))
		c.evict(2000, 2000)
	}},
	{"200-pods-reclaim-under-a-shared-limit", func(c *fullCluster) {
		c.SetQueue(allocator.Queue{Name: "top", Limit: limit(allocator.CardMemoryMiB, int64(*fullNodes)*128*gib)})
		c.SetQueue(allocator.Queue{Name: "old", Parent: "top", Reclaimable: true})
		c.SetQueue(allocator.Queue{Name: "new", Parent: "top"})
		c.fill(func(int) []option { return []option{queue("old")} })
		c.createMany("urgent", 200, memory(8), queue("new"))
		c.evict(200, 200)
	}},
	{"1000-gangs-of-two-preempt", func(c *fullCluster) {
		c.fill(plain)
		for i := range 1000 {
			c.createMany(fmt.Sprint("urgent-", i), 2, memory(8), priority(10), gang(fmt.Sprint("g", i), 2))
		}
		c.evict(2000, 2000)
	}},
	{"2000-pods-that-a-rule-keeps-out", func(c *fullCluster) {
		c.useRules()
		c.fill(plain)
		c.backlog(2000, func(name string, _ int) { c.create(name, memory(8), with(traits{volume: name})) })
	}},
	{"1000-gangs-that-a-rule-keeps-out", func(c *fullCluster) {
		c.useRules()
		c.fill(plain)
		c.backlog(1000, func(name string, _ int) { c.createMany(name, 2, memory(8), gang(name, 2), with(traits{volume: name})) })
	}},
	{"200-preemptors-that-a-budget-stops", func(c *fullCluster) {
		c.useRules()
		c.fill(func(int) []option { return []option{with(traits{guarded: true})} })
		for i := range 200 {
			c.create(fmt.Sprint("job-", i), containers(int64(12*gib+i)), times(2), priority(10))
		}
		c.turnOver(func(i int) { c.create(fmt.Sprint("new-", i), memory(8), with(traits{guarded: true})) })
		require.Empty(c.b, c.evicted)
	}},
	{"10-pods-of-16-containers", func(c *fullCluster) {
		// Each card has some 7 GiB free, and no two nodes are alike. The pods need less than a node has in all.
		c.fill(func(i int) []option {
			return []option{func(p *allocator.Pod) { p.Shares[0].MemoryMiB = []int64{9*gib - 200, 1}[i/8%2] + c.random.Int64N(100) }}
		})
		for i := range 10 {
			sizes := make([]int64, 16)
			for k := range sizes {
				sizes[k] = 3400 + 20*int64(k) + int64(i)
			}
			sizes[15] = 4200
			c.create(fmt.Sprint("job-", i), containers(sizes...))
		}
		c.bound = slices.DeleteFunc(c.bound, func(name string) bool { return c.pods[name].Shares[0].MemoryMiB > gib })
		c.turnOver(func(i int) { c.create(fmt.Sprint("tiny-", i), containers(50)) })
		require.Empty(c.b, c.running("job"))
	}},
	{"2000-pods-150-shapes-20-queues", func(c *fullCluster) {
		in := c.queues(20)
		c.fill(func(i int) []option { return []option{in(c.random.IntN(20)), priority(int32(1 + i%2))} })
		c.backlog(2000, func(name string, _ int) {
			c.create(name, shape(c.random.IntN(150)), in(c.random.IntN(20)), priority(c.random.Int32N(3)))
		})
	}},
	{"1000-pods-take-idle-room", func(c *fullCluster) {
		idle := c.fillWithYielding()
		c.createMany("urgent", len(idle), memory(8))
		c.evict(len(idle), len(idle))
		require.ElementsMatch(c.b, idle, c.evicted)
	}},
	{"5000-namespaces-that-idle-room-is-too-small-for", func(c *fullCluster) {
		idle := c.fillWithYielding()
		c.backlog(5000, func(name string, i int) {
			// Each node reports once a minute.
			for n := i % 60; i >= 5000 && n < len(idle); n += 60 {
				if _, exists := c.pods[idle[n]]; exists {
					c.leaveUnused(time.Minute, idle[n])
				}
			}
			c.create(name, memory(16), times(2), namespace(name))
		})
	}},
	{"gang-of-512-reclaims-its-model", gangReclaimsItsModel},
	{"gang-of-512-outranks-at-a-models-limit", gangOutranksAtAModelsLimit},
	{"100-queues-at-a-models-limit", backlogAtAModelsLimit},
	{"gang-of-512-instances-preempts", gangOfInstancesPreempts},
	{"2000-instances-150-shapes-20-queues", backlogOfInstances},
	{"5000-namespaces", func(c *fullCluster) {
		c.fill(plain)
		c.backlog(5000, func(name string, _ int) { c.create(name, memory(8), namespace(name)) })
	}},
	{"10000-gangs-of-two", func(c *fullCluster) {
		c.fill(plain)
		c.backlog(10000, func(name string, _ int) { c.createMany(name, 2, memory(8), gang(name, 2)) })
	}},
	{"1000-queues", func(c *fullCluster) {
		in := c.queues(1000)
		c.fill(func(i int) []option { return []option{in(i)} })
		c.backlog(5000, func(name string, i int) { c.create(name, shape(c.random.IntN(150)), in(i)) })
	}},
	{"1000-queues-of-movable-pods", func(c *fullCluster) {
		in := c.scatter(1000)
		c.backlog(5000, func(name string, i int) { c.create(name, shape(c.random.IntN(150)), in(i), movable()) })
	}},
	{"1000-gangs-for-which-no-move-is-enough", func(c *fullCluster) {
		in := c.scatter(1000)
		c.backlog(1000, func(name string, i int) { c.createMany(name, 2+i%8, memory(16), times(8), gang(name, 2+i%8), in(i)) })
	}},
	{"1000-queues-at-their-limits", func(c *fullCluster) {
		in := c.queues(1000)
		for i := range 1000 {
			c.SetQueue(allocator.Queue{Name: fmt.Sprint("q", i), Limit: limit(allocator.CardMemoryMiB, int64(*fullNodes)*128*gib/1000)})
		}
		c.fill(func(i int) []option { return []option{in(i)} })
		c.backlog(5000, func(name string, i int) { c.create(name, shape(c.random.IntN(150)), in(i)) })
	}},
}

// BenchmarkFull times the allocator on a cluster with no room. A turnover is one departure and one arrival.
func BenchmarkFull(b *testing.B) {
	for _, each := range fullCases {
		b.Run(each.name, func(b *testing.B) {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			for b.Loop() {
				c := &fullCluster{b: b, random: rand.New(rand.NewPCG(1, 2)), models: []string{"A100"}}
				c.start(allocator.Config{})
				each.run(c)
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(float64(c.rounds), "rounds")
				b.ReportMetric(c.longest.Seconds()*1000, "ms-longest-round")
			}
		})
	}
}
