//go:build linux

package main

import (
	"errors"
	"fmt"
	"time"
)

// The checks that others need.
const (
	discovery     = "NVML discovery"
	cudaStarts    = "CUDA with no limiter"
	pyTorchStarts = "PyTorch with no limiter"
	kernelsRun    = "kernels with no limiter"
)

// Values of PYTORCH_CUDA_ALLOC_CONF.
const (
	defaultAllocator    = "backend:native"
	asyncAllocator      = "backend:cudaMallocAsync"
	expandableAllocator = "expandable_segments:True"
)

type check struct {
	name, target string
	// needs is an earlier check that must have passed.
	needs string
	run   func(*bench) finding
}

// isBaseline reports whether the check is of the machine alone.
func (c check) isBaseline() bool {
	return c.name == cudaStarts || c.name == pyTorchStarts || c.name == kernelsRun
}

// checks lists the quick ones first, in case time runs out.
func checks() []check {
	filled := fmt.Sprintf("stops at %d to %d MiB", leastFilledMiB, mostFilledMiB)
	within := fmt.Sprintf("%d MiB at most", mostFilledMiB)
	const refused = "refused past the share"
	return []check{
		{discovery, "the card is read", "", discover},
		{migProfiles, "they are read", discovery, readProfiles},
		{migCutting, "each free place can be cut", migProfiles, cutEverywhere},
		{cudaStarts, "starts", discovery, func(b *bench) finding { return starts(b, b.probe()) }},
		{"memory, odd sizes", within, cudaStarts, rounding("alloc 1048577", "alloc 2097153", "alloc 700000", "pitched 100x2049")},
		{"memory, arrays", within, cudaStarts, rounding("array 1024x1025", "array 1x16384", "array 65x65x65", "mipmap 1025x1025")},
		{"memory, fragments", within, cudaStarts, fragments},
		{"the driver's own limit", "refused with no limiter", cudaStarts, driverLimit},
		{pyTorchStarts, "starts", discovery, func(b *bench) finding { return starts(b, b.pyTorch(defaultAllocator)) }},
		{"memory, default allocator", filled, pyTorchStarts, fill("alloc", defaultAllocator)},
		{"memory, async allocator", filled, pyTorchStarts, fill("async", asyncAllocator)},
		{"memory, expandable segments", filled, pyTorchStarts, fill("mapped", expandableAllocator)},
		{"memory, graph", refused, pyTorchStarts, graphMemory(defaultAllocator)},
		{"memory, graph with async allocator", refused, pyTorchStarts, graphMemory(asyncAllocator)},
		{kernelsRun, "give the right result", pyTorchStarts, compute},
		{"NVML by process", "1024 MiB or more, busy", kernelsRun, figuresByProcess},
		{"30/70 split, short kernels", "30 ± 3%", kernelsRun, split(shortKernel)},
		{"strict 25, plain launches", "25 ± 3%", kernelsRun, strictQuarter("plain")},
		{"overhead", "under 1%", kernelsRun, overhead},
		{"30/70 split, long kernels", "30 ± 3%", kernelsRun, split(longKernel)},
		{"strict 25, graph launches", "25 ± 3%", kernelsRun, strictQuarter("graph")},
	}
}

func judge(ok bool, measured string, arguments ...any) finding {
	if ok {
		return finding{passed, fmt.Sprintf(measured, arguments...)}
	}
	return finding{failed, fmt.Sprintf(measured, arguments...)}
}

// discover only notes other cards that cannot be read, since a failure would skip every check.
func discover(b *bench) finding {
	logMeasured("NVML cards", b.cards, nil)
	// In MIG mode, only root may read the whole card.
	if !b.card.MIG {
		b.reading()
	}
	if b.unreadable != nil {
		b.notes = append(b.notes, oneLine(b.unreadable))
	}
	return judge(true, "%d found; using %s, %d MiB", len(b.cards), b.card.Model, b.card.MemoryBytes/mib)
}

func starts(b *bench, load workload) finding {
	w := b.launch(load, nil)
	versions := w.ask("versions")
	w.expect("init", "ok")
	b.excuse("it does not start")
	return judge(true, "%s", versions)
}

func compute(b *bench) finding {
	b.launch(b.pyTorch(defaultAllocator), nil).expect("compute", "ok")
	b.excuse("they do not run")
	return judge(true, "ok")
}

func figuresByProcess(b *bench) finding {
	b.requireIdleCard()
	w := b.start(b.pyTorch(defaultAllocator), nil)
	if b.err == nil && w.pid == 0 {
		_, err := b.nvml.Processes(b.card.UUID, time.Now())
		b.require(inHostPIDNamespace(), "NVML hides this container's processes: run in the host's PID namespace")
		if b.err == nil {
			b.err = errors.Join(errors.New("NVML does not list the process"), err)
		}
	}
	w.expect("alloc 1024", "ok")
	w.warm("plain", longKernel)
	w.measured(time.Now())
	began := time.Now()
	w.spin("plain", longKernel, b.duration/4)()
	process := w.measured(began)
	b.require(process.Utilization > 0 || inHostPIDNamespace(),
		"NVML shows %d MiB, but no utilisation for a container's process: run in the host's PID namespace", process.MemoryBytes/mib)
	return judge(process.MemoryBytes >= 1024*mib && process.Utilization > 0.5,
		"%d MiB, %.0f%% busy", process.MemoryBytes/mib, 100*process.Utilization)
}
