//go:build linux

package main

import (
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/internal/gpu/simulated/mig"
	"github.com/kerf-sh/kerf/internal/testbed/nvml"
)

func TestProfilesAreReadAndOnlyAFlagCutsInstances(t *testing.T) {
	m := newMachine(t)
	driver, err := nvml.Install(t.TempDir())
	require.NoError(t, err)
	card := nvml.Cards(1, "NVIDIA A30", 24576)[0].WithMIG("A30")
	_, err = card.MIG.Cut("2g.12gb")
	require.NoError(t, err)
	require.NoError(t, driver.Set(card))
	before, _ := card.MIG.Instances()
	var created atomic.Int32
	driver.AfterMIGCall(func(name string) {
		if name == "create" {
			created.Add(1)
		}
	})
	run := func(flags ...string) outcome {
		return m.run(append(flags, "--only=MIG", "--driver-root="+driver.Root)...)
	}

	o := run()
	o.expect(passed, migProfiles, `2g.12gb of 2 slices at \[0 2\]`)
	require.Zero(t, o.status)
	require.Zero(t, created.Load())

	run("--cut-instances").expect(passed, migCutting, "3 places; at 3,")
	card.MIG.SetQuirks(mig.Quirks{FailsComputes: true})
	run("--cut-instances").expect(failed, migCutting, "1g.6gb at slice 2: making a compute instance")
	after, _ := card.MIG.Instances()
	require.Equal(t, before, after)

	card.MIG.SetQuirks(mig.Quirks{Unprivileged: true})
	run("--cut-instances").expect(skipped, migCutting, "takes root")
}
