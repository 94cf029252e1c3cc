package allocator_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/allocator"
)

func TestTheLineIsTheOrderInWhichJobsThenStart(t *testing.T) {
	w := newWorld(t, allocator.Config{})
	w.SetQueue(allocator.Queue{Name: "q"})
	w.create("old", queue("q"), memory(2))
	w.create("member-a", queue("q"), memory(1), gang("g", 2))
	w.create("young", queue("q"), memory(2))
	w.create("member-b", queue("q"), memory(3), gang("g", 2))
	w.create("urgent", queue("q"), memory(1), priority(5))
	w.create("elsewhere", memory(1000))
	w.settle()

	var line []string
	for _, place := range w.Lines()["q"] {
		line = append(line, fmt.Sprint(place.Name, " ", place.Pods))
	}
	require.Equal(t, []string{"urgent 1", "old 1", "member-a 2", "young 1"}, line)

	w.SetNode(node("n", 16))
	w.settle()
	require.Equal(t, []string{"urgent", "old", "member-a", "member-b", "young"}, w.bound)
	require.Empty(t, w.Lines()["q"])
}

func BenchmarkLinesOf50000Pods(b *testing.B) {
	w := newWorld(b, allocator.Config{})
	for size := range int64(50) {
		w.createMany(fmt.Sprint("p", size, "-"), 1000, memory(1+size))
	}
	w.settle()
	for b.Loop() {
		w.Lines()
	}
}
