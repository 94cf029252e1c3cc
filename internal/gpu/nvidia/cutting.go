package nvidia

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/kerf-sh/kerf/internal/gpu"
)

func (d *driver) EnableMIG(uuid string) error {
	card, err := d.handle(uuid)
	if err != nil {
		return err
	}
	activation, result := card.SetMigMode(nvml.DEVICE_MIG_ENABLE)
	current, pending, read := card.GetMigMode()
	switch {
	case read == nvml.SUCCESS && current == nvml.DEVICE_MIG_ENABLE:
		return nil
	case read == nvml.SUCCESS && pending == nvml.DEVICE_MIG_ENABLE, activation == nvml.ERROR_RESET_REQUIRED:
		return gpu.ErrResetNeeded
	}
	return checkChange("turning MIG mode on", cmp.Or(result, activation, read, nvml.ERROR_UNKNOWN))
}

func (d *driver) CreateInstance(uuid, name string, start int) (int, error) {
	card, profiles, err := d.migCard(uuid)
	if err != nil {
		return 0, err
	}
	i := slices.IndexFunc(profiles, func(p profile) bool { return p.Name == name })
	if i < 0 {
		return 0, fmt.Errorf("the card has no profile %q", name)
	}
	placement := nvml.GpuInstancePlacement{Start: uint32(start), Size: uint32(profiles[i].Size)}
	instance, result := card.CreateGpuInstanceWithPlacement(&profiles[i].info, &placement)
	if result == nvml.ERROR_INSUFFICIENT_RESOURCES {
		return 0, fmt.Errorf("making a GPU instance: %w", gpu.ErrPlaceTaken)
	} else if result != nvml.SUCCESS {
		return 0, checkChange("making a GPU instance", result)
	}
	info, result := instance.GetInfo()
	return int(info.Id), check("reading a new instance's ID", result)
}

func (d *driver) CreateCompute(uuid string, id int) error {
	instance, err := d.instance(uuid, id)
	if err != nil {
		return err
	}
	profiles, err := computeProfiles(instance)
	if err != nil || len(profiles) == 0 {
		return cmp.Or(err, errors.New("the GPU instance can hold no compute instance"))
	}
	// Two profiles can have all the slices, and only one of them all the SMs.
	largest := slices.MaxFunc(profiles, func(a, b nvml.ComputeInstanceProfileInfo) int {
		return cmp.Or(cmp.Compare(a.SliceCount, b.SliceCount), cmp.Compare(a.MultiprocessorCount, b.MultiprocessorCount))
	})
	_, result := instance.CreateComputeInstance(&largest)
	return checkChange("making a compute instance", result)
}

func (d *driver) DestroyCompute(uuid string, id, computeID int) error {
	instance, err := d.instance(uuid, id)
	if err != nil {
		return err
	}
	computes, err := computesOf(instance)
	doomed, found := computes[computeID]
	if !found {
		return cmp.Or(err, fmt.Errorf("there is no compute instance %d", computeID))
	}
	return checkChange("destroying the compute instance", doomed.handle.Destroy())
}

func (d *driver) DestroyInstance(uuid string, id int) error {
	instance, err := d.instance(uuid, id)
	if err != nil {
		return err
	}
	return checkChange("destroying the GPU instance", instance.Destroy())
}

// instance asks for the handle each time, as NVML gives that of a destroyed instance to the next.
func (d *driver) instance(uuid string, id int) (nvml.GpuInstance, error) {
	card, err := d.handle(uuid)
	if err != nil {
		return nil, err
	}
	instance, result := card.GetGpuInstanceById(id)
	return instance, check(fmt.Sprint("finding GPU instance ", id), result)
}

func checkChange(doing string, result nvml.Return) error {
	if result == nvml.ERROR_IN_USE {
		return fmt.Errorf("%s: %w", doing, gpu.ErrInUse)
	}
	return check(doing, result)
}
