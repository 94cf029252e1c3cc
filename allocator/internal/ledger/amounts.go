package ledger

// Host is an amount of everything on a node but its cards.
type Host struct {
	MilliCPU    int64
	MemoryBytes int64
	Pods        int64
	// Other holds the remaining resources by name, such as ephemeral storage and huge pages.
	Other map[string]int64
}

func (h *Host) add(other *Host, sign int64) {
	h.MilliCPU += sign * other.MilliCPU
	h.MemoryBytes += sign * other.MemoryBytes
	h.Pods += sign * other.Pods
	for name, amount := range other.Other {
		if h.Other == nil {
			h.Other = map[string]int64{}
		}
		if h.Other[name] += sign * amount; h.Other[name] == 0 {
			delete(h.Other, name)
		}
	}
}

// A Load is an amount of one card.
type Load struct {
	MemoryMiB, Cores, Slots int64
	// Alone counts the shares that admit no neighbour.
	Alone int64
}

// wholeCard is the cores of a share that takes its card alone, even under overcommit.
const wholeCard = 100

func shareLoad(memoryMiB, cores int64) Load {
	return Load{MemoryMiB: memoryMiB, Cores: cores, Slots: 1, Alone: cores / wholeCard}
}

func (a Load) plus(b Load) Load {
	return Load{a.MemoryMiB + b.MemoryMiB, a.Cores + b.Cores, a.Slots + b.Slots, a.Alone + b.Alone}
}

func (a Load) times(n int64) Load {
	return Load{a.MemoryMiB * n, a.Cores * n, a.Slots * n, a.Alone * n}
}

func (a Load) atLeast(b Load) Load {
	return Load{max(a.MemoryMiB, b.MemoryMiB), max(a.Cores, b.Cores), max(a.Slots, b.Slots), max(a.Alone, b.Alone)}
}

func (a Load) atMost(b Load) Load {
	return Load{min(a.MemoryMiB, b.MemoryMiB), min(a.Cores, b.Cores), min(a.Slots, b.Slots), min(a.Alone, b.Alone)}
}

// A Resource is one of the things that queues count.
type Resource int

// Fairness is judged on the resources before Shares, which only limits and guarantees count.
const (
	MilliCPU Resource = iota
	MemoryBytes
	CardMemoryMiB
	CardCores
	Shares
	resourceCount
)

// Totals is an amount of each Resource, summed over nodes and cards.
type Totals [resourceCount]int64

// Plus returns the sum.
func (t Totals) Plus(other Totals) Totals {
	for r := range t {
		t[r] += other[r]
	}
	return t
}

// Minus returns the difference.
func (t Totals) Minus(other Totals) Totals {
	for r := range t {
		t[r] -= other[r]
	}
	return t
}

// DominantShare returns the largest fraction that t is of any one resource of capacity.
func (t Totals) DominantShare(capacity Totals) float64 {
	share := 0.0
	for r := range Shares {
		if capacity[r] > 0 {
			share = max(share, float64(t[r])/float64(capacity[r]))
		}
	}
	return share
}

func (t Totals) plusCard(load Load) Totals {
	return t.Plus(Totals{CardMemoryMiB: load.MemoryMiB, CardCores: load.Cores, Shares: load.Slots})
}

func (h *Host) totals() Totals {
	return Totals{MilliCPU: h.MilliCPU, MemoryBytes: h.MemoryBytes}
}
