// Package handover puts cards into a container. It looks at what a node has, which is a driver, a container
// runtime and perhaps NVIDIA's container toolkit, and adds to Allocate's answer what those act on.
package handover

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"tags.cncf.io/container-device-interface/pkg/cdi"

	"github.com/kerf-sh/kerf/deviceplugin/internal/cards"
	"github.com/kerf-sh/kerf/internal/gpu/drivers"
	"github.com/kerf-sh/kerf/internal/pools"
)

// A Planner follows one node. It is for one goroutine.
type Planner struct {
	Driver drivers.Options
	// CDIDirs hold the specifications that the container runtime reads. Kerf's own goes into the last.
	CDIDirs []string
	// NodesDir is a folder for device nodes, which the container runtime sees at the same path.
	NodesDir string
	// Call runs something that uses NVML, and gives up on it when the context ends.
	Call func(ctx context.Context, key string, call func() error) error

	runtime *containerd
	spec    specWriter
}

// Plan looks at the node as it is now, and brings Kerf's CDI specification up to date if that is wanted.
func (p *Planner) Plan(ctx context.Context, node *corev1.Node, settings pools.Settings, state cards.State) Plan {
	if p.Driver.Simulated != "" {
		return Plan{}
	}
	plan := Plan{settings: settings, cdiDirs: p.CDIDirs, toolkit: noToolkit(), files: driverFiles{err: errors.New("the device plugin has no --host-root")}}
	plan.nodesDir = p.NodesDir
	for _, card := range state.Cards {
		if card.MIG {
			plan.inMIGMode = append(plan.inMIGMode, card.UUID)
		}
	}
	wantsSpec := settings.HandOver == pools.Auto || settings.HandOver == pools.CDI && settings.MIG != pools.LeaveOut && len(plan.inMIGMode) > 0
	if host, seen := p.Driver.Host(); seen {
		// A runtime that is restarting is taken to come back as it was.
		if runtime, err := askRuntime(ctx, host, node.Status.NodeInfo.ContainerRuntimeVersion); err == nil {
			p.runtime = runtime
		}
		plan.runtime, plan.toolkit, plan.awaitsToolkit = p.runtime, findToolkit(host), host.AwaitsToolkit()
		driver, err := p.Driver.Root(settings)
		if plan.files.err = err; err == nil {
			plan.files = findDriverFiles(host, driver, state.Cards)
		}
		if wantsSpec && plan.toolkit.hook != "" && err == nil && state.Surveyed && state.NoDriver == "" {
			plan.specErr = p.spec.update(ctx, describer{host, driver, plan.toolkit.hook, plan.inMIGMode, p.Call}, plan.files, p.CDIDirs)
		}
	}
	if settings.HandOver == pools.Auto || settings.HandOver == pools.CDI {
		// It reports no error: a specification that cannot be read just lacks its devices.
		specs, _ := cdi.NewCache(cdi.WithSpecDirs(p.CDIDirs...), cdi.WithAutoRefresh(false))
		plan.cdiDevices = specs.ListDevices()
	}
	return plan
}
