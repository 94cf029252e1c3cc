package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"time"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/gpu"
	"github.com/kerf-sh/kerf/internal/limiter"
	"github.com/kerf-sh/kerf/internal/limiter/rig"
)

const (
	mib      = 1 << 20
	shareMiB = 3072
)

// A bench runs checks on one card.
type bench struct {
	options
	driver gpu.Driver
	card   gpu.Card
	rig    *rig.Rig

	workers []*worker
	// err is the check's first error. After it every step does nothing, so that checks read straight through.
	err error
}

func (b *bench) run(c check) (finding, error) {
	b.workers, b.err = nil, nil
	found := c.run(b)
	for _, w := range b.workers {
		w.Close()
	}
	return found, b.err
}

// steer runs the node's steering until the function that it returns is called.
func (b *bench) steer() (stop func()) {
	stopped := b.rig.Steer()
	return func() { b.err = errors.Join(b.err, stopped()) }
}

func (b *bench) limits(cores int64, strict bool) *limiter.Limits {
	return &limiter.Limits{Shares: []api.Share{{UUID: b.card.UUID, MemoryMiB: shareMiB, Cores: cores}}, StrictCores: strict}
}

// A worker is the workload, with a context on the card.
type worker struct {
	*rig.Program
	bench *bench
	// pid is as NVML gives it.
	pid int
}

// start runs the workload under the limits, or with no limiter if they are nil.
func (b *bench) start(limits *limiter.Limits, allocator string) *worker {
	w := &worker{bench: b}
	command := exec.Command(b.workload[0], b.workload[1:]...)
	command.Env = append(os.Environ(), "CUDA_VISIBLE_DEVICES="+b.card.UUID, "PYTORCH_CUDA_ALLOC_CONF="+allocator)
	var container rig.Container
	if limits != nil && b.err == nil {
		if container, b.err = b.rig.Container(*limits); b.err == nil {
			command.Env = append(command.Env, "LD_PRELOAD="+container.Library())
		}
	}
	before := b.processes(time.Now())
	if b.err != nil {
		return w
	}
	if w.Program, b.err = rig.Start(command); b.err != nil {
		return w
	}
	b.workers = append(b.workers, w)
	w.expect("init", "ok")
	w.identify(before)
	b.rig.Attribute(w.pid, container)
	return w
}

// identify copes with a container, where NVML's PIDs are the host's: the worker is then the one newcomer.
func (w *worker) identify(before []gpu.Process) {
	newcomers := slices.DeleteFunc(w.bench.processes(time.Now()), func(p gpu.Process) bool {
		return slices.ContainsFunc(before, func(old gpu.Process) bool { return old.PID == p.PID })
	})
	switch {
	case w.bench.err != nil:
	case slices.ContainsFunc(newcomers, func(p gpu.Process) bool { return p.PID == w.Pid }):
		w.pid = w.Pid
	case len(newcomers) == 1:
		w.pid = newcomers[0].PID
	default:
		w.bench.err = fmt.Errorf("NVML shows %d new processes, not one: use an idle card, in the host's PID namespace", len(newcomers))
	}
}

func (b *bench) processes(since time.Time) (processes []gpu.Process) {
	if b.err == nil {
		processes, b.err = b.driver.Processes(b.card.UUID, since)
	}
	return processes
}

func (w *worker) measured(since time.Time) gpu.Process {
	for _, process := range w.bench.processes(since) {
		if process.PID == w.pid {
			return process
		}
	}
	return gpu.Process{}
}

func (w *worker) send(step string) {
	if w.bench.err == nil {
		w.Send(step)
	}
}

func (w *worker) answer() (answer string) {
	if w.bench.err == nil {
		answer, w.bench.err = w.Answer()
	}
	return answer
}

func (w *worker) ask(step string) string {
	w.send(step)
	return w.answer()
}

func (w *worker) expect(step, want string) {
	if answer := w.ask(step); w.bench.err == nil && answer != want {
		w.bench.err = fmt.Errorf("step %q gave %q, not %q", step, answer, want)
	}
}

// spin starts kernels of about a length, and returns how to wait for the number finished in each second.
func (w *worker) spin(kind string, kernel, measure time.Duration) (rate func() float64) {
	w.send(fmt.Sprintf("spin %s %d %d %d", kind, kernel.Microseconds(), measure.Milliseconds()/2, measure.Milliseconds()))
	return func() (perSecond float64) {
		if answer := w.answer(); w.bench.err == nil {
			perSecond, w.bench.err = strconv.ParseFloat(answer, 64)
		}
		return perSecond
	}
}
