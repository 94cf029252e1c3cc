// Package bill defines the card-seconds that a pod is granted, uses and loses, as queries of Kerf's metrics.
//
// Recording rules store the queries' results for each hour, and `kerf usage` runs the same queries
// for whatever part of a period has no record. So the two cannot disagree.
package bill

import "time"

// Linger is how long a pod's series outlast it, so that even the shortest pod is scraped.
const Linger = 10 * time.Minute

// Cards is what a part of a card counts as, be it granted or used: the larger of its part of the
// card's physical memory and its part of the card's cores, which runs from 0 to 1.
func Cards(memoryMiB float64, physicalMiB int64, cores float64) float64 {
	return max(memoryMiB/float64(max(physicalMiB, 1)), cores)
}
