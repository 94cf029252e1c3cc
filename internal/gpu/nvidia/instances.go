package nvidia

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/kerf-sh/kerf/internal/gpu"
)

// Instances goes by profile, since a walk of the MIG devices would miss a GPU instance with no compute instance.
func (d *driver) Instances(uuid string) ([]gpu.Instance, error) {
	card, profiles, err := d.migCard(uuid)
	if err != nil {
		return nil, err
	}
	devices, err := migDevices(card)
	if err != nil {
		return nil, err
	}
	var instances []gpu.Instance
	for _, profile := range profiles {
		handles, result := card.GetGpuInstances(&profile.info)
		if err := check("listing the card's instances", result); err != nil {
			return nil, err
		}
		for _, handle := range handles {
			instance, err := d.describeInstance(handle, profile, devices)
			if err != nil {
				return nil, err
			}
			instances = append(instances, instance)
		}
	}
	slices.SortFunc(instances, func(a, b gpu.Instance) int { return cmp.Compare(a.Start, b.Start) })
	return instances, nil
}

// migDevices returns the card's MIG devices, one for each compute instance, by the ID of their GPU instance.
func migDevices(card nvml.Device) (map[int][]nvml.Device, error) {
	count, result := card.GetMaxMigDeviceCount()
	devices := map[int][]nvml.Device{}
	for index := 0; index < count && result == nvml.SUCCESS; index++ {
		device, opened := card.GetMigDeviceHandleByIndex(index)
		if opened == nvml.ERROR_NOT_FOUND {
			continue
		}
		var id int
		if result = opened; result == nvml.SUCCESS {
			id, result = device.GetGpuInstanceId()
		}
		devices[id] = append(devices[id], device)
	}
	return devices, check("listing the card's MIG devices", result)
}

func (d *driver) describeInstance(handle nvml.GpuInstance, of profile, devices map[int][]nvml.Device) (gpu.Instance, error) {
	info, result := handle.GetInfo()
	if err := check("reading an instance's place", result); err != nil {
		return gpu.Instance{}, err
	}
	instance := gpu.Instance{ID: int(info.Id), Profile: of.Name, Start: int(info.Placement.Start), Size: int(info.Placement.Size)}
	computes, err := computesOf(handle)
	if err != nil {
		return gpu.Instance{}, err
	}
	own := devices[instance.ID]
	if len(own) != len(computes) {
		return gpu.Instance{}, fmt.Errorf("GPU instance %d changed while it was read", instance.ID)
	}
	instance.ComputeIDs = slices.Sorted(maps.Keys(computes))
	if len(computes) == 1 && computes[instance.ComputeIDs[0]].slices == of.info.SliceCount {
		if instance.UUID, result = own[0].GetUUID(); result != nvml.SUCCESS {
			return gpu.Instance{}, check("reading an instance's UUID", result)
		}
	}
	for _, device := range own {
		if err := d.addUse(&instance, device); err != nil {
			return gpu.Instance{}, err
		}
	}
	return instance, nil
}

func (d *driver) addUse(instance *gpu.Instance, device nvml.Device) error {
	// The compute instances share the GPU instance's memory, and each reports all of it.
	memory, result := device.GetMemoryInfo_v2()
	instance.MemoryUsedBytes = int64(memory.Used)
	if result != nvml.SUCCESS || d.unlistable != nil {
		return check("reading an instance's memory", result)
	}
	held, err := memoryByPID(device)
	for _, pid := range slices.Sorted(maps.Keys(held)) {
		instance.Processes = append(instance.Processes, gpu.Process{PID: int(pid), MemoryBytes: held[pid], NoUtilization: true})
	}
	return err
}

type compute struct {
	handle nvml.ComputeInstance
	slices uint32
}

// computesOf returns a GPU instance's compute instances by ID.
func computesOf(instance nvml.GpuInstance) (map[int]compute, error) {
	profiles, err := computeProfiles(instance)
	computes := map[int]compute{}
	for _, profile := range profiles {
		handles, result := instance.GetComputeInstances(&profile)
		if err := check("listing compute instances", result); err != nil {
			return nil, err
		}
		for _, handle := range handles {
			info, result := handle.GetInfo()
			if err := check("reading a compute instance's ID", result); err != nil {
				return nil, err
			}
			computes[int(info.Id)] = compute{handle, profile.SliceCount}
		}
	}
	return computes, err
}
