//go:build linux

package limiter_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func startMany(c *container, count int) []*process {
	processes := make([]*process, count)
	for i := range processes {
		processes[i] = c.start()
	}
	return processes
}

func TestRacingProcessesFillTheShareExactly(t *testing.T) {
	onEachBuild(t, func(t *testing.T, n *node) {
		racers := startMany(n.container(8000), 8)
		for _, racer := range racers {
			racer.do("init")
		}
		for _, racer := range racers {
			racer.Send("fill 1")
		}
		pieces := 0.0
		for _, racer := range racers {
			pieces += racer.number()
		}
		assert.EqualValues(t, 8000, pieces)
	})
}

// The card has room for the contexts and the share alone, so the driver itself would refuse any excess.
func TestRacingThreadsNeverPassTheShareTogether(t *testing.T) {
	onEachBuild(t, func(t *testing.T, n *node) {
		const racers, threads, rounds = 3, 4, 3000
		n.unlimited().start().do("alloc 15104") // Leaves 1024 MiB beside four contexts.
		c := n.container(1024)
		processes := startMany(c, racers)
		for _, p := range processes {
			p.do("init")
		}
		for _, p := range processes {
			p.Send("churn 4 3000 400")
		}
		won := 0.0
		for _, p := range processes {
			won += p.number()
		}
		assert.Positive(t, won)
		assert.EqualValues(t, racers*threads*rounds-won, c.card(0).Refused, "every failure is the limiter's")
		processes[0].expectFree(1024, 1024)
	})
}

func TestKilledWorkersLeakNothingAndBlockNobody(t *testing.T) {
	onEachBuild(t, func(t *testing.T, n *node) {
		count := map[*build]int{plain: 200, sanitized: 20}[n.build]
		c := n.container(2048)
		var survivors, victims []*process
		for range count {
			p := c.start()
			if rand.N(2) == 0 {
				p.Send("alloc 4")
				survivors = append(survivors, p)
				continue
			}
			p.Send("alloc 4 churn 2 1000000000 4")
			victims = append(victims, p)
			// Each dies a little later: while it starts, takes a seat, or is in the middle of a claim.
			for len(victims) > 0 && rand.N(1+len(victims)) > 0 {
				require.NoError(t, victims[0].Kill())
				victims[0].Close()
				victims = victims[1:]
			}
		}
		for _, victim := range victims {
			require.NoError(t, victim.Kill())
			victim.Close()
		}
		for _, survivor := range survivors {
			require.Equal(t, ok, survivor.answer())
		}
		assert.Equal(t, len(survivors), c.status().Processes)
		last := c.start()
		last.Send("fill 1")
		assert.EqualValues(t, 2048-4*len(survivors), last.number())
	})
}

func TestAStoppedProcessBlocksNobody(t *testing.T) {
	onEachBuild(t, func(t *testing.T, n *node) {
		c := n.with(n.share(0, 1024, 100), n.share(1, 1024, 100))
		// It is on the other card, because a stopped process can hold the stand-in's own lock of a card.
		stopped, other := c.start().do("device 1"), c.start().do("init")
		stopped.Send("churn 2 1000000000 1")
		for range 20 {
			require.NoError(t, stopped.Signal(syscall.SIGSTOP))
			other.do("alloc 1024").expect("alloc 1", outOfMemory)
			other.do("free")
			require.NoError(t, stopped.Signal(syscall.SIGCONT))
		}
		require.NoError(t, stopped.Kill())
	})
}

func TestAForkedChildDoesNotKeepItsParentsMemoryCharged(t *testing.T) {
	onEachBuild(t, func(t *testing.T, n *node) {
		c := n.container(1024)
		parent, other := c.start().do("alloc 1000", "fork", "fork-and-init"), c.start()
		other.expectFree(24, 1024)
		eventually(t, "the child that uses CUDA has a seat of its own", func() bool { return c.status().Processes == 3 })
		require.NoError(t, parent.Kill())
		eventually(t, "the memory is credited", func() bool { return other.ask("alloc 1024") == ok })
		assert.Equal(t, 2, c.status().Processes)
	})
}

func TestExecGivesMemoryBack(t *testing.T) {
	onEachBuild(t, func(t *testing.T, n *node) {
		c := n.container(1024)
		command := c.command("cuda-probe")
		command.Env = append(command.Env, "ASAN_OPTIONS=detect_leaks=0") // The shell has leaks of its own.
		c.run(command).do("alloc 1000", "exec")
		assert.False(t, c.status().Active())
		c.start().do("alloc 1024")
	})
}

func TestCUDAIsRefusedWithoutSoundLimits(t *testing.T) {
	onEachBuild(t, func(t *testing.T, n *node) {
		const heading = "version=1 strict=false\n"
		card := "card=" + n.cards[0]
		for _, text := range []string{
			"", heading, "version=2 strict=false\n" + card + " memoryMiB=1 cores=1\n",
			heading + card + " memoryMiB=1 cores=101\n", heading + card + " memoryMiB=99999999999999999999999 cores=1\n",
			heading + card + " memoryMiB= cores=1\n", heading + card + " memoryMiB=1 cores=1", heading + card + card + card + " memoryMiB=1 cores=1\n",
		} {
			c := n.container(1024)
			path := filepath.Join(c.Dir(), "limits")
			require.NoError(t, os.Remove(path))
			require.NoError(t, os.WriteFile(path, []byte(text), 0o444))
			p := c.start()
			p.expect("alloc 1", "error 800")
			assert.Contains(t, p.complaints(), "the limits are malformed", text)
		}
		c := n.container(1024)
		require.NoError(t, os.Remove(filepath.Join(c.Dir(), "limits")))
		p := c.start()
		p.expect("alloc 1", "error 800")
		assert.Contains(t, p.complaints(), "the limits cannot be read: No such file")
	})
}

func TestAProcessStaysWithinTheShareWhenTheStateIsDamaged(t *testing.T) {
	onEachBuild(t, func(t *testing.T, n *node) {
		c := n.container(1024)
		require.NoError(t, os.Truncate(filepath.Join(c.Dir(), "state"), 100))
		p := c.start().do("alloc 1000")
		p.expect("alloc 25", outOfMemory)
		assert.Contains(t, p.complaints(), "the container's state is damaged")
	})
}

func TestNoiseInTheStateDoesNotCrashOrHangTheLimiter(t *testing.T) {
	onEachBuild(t, func(t *testing.T, n *node) {
		c := n.with(n.share(0, 1024, 50))
		path := filepath.Join(c.Dir(), "state")
		state, err := os.ReadFile(path)
		require.NoError(t, err)
		_, _ = rand.NewChaCha8([32]byte{}).Read(state[16:])
		require.NoError(t, os.WriteFile(path, state, 0))
		c.start().do("alloc 1024", "launch 10 1000", "sync").expect("alloc 1", outOfMemory)
	})
}
