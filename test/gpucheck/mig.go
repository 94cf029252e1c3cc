//go:build linux

package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kerf-sh/kerf/internal/gpu"
)

const (
	migProfiles = "MIG profiles"
	migCutting  = "MIG cutting"
)

// readProfiles changes nothing. A card that is not in MIG mode passes, or every run on one would be incomplete.
func readProfiles(b *bench) finding {
	if !b.card.MIG {
		return judge(true, "none, as the card is not in MIG mode")
	}
	var profiles []gpu.Profile
	profiles, b.err = b.nvml.Profiles(b.card.UUID)
	logMeasured("NVML profiles", profiles, b.err)
	instances, err := b.nvml.Instances(b.card.UUID)
	logMeasured("NVML instances", instances, err)
	var words []string
	for _, profile := range profiles {
		words = append(words, fmt.Sprintf("%s of %d slices at %v", profile.Name, profile.Size, profile.Starts))
	}
	return judge(len(profiles) > 0, "%s", strings.Join(words, "; "))
}

// cutEverywhere cuts and destroys each profile at each of its places that is free, one at a time.
func cutEverywhere(b *bench) finding {
	b.require(b.card.MIG, "the card is not in MIG mode")
	standing, err := b.nvml.Instances(b.card.UUID)
	b.require(err == nil, "the instances cannot be listed, which takes root: %v", err)
	profiles, _ := b.nvml.Profiles(b.card.UUID) // The check before this one has read them.
	var places, alike int
	for _, profile := range profiles {
		for _, start := range profile.Starts {
			taken := slices.ContainsFunc(standing, func(other gpu.Instance) bool {
				return other.Start < start+profile.Size && start < other.Start+other.Size
			})
			// A variant, such as 1g.5gb+me, may need engines that another instance has. Kerf cuts none.
			if b.err != nil || taken || strings.ContainsAny(profile.Name, "+-") {
				continue
			}
			first, second := b.cutOnce(profile, start), b.cutOnce(profile, start)
			if places++; first.ID == second.ID && first.UUID == second.UUID {
				alike++
			}
		}
	}
	b.require(places > 0, "no place is free")
	return judge(true, "%d places; at %d, an instance that is cut again has the same ID and UUID", places, alike)
}

// cutOnce returns the instance as it was before it was destroyed again.
func (b *bench) cutOnce(profile gpu.Profile, start int) (made gpu.Instance) {
	if b.err != nil {
		return made
	}
	uuid := b.card.UUID
	id, err := b.nvml.CreateInstance(uuid, profile.Name, start)
	if err == nil {
		err = b.nvml.CreateCompute(uuid, id)
		instances, unlisted := b.nvml.Instances(uuid)
		logMeasured("NVML instances", instances, unlisted)
		if i := slices.IndexFunc(instances, func(each gpu.Instance) bool { return each.ID == id }); i >= 0 {
			made = instances[i]
		}
		if err == nil && (made.UUID == "" || made.Start != start || made.Size != profile.Size) {
			err = errors.Join(errors.New("it is not listed whole at that place"), unlisted)
		}
		for _, computeID := range made.ComputeIDs {
			err = errors.Join(err, b.nvml.DestroyCompute(uuid, id, computeID))
		}
		if left := b.nvml.DestroyInstance(uuid, id); left != nil {
			err = errors.Join(err, fmt.Errorf("GPU instance %d is left on the card: %w", id, left))
		}
	}
	if err != nil {
		b.err = fmt.Errorf("%s at slice %d: %w", profile.Name, start, err)
	}
	return made
}
