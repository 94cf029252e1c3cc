//go:build unix

package allocator_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/allocator"
)

// A packer feeds mixed pods, one at a time, to an allocator whose nodes have 8 cards of one of three sizes.
type packer struct {
	*allocator.Allocator
	random     *rand.Rand
	shapes     []allocator.Demand
	popularity *rand.Zipf
	serial     int
	running    []tenant
	// usedMiB is what running holds, and fullMiB 90% of the cards' memory.
	usedMiB, fullMiB int64
}

type tenant struct {
	id        string
	memoryMiB int64
}

// mixedShapes is about as many as a production cluster's trace has.
const mixedShapes = 150

func newPacker(b *testing.B, policy string, nodes int) *packer {
	a, err := allocator.New(allocator.Config{Policy: policy, Now: func() time.Time { return time.Unix(0, 0) }})
	require.NoError(b, err)
	p := &packer{Allocator: a, random: rand.New(rand.NewPCG(1, 2))}
	for range mixedShapes {
		p.shapes = append(p.shapes, mixedDemand(p.random))
	}
	p.popularity = rand.NewZipf(p.random, 1.2, 4, mixedShapes-1)
	for n := range nodes {
		model := []allocator.Card{{Model: "A10", MemoryMiB: 24576}, {Model: "A100", MemoryMiB: 40960}, {Model: "H100", MemoryMiB: 81920}}[n%3]
		node := allocator.Node{Name: fmt.Sprintf("node-%04d", n), Allocatable: allocator.Host{MilliCPU: 128_000, MemoryBytes: 1 << 40, Pods: 110}}
		for i := range 8 {
			card := model
			card.UUID, card.Index, card.NUMA, card.Cores, card.Slots, card.Healthy = fmt.Sprintf("GPU-%d-%d", n, i), i, i/4, 100, 10, true
			node.Cards, p.fullMiB = append(node.Cards, card), p.fullMiB+card.MemoryMiB*9/10
		}
		p.SetNode(node)
	}
	return p
}

// mixedDemand returns a share six times in ten, and otherwise whole cards, two containers, or no card.
func mixedDemand(random *rand.Rand) allocator.Demand {
	demand := allocator.Demand{Host: allocator.Host{MilliCPU: 500 * (1 + random.Int64N(8)), MemoryBytes: (1 + random.Int64N(32)) << 30, Pods: 1}}
	share := func(container string) allocator.Ask {
		gib := []int64{2, 4, 6, 8, 10, 12, 16, 20, 24, 32}[random.IntN(10)]
		return allocator.Ask{Container: container, Cards: 1, MemoryMiB: gib << 10, Cores: gib * random.Int64N(2)}
	}
	switch draw := random.IntN(20); {
	case draw < 12:
		demand.Asks = []allocator.Ask{share("main")}
	case draw < 17:
		cards := []int{1, 1, 1, 1, 1, 2, 2, 4, 8}[random.IntN(9)]
		demand.Asks = []allocator.Ask{{Container: "main", Cards: cards, MemoryPercent: 100, Cores: 100}}
		demand.Host.MilliCPU *= 3 * int64(cards)
	case draw < 18:
		demand.Asks = []allocator.Ask{share("main"), share("second")}
	}
	if random.IntN(10) == 0 {
		demand.Selector.Models = []string{"A100", "H100"}
	}
	return demand
}

// offer reports whether the next pod was placed. One that fits nowhere is withdrawn.
func (p *packer) offer() bool {
	p.serial++
	id := strconv.Itoa(p.serial)
	p.SetPod(allocator.Pod{ID: id, Name: id, Queue: "q", ImplicitQueue: true, Demand: p.shapes[p.popularity.Uint64()]})
	if !p.HasRoom(id) {
		p.RemovePod(id)
		return false
	}
	placed := tenant{id: id}
	for _, share := range p.Schedule(1).Placements[0].Shares {
		placed.memoryMiB += share.MemoryMiB
	}
	p.running, p.usedMiB = append(p.running, placed), p.usedMiB+placed.memoryMiB
	return true
}

func (p *packer) fill(b *testing.B) (placements int) {
	for misses := 0; p.usedMiB < p.fullMiB; {
		if p.offer() {
			placements, misses = placements+1, 0
		} else if misses++; misses > 10_000 {
			b.Fatal("the cluster cannot be filled to 90%")
		}
	}
	return placements
}

func (p *packer) removeOne() {
	at, last := p.random.IntN(len(p.running)), len(p.running)-1
	p.RemovePod(p.running[at].id)
	p.usedMiB -= p.running[at].memoryMiB
	p.running[at], p.running = p.running[last], p.running[:last]
}

// cpuTime includes the garbage collector's, and unlike the clock is little moved by other programs.
func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// benchmarkPacking times the work that prepare returns, which says how many pods it placed.
func benchmarkPacking(b *testing.B, prepare func(*testing.B, *packer) func() int) {
	for _, policy := range []string{"best-fit", "least-waste"} {
		for _, nodes := range []int{500, 5000} {
			b.Run(fmt.Sprintf("%s/nodes=%d", policy, nodes), func(b *testing.B) {
				var spent time.Duration
				var placements int
				for b.Loop() {
					work := prepare(b, newPacker(b, policy, nodes))
					start := cpuTime(b)
					placements += work()
					spent += cpuTime(b) - start
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(float64(placements)/spent.Seconds(), "placements/cpu-s")
			})
		}
	}
}

// BenchmarkPackingFill fills an empty cluster to 90%.
func BenchmarkPackingFill(b *testing.B) {
	benchmarkPacking(b, func(b *testing.B, p *packer) func() int {
		return func() int { return p.fill(b) }
	})
}

// BenchmarkPackingChurn keeps a cluster at 90% while pods leave at random. The departures are in the time too.
func BenchmarkPackingChurn(b *testing.B) {
	benchmarkPacking(b, func(b *testing.B, p *packer) func() int {
		p.fill(b)
		return func() (placements int) {
			for placements < 20_000 {
				p.removeOne()
				placements += p.fill(b)
			}
			return placements
		}
	})
}
