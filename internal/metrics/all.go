package metrics

//go:generate go run ./reference ../../docs/reference/metrics.md

import "slices"

// All lists every metric, in the order of the reference page.
func All() []Definition {
	return slices.Concat(Card(), Container(), Instance(), Scheduler(), Grants(), PodUse(), Workload())
}
