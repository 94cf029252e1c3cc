// Package nvidia is the gpu.Driver for real cards. It loads NVML at run time.
package nvidia

import (
	"fmt"
	"sync"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/kerf-sh/kerf/internal/gpu"
	"github.com/kerf-sh/kerf/internal/gpu/installation"
)

// newestSymbol came with driver 510, after every other that is called here.
// Calling a symbol that the library lacks would end the process.
const newestSymbol = "nvmlDeviceGetMemoryInfo_v2"

type driver struct {
	library nvml.Interface
	// unlistable says why processes must not be listed, if they must not.
	unlistable error
	// links maps two UUIDs to their link. Wiring does not change, and asking is slow.
	links sync.Map
	// samples maps a UUID to the card's gpmSamples.
	samples sync.Map
}

// Open loads NVML from the driver that is installed under root. Every error is gpu.ErrNoDriver.
func Open(root string) (gpu.Driver, error) {
	path, err := installation.Root(root).NVML()
	if err != nil && (root == "" || root == "/") {
		path = installation.NVML // The loader may know of another directory.
	} else if err != nil {
		return nil, err
	}
	library := nvml.New(nvml.WithLibraryPath(path))
	if result := library.Init(); result == nvml.ERROR_LIB_RM_VERSION_MISMATCH {
		return nil, fmt.Errorf("%w: %s: %w", gpu.ErrNoDriver, path, gpu.ErrMismatch)
	} else if result != nvml.SUCCESS {
		return nil, fmt.Errorf("%w: starting %s: %w", gpu.ErrNoDriver, path, result)
	}
	if library.Extensions().LookupSymbol(newestSymbol) != nil {
		_ = library.Shutdown()
		return nil, fmt.Errorf("%w: %s is too old: install driver 510 or later", gpu.ErrNoDriver, path)
	}
	return &driver{library: library, unlistable: checkProcessLists(library)}, nil
}

// checkProcessLists knows the first releases of 535, which lengthened the entries of a list of processes
// with no new function name. They would write past the end of go-nvml's buffer.
func checkProcessLists(library nvml.Interface) error {
	release, _ := library.SystemGetDriverVersion()
	var minor int
	if _, err := fmt.Sscanf(release, "535.%d", &minor); err == nil && minor < 98 {
		return fmt.Errorf("driver %s cannot list processes safely: install 535.98 or later", release)
	}
	return nil
}

func (d *driver) Close() error { return check("shutting NVML down", d.library.Shutdown()) }

func (d *driver) handle(uuid string) (nvml.Device, error) {
	handle, result := d.library.DeviceGetHandleByUUID(uuid)
	return handle, check("finding the card", result)
}

func check(doing string, result nvml.Return) error {
	if result == nvml.SUCCESS {
		return nil
	}
	return fmt.Errorf("%s: %w", doing, result)
}
