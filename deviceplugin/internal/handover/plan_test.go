package handover

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	pluginapi "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"

	"github.com/kerf-sh/kerf/deviceplugin/internal/cards"
	"github.com/kerf-sh/kerf/internal/gpu"
	"github.com/kerf-sh/kerf/internal/gpu/installation"
	"github.com/kerf-sh/kerf/internal/pools"
)

const (
	card = "GPU-a"

	hostConfig = "/etc/nvidia-container-runtime/config.toml"
	mountsOnly = "accept-nvidia-visible-devices-envvar-when-unprivileged = false\naccept-nvidia-visible-devices-as-volume-mounts = true"

	operatorsConfig = operatorsToolkit + "/.config/nvidia-container-runtime/config.toml"
	modeCDI         = "\n[nvidia-container-runtime]\nmode = 'cdi'\nmodes.cdi.default-kind = 'management.nvidia.com/gpu'"
)

// files maps paths to their content. Plain files stand for device nodes.
type files map[string]string

func (f files) host(t *testing.T) installation.Host {
	root := t.TempDir()
	for _, set := range []files{f, {"/dev/nvidiactl": "", "/dev/nvidia-uvm": "", "/dev/nvidia3": ""}} {
		for name, content := range set {
			require.NoError(t, os.MkdirAll(filepath.Dir(root+name), 0o755))
			require.NoError(t, os.WriteFile(root+name, []byte(content), 0o755))
		}
	}
	return installation.Host{Root: installation.Root(root)}
}

func planFor(host installation.Host, way pools.HandOver, runtime *containerd) Plan {
	return Plan{
		settings: pools.Settings{HandOver: way, CDIKind: "nvidia.com/gpu"}, runtime: runtime, toolkit: findToolkit(host),
		files:      findDriverFiles(host, host.Root, []cards.Card{{Card: gpu.Card{UUID: card, Minor: new(3)}}}),
		cdiDevices: []string{ownDevice(card)},
	}
}

func handed(plan Plan, runtimeClass *string) (summary, doubt string) {
	answer, doubt := plan.Answer(&corev1.Pod{Spec: corev1.PodSpec{RuntimeClassName: runtimeClass}}, []string{card})
	return summarise(answer), doubt
}

// summarise gives the variable, then the CDI names, the last device node and the mounts that name cards.
func summarise(answer *pluginapi.ContainerAllocateResponse) string {
	words := []string{answer.GetEnvs()[envVisible]}
	for _, device := range answer.GetCdiDevices() {
		words = append(words, device.GetName())
	}
	if devices := answer.GetDevices(); len(devices) > 0 {
		words = append(words, devices[len(devices)-1].GetHostPath())
	}
	for _, mount := range answer.GetMounts() {
		words = append(words, mount.GetContainerPath())
	}
	return strings.ReplaceAll(strings.Join(words, " "), deviceMounts, "MOUNTS")
}

func TestEachNodeGetsAWayThatItActsOn(t *testing.T) {
	var (
		toolkit  = files{"/usr/bin/nvidia-cdi-hook": ""}
		strict   = files{"/usr/bin/nvidia-ctk": "", hostConfig: mountsOnly}
		operator = files{operatorsToolkit + "/nvidia-cdi-hook": "", operatorsConfig: modeCDI}

		runc, withCDI    = &containerd{}, &containerd{cdi: true}
		byClass, nvidia  = &containerd{nvidiaByClass: true}, &containerd{nvidiaByDefault: true, nvidiaByClass: true}
		class, somewhere = new("nvidia"), (*containerd)(nil)
	)
	for name, c := range map[string]struct {
		way          pools.HandOver
		files        files
		runtime      *containerd
		runtimeClass *string
		want, doubt  string
	}{
		"a toolkit and CDI":                  {pools.Auto, toolkit, withCDI, nil, "void kerf.sh/gpu=GPU-a", ""},
		"a runtime that cannot be asked":     {pools.Auto, toolkit, somewhere, nil, "GPU-a kerf.sh/gpu=GPU-a", ""},
		"no CDI, NVIDIA's runtime":           {pools.Auto, toolkit, nvidia, nil, "GPU-a", ""},
		"no CDI, NVIDIA's runtime by class":  {pools.Auto, toolkit, byClass, class, "GPU-a", ""},
		"no CDI, and the pod names no class": {pools.Auto, toolkit, byClass, nil, "void /dev/nvidia3", ""},
		"no CDI, the variable is ignored":    {pools.Auto, strict, nvidia, nil, "MOUNTS MOUNTS/GPU-a", ""},
		"no toolkit":                         {pools.Auto, nil, withCDI, nil, "void /dev/nvidia3", ""},
		"no toolkit, a sandbox's class":      {pools.Auto, nil, withCDI, class, "void /dev/nvidia3", ""},
		"a toolkit in an unknown place":      {pools.Auto, nil, nvidia, nil, "GPU-a", ""},
		"a toolkit too old for CDI":          {pools.Auto, files{hostConfig: ""}, somewhere, nil, "GPU-a", ""},

		"env under the Operator":    {pools.Env, operator, byClass, class, "runtime.nvidia.com/gpu=GPU-a", ""},
		"mounts under the Operator": {pools.VolumeMounts, operator, byClass, class, "MOUNTS MOUNTS/cdi/runtime.nvidia.com/gpu/GPU-a", ""},
		"env with plain runc":       {pools.Env, toolkit, byClass, nil, "GPU-a", "needs NVIDIA's runtime, which does not run this pod: set handOver to auto"},
		"env that is ignored":       {pools.Env, strict, nvidia, nil, "GPU-a", "is set to ignore NVIDIA_VISIBLE_DEVICES"},
		"cdi that is off":           {pools.CDI, toolkit, runc, nil, "void nvidia.com/gpu=GPU-a", "needs enable_cdi"},
		"devices beside a toolkit":  {pools.Devices, toolkit, nvidia, nil, "void /dev/nvidia3", ""},
	} {
		got, doubt := handed(planFor(c.files.host(t), c.way, c.runtime), c.runtimeClass)
		require.Equal(t, c.want, got, name)
		require.Contains(t, doubt, c.doubt, name)
		require.Equal(t, c.doubt == "", doubt == "", "%s: %s", name, doubt)
	}
}

