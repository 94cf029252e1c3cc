package state

import (
	"maps"
	"slices"

	"github.com/kerf-sh/kerf/allocator/internal/device"
	"github.com/kerf-sh/kerf/allocator/internal/ledger"
	"github.com/kerf-sh/kerf/allocator/internal/quota"
)

// A placeholder is a Pod that stands for part of a group's MinResources. It is among the Members of the group's job,
// so a search places it, reserves for it and evicts for it as for any other, but it is never committed.

const (
	// A placeholder has one share or one CPU, unless there would be more of them than this.
	maxCardPlaceholders = 1024
	maxHostPlaceholders = 256
	// placeholderBytes is the most memory that one has, with the same proviso.
	placeholderBytes = 4 << 30
)

// Resources is an amount of everything, summed over pods.
type Resources struct {
	// Host.Pods is not read.
	Host ledger.Host
	// Shares counts a card once for each container on it. With no MemoryMiB they are whole cards.
	Shares, MemoryMiB, Cores int64
}

// IsZero reports whether there is none of anything.
func (r *Resources) IsZero() bool {
	return r.Host.MilliCPU == 0 && r.Host.MemoryBytes == 0 && len(r.Host.Other) == 0 && r.Shares == 0 && r.MemoryMiB == 0 && r.Cores == 0
}

// Add adds the other to r.
func (r *Resources) Add(other *Resources) {
	r.Host.Add(&other.Host, 1)
	r.Shares, r.MemoryMiB, r.Cores = r.Shares+other.Shares, r.MemoryMiB+other.MemoryMiB, r.Cores+other.Cores
}

// minResources returns the spec's, or else the members'.
func (g *Group) minResources() *Resources {
	if g.membersResources != nil && g.Spec.MinResources.IsZero() {
		return g.membersResources
	}
	return &g.Spec.MinResources
}

// beyond returns what the group's MinResources has beyond the needs of these members.
func (c *Cluster) beyond(g *Group, members []*Pod) Resources {
	all := g.minResources()
	var cost ledger.Totals
	other := maps.Clone(all.Host.Other)
	for _, p := range members {
		switch {
		case device.WantMIG(p.Spec.Asks):
			// MinResources sums what pods ask for, and their instances are larger.
			cost = cost.Plus(p.Spec.Totals(c.Ledger.LargestCard()))
		case p.Phase == Waiting:
			cost = cost.Plus(c.CostOf(p.Class))
		default:
			cost = cost.Plus(p.Cost)
		}
		for name, amount := range p.Spec.Host.Other {
			if other[name] > amount {
				other[name] -= amount
			} else {
				delete(other, name)
			}
		}
	}
	c.Ledger.Budget.Spend(2 * len(members))
	left := func(amount int64, r ledger.Resource) int64 { return max(amount-cost[r], 0) }
	rest := Resources{
		Host:   ledger.Host{MilliCPU: left(all.Host.MilliCPU, ledger.MilliCPU), MemoryBytes: left(all.Host.MemoryBytes, ledger.MemoryBytes), Other: other},
		Shares: left(all.Shares, ledger.Shares),
	}
	// Once every share is accounted for, no container is left to want more memory or cores.
	if rest.Shares > 0 || all.Shares == 0 {
		rest.MemoryMiB, rest.Cores = left(all.MemoryMiB, ledger.CardMemoryMiB), left(all.Cores, ledger.CardCores)
	}
	return rest
}

// Unmade returns the part of the group's MinResources for which no pod exists.
func (c *Cluster) Unmade(g *Group) Resources {
	return c.beyond(g, slices.Collect(maps.Keys(g.members)))
}

// AwaitsResources reports whether the group has yet to start, and may do so only if all of its MinResources fit.
func (g *Group) AwaitsResources() bool { return g.Present() == 0 && !g.minResources().IsZero() }

// firstMembers returns those that make up the gang's minimum when they are placed in order.
func (j *Job) firstMembers() (first []*Pod) {
	all, forRoles := j.Gang.Shortfall()
	anyRole, taken := all-forRoles, map[*TaskGroup]int{}
	for _, p := range j.Members {
		if taken[p.TaskGroup] < p.TaskGroup.MinMember {
			taken[p.TaskGroup]++
		} else if anyRole--; anyRole < 0 {
			continue
		}
		first = append(first, p)
	}
	return first
}

