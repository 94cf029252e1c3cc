package handover

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"github.com/NVIDIA/nvidia-container-toolkit/pkg/nvcdi/spec"
	"github.com/NVIDIA/nvidia-container-toolkit/pkg/nvcdi/transform/root"
	"tags.cncf.io/container-device-interface/pkg/parser"
	"tags.cncf.io/container-device-interface/specs-go"
)

const (
	specVendor, specClass = "kerf.sh", "gpu"
	specFile              = specVendor + "-" + specClass + ".json"

	// specRefresh bounds how long a specification lags the driver's lesser files, such as its daemons' sockets.
	specRefresh = time.Minute
)

func ownDevice(uuid string) string { return parser.QualifiedName(specVendor, specClass, uuid) }

// A specWriter keeps Kerf's CDI specification on the node.
type specWriter struct {
	// madeFrom, madeAt and err are of the last attempt.
	madeFrom string
	madeAt   time.Time
	err      error
	written  *specs.Spec
}

// update names a card only if its device nodes exist: nvcdi would leave out in silence those that do not.
func (w *specWriter) update(ctx context.Context, d describer, files driverFiles, dirs []string) error {
	if len(dirs) == 0 {
		return errors.New("--cdi-dirs is empty")
	}
	var uuids []string
	var lacking error
	for _, uuid := range slices.Sorted(maps.Keys(files.cards)) {
		if err := files.check(uuid); err != nil {
			lacking = err
		} else {
			uuids = append(uuids, uuid)
		}
	}
	if len(uuids) == 0 {
		return lacking
	}
	path := filepath.Join(dirs[len(dirs)-1], specFile)
	if _, err := os.Stat(path); err != nil && w.written != nil {
		*w = specWriter{}
	}
	library, _ := d.driver.NVML()
	if from := fmt.Sprint(library, d.hook, d.inMIGMode, files.devices(uuids)); from != w.madeFrom || time.Since(w.madeAt) > specRefresh {
		common, devices, err := d.describe(ctx, uuids)
		if len(devices) > 0 {
			err = errors.Join(err, w.save(d, common, devices, path))
		}
		w.madeFrom, w.madeAt, w.err = from, time.Now(), err
	}
	return errors.Join(lacking, w.err)
}

func (w *specWriter) save(d describer, common specs.ContainerEdits, devices []specs.Device, path string) error {
	// nvcdi cannot follow an absolute link from inside a container, and Debian's nvidia-smi is one.
	hasSMI := slices.ContainsFunc(common.Mounts, func(mount *specs.Mount) bool { return mount.ContainerPath == smiPath })
	if smi, found := d.driver.SMI(); found && !hasSMI {
		common.Mounts = append(common.Mounts, &specs.Mount{HostPath: smi, ContainerPath: smiPath, Options: []string{"ro", "nosuid", "nodev", "bind"}})
	}
	made, err := spec.New(spec.WithVendor(specVendor), spec.WithClass(specClass), spec.WithEdits(common), spec.WithDeviceSpecs(devices))
	if err != nil {
		return err
	}
	if err := root.New(root.WithRoot(string(d.host.Root)+"/"), root.WithTargetRoot("/")).Transform(made.Raw()); err != nil {
		return err
	}
	next := *made.Raw() // Saving changes the version.
	if reflect.DeepEqual(w.written, &next) {
		return nil
	}
	if err := made.Save(path); err != nil {
		return err
	}
	slog.Info("Wrote a CDI specification", "file", path, "cards", len(devices), "hook", d.hook)
	w.written = &next
	return nil
}
