package ledger

import "github.com/kerf-sh/kerf/allocator/internal/device"

// Host is an amount of everything on a node but its cards.
type Host struct {
	MilliCPU    int64
	MemoryBytes int64
	Pods        int64
	// Other holds the remaining resources by name, such as ephemeral storage and huge pages.
	Other map[string]int64
}

// Add adds the other to h, or with a sign of -1 takes it away.
func (h *Host) Add(other *Host, sign int64) {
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

// Times returns the product.
func (t Totals) Times(n int) Totals {
	for r := range t {
		t[r] *= int64(n)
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
		// To multiply first spares most of the divisions.
		if capacity[r] > 0 && float64(t[r]) > share*float64(capacity[r]) {
			share = float64(t[r]) / float64(capacity[r])
		}
	}
	return share
}

func (t Totals) plusCard(load device.Load) Totals {
	return t.Plus(Totals{CardMemoryMiB: load.MemoryMiB, CardCores: load.Cores, Shares: load.Slots})
}

func (h *Host) totals() Totals {
	return Totals{MilliCPU: h.MilliCPU, MemoryBytes: h.MemoryBytes}
}

// AtMost returns the lesser of each resource.
func (t Totals) AtMost(other Totals) Totals {
	for r := range t {
		t[r] = min(t[r], other[r])
	}
	return t
}

func (t Totals) atLeast(other Totals) Totals {
	for r := range t {
		t[r] = max(t[r], other[r])
	}
	return t
}
