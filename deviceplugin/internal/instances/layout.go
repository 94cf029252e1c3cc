package instances

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/gpu"
)

const (
	usedByStranger = "the instance there is used by a process of no pod that holds it"
	notWhole       = "the instance there is not one whole compute instance"
)

// A Layout is what the inventory says of a card's slices.
type Layout struct {
	Profiles  []api.MIGProfile  `json:"profiles,omitempty"`
	Fixed     bool              `json:"fixed,omitempty"`
	Instances []api.MIGInstance `json:"instances,omitempty"`
	Closed    []api.ClosedPlace `json:"closed,omitempty"`
	// Fault says why the card cannot be read. The rest is then what was last seen.
	Fault string `json:"fault,omitempty"`
}

func unreadable(err error) string { return "its instances cannot be read: " + err.Error() }

// layout reads the card afresh. It changes with what cannot be granted, and not as instances come and go.
func (c *card) layout() Layout {
	profiles, err := c.driver.Profiles(c.uuid)
	if err == nil {
		err = c.look()
	}
	if err != nil {
		last := c.Layout
		last.Fault = unreadable(err)
		return last
	}
	layout := Layout{Fixed: c.fixed}
	shut := func(at api.MIGInstance, reason string) {
		layout.Closed = append(layout.Closed, api.ClosedPlace{Start: at.Start, Size: at.Size, Reason: reason})
	}
	for _, instance := range c.found {
		at := placeOf(instance)
		switch holder := c.overlapping(at); {
		case holder != nil && holder.owns(instance):
		case !c.fixed:
			shut(at, api.ClosedByAnotherOwner)
		case instance.UUID == "":
			shut(at, notWhole)
		default:
			if layout.Instances = append(layout.Instances, at); holder == nil && len(instance.Processes) > 0 {
				shut(at, usedByStranger)
			}
		}
	}
	for _, p := range c.Places {
		if p.Stuck != "" {
			shut(p.MIGInstance, fmt.Sprintf("the %s of a pod that has gone cannot be freed: %s", p.Profile, p.Stuck))
		}
	}
	for _, f := range c.Failures {
		shut(f.MIGInstance, fmt.Sprintf("a %s could not be cut there: %s", f.Profile, f.Cause))
	}
	slices.SortStableFunc(layout.Closed, func(a, b api.ClosedPlace) int { return a.Start - b.Start })
	layout.Profiles = layout.offered(profiles)
	return layout
}

// offered leaves out the variants, such as 1g.5gb+me, unless someone has cut one. They take engines of which the
// card has few, so two of them may not fit though their places are free.
func (l Layout) offered(profiles []gpu.Profile) (offered []api.MIGProfile) {
	allSMs := 1
	for _, profile := range profiles {
		allSMs = max(allSMs, profile.SMs)
	}
	for _, p := range profiles {
		isCut := slices.ContainsFunc(l.Instances, func(instance api.MIGInstance) bool { return instance.Profile == p.Name })
		if strings.ContainsAny(p.Name, "+-") && !isCut {
			continue
		}
		if !l.Fixed {
			p.Starts = p.Starts[:min(p.Most, len(p.Starts))]
		}
		offered = append(offered, api.MIGProfile{Name: p.Name, MemoryMiB: p.MemoryMiB, Cores: int64(100 * p.SMs / allSMs), Size: p.Size, Starts: p.Starts})
	}
	return offered
}