// addPlaceholders gives the job some for all that the group's MinResources has beyond these members.
func (c *Cluster) addPlaceholders(j *Job, queue *quota.Queue, members []*Pod) {
	add := func(count int64, demand ledger.Demand) {
		role := &TaskGroup{Role: Role{MinMember: int(count)}}
		class := &Class{classKey: classKey{Queue: queue, Group: j.Gang, TaskGroup: role, Policy: ledger.BestFit}}
		shape := c.shapeIn(queue, &demand)
		for range count {
			class.Pods = append(class.Pods, &Pod{
				Phase: Waiting, Placeholder: true, Queue: queue, Group: j.Gang, TaskGroup: role, Class: class, Shape: shape, Spec: PodSpec{Demand: demand},
			})
		}
		c.Ledger.Budget.Spend(5 * len(class.Pods))
		j.placeholders, j.Classes, j.Members = append(j.placeholders, class), append(j.Classes, class), append(j.Members, class.Pods...)
	}
	rest := c.beyond(j.Gang, members)
	if count, ask := c.cardPlaceholders(j.Gang.minResources(), &rest, mostCards(members)); count > 0 {
		ask.MIG = slices.ContainsFunc(members, func(p *Pod) bool { return p.Spec.MIG || device.WantMIG(p.Spec.Asks) })
		add(count, ledger.Demand{Asks: []device.Ask{ask}})
	}
	// Nothing says which of the rest goes with a card, and a placeholder with too much of both would fit no node.
	if count := min(max(roundUp(rest.Host.MilliCPU, 1000), roundUp(rest.Host.MemoryBytes, placeholderBytes)), maxHostPlaceholders); count > 0 {
		add(count, ledger.Demand{Host: ledger.Host{MilliCPU: rest.Host.MilliCPU / count, MemoryBytes: rest.Host.MemoryBytes / count}})
	}
	for _, name := range slices.Sorted(maps.Keys(rest.Host.Other)) {
		if count := min(rest.Host.Other[name], maxHostPlaceholders); count > 0 {
			add(count, ledger.Demand{Host: ledger.Host{Other: map[string]int64{name: rest.Host.Other[name] / count}}})
		}
	}
}

// cardPlaceholders divides the rest of the cards evenly. Where it can, it gives each placeholder as many as a member has.
func (c *Cluster) cardPlaceholders(all, rest *Resources, memberCards int64) (count int64, ask device.Ask) {
	shares := rest.Shares
	if all.Shares == 0 {
		shares = max(roundUp(rest.MemoryMiB, max(c.Ledger.LargestCard(), 1)), roundUp(rest.Cores, device.WholeCard))
	}
	if shares == 0 {
		return 0, ask
	}
	cards := roundUp(shares, maxCardPlaceholders)
	if memberCards > cards && shares%memberCards == 0 {
		cards = memberCards
	}
	ask = device.Ask{Cards: int(min(cards, device.MaxCards)), MemoryMiB: max(rest.MemoryMiB/shares, 1), Cores: min(rest.Cores/shares, device.WholeCard)}
	if all.MemoryMiB == 0 {
		if ask.MemoryMiB, ask.MemoryPercent = 0, 100; all.Cores == 0 {
			ask.Cores = device.WholeCard
		}
	}
	return shares / cards, ask
}

func mostCards(members []*Pod) (most int64) {
	for _, p := range members {
		if p.Phase != Waiting {
			most = max(most, int64(len(p.Claim.Charges)))
		}
		for _, ask := range p.Spec.Asks {
			most = max(most, int64(ask.Cards))
		}
	}
	return most
}

func roundUp(amount, unit int64) int64 { return (amount + unit - 1) / unit }

// missingPlaceholders counts those that no Txn has placed.
func (j *Job) missingPlaceholders() (missing int) {
	for _, class := range j.placeholders {
		missing += len(class.Pods) - class.TaskGroup.Placed
	}
	return missing
}

// DropPlaceholders frees their memory, unless a reservation names them. The next Prepare makes them again.
func (j *Job) DropPlaceholders() {
	if len(j.placeholders) > 0 && j.Reservation == nil {
		j.Members = slices.Clone(j.Members[:slices.IndexFunc(j.Members, func(p *Pod) bool { return p.Placeholder })])
		j.Classes = slices.Clone(j.Classes[:len(j.Classes)-len(j.placeholders)])
		j.placeholders, j.prepared = nil, false
	}
}
