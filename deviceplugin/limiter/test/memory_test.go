//go:build linux

package limiter_test

import (
	"fmt"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/internal/limiter"
)

// routes has every way in which a program reaches a driver.
func routes(c *container) map[string]*exec.Cmd {
	commands := map[string]*exec.Cmd{}
	for _, flags := range [][]string{nil, {"--per-thread"}} {
		add := func(route, program, via string, environment ...string) {
			command := c.command(program, slices.Concat([]string{"--via", via}, flags)...)
			command.Env = append(command.Env, environment...)
			commands[fmt.Sprint(route, flags)] = command
		}
		oldDriver := "LD_LIBRARY_PATH=" + c.node.build.path("standin/cuda11")
		add("linking", "cuda-probe-linked", "link")
		add("dlsym", "cuda-probe", "dlsym")
		add("dlsym on a CUDA 11 driver", "cuda-probe", "dlsym", oldDriver)
		add("CUDA 11 on its own driver", "cuda-probe", "11080", oldDriver, "STANDIN_CUDA_PRIVATE_ENTRIES=1")
		add("CUDA 11", "cuda-probe", "11080")
		add("CUDA 12", "cuda-probe", "12090")
		add("CUDA 13", "cuda-probe", "13000")
		add("CUDA 13 with private entries", "cuda-probe", "13000", "STANDIN_CUDA_PRIVATE_ENTRIES=1")
	}
	return commands
}

func TestEveryKindOfMemoryStopsAtTheShareByEveryRoute(t *testing.T) {
	kinds := []string{
		"alloc", "managed", "pitched", "array", "volume", "mipmap", "physical", "mapped",
		"async", "pool", "default-pool", "graph", "uploaded-graph",
	}
	onEachBuild(t, func(t *testing.T, n *node) {
		c := n.container(2048)
		for route, command := range routes(c) {
			t.Log("by", route)
			p := c.run(command)
			for _, kind := range kinds {
				refused := c.card(0).Refused
				p.expect(kind+" 3072", outOfMemory)
				require.Equal(t, refused+1, c.card(0).Refused, kind)
				p.expectFree(2048, 2048)

				p.do(kind + " 1536")
				p.do("launch 1 1", "sync")
				p.expectFree(512, 2048)
				p.do("free")
				p.expectFree(2048, 2048)
			}
			p.Close()
		}
	})
}

func TestAShareCanBeFilledToItsLastByte(t *testing.T) {
	onEachBuild(t, func(t *testing.T, n *node) {
		c := n.container(2048)
		p := c.start()
		p.expect("fill 1", "2048")
		p.expectFree(0, 2048)
		assert.EqualValues(t, 2048*mib, c.card(0).CountedBytes)
	})
}

func TestANeighbourIsUnharmedByARefusal(t *testing.T) {
	onEachBuild(t, func(t *testing.T, n *node) {
		greedy, neighbour := n.container(2048), n.container(14000)
		greedy.start().do("alloc 2000").expect("alloc 3072", outOfMemory)
		neighbour.start().do("alloc 14000")
		assert.Zero(t, neighbour.card(0).Refused)
	})
}

func TestEachCardHasItsOwnBudgetWhateverItsNumber(t *testing.T) {
	onEachBuild(t, func(t *testing.T, n *node) {
		c := n.with(n.share(1, 4096, 100), n.share(0, 1024, 100))
		p := c.start().do("physical 1024", "device 1", "physical 1024", "async 1024")
		p.expectFree(2048, 4096)
		p.do("device 0").expect("alloc 1", outOfMemory)
		assert.EqualValues(t, 2048*mib, c.card(1).CountedBytes)
	})
}

func TestACardThatWasNotGrantedGivesNoMemory(t *testing.T) {
	onEachBuild(t, func(t *testing.T, n *node) {
		p := n.container(1024).start().do("device 1")
		for _, kind := range []string{"alloc", "physical", "async", "pool", "graph"} {
			p.expect(kind+" 4", outOfMemory)
		}
		assert.Equal(t, "kerf: an allocation is refused: this container has no share of that card\n", p.complaints())
	})
}

func TestCUDAAndNVMLReportTheShare(t *testing.T) {
	onEachBuild(t, func(_ *testing.T, n *node) {
		n.container(4096).start().do("alloc 4096")
		c := n.container(2048)
		c.start().do("alloc 500")
		p := c.start()
		p.expectFree(1548, 2048)
		p.expect("total", "2048")
		p.expect("nvml", "free 1548 used 500 total 2048, free 1548 used 500 reserved 0 total 2048")
	})
}

