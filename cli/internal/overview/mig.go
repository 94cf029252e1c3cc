package overview

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kerf-sh/kerf/api"
)

// A Layout is how a card in MIG mode is cut.
type Layout struct {
	Slices int `json:"slices"`
	// Fixed marks a card that someone else has cut.
	Fixed bool `json:"fixed,omitempty"`
	// Places cover the slices, in order.
	Places []Place `json:"places"`
	// LargestFree is the largest profile that could be granted now, or empty.
	LargestFree string `json:"largestFree,omitempty"`

	Inventory api.MIGCard `json:"-"`
}

// A Place is an instance, or else one slice that is in none.
type Place struct {
	Start   int    `json:"start"`
	Size    int    `json:"size"`
	Profile string `json:"profile,omitempty"`
	// Tenant is the index in Card.Tenants of the pod that has the instance, or nil.
	Tenant *int `json:"tenant,omitempty"`
	// Closed says why it takes no new pods.
	Closed string `json:"closed,omitempty"`
}

// layoutOf returns nil for a card that is not in MIG mode. It has no Places until arrange.
func layoutOf(inventory api.Inventory, uuid string) *Layout {
	card, found := inventory.MIGCard(uuid)
	if !found {
		return nil
	}
	return &Layout{Slices: card.Slices(), Fixed: card.Fixed, Places: []Place{}, Inventory: card}
}

// instancesOn returns those that a grant has of a card, each once.
func instancesOn(uuid string, pod *corev1.Pod, grant api.Grant) (instances []api.MIGInstance) {
	for container := range api.Containers(pod) {
		for _, share := range grant.Containers[container.Name] {
			if share.UUID == uuid && !share.MIG.IsZero() && !slices.Contains(instances, share.MIG) {
				instances = append(instances, share.MIG)
			}
		}
	}
	return instances
}

// arrange is called once the card has its tenants.
func (l *Layout) arrange(tenants []*Tenant) {
	var held []api.MIGInstance
	holders := map[api.MIGInstance]*int{}
	for i, tenant := range tenants {
		for _, instance := range tenant.Instances {
			held, holders[instance] = append(held, instance), &i
		}
	}
	cut := slices.Concat(held, l.Inventory.Instances)
	for start := 0; start < l.Slices; {
		here := api.MIGInstance{Start: start, Size: 1}
		if i := slices.IndexFunc(cut, func(instance api.MIGInstance) bool { return instance.Start == start }); i >= 0 {
			here = cut[i]
		}
		l.Places = append(l.Places, Place{start, here.Size, here.Profile, holders[here], l.Inventory.Closes(here)})
		start += here.Size
	}
	var largest api.MIGProfile
	for _, profile := range l.Inventory.Profiles {
		isFree := func(start int) bool {
			instance := api.MIGInstance{Profile: profile.Name, Start: start, Size: profile.Size}
			return l.Inventory.Offers(instance) && l.Inventory.Closes(instance) == "" &&
				!slices.ContainsFunc(held, func(other api.MIGInstance) bool { return other.Overlaps(start, profile.Size) })
		}
		if cmp.Or(cmp.Compare(profile.MemoryMiB, largest.MemoryMiB), cmp.Compare(profile.Cores, largest.Cores)) > 0 && slices.ContainsFunc(profile.Starts, isFree) {
			largest = profile
		}
	}
	l.LargestFree = largest.Name
}
