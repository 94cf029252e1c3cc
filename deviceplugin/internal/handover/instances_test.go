package handover

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"tags.cncf.io/container-device-interface/pkg/cdi"
	"tags.cncf.io/container-device-interface/specs-go"

	"github.com/kerf-sh/kerf/internal/gpu"
	"github.com/kerf-sh/kerf/internal/pools"
	"github.com/kerf-sh/kerf/internal/testbed/nvml"
)

func instanceNumbered(id int, uuid string) Instances {
	return Instances{Pod: "0u", Container: "main", Cards: []string{card}, Each: []gpu.Instance{{ID: id, UUID: uuid, ComputeIDs: []int{0}}}}
}

func migPlan(t *testing.T, way pools.HandOver, on files, runtime *containerd) Plan {
	host := on.host(t)
	require.NoError(t, nvml.WriteCapabilities(filepath.Join(string(host.Root), "proc"), 4))
	plan := planFor(host, way, runtime)
	plan.cdiDirs, plan.nodesDir, plan.inMIGMode = []string{t.TempDir()}, t.TempDir(), []string{card}
	return plan
}

func TestEachWayNamesJustTheInstanceAndNoticesWhenThatIsNumberedAnew(t *testing.T) {
	toolkit, operator := files{"/usr/bin/nvidia-cdi-hook": ""}, files{operatorsToolkit + "/nvidia-cdi-hook": "", operatorsConfig: modeCDI}
	withCDI, nvidia := &containerd{cdi: true}, &containerd{nvidiaByDefault: true}
	const spec = "kerf.sh/gpu=GPU-a kerf.sh/mig=0u_main"
	for name, c := range map[string]struct {
		way     pools.HandOver
		files   files
		runtime *containerd
		want    string
		follows bool
	}{
		"auto, with CDI":            {pools.Auto, toolkit, withCDI, "void " + spec, true},
		"auto, an unknown runtime":  {pools.Auto, toolkit, nil, "MIG-1 " + spec, false},
		"cdi":                       {pools.CDI, toolkit, withCDI, "void " + spec, true},
		"env":                       {pools.Env, toolkit, nvidia, "MIG-1", false},
		"env under the Operator":    {pools.Env, operator, nvidia, "runtime.nvidia.com/gpu=MIG-1", false},
		"mounts":                    {pools.VolumeMounts, toolkit, nvidia, "MOUNTS MOUNTS/MIG-1", false},
		"mounts under the Operator": {pools.VolumeMounts, operator, nvidia, "MOUNTS MOUNTS/cdi/runtime.nvidia.com/gpu/MIG-1", false},
		"devices":                   {pools.Devices, nil, withCDI, fmt.Sprint("void /dev/nvidia-caps/nvidia-cap", nvml.CapabilityMinor(3, 4)+1), false},
	} {
		plan := migPlan(t, c.way, c.files, c.runtime)
		require.Empty(t, plan.Fault(card), name)
		answer, doubt, err := plan.AnswerInstances(&corev1.Pod{}, instanceNumbered(4, "MIG-1"))
		require.NoError(t, err, name)
		require.Empty(t, doubt, name)
		require.Equal(t, c.want, strings.ReplaceAll(summarise(answer), plan.nodesDir, capabilitiesDir), name)
		if c.way != pools.Devices { // That takes root, and has a test of the whole plugin.
			require.NoError(t, plan.Renew(NamesIn(answer), instanceNumbered(4, "MIG-1")), name)
		}
		if err := plan.Renew(NamesIn(answer), instanceNumbered(5, "MIG-2")); c.follows {
			require.NoError(t, err, name)
		} else {
			require.ErrorContains(t, err, "no longer leads to it", name)
		}
	}
}

func TestAContainersSpecificationFollowsItsInstanceAndGoesWithItsPod(t *testing.T) {
	plan := migPlan(t, pools.Auto, files{"/usr/bin/nvidia-cdi-hook": ""}, &containerd{cdi: true})
	const device = "kerf.sh/mig=0u_main"
	read := func() *cdi.Device {
		cache, _ := cdi.NewCache(cdi.WithSpecDirs(plan.cdiDirs...), cdi.WithAutoRefresh(false))
		require.Empty(t, cache.GetErrors())
		return cache.GetDevice(device)
	}
	for _, id := range []int{4, 5} {
		require.NoError(t, plan.Renew([]string{device}, instanceNumbered(id, "MIG-1")))
		var want []*specs.DeviceNode
		for _, minor := range []int{nvml.CapabilityMinor(3, id), nvml.CapabilityMinor(3, id) + 1} {
			want = append(want, &specs.DeviceNode{Path: fmt.Sprint("/dev/nvidia-caps/nvidia-cap", minor), Type: "c", Major: 510, Minor: int64(minor), FileMode: new(os.FileMode(0o444))})
		}
		require.Equal(t, want, read().ContainerEdits.DeviceNodes)
	}
	require.NoError(t, SweepSpecs(plan.cdiDirs, func(pod types.UID) bool { return pod != "0u" }))
	require.NotNil(t, read())
	require.NoError(t, SweepSpecs(plan.cdiDirs, func(pod types.UID) bool { return pod == "0u" }))
	require.Nil(t, read())
}

func TestUnderCDIACardInMIGModeNeedsTheToolkit(t *testing.T) {
	require.Contains(t, migPlan(t, pools.CDI, nil, &containerd{cdi: true}).Fault(card), "toolkit was not found")
}

func TestACardInMIGModeIsDescribedWithoutItsGraphicsNodes(t *testing.T) {
	own := &specs.DeviceNode{Path: "/dev/nvidia3"}
	edits := specs.ContainerEdits{DeviceNodes: []*specs.DeviceNode{own, {Path: "/dev/dri/card1"}}, Hooks: []*specs.Hook{{}}}
	require.Equal(t, specs.ContainerEdits{DeviceNodes: []*specs.DeviceNode{own}}, onlyCardNode(edits))
}