func TestAnOvercommittedCardReportsAndRefusesHonestly(t *testing.T) {
	onEachBuild(t, func(t *testing.T, n *node) {
		n.container(16384).start().do("alloc 15232")
		c := n.container(4096)
		p := c.start()
		p.expectFree(1024, 4096)
		for _, kind := range []string{"alloc", "pitched", "array", "physical", "async", "graph"} {
			p.expect(kind+" 2048", outOfMemory)
		}
		assert.Zero(t, c.card(0).CountedBytes)
		assert.Zero(t, c.card(0).Refused)
	})
}

func TestHostMemoryAndSparseArraysAreFree(t *testing.T) {
	onEachBuild(t, func(_ *testing.T, n *node) {
		p := n.container(1024).start().do("host-physical 4096", "host-pool 4096", "sparse 4096")
		p.expectFree(1024, 1024)
		p.do("free").expectFree(1024, 1024)
	})
}

func TestVirtualMemoryIsChargedUntilItsLastHandleAndMappingGo(t *testing.T) {
	onEachBuild(t, func(_ *testing.T, n *node) {
		p := n.container(1024).start().do("mapped 256", "mapped 512", "mapped 256")
		p.expect("mapped 2", outOfMemory)
		p.do("retain-and-unmap").expectFree(768, 1024)
		p.do("free").expectFree(1024, 1024)
	})
}

func TestAContextTakesItsOwnMemoryWithIt(t *testing.T) {
	onEachBuild(t, func(_ *testing.T, n *node) {
		for _, steps := range [][]string{{"init", "reset-context"}, {"init", "release-context"}, {"new-context", "destroy-context"}} {
			p := n.container(1024).start().do(steps[0], "alloc 100", "array 100", "physical 64", "async 32", steps[1])
			p.expectFree(1024-64-32, 1024)
		}
		p := n.container(1024).start().do("alloc 100", "device 0", "release-context", "new-context", "alloc 50", "destroy-context")
		p.expectFree(924, 1024)
	})
}

func TestBadCallsGetTheDriversOwnVerdict(t *testing.T) {
	onEachBuild(t, func(_ *testing.T, n *node) {
		p := n.with(n.share(0, 1024, 50)).start()
		p.expect("blunder", n.unlimited().start().ask("blunder"))
		p.expectFree(1024, 1024)
	})
}

func TestUnknownFunctionsAndVersionsPassThrough(t *testing.T) {
	onEachBuild(t, func(_ *testing.T, n *node) {
		p := n.container(1024).start()
		p.expect("whose cuMemAllocManaged 13000", "libkerf.so")
		p.expect("whose cuMemAllocManaged 13020", "libcuda.so.1")
		p.expect("whose cuModuleLoadData 13000", "libcuda.so.1")
		p.expect("whose cuNothing 13000", "error 500")
	})
}

func TestMemoryThatHooksCannotSeeIsMeasuredAndCharged(t *testing.T) {
	onEachBuild(t, func(t *testing.T, n *node) {
		n.steer()
		c := n.container(2048)
		p, other := c.start().do("alloc 1000"), c.start().do("load 500")
		eventually(t, "the module and two contexts of 64 MiB are charged", func() bool { return p.ask("info") == "free 420 total 2048" })
		p.expect("alloc 421", outOfMemory)

		other.Close()
		eventually(t, "they go with their process", func() bool { return p.ask("info") == "free 984 total 2048" })
		p.expect("fill 1", "984")
	})
}

func TestMemoryThatIsFreedAfterTheNodeMeasuredItIsNotChargedAsUnseen(t *testing.T) {
	t.Parallel()
	n := newNode(t, plain)
	c, steering := n.container(1024), limiter.NewSteering(n.Store)
	p := c.start()
	measured := map[limiter.Container]limiter.Sample{c.Container.Container: {MemoryBytes: (900 + 64) * mib}}
	for range 3 {
		p.do("alloc 900", "free")
		require.NoError(t, steering.Step(time.Now(), []limiter.CardSample{{UUID: n.cards[0], Containers: measured}}))
		p.expectFree(1024-64, 1024)
	}
}
