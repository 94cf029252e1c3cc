package handover

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
	"github.com/NVIDIA/nvidia-container-toolkit/pkg/nvcdi"
	"tags.cncf.io/container-device-interface/specs-go"

	"github.com/kerf-sh/kerf/internal/gpu/installation"
)

// callPatience bounds each call to the driver or to the toolkit.
const callPatience = 10 * time.Second

// A describer puts the driver and its cards in CDI's terms, with nvcdi.
type describer struct {
	host   installation.Host
	driver installation.Root
	hook   string
	// inMIGMode has the UUIDs of such cards.
	inMIGMode []string
	call      func(ctx context.Context, key string, call func() error) error
}

// describe returns what all cards need, and the cards that can be described. The error may come beside them.
func (d describer) describe(ctx context.Context, uuids []string) (specs.ContainerEdits, []specs.Device, error) {
	hooks, err := d.knownHooks(ctx)
	if err != nil {
		return specs.ContainerEdits{}, nil, err
	}
	var common specs.ContainerEdits
	if err := d.withLibrary(ctx, "the driver", hooks, func(library nvcdi.Interface) error {
		edits, err := library.GetCommonEdits()
		if err == nil {
			common = *edits.ContainerEdits
		}
		return err
	}); err != nil {
		return specs.ContainerEdits{}, nil, err
	}
	var devices []specs.Device
	var failures error
	for _, uuid := range uuids {
		var described []specs.Device
		if err := d.withLibrary(ctx, uuid, hooks, func(library nvcdi.Interface) (err error) {
			described, err = library.GetDeviceSpecsByID(uuid)
			return err
		}); err != nil {
			failures = errors.Join(failures, err)
		} else {
			devices = append(devices, described...)
		}
	}
	for i, device := range devices {
		if slices.Contains(d.inMIGMode, device.Name) {
			devices[i].ContainerEdits = onlyCardNode(device.ContainerEdits)
		}
	}
	return common, devices, failures
}

// onlyCardNode leaves out a card's nodes for graphics, which are the whole card's and no instance's.
func onlyCardNode(edits specs.ContainerEdits) specs.ContainerEdits {
	return specs.ContainerEdits{DeviceNodes: slices.DeleteFunc(edits.DeviceNodes, func(node *specs.DeviceNode) bool {
		return !strings.HasPrefix(node.Path, cardNodePrefix)
	})}
}

// withLibrary gives each call an nvcdi of its own, since one that hangs on a broken card goes on using it.
func (d describer) withLibrary(ctx context.Context, subject string, hooks []string, use func(nvcdi.Interface) error) error {
	ctx, cancel := context.WithTimeout(ctx, callPatience)
	defer cancel()
	err := d.call(ctx, "describe "+subject, func() error {
		path, err := d.driver.NVML()
		if err != nil {
			return err
		}
		byUUID, _ := nvcdi.NewDeviceNamer(nvcdi.DeviceNameStrategyUUID)
		library, err := nvcdi.New(
			nvcdi.WithMode(nvcdi.ModeNvml), nvcdi.WithNvmlLib(nvml.New(nvml.WithLibraryPath(path))), nvcdi.WithLogger(debugLogger{}),
			nvcdi.WithDriverRoot(string(d.driver)), nvcdi.WithDevRoot(string(d.host.Devices(d.driver))),
			nvcdi.WithLibrarySearchPaths(d.driver.LibraryDirs()), nvcdi.WithDeviceNamers(byUUID),
			nvcdi.WithNVIDIACDIHookPath(d.hook), nvcdi.WithDisabledHooks(nvcdi.AllHooks), nvcdi.WithEnabledHooks(hooks...),
			// Additional groups need a version of CDI that most of containerd 1.7 cannot read.
			nvcdi.WithFeatureFlags(nvcdi.FeatureDisableNvsandboxUtils, nvcdi.FeatureNoAdditionalGIDsForDeviceNodes))
		if err != nil {
			return err
		}
		return use(library)
	})
	if err != nil {
		return fmt.Errorf("describing %s: %w", subject, err)
	}
	return nil
}

// knownHooks asks the node's toolkit, because an old one fails a container for a hook that it does not know.
// The hook for memory limits is never wanted: it obeys the pod's own environment.
func (d describer) knownHooks(ctx context.Context) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, callPatience)
	defer cancel()
	command := exec.CommandContext(ctx, d.hook, "--help")
	if filepath.Base(d.hook) == "nvidia-ctk" {
		command.Args = []string{d.hook, "hook", "--help"}
	}
	command.Dir, command.Env, command.WaitDelay = "/", []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin"}, time.Second
	if d.host.Root != "/" {
		command.SysProcAttr = &syscall.SysProcAttr{Chroot: string(d.host.Root)}
	}
	help, err := command.CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("running %s: %w", command, err)
	}
	hooks := slices.DeleteFunc([]string{
		string(nvcdi.CreateSymlinksHook), string(nvcdi.UpdateLDCacheHook), string(nvcdi.EnableCudaCompatHook),
		string(nvcdi.DisableDeviceNodeModificationHook), "update-application-profile",
	}, func(hook string) bool { return !strings.Contains(string(help), hook) })
	if !slices.Contains(hooks, string(nvcdi.UpdateLDCacheHook)) {
		return nil, fmt.Errorf("%s has no hook %s", d.hook, nvcdi.UpdateLDCacheHook)
	}
	return hooks, nil
}

// debugLogger quietens nvcdi, which warns of each optional file that a driver lacks.
type debugLogger struct{}

func (debugLogger) Debugf(format string, args ...any)     { slog.Debug(fmt.Sprintf(format, args...)) }
func (l debugLogger) Errorf(format string, args ...any)   { l.Debugf(format, args...) }
func (l debugLogger) Infof(format string, args ...any)    { l.Debugf(format, args...) }
func (l debugLogger) Warningf(format string, args ...any) { l.Debugf(format, args...) }
func (l debugLogger) Tracef(format string, args ...any)   { l.Debugf(format, args...) }
