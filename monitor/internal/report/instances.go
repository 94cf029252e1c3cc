package report

import (
	"slices"

	"github.com/kerf-sh/kerf/api"
)

// An Instance is one that stands on a card in MIG mode, whoever made it.
type Instance struct {
	api.MIGInstance
	// MemoryUsedBytes and Utilization are nil where they are not measured.
	MemoryUsedBytes *int64
	Utilization     *float64
}

// A SliceState says whether a memory slice can be granted.
type SliceState int

// The states, by their value in the metrics.
const (
	SliceFree SliceState = iota
	SliceGranted
	SliceClosed
)

// SetInstances adds what stands on a card in MIG mode. MIG measures time by instance alone, so that of the
// containers and of the card follows from it, and is unknown where it is. It comes after the processes are added.
func (c *Card) SetInstances(instances []Instance) {
	c.Instances, c.Unattributed.CoresUnknown = instances, true
	parts, sum := map[api.MIGInstance]float64{}, 0.0
	for _, instance := range instances {
		if profile, known := c.MIG.Profile(instance.Profile); known && instance.Utilization != nil {
			parts[instance.MIGInstance] = *instance.Utilization * float64(profile.Cores) / 100
			sum += parts[instance.MIGInstance]
		}
	}
	if c.Reading.Utilization = nil; len(parts) > 0 && len(parts) == len(instances) {
		c.Reading.Utilization = &sum
	}
	for _, container := range c.Containers {
		part, measured := parts[container.Share.MIG]
		// An init container has the same instance as one that is yet to start.
		if container.Use.Cores, container.Use.CoresUnknown = 0, !measured; container.Running {
			container.Use.Cores = part
		}
	}
}

// Holder returns a container that was granted the instance, or an empty one.
func (c *Card) Holder(instance api.MIGInstance) *Container {
	if i := slices.IndexFunc(c.Containers, func(container *Container) bool { return container.Share.MIG == instance }); i >= 0 {
		return c.Containers[i]
	}
	return &Container{}
}

// SliceStates returns the state of each memory slice of a card in MIG mode.
func (c *Card) SliceStates() []SliceState {
	states := make([]SliceState, c.MIG.Slices())
	for i := range states {
		covers := func(instance api.MIGInstance) bool { return instance.Overlaps(i, 1) }
		switch {
		case slices.ContainsFunc(c.GrantedInstances, covers):
			states[i] = SliceGranted
		case c.MIG.Fixed && !slices.ContainsFunc(c.MIG.Instances, covers),
			slices.ContainsFunc(c.MIG.Closed, func(place api.ClosedPlace) bool { return place.Start <= i && i < place.Start+place.Size }):
			states[i] = SliceClosed
		}
	}
	return states
}
