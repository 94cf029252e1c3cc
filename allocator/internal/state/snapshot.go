package state

import (
	"maps"
	"slices"
)

// AllPods returns every pod that is counted somewhere, in no order.
func (c *Cluster) AllPods() []*Pod {
	return slices.DeleteFunc(slices.Collect(maps.Values(c.pods)), func(p *Pod) bool { return p.Phase == Absent })
}

// DefinedGroups returns the groups that have been set, in no order.
func (c *Cluster) DefinedGroups() []*Group {
	return slices.DeleteFunc(slices.Collect(maps.Values(c.groups)), func(g *Group) bool { return !g.Defined })
}

// AllReservations returns the reservations of every kind, in no order.
func (x *reservations) AllReservations() []*Reservation {
	return slices.Concat(x.forRoom, x.forMembers, x.forReplacements, slices.Concat(slices.Collect(maps.Values(x.forQuota))...), slices.Concat(slices.Collect(maps.Values(x.nominations))...))
}
