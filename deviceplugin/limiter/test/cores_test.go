//go:build linux

package limiter_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// A busy machine can only make a program slower, so these tests check that it is held back and that it moves.
// The benchmarks measure how exactly.

// spin keeps the card busy with kernels of a length, and returns how to wait for the part of its time that they got.
func (p *process) spin(kind string, kernel, warm, measure time.Duration) (part func() float64) {
	p.Send(fmt.Sprintf("spin %s %d %d %d", kind, kernel.Microseconds(), warm.Milliseconds(), measure.Milliseconds()))
	return func() float64 { return p.number() * kernel.Seconds() }
}

func (p *process) spinBriefly(kind string) func() float64 {
	return p.spin(kind, 500*time.Microsecond, 300*time.Millisecond, 1500*time.Millisecond)
}

func TestEveryKindOfLaunchIsHeldToAStrictShare(t *testing.T) {
	onEachBuild(t, func(t *testing.T, n *node) {
		parts := map[string]func() float64{}
		for _, kind := range []string{"plain", "ex", "cooperative", "graph", "multi-device", "grid", "streams"} {
			for _, flags := range [][]string{{"--via", "dlsym"}, {"--via", "13000", "--per-thread"}} {
				own := newNode(t, n.build)
				own.steer()
				parts[fmt.Sprint(kind, flags)] = own.strict(own.share(0, 1024, 25)).start(flags...).spinBriefly(kind)
			}
		}
		for what, wait := range parts {
			part := wait()
			assert.Less(t, part, 0.31, what)
			assert.Greater(t, part, 0.02, what)
		}
	})
}

func TestEveryCardAndEveryProcessOfAContainerIsHeld(t *testing.T) {
	onEachBuild(t, func(t *testing.T, n *node) {
		c := n.strict(n.share(0, 1024, 100), n.share(1, 1024, 25))
		n.steer()
		whole := c.start().spinBriefly("plain")
		one, two := c.start().do("device 1").spinBriefly("plain"), c.start().do("device 1").spinBriefly("plain")
		assert.Less(t, one()+two(), 0.36, "alone, each would get a quarter")
		assert.Positive(t, whole())
		assert.Zero(t, c.card(0).Throttled)
		assert.Positive(t, c.card(1).Throttled)
	})
}

// unpaused reports whether the process can keep the card busy for a while with no pause.
func unpaused(c *container, p *process) bool {
	before := c.card(0).Throttled
	p.do("launch 100 3000", "sync")
	return c.card(0).Throttled == before
}

func TestAContainerBurstsAloneYieldsToANeighbourAndKeepsToItsShareWithNoNode(t *testing.T) {
	t.Parallel()
	n := newNode(t, plain)
	stopSteering := n.steer()
	c := n.with(n.share(0, 1024, 25))
	p := c.start()
	eventually(t, "it bursts on an idle card", func() bool { return unpaused(c, p) })

	neighbour := n.with(n.share(0, 1024, 75)).start().do("init")
	neighbour.Send("launch 1 600000000")
	heldBack := func() bool { return !unpaused(c, p) && p.spinBriefly("plain")() < 0.31 }
	eventually(t, "it yields", heldBack)

	assert.NoError(t, neighbour.Kill())
	eventually(t, "it bursts again", func() bool { return unpaused(c, p) })

	stopSteering()
	eventually(t, "it falls back to its own cores", heldBack)
}

func TestAProgramCannotQueueItsWayPastItsShare(t *testing.T) {
	onEachBuild(t, func(t *testing.T, n *node) {
		p := n.with(n.share(0, 1024, 25)).start().do("init")
		began := time.Now()
		p.do("launch 25 20000", "sync")
		assert.Greater(t, time.Since(began), 1500*time.Millisecond, "half a second of work, at a quarter of the card")
	})
}

func TestAKernelThatNeverEndsDoesNotHoldLaunchesForEver(t *testing.T) {
	t.Parallel()
	n := newNode(t, plain)
	n.with(n.share(0, 1024, 90)).start().do("launch 1 3600000000", "launch 2 1")
}

func TestPacingDoesNotBreakStreamCapture(t *testing.T) {
	onEachBuild(t, func(t *testing.T, n *node) {
		for _, flags := range [][]string{nil, {"--per-thread"}} {
			c := n.with(n.share(0, 1024, 25))
			c.start(flags...).do("async 1", "launch 10 5000", "capture-beside-work", "sync")
			assert.Positive(t, c.card(0).Throttled)
		}
	})
}

func TestPacingOutlivesAContext(t *testing.T) {
	onEachBuild(t, func(_ *testing.T, n *node) {
		p := n.with(n.share(0, 1024, 50)).start()
		for range 3 {
			p.do("launch 10 100", "reset-context", "new-context", "launch 10 100", "destroy-context")
		}
	})
}
