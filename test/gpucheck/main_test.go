//go:build linux

package main

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The stand-in driver takes the card's place, and cuda-probe that of PyTorch.
func TestTheTableTellsAWorkingLimiterFromNone(t *testing.T) {
	const out = "bin/limiter-test/gpucheck"
	output, err := exec.Command("make", "-s", "-C", "../..", "limiter-fixtures", "LIMITER_OUT="+out).CombinedOutput()
	require.NoError(t, err, "%s", output)
	built, err := filepath.Abs("../../" + out)
	require.NoError(t, err)

	root := t.TempDir()
	require.NoError(t, os.Symlink(filepath.Join(built, "standin"), filepath.Join(root, "lib64")))
	t.Setenv("STANDIN_CUDA_DIR", root)
	t.Setenv("STANDIN_CUDA_CARDS", "GPU-00000000-0000-0000-0000-000000000001")
	tableWith := func(library, only string) (string, error) {
		var table strings.Builder
		err := run(options{
			driverRoot: root, library: filepath.Join(built, library), only: only,
			workload: []string{filepath.Join(built, "standin/cuda-probe")}, duration: 200 * time.Millisecond,
		}, &table, io.Discard)
		return table.String(), err
	}

	table, _ := tableWith("libkerf.so", "") // So short a run may miss the targets of time.
	assert.Regexp(t, `pass +NVML discovery .* 1 found; using Simulated card, 16384 MiB`, table)
	assert.Equal(t, 5, strings.Count(table, "pass    memory"), table)
	assert.NotContains(t, table, "see below")

	table, err = tableWith("standin/plugin.so", "memory")
	assert.Equal(t, 5, strings.Count(table, "FAIL    memory"), table)
	assert.ErrorContains(t, err, `step "alloc 3136" gave "ok", not "out of memory"`)
}
