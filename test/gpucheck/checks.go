package main

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/kerf-sh/kerf/internal/gpu"
	"github.com/kerf-sh/kerf/internal/limiter"
)

const (
	shortKernel = 100 * time.Microsecond
	longKernel  = 20 * time.Millisecond

	// Values of PYTORCH_CUDA_ALLOC_CONF.
	defaultAllocator    = "backend:native"
	asyncAllocator      = "backend:cudaMallocAsync"
	expandableAllocator = "expandable_segments:True"

	outOfMemory = "out of memory"
)

type check struct {
	name, target string
	run          func(*bench) finding
}

type finding struct {
	passed   bool
	measured string
}

func checks(cards []gpu.Card, unreadable error) []check {
	const filled = "stops at 2816 to 3136 MiB"
	return []check{
		{"NVML discovery", "every card is read", func(b *bench) finding {
			b.err = unreadable
			return finding{!b.card.MIG, fmt.Sprintf("%d found; using %s, %d MiB, MIG %t", len(cards), b.card.Model, b.card.MemoryBytes/mib, b.card.MIG)}
		}},
		{"NVML by process", "1024 MiB or more, busy", figuresByProcess},
		{"memory, default allocator", filled, fill("alloc", defaultAllocator)},
		{"memory, async allocator", filled, fill("async", asyncAllocator)},
		{"memory, expandable segments", filled, fill("mapped", expandableAllocator)},
		{"memory, graph", "refused past the share", graphMemory(defaultAllocator)},
		{"memory, graph with async allocator", "refused past the share", graphMemory(asyncAllocator)},
		{"30/70 split, short kernels", "30 ± 3%", split(shortKernel)},
		{"30/70 split, long kernels", "30 ± 3%", split(longKernel)},
		{"strict 25, plain launches", "25 ± 3%", strictQuarter("plain")},
		{"strict 25, graph launches", "25 ± 3%", strictQuarter("graph")},
		{"overhead", "under 1%", overhead},
	}
}

func figuresByProcess(b *bench) finding {
	w := b.start(nil, defaultAllocator)
	w.expect("alloc 1024", "ok")
	w.spin("plain", longKernel, b.duration/10)() // Loads the kernels.
	w.measured(time.Now())
	began := time.Now()
	w.spin("plain", longKernel, b.duration/4)()
	process := w.measured(began)
	return finding{
		process.MemoryBytes >= 1024*mib && process.Utilization > 0.5,
		fmt.Sprintf("%d MiB, %.0f%% busy", process.MemoryBytes/mib, 100*process.Utilization),
	}
}

// fill takes small pieces until it is refused, and asks NVML what the process then really holds.
func fill(step, allocator string) func(*bench) finding {
	return func(b *bench) finding {
		defer b.steer()()
		w := b.start(b.limits(100, false), allocator)
		w.expect(fmt.Sprint(step, " ", shareMiB+64), outOfMemory)
		w.awaitSteering()
		for pieces := 0; pieces < 2*shareMiB/64 && w.ask(step+" 64") == "ok"; {
			pieces++
		}
		held := w.measured(time.Now()).MemoryBytes / mib
		_, total, _ := strings.Cut(w.ask("info"), "total ")
		w.expect("free", "ok")
		w.expect(step+" 1024", "ok")
		return finding{
			held >= shareMiB-256 && held <= shareMiB+64 && total == fmt.Sprint(shareMiB),
			fmt.Sprintf("%d MiB held, of %s reported", held, total),
		}
	}
}

func graphMemory(allocator string) func(*bench) finding {
	return func(b *bench) finding {
		defer b.steer()()
		w := b.start(b.limits(100, false), allocator)
		within, beyond := w.ask("graph 1024"), w.ask(fmt.Sprint("graph ", shareMiB+64))
		return finding{within == "ok" && beyond == outOfMemory, fmt.Sprintf("1024 MiB: %s; %d MiB: %s", within, shareMiB+64, beyond)}
	}
}

func near(percent, target float64) finding {
	return finding{math.Abs(percent-target) <= 3, fmt.Sprintf("%.1f%%", percent)}
}

func split(kernel time.Duration) func(*bench) finding {
	return func(b *bench) finding {
		defer b.steer()()
		small, large := b.start(b.limits(30, false), defaultAllocator), b.start(b.limits(70, false), defaultAllocator)
		waitSmall, waitLarge := small.spin("plain", kernel, b.duration), large.spin("plain", kernel, b.duration)
		smallRate := waitSmall()
		return near(100*smallRate/(smallRate+waitLarge()), 30)
	}
}

func strictQuarter(kind string) func(*bench) finding {
	return func(b *bench) finding {
		defer b.steer()()
		bare := b.start(nil, defaultAllocator).spin(kind, shortKernel, b.duration/4)()
		capped := b.start(b.limits(25, true), defaultAllocator).spin(kind, shortKernel, b.duration)()
		return near(100*capped/bare, 25)
	}
}

// overhead takes turns, so that the card's clocks and heat favour neither.
func overhead(b *bench) finding {
	defer b.steer()()
	bare, limited := b.start(nil, defaultAllocator), b.start(b.limits(100, false), defaultAllocator)
	var bareRate, limitedRate float64
	for range 3 {
		bareRate = max(bareRate, bare.spin("plain", shortKernel, b.duration/4)())
		limitedRate = max(limitedRate, limited.spin("plain", shortKernel, b.duration/4)())
	}
	percent := 100 * (bareRate/limitedRate - 1)
	return finding{percent < 1, fmt.Sprintf("%.2f%%", percent)}
}

// awaitSteering waits until the node has charged the worker's context. If it never does, the check says so.
func (w *worker) awaitSteering() {
	for range 40 {
		time.Sleep(2 * limiter.Interval)
		if !strings.HasPrefix(w.ask("info"), fmt.Sprint("free ", shareMiB)) {
			return
		}
	}
}
