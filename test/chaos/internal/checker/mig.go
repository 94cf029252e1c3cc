package checker

import "slices"

// A Profile is a size of MIG instance.
type Profile struct {
	Name             string
	MemoryMiB, Cores int64
	Size             int
	Starts           []int
}

// An Instance is a profile at a place on a card.
type Instance struct {
	Profile string `json:"profile"`
	Start   int    `json:"start"`
	Size    int    `json:"size"`
}

// A slice is one of a card's memory slices.
type slice struct {
	card  string
	index int
}

// roundUp has an isolated pod ask for the smallest profile that covers it, which is what it must be granted and charged.
func (c *Checker) roundUp(p *Pod) {
	covers := func(profile Profile) bool { return profile.MemoryMiB >= p.MemoryMiB && profile.Cores >= p.Cores }
	if i := slices.IndexFunc(c.cluster.Profiles, covers); p.Isolated && i >= 0 {
		p.profile = c.cluster.Profiles[i]
		p.MemoryMiB, p.Cores = p.profile.MemoryMiB, p.profile.Cores
	}
}

func (c *Checker) chargeSlices(share Share, sign int64) {
	for i := range share.MIG.Size {
		c.slices[slice{share.UUID, share.MIG.Start + i}] += sign
	}
}

// holders returns the most pods that hold any one slice of a place.
func (c *Checker) holders(card string, start, size int) (most int64) {
	for i := range size {
		most = max(most, c.slices[slice{card, start + i}])
	}
	return most
}

// checkInstances follows a bind.
func (c *Checker) checkInstances(p Pod) {
	if p.Isolated {
		c.tally.Isolated++
	}
	for _, share := range p.Shares {
		switch got := share.MIG; {
		case p.Isolated != c.cluster.InMIGMode[share.UUID] || p.Isolated != (got != Instance{}):
			c.violate("%s has the wrong kind of share: %+v", p.Name, share)
		case p.Isolated && (got.Profile != p.profile.Name || got.Size != p.profile.Size || !slices.Contains(p.profile.Starts, got.Start)):
			c.violate("%s has %+v, which is no place of a %s", p.Name, got, p.profile.Name)
		case c.holders(share.UUID, got.Start, got.Size) > 1:
			c.violate("%s overlaps another instance of card %s", p.Name, share.UUID)
		}
	}
}

// sharesOn returns how many shares like the pod's would fit on a card now. The places of one profile must not overlap.
func (c *Checker) sharesOn(card string, p Pod) (count int64) {
	switch {
	case p.Isolated != c.cluster.InMIGMode[card]:
		return 0
	case !p.Isolated:
		return c.roomOn(c.cards[card], p.Request)
	}
	for _, start := range p.profile.Starts {
		if c.holders(card, start, p.profile.Size) == 0 {
			count++
		}
	}
	return count
}
