package simulated

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/kerf-sh/kerf/internal/gpu"
	"github.com/kerf-sh/kerf/internal/gpu/simulated/mig"
)

// MIG returns the stand-in behind a card, or nil if its model has no MIG.
func (d *Driver) MIG(uuid string) *mig.Card { return d.mig[uuid] }

func (d *Driver) migCard(uuid string) (*mig.Card, error) {
	if err := d.Probe(uuid); err != nil || d.mig[uuid] == nil {
		return nil, cmp.Or(err, gpu.ErrMIGOff)
	}
	return d.mig[uuid], nil
}

// EnableMIG implements gpu.Driver.
func (d *Driver) EnableMIG(uuid string) error {
	card, err := d.migCard(uuid)
	if err != nil {
		return err
	}
	return card.Enable()
}

// Profiles implements gpu.Driver.
func (d *Driver) Profiles(uuid string) (profiles []gpu.Profile, err error) {
	card, err := d.migCard(uuid)
	if err != nil {
		return nil, err
	}
	if on, _ := card.Mode(); !on {
		return nil, gpu.ErrMIGOff
	}
	for _, index := range slices.Sorted(maps.Keys(card.Model().Profiles)) {
		profiles = append(profiles, card.Model().Profiles[index].Profile)
	}
	return profiles, nil
}

func (d *Driver) instances(uuid string) ([]mig.Instance, error) {
	card, err := d.migCard(uuid)
	if err != nil {
		return nil, err
	}
	return card.Instances()
}

// Instances implements gpu.Driver.
func (d *Driver) Instances(uuid string) (instances []gpu.Instance, err error) {
	found, err := d.instances(uuid)
	for _, each := range found {
		instance := gpu.Instance{ID: each.ID, Profile: each.Profile.Name, Start: each.Start, Size: each.Profile.Size}
		instance.MemoryUsedBytes, _ = each.Use()
		for _, compute := range each.Computes {
			if instance.ComputeIDs = append(instance.ComputeIDs, compute.ID); compute.Slices == each.Profile.ComputeSlices {
				instance.UUID = compute.UUID
			}
		}
		for _, process := range each.Processes {
			instance.Processes = append(instance.Processes, gpu.Process{PID: process.PID, MemoryBytes: process.MemoryBytes, NoUtilization: true})
		}
		instances = append(instances, instance)
	}
	return instances, err
}

// CreateInstance implements gpu.Driver.
func (d *Driver) CreateInstance(uuid, name string, start int) (int, error) {
	card, err := d.migCard(uuid)
	if err != nil {
		return 0, err
	}
	for _, profile := range card.Model().Profiles {
		if profile.Name == name {
			return card.CreateInstance(profile.ID, start, profile.Size)
		}
	}
	return 0, fmt.Errorf("the card has no profile %q", name)
}

// CreateCompute implements gpu.Driver.
func (d *Driver) CreateCompute(uuid string, id int) error {
	instances, err := d.instances(uuid)
	i := slices.IndexFunc(instances, func(each mig.Instance) bool { return each.ID == id })
	if i < 0 {
		return cmp.Or[error](err, mig.NotFound)
	}
	_, err = d.mig[uuid].CreateCompute(id, instances[i].Profile.ComputeSlices)
	return err
}

// DestroyCompute implements gpu.Driver.
func (d *Driver) DestroyCompute(uuid string, id, computeID int) error {
	card, err := d.migCard(uuid)
	if err != nil {
		return err
	}
	return card.DestroyCompute(id, computeID)
}

// DestroyInstance implements gpu.Driver.
func (d *Driver) DestroyInstance(uuid string, id int) error {
	card, err := d.migCard(uuid)
	if err != nil {
		return err
	}
	return card.DestroyInstance(id)
}

// InstanceUtilization implements gpu.Driver.
func (d *Driver) InstanceUtilization(uuid string, ids []int) map[int]float64 {
	instances, _ := d.instances(uuid) // What cannot be read is not measured.
	busy := map[int]float64{}
	for _, instance := range instances {
		if d.mig[uuid].Model().Hopper && slices.Contains(ids, instance.ID) {
			_, busy[instance.ID] = instance.Use()
		}
	}
	return busy
}
