//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// built holds the limiter and the stand-in driver, which takes the card's place.
var built string

// TestMain lets a copy of the test's binary be gpu-check itself.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "gpu-check" {
		main()
		return
	}
	const out = "bin/limiter-test/gpucheck"
	output, err := exec.Command("make", "-s", "-C", "../..", "limiter-fixtures", "LIMITER_OUT="+out).CombinedOutput()
	if err == nil {
		built, err = filepath.Abs("../../" + out)
	}
	if err != nil {
		panic(fmt.Sprintf("%v\n%s", err, output))
	}
	m.Run()
}

// A machine has the folder that `make gpu-check` builds. A script that runs cuda-probe takes Python's place.
type machine struct {
	t           *testing.T
	dir         string
	environment []string
}

func newMachine(t *testing.T, environment ...string) *machine {
	t.Parallel()
	m := &machine{t: t, dir: t.TempDir()}
	m.environment = append([]string{
		"PATH=" + os.Getenv("PATH"), "TMPDIR=" + m.path("tmp"), "LD_LIBRARY_PATH=" + filepath.Join(built, "standin"),
		"STANDIN_CUDA_DIR=" + m.dir, "STANDIN_CUDA_CARDS=GPU-00000000-0000-0000-0000-000000000001",
		"GORACE=atexit_sleep_ms=0",
	}, environment...)
	self, err := os.Executable()
	require.NoError(t, err)
	m.shell(`mkdir tmp cgroup && touch cgroup/cgroup.controllers && cp "$1" gpu-check && cp "$2/libkerf.so" "$2/standin/cuda-probe" "$3" .`,
		self, built, filepath.Join(built, "../../../test/gpucheck/workload.py"))
	m.python("exec ./cuda-probe")
	return m
}

func (m *machine) path(name string) string { return filepath.Join(m.dir, name) }

// shell writes the programs. One that this process wrote could still be open in another test's fork, and fail to run.
func (m *machine) shell(script string, arguments ...string) {
	command := exec.Command("sh", append([]string{"-ec", script, "sh"}, arguments...)...)
	command.Dir = m.dir
	output, err := command.CombinedOutput()
	require.NoError(m.t, err, "%s", output)
}

func (m *machine) python(script string) {
	m.shell(`printf '#!/bin/sh\n%s\n' "$1" > python && chmod +x python`, script)
}

type outcome struct {
	t                      *testing.T
	status                 int
	table, stderr, written string
}

func (m *machine) run(flags ...string) outcome {
	command := exec.Command(m.path("gpu-check"), append([]string{"--python=./python", "--cgroup-root=" + m.path("cgroup"), "--duration=200ms"}, flags...)...)
	var table, stderr strings.Builder
	command.Dir, command.Env, command.Stdout, command.Stderr = m.dir, m.environment, &table, &stderr
	if err := command.Run(); !errors.As(err, new(*exec.ExitError)) {
		require.NoError(m.t, err)
	}
	left, err := filepath.Glob(m.path("*/gpu-check-*"))
	require.NoError(m.t, err)
	assert.Empty(m.t, left, "scratch folders and cgroups are removed")
	written, _ := os.ReadFile(m.path("gpu-check-report.txt")) // Bad flags leave none.
	return outcome{m.t, command.ProcessState.ExitCode(), table.String(), stderr.String(), string(written)}
}

// expect takes patterns for the result and for what was measured.
func (o outcome) expect(result, check, measured string) {
	o.t.Helper()
	assert.Regexp(o.t, fmt.Sprintf(`(?m)^(%s) +%s  .*(%s)`, result, regexp.QuoteMeta(check), measured), o.table, o.stderr)
}

func TestAWorkingLimiterPassesAndIsReportedInFull(t *testing.T) {
	o := newMachine(t, "STANDIN_CUDA_LIMITS=enforced").run()
	o.expect(passed, discovery, "1 found; using Simulated card, 16384 MiB")
	for _, c := range choose(options{}) {
		if strings.HasSuffix(c.target, "%") || c.name == "NVML by process" {
			o.expect("pass|FAIL|skip", c.name, `\d%|no utilisation`) // So short a run may miss the targets of time.
		} else {
			o.expect(passed, c.name, "")
		}
	}
	for _, fact := range []string{
		"kernel: Linux", "glibc: glibc 2.", `"uuid":"GPU-00000000-`, "CUDA 13.", "PYTORCH_CUDA_ALLOC_CONF=backend:cudaMallocAsync",
		"worker 1 < alloc 3136", "worker 1 > out of memory", "worker 1: exit status", `"Refused":1`, `"UnseenBytes":67108864`,
		"NVML processes: [{", o.table,
	} {
		assert.Contains(t, o.written, fact)
	}
}

