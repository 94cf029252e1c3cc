package nvidia

import (
	"slices"
	"strings"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
	"golang.org/x/sys/unix"

	"github.com/kerf-sh/kerf/internal/gpu"
)

// A profile holds the figures that go-nvml takes to name one. Its Id is not the index by which it was found.
type profile struct {
	gpu.Profile
	info nvml.GpuInstanceProfileInfo
}

func (d *driver) Profiles(uuid string) ([]gpu.Profile, error) {
	_, found, err := d.migCard(uuid)
	profiles := make([]gpu.Profile, len(found))
	for i := range found {
		profiles[i] = found[i].Profile
	}
	return profiles, err
}

// migCard returns a card that is in MIG mode, with its profiles.
func (d *driver) migCard(uuid string) (nvml.Device, []profile, error) {
	handle, err := d.handle(uuid)
	if err != nil {
		return nil, nil, err
	}
	if mode, _, result := handle.GetMigMode(); !answered(result) {
		return nil, nil, check("reading the card's MIG mode", result)
	} else if mode != nvml.DEVICE_MIG_ENABLE {
		return nil, nil, gpu.ErrMIGOff
	}
	var profiles []profile
	for index := 0; ; index++ {
		switch info, result := handle.GetGpuInstanceProfileInfoV(index).V2(); result {
		case nvml.ERROR_NOT_SUPPORTED:
		case nvml.ERROR_INVALID_ARGUMENT:
			return handle, profiles, nil
		case nvml.SUCCESS:
			described, err := describeProfile(handle, info)
			if err != nil {
				return nil, nil, err
			}
			if described.Most > 0 && len(described.Starts) > 0 {
				profiles = append(profiles, described)
			}
		default:
			return nil, nil, check("reading the card's MIG profiles", result)
		}
	}
}

func describeProfile(handle nvml.Device, info nvml.GpuInstanceProfileInfo_v2) (profile, error) {
	name := make([]byte, len(info.Name))
	for i, letter := range info.Name {
		name[i] = byte(letter)
	}
	p := profile{
		gpu.Profile{
			Name:      strings.TrimPrefix(unix.ByteSliceToString(name), "MIG "),
			MemoryMiB: int64(info.MemorySizeMB), SMs: int(info.MultiprocessorCount), Most: int(info.InstanceCount),
		},
		nvml.GpuInstanceProfileInfo{Id: info.Id, SliceCount: info.SliceCount, InstanceCount: info.InstanceCount},
	}
	placements, result := handle.GetGpuInstancePossiblePlacements(&p.info)
	for _, placement := range placements {
		p.Size, p.Starts = int(placement.Size), append(p.Starts, int(placement.Start))
	}
	slices.Sort(p.Starts)
	return p, check("reading the placements of "+p.Name, result)
}

// computeProfiles lists the sizes of compute instance that a GPU instance can hold.
func computeProfiles(instance nvml.GpuInstance) (profiles []nvml.ComputeInstanceProfileInfo, err error) {
	for index := 0; ; index++ {
		switch info, result := instance.GetComputeInstanceProfileInfo(index, nvml.COMPUTE_INSTANCE_ENGINE_PROFILE_SHARED); result {
		case nvml.ERROR_NOT_SUPPORTED:
		case nvml.ERROR_INVALID_ARGUMENT:
			return profiles, nil
		case nvml.SUCCESS:
			if info.InstanceCount > 0 {
				profiles = append(profiles, info)
			}
		default:
			return nil, check("reading the profiles of compute instances", result)
		}
	}
}
