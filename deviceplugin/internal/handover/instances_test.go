package handover

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	oci "github.com/opencontainers/runtime-spec/specs-go"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"tags.cncf.io/container-device-interface/pkg/cdi"
	"tags.cncf.io/container-device-interface/specs-go"

	"github.com/kerf-sh/kerf/deviceplugin/internal/cards"
	"github.com/kerf-sh/kerf/internal/gpu"
	"github.com/kerf-sh/kerf/internal/gpu/installation"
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

// The specifications are made by nvcdi over the stand-in NVML, and applied by the library that runtimes use.
func TestByCDIAContainerGetsItsCardsNodeAndItsInstancesTwo(t *testing.T) {
	driver, err := nvml.Install(t.TempDir())
	require.NoError(t, err)
	if driver.MakeDeviceNodes(2) != nil {
		t.Skip("making a device node takes root")
	}
	both := nvml.Cards(2, "NVIDIA A100", 40960)
	require.NoError(t, driver.Set(both[0], both[1].WithMIG("A100-40GB")))
	require.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(driver.Library), "libcuda.so.580.95.05"), nil, 0o644))
	hook := filepath.Join(t.TempDir(), "nvidia-cdi-hook")
	require.NoError(t, exec.Command("sh", "-c", `printf '#!/bin/sh\necho update-ldcache' > "$0" && chmod +x "$0"`, hook).Run())

	plan := migPlan(t, pools.Auto, files{"/usr/bin/nvidia-cdi-hook": ""}, &containerd{cdi: true})
	root, machine := installation.Root(driver.Root), installation.Host{Root: "/"}
	instance := instanceNumbered(4, "MIG-1")
	instance.Cards = []string{both[1].UUID}
	plan.inMIGMode, plan.cdiDevices = instance.Cards, []string{ownDevice(both[1].UUID)}
	plan.files = findDriverFiles(plan.files.host, root, []cards.Card{
		{Card: gpu.Card{UUID: both[0].UUID, Minor: new(0)}}, {Card: gpu.Card{UUID: both[1].UUID, Minor: new(1)}},
	})
	atOnce := func(_ context.Context, _ string, call func() error) error { return call() }
	require.NoError(t, new(specWriter).update(t.Context(), describer{machine, root, hook, plan.inMIGMode, atOnce}, plan.files, plan.cdiDirs))
	answer, _, err := plan.AnswerInstances(&corev1.Pod{}, instance)
	require.NoError(t, err)
	require.NoError(t, plan.Renew(NamesIn(answer), instance))

	var container oci.Spec
	cache, _ := cdi.NewCache(cdi.WithSpecDirs(plan.cdiDirs...), cdi.WithAutoRefresh(false))
	_, err = cache.InjectDevices(&container, answer.GetCdiDevices()[0].GetName(), answer.GetCdiDevices()[1].GetName())
	require.NoError(t, err)
	var nodes []string
	for _, node := range container.Linux.Devices {
		nodes = append(nodes, filepath.Base(node.Path))
	}
	minor := nvml.CapabilityMinor(1, 4)
	require.ElementsMatch(t, []string{"nvidiactl", "nvidia-uvm", "nvidia1", fmt.Sprint("nvidia-cap", minor), fmt.Sprint("nvidia-cap", minor+1)}, nodes)
	require.Len(t, container.Linux.Resources.Devices, len(nodes), "its cgroup allows each")
	require.NotEmpty(t, container.Mounts, "it has the driver's libraries")
}

func TestUnderCDIACardInMIGModeNeedsTheToolkit(t *testing.T) {
	require.Contains(t, migPlan(t, pools.CDI, nil, &containerd{cdi: true}).Fault(card), "toolkit was not found")
}

func TestACardInMIGModeIsDescribedWithoutItsGraphicsNodes(t *testing.T) {
	own := &specs.DeviceNode{Path: "/dev/nvidia3"}
	edits := specs.ContainerEdits{DeviceNodes: []*specs.DeviceNode{own, {Path: "/dev/dri/card1"}}, Hooks: []*specs.Hook{{}}}
	require.Equal(t, specs.ContainerEdits{DeviceNodes: []*specs.DeviceNode{own}}, onlyCardNode(edits))
}