func TestALimiterThatHoldsNothingFails(t *testing.T) {
	m := newMachine(t)
	m.shell(`cp "$1" libkerf.so`, filepath.Join(built, "standin/plugin.so"))
	o := m.run("--only=overhead")
	o.expect(failed, "overhead", "the limiter is not active")
	assert.Equal(t, 1, o.status)

	// This one is active, in a process that does not allocate.
	m.shell(`cp "$1" libkerf.so`, filepath.Join(built, "libkerf.so"))
	m.python(`mkfifo tmp/$$; ./cuda-probe init hold > tmp/$$ & read ready < tmp/$$; LD_PRELOAD= exec ./cuda-probe`)
	m.run("--only=default allocator").expect(failed, "memory, default allocator", `step "alloc 3136" gave "ok", not "out of memory"`)
}

func TestACrashCostsOnlyItsOwnCheck(t *testing.T) {
	m := newMachine(t)
	m.python(`case $PYTORCH_CUDA_ALLOC_CONF in *Async) echo last words >&2; kill -KILL $$;; expandable*) kill -KILL $PPID;; esac; exec ./cuda-probe`)
	o := m.run("--only=memory, ")
	o.expect(failed, "memory, async allocator", `ended in step "init": signal: killed`)
	o.expect(failed, "memory, expandable segments", "the check crashed: signal: killed")
	o.expect(passed, "memory, graph", "")
	assert.Contains(t, o.written, "last words")
}

func TestACheckThatHangsIsEndedWithItsStacksInTheReport(t *testing.T) {
	m := newMachine(t)
	m.python(`case $PYTORCH_CUDA_ALLOC_CONF$LD_PRELOAD in *native*libkerf*) ulimit -c 0; exec sleep 600;; esac; exec ./cuda-probe`)
	o := m.run("--only=allocator", "--check-timeout=15s")
	o.expect(failed, "memory, default allocator", "no result within 15s")
	o.expect(passed, "memory, async allocator", "")
	assert.Contains(t, o.written, "goroutine 1")
}

func TestChecksForWhichNoTimeIsLeftAreSkipped(t *testing.T) {
	o := newMachine(t).run("--timeout=1ns")
	o.expect(skipped, "overhead", "--timeout of 1ns was reached")
	assert.Equal(t, 3, o.status)
}

func TestWithNoPyTorchTheOtherChecksAreRun(t *testing.T) {
	o := newMachine(t).run("--python=./none")
	o.expect(passed, "memory, fragments", "")
	o.expect(skipped, pyTorchStarts, "no such file")
	o.expect(skipped, "memory, default allocator", `needs "PyTorch with no limiter" to pass`)
	assert.Equal(t, 3, o.status)
}

func TestWhereNVMLHidesProcessesTheWholeCardIsMeasured(t *testing.T) {
	m := newMachine(t, "STANDIN_CUDA_HIDE_PIDS=1")
	o := m.run("--only=default allocator")
	o.expect(passed, "memory, default allocator", "3072 MiB held.* the whole card was measured")
	assert.Zero(t, o.status)
	m.run("--only=30/70 split, short").expect(skipped, "30/70 split, short kernels", "needs utilisation by process")
}

func TestACardWithTooLittleRoomIsNotJudged(t *testing.T) {
	newMachine(t, "STANDIN_CUDA_MEMORY_MIB=2048").run().expect(skipped, cudaStarts, "2048 MiB free")
}

func TestTheDriversOwnLimit(t *testing.T) {
	const name = "the driver's own limit"
	for _, test := range []struct{ name, environment, setUp, result, measured string }{
		{"an older driver", "", "", skipped, "release 615 or later"},
		{"cgroup v1", "STANDIN_CUDA_LIMITS=enforced", "rm cgroup/cgroup.controllers", skipped, "is not cgroup v2"},
		{"a limit that does not hold", "STANDIN_CUDA_LIMITS=ignored", "", failed, "3136 MiB: ok"},
	} {
		t.Run(test.name, func(t *testing.T) {
			m := newMachine(t, strings.Fields(test.environment)...)
			m.shell(test.setUp)
			m.run("--only="+name).expect(test.result, name, test.measured)
		})
	}
	t.Run("no root", func(t *testing.T) {
		if os.Geteuid() == 0 {
			t.Skip("root can write to any folder")
		}
		m := newMachine(t, "STANDIN_CUDA_LIMITS=enforced")
		m.shell("chmod a-w cgroup")
		defer m.shell("chmod u+w cgroup")
		m.run("--only="+name).expect(skipped, name, "it takes root")
	})
}

func TestBadFlagsAreNamed(t *testing.T) {
	m := newMachine(t)
	for flag, message := range map[string]string{
		"--only=nothing":     `no check has "nothing" in its name`,
		"--only=MIG cutting": "needs --cut-instances",
		"--duration=1h":      "--check-timeout must be at least four times --duration",
		"--report=no/folder": "--report: open no/folder",
		"--card=7":           "there is no card 7 among the 1 found",
		"memory":             "use --only",
	} {
		o := m.run(flag)
		assert.Contains(t, o.stderr, message)
		assert.NotZero(t, o.status)
	}
}
