package handover

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/internal/pools"
)

// A Plan is how one node hands its cards over. The zero Plan hands over nothing, which suits simulated cards.
type Plan struct {
	settings pools.Settings
	// runtime is nil if it is not containerd, or cannot be asked.
	runtime       *containerd
	toolkit       toolkit
	awaitsToolkit bool
	files         driverFiles

	cdiDirs, cdiDevices []string
	// specErr says why Kerf's own specification could not be written.
	specErr error

	// inMIGMode has the UUIDs of the cards that are handed over only with an instance.
	inMIGMode []string
	// nodesDir is where Kerf makes the device nodes of instances.
	nodesDir string
}

// ownCDI is a way that only `auto` takes.
const ownCDI pools.HandOver = "Kerf's CDI specification"

// A choice is a way for one container, with the reason for it.
type choice struct {
	way pools.HandOver
	why string
}

// choose settles `auto` for a container with these cards. NVIDIA's runtime comes before plain device nodes,
// as it also sets up the loader's cache and CUDA's forward compatibility. It is the last resort too, since
// it may be there unseen.
func (p Plan) choose(uuids []string, pod *corev1.Pod) choice {
	if p.settings.HandOver != pools.Auto {
		return choice{p.settings.HandOver, "handOver says so"}
	}
	noCDI := p.whyNotCDI(uuids)
	mayUseNVIDIA := p.toolkit.installed
	if p.runtime != nil {
		mayUseNVIDIA = p.runtime.mayUseNVIDIA(pod)
	}
	switch {
	case mayUseNVIDIA && asksRuntimeForMore(pod):
		return choice{p.toolkit.way(), "the pod asks NVIDIA's runtime for more than cards"}
	case noCDI == "":
		return choice{ownCDI, "the node has NVIDIA's container toolkit"}
	case mayUseNVIDIA:
		return choice{p.toolkit.way(), noCDI}
	}
	if err := p.files.check(uuids...); err != nil {
		return choice{p.toolkit.way(), noCDI + ", and " + err.Error()}
	}
	return choice{pools.Devices, noCDI}
}

func (p Plan) whyNotCDI(uuids []string) string {
	if p.toolkit.hook != "" && p.runtime != nil && !p.runtime.cdi {
		return "CDI is off in containerd"
	}
	return p.whyNoSpec(uuids)
}

// whyNoSpec says why Kerf's own specification lacks one of the cards, if it does.
func (p Plan) whyNoSpec(uuids []string) string {
	switch {
	case p.toolkit.hook == "":
		return "NVIDIA's container toolkit was not found"
	case !slices.ContainsFunc(uuids, func(uuid string) bool { return !slices.Contains(p.cdiDevices, ownDevice(uuid)) }):
		return ""
	case p.specErr != nil:
		return "no CDI specification could be written: " + p.specErr.Error()
	}
	return "no CDI specification has been written yet"
}

// Describe says how a card reaches a container that names no RuntimeClass, and why.
func (p Plan) Describe(uuid string) string {
	chosen := p.choose([]string{uuid}, &corev1.Pod{})
	return fmt.Sprintf("cards reach containers by %s, since %s", chosen.way, chosen.why)
}

// Fault says why the card must take no pods: they would never start, or not as they will in a moment.
func (p Plan) Fault(uuid string) string {
	if slices.Contains(p.inMIGMode, uuid) {
		if fault := p.instanceFault(uuid); fault != "" || p.settings.HandOver == pools.CDI {
			return fault
		}
	}
	switch p.settings.HandOver {
	case pools.CDI:
		if name := p.settings.CDIDevice(uuid); !slices.Contains(p.cdiDevices, name) {
			return fmt.Sprintf("there is no CDI device %s in %s: set handOver to auto, or run `nvidia-ctk cdi generate` on the node", name, strings.Join(p.cdiDirs, " or "))
		}
	case pools.Devices:
		if err := p.files.check(uuid); err != nil {
			return "handOver is devices, but " + err.Error()
		}
	case pools.Auto:
		if p.awaitsToolkit && p.choose([]string{uuid}, &corev1.Pod{}).way == pools.Devices {
			return "waiting for the GPU Operator to validate its container toolkit"
		}
	}
	return ""
}

// doubt says why nothing on the node seems to act on the way. It is no ground for a refusal,
// as a node can have hooks and NRI plugins that cannot be seen from here.
func (p Plan) doubt(chosen choice, pod *corev1.Pod) string {
	fix := "set handOver to auto"
	if p.settings.HandOver == pools.Auto {
		fix = chosen.why
	}
	switch byName := chosen.way == pools.Env || chosen.way == pools.VolumeMounts; {
	case byName && p.runtime != nil && !p.runtime.mayUseNVIDIA(pod):
		return fmt.Sprintf("hand-over by %s needs NVIDIA's runtime, which does not run this pod: %s", chosen.way, fix)
	case chosen.way == pools.Env && !p.toolkit.acceptsEnv:
		return fmt.Sprintf("NVIDIA's runtime is set to ignore %s in unprivileged containers: %s", envVisible, fix)
	case chosen.way == pools.CDI && p.runtime != nil && !p.runtime.cdi:
		return "hand-over by cdi needs enable_cdi in containerd, where it is off: " + fix
	}
	return ""
}
