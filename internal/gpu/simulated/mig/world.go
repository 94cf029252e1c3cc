package mig

// What happens to a card, other than by Kerf's calls.

import (
	"fmt"
	"slices"

	"github.com/kerf-sh/kerf/internal/gpu"
)

// Quirks are ways in which a card can be harder to work with.
type Quirks struct {
	// Unprivileged callers may read the profiles, and no more.
	Unprivileged bool
	// Watched instances are in use with no process, as has been reported while DCGM runs.
	Watched bool
	// FailsComputes leaves each new instance half made.
	FailsComputes bool
	// Renumbers gives a new instance the lowest free ID and a new UUID, where both otherwise follow from its place.
	Renumbers bool
}

// SetQuirks replaces the card's quirks.
func (c *Card) SetQuirks(quirks Quirks) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.quirks = quirks
}

// Reset does what a reset or a reboot does.
func (c *Card) Reset() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	clear(c.instances)
	c.pending = c.pending && !c.model.Hopper
	c.on = c.pending
}

// Cut makes a whole instance at the profile's first free place, as an operator would, and returns its ID.
func (c *Card) Cut(name string) (int, error) {
	for _, profile := range c.model.Profiles {
		if profile.Name != name {
			continue
		}
		for _, start := range profile.Starts {
			if id, err := c.CreateInstance(profile.ID, start, profile.Size); err == nil {
				_, err = c.CreateCompute(id, profile.ComputeSlices)
				return id, err
			}
		}
		return 0, fmt.Errorf("the card has no room for a %s", name)
	}
	return 0, fmt.Errorf("the card has no profile %q", name)
}

// Run replaces what runs on the instance that starts at this slice. It fails if none there has a compute instance.
func (c *Card) Run(start int, processes ...gpu.Process) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, instance := range c.instances {
		if instance.Start == start && len(instance.Computes) > 0 {
			instance.Processes = slices.Clone(processes)
			return nil
		}
	}
	return NotFound
}

// Use returns the sums over the instance's processes.
func (i Instance) Use() (memoryBytes int64, utilization float64) {
	for _, process := range i.Processes {
		memoryBytes, utilization = memoryBytes+process.MemoryBytes, min(1, utilization+process.Utilization)
	}
	return memoryBytes, utilization
}
