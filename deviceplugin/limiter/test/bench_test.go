//go:build linux

package limiter_test

import (
	"fmt"
	"testing"
	"time"
)

// These measure the limiter on the stand-in driver. They say nothing of a real card.

const (
	warmUp      = 4 * time.Second
	measurement = 10 * time.Second
)

func eachWorkload(b *testing.B, measure func(b *testing.B, n *node, spin func(*container) func() float64)) {
	for _, workload := range []struct {
		kind   string
		kernel time.Duration
	}{{"plain", 20 * time.Microsecond}, {"plain", time.Millisecond}, {"plain", 50 * time.Millisecond}, {"graph", 5 * time.Millisecond}} {
		b.Run(fmt.Sprintf("%s-%s", workload.kind, workload.kernel), func(b *testing.B) {
			n := newNode(b, plain)
			n.steer()
			measure(b, n, func(c *container) func() float64 {
				return c.start().spin(workload.kind, workload.kernel, warmUp, measurement)
			})
			b.ReportMetric(0, "ns/op")
		})
	}
}

func BenchmarkSplit30To70(b *testing.B) {
	eachWorkload(b, func(b *testing.B, n *node, spin func(*container) func() float64) {
		waitSmall, waitLarge := spin(n.with(n.share(0, 1024, 30))), spin(n.with(n.share(0, 1024, 70)))
		small, large := waitSmall(), waitLarge()
		b.ReportMetric(100*small/(small+large), "%-of-work")
		b.ReportMetric(100*(small+large), "%-card-busy")
	})
}

func BenchmarkStrict25(b *testing.B) {
	eachWorkload(b, func(b *testing.B, n *node, spin func(*container) func() float64) {
		b.ReportMetric(100*spin(n.strict(n.share(0, 1024, 25)))(), "%-of-card")
	})
}

func BenchmarkStrict25BesideABusyNeighbour(b *testing.B) {
	n := newNode(b, plain)
	n.steer()
	strict := n.strict(n.share(0, 1024, 25)).start().spin("plain", time.Millisecond, warmUp, measurement)
	neighbour := n.with(n.share(0, 1024, 0)).start().spin("plain", time.Millisecond, warmUp, measurement)
	b.ReportMetric(100*strict(), "%-of-card")
	b.ReportMetric(100*neighbour(), "%-neighbour")
	b.ReportMetric(0, "ns/op")
}

// An allocation is timed with its free, beside seven other processes of the container.
func BenchmarkAddedCost(b *testing.B) {
	for _, call := range []string{"launch", "alloc", "async"} {
		b.Run(call, func(b *testing.B) {
			n := newNode(b, plain)
			n.steer()
			c := n.with(n.share(0, 4096, 30))
			for _, p := range startMany(c, 7) {
				p.do("alloc 1")
			}
			limited, bare := c.start(), n.unlimited().start().do("init")
			eventually(b, "it is not held back", func() bool { return unpaused(c, limited) })
			limited.Send("time " + call)
			with := limited.number()
			bare.Send("time " + call)
			b.ReportMetric(with-bare.number(), "ns-added")
			b.ReportMetric(0, "ns/op")
		})
	}
}
