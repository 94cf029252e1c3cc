// Package mig is a strict stand-in for a card that supports MIG. It is behind both the simulated cards and the
// tests' NVML. It refuses what NVML documents as refused: a place that a profile lacks, an overlap, a caller with
// no privilege, and the destruction of what is in use. It gives the ID and the UUID of a destroyed instance to the next.
package mig

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/kerf-sh/kerf/internal/gpu"
)

// A Card is safe for concurrent use. Its errors are Results.
type Card struct {
	uuid  string
	model Model

	mutex       sync.Mutex
	on, pending bool
	instances   map[int]*Instance
	quirks      Quirks
	// made counts the compute instances that the card has ever had.
	made int
}

// An Instance is a GPU instance.
type Instance struct {
	ID, Start int
	Profile   Profile
	Computes  []Compute
	// Processes run on its first compute instance.
	Processes []gpu.Process
}

// A Compute is a compute instance.
type Compute struct {
	ID, Slices int
	UUID       string
}

// New returns a card whose MIG mode is off.
func New(uuid string, model Model) *Card {
	return &Card{uuid: uuid, model: model, instances: map[int]*Instance{}}
}

// Enabled returns a card in MIG mode, with no instances.
func Enabled(uuid string, model Model) *Card {
	c := New(uuid, model)
	c.on, c.pending = true, true
	return c
}

// Model returns the kind of card.
func (c *Card) Model() Model { return c.model }

// Mode reports whether MIG is on, and whether it has been asked for.
func (c *Card) Mode() (on, pending bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.on, c.pending
}

// Enable asks for MIG mode.
func (c *Card) Enable() error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.quirks.Unprivileged {
		return NoPermission
	}
	if c.pending = true; !c.on && !c.model.Hopper {
		return ResetRequired
	}
	c.on = true
	return nil
}

// manage makes a call that needs MIG mode and privilege.
func (c *Card) manage(call func() error) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	switch {
	case !c.on:
		return NotSupported
	case c.quirks.Unprivileged:
		return NoPermission
	}
	return call()
}

func (c *Card) change(id int, call func(*Instance) error) error {
	return c.manage(func() error {
		if c.instances[id] == nil {
			return NotFound
		}
		return call(c.instances[id])
	})
}

// Instances returns copies, by place.
func (c *Card) Instances() (instances []Instance, err error) {
	err = c.manage(func() error {
		for _, instance := range c.instances {
			instances = append(instances, *instance)
			instances[len(instances)-1].Computes = slices.Clone(instance.Computes)
		}
		return nil
	})
	slices.SortFunc(instances, func(a, b Instance) int { return cmp.Compare(a.Start, b.Start) })
	return instances, err
}

// CreateInstance makes a GPU instance with no compute instance.
func (c *Card) CreateInstance(profileID, start, size int) (id int, err error) {
	profiles := slices.Collect(maps.Values(c.model.Profiles))
	i := slices.IndexFunc(profiles, func(p Profile) bool { return p.ID == profileID })
	err = c.manage(func() error {
		if i < 0 || profiles[i].Size != size || !slices.Contains(profiles[i].Starts, start) {
			return InvalidArgument
		}
		left := profiles[i].Most
		for _, other := range c.instances {
			if other.Profile.ID == profileID {
				left--
			}
			if left == 0 || other.Start < start+size && start < other.Start+other.Profile.Size {
				return InsufficientResources
			}
		}
		id = c.nextID(start, size)
		c.instances[id] = &Instance{ID: id, Start: start, Profile: profiles[i]}
		return nil
	})
	return id, err
}

// nextID numbers the places as the driver does: 0 is the whole card, 1 and 2 are its halves, 3 to 6 its quarters.
func (c *Card) nextID(start, size int) (id int) {
	if !c.quirks.Renumbers {
		id = c.model.memorySlices()/size - 1 + start/size
	}
	for c.instances[id] != nil {
		id++
	}
	return id
}

// CreateCompute makes a compute instance of so many slices, and returns its ID.
func (c *Card) CreateCompute(id, computeSlices int) (computeID int, err error) {
	err = c.change(id, func(instance *Instance) error {
		free := instance.Profile.ComputeSlices
		for _, other := range instance.Computes {
			free, computeID = free-other.Slices, other.ID+1
		}
		if c.quirks.FailsComputes {
			return Unknown
		} else if computeSlices > free {
			return InsufficientResources
		}
		seed := fmt.Sprint(c.uuid, id, computeID)
		if c.made++; c.quirks.Renumbers {
			seed = fmt.Sprint(c.uuid, "/", c.made)
		}
		sum := sha256.Sum256([]byte(seed))
		uuid := fmt.Sprintf("MIG-%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
		instance.Computes = append(instance.Computes, Compute{computeID, computeSlices, uuid})
		return nil
	})
	return computeID, err
}

// DestroyCompute removes a compute instance on which nothing runs.
func (c *Card) DestroyCompute(id, computeID int) error {
	return c.change(id, func(instance *Instance) error {
		switch i := slices.IndexFunc(instance.Computes, func(each Compute) bool { return each.ID == computeID }); {
		case i < 0:
			return NotFound
		case c.quirks.Watched || i == 0 && len(instance.Processes) > 0:
			return InUse
		default:
			instance.Computes = slices.Delete(instance.Computes, i, i+1)
			return nil
		}
	})
}

// DestroyInstance removes a GPU instance that has no compute instance.
func (c *Card) DestroyInstance(id int) error {
	return c.change(id, func(instance *Instance) error {
		if c.quirks.Watched || len(instance.Computes) > 0 {
			return InUse
		}
		delete(c.instances, id)
		return nil
	})
}
