package allocator_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/allocator"
)

// BenchmarkMassPreemption has 500 pods evict on a full cluster of 1,000 nodes. The victims leave ten at a time.
func BenchmarkMassPreemption(b *testing.B) {
	for b.Loop() {
		b.StopTimer()
		w := newWorld(b, allocator.Config{})
		for i := range 1000 {
			w.SetNode(node(fmt.Sprint("n", i), cards(8, 16)...))
			for card := range 8 {
				w.createMany(fmt.Sprint("low-", i, "-", card), 2, memory(8), on(fmt.Sprint("n", i, "/", card)))
			}
		}
		w.createMany("urgent", 500, memory(8), priority(10))
		b.StartTimer()
		w.settle()
		for i, victim := range w.evicted {
			if w.remove(victim); i%10 == 9 {
				w.settle()
			}
		}
		require.Len(b, w.bound, 500)
		require.Len(b, w.evicted, 500)
	}
}