func TestAPodThatNeedsNVIDIAsRuntimeKeepsIt(t *testing.T) {
	host := files{"/usr/bin/nvidia-cdi-hook": ""}.host(t)
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Env: []corev1.EnvVar{{Name: "NVIDIA_MOFED", Value: "enabled"}}}}}}
	require.Equal(t, pools.Env, planFor(host, pools.Auto, &containerd{cdi: true, nvidiaByDefault: true}).choose([]string{card}, pod).way)
	require.Equal(t, ownCDI, planFor(host, pools.Auto, &containerd{cdi: true}).choose([]string{card}, pod).way)
}

func TestWithNoWayLeftAutoSaysWhatIsMissing(t *testing.T) {
	host := files{}.host(t)
	require.NoError(t, os.Remove(string(host.Root)+"/dev/nvidia-uvm"))
	got, doubt := handed(planFor(host, pools.Auto, &containerd{}), nil)
	require.Equal(t, card, got)
	require.Contains(t, doubt, "toolkit was not found, and the node has no /dev/nvidia-uvm")
}

func TestContainerdsSettingsAreReadInEachRelease(t *testing.T) {
	const runtimes = `"containerd": {"defaultRuntimeName": %q, "runtimes": {"runc": {"options": {"BinaryName": ""}},
		"gpu": {"options": {"BinaryName": "/usr/bin/nvidia-container-runtime"}}}}`
	for _, c := range []struct {
		release, config string
		want            containerd
	}{
		{"1.6.20", `{"containerd": {"defaultRuntimeName": "runc", "runtimes": {"runc": {"options": null}}}}`, containerd{}},
		{"1.7.27-k3s1", `{"enableCDI": false, ` + fmt.Sprintf(runtimes, "runc") + `}`, containerd{nvidiaByClass: true}},
		{"1.7.27", `{"enableCDI": true, ` + fmt.Sprintf(runtimes, "gpu") + `}`, containerd{cdi: true, nvidiaByDefault: true, nvidiaByClass: true}},
		{"2.1.4", `{"enableCDI": false}`, containerd{}},
		{"2.4.2", `{}`, containerd{cdi: true}},
	} {
		got, err := parseConfig(c.config, c.release)
		require.NoError(t, err)
		require.Equal(t, c.want, *got, c.release)
	}
}

func TestOnlyHooksThatTheToolkitKnowsAreUsed(t *testing.T) {
	host := files{"/nvidia-ctk": "#!/bin/sh\n[ $1 = hook ] && echo update-ldcache create-symlinks apply-cuda-memory-limits", "/broken": "#!/bin/sh\n"}.host(t)
	on := func(program string) describer {
		return describer{host: installation.Host{Root: "/"}, hook: string(host.Root) + program}
	}
	hooks, err := on("/nvidia-ctk").knownHooks(t.Context())
	require.NoError(t, err)
	require.Equal(t, []string{"create-symlinks", "update-ldcache"}, hooks)

	_, err = on("/broken").knownHooks(t.Context())
	require.ErrorContains(t, err, "has no hook update-ldcache")
}

func TestLibrariesAreMountedUnderTheNamesThatProgramsLoad(t *testing.T) {
	host := files{"/usr/bin/nvidia-smi": "", "/usr/lib64/libnvidia-broken.so.580.95": ""}.host(t)
	dir := string(host.Root) + "/usr/lib64/"
	for file, soname := range map[string]string{
		"libnvidia-ml.so.580.95": installation.NVML, "libcuda.so.580.95": "libcuda.so.1", "libcuda.so.535.10": "libcuda.so.0", "libnvme.so.1": "libnvme.so.1",
	} {
		output, err := exec.Command("cc", "-shared", "-xc", os.DevNull, "-Wl,-soname,"+soname, "-o", dir+file).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	require.NoError(t, os.Symlink("libnvidia-ml.so.580.95", dir+installation.NVML))

	got := map[string]string{}
	for _, mount := range findDriverFiles(host, host.Root, nil).mounts() {
		require.True(t, mount.GetReadOnly())
		got[mount.GetContainerPath()] = mount.GetHostPath()
	}
	require.Equal(t, map[string]string{
		"/usr/lib/libcuda.so.1": "/usr/lib64/libcuda.so.580.95", "/usr/lib64/libcuda.so.1": "/usr/lib64/libcuda.so.580.95",
		"/usr/lib/libnvidia-ml.so.1": "/usr/lib64/libnvidia-ml.so.1", "/usr/lib64/libnvidia-ml.so.1": "/usr/lib64/libnvidia-ml.so.1",
		"/usr/bin/nvidia-smi": "/usr/bin/nvidia-smi",
	}, got)
}
