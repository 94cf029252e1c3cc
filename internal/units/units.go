// Package units writes amounts as users read them.
package units

import (
	"fmt"
	"strconv"
)

// MiB writes a size in the largest unit that keeps it exact to two decimals, so that
// "needs 20 GiB" never stands beside a rounded "20 GiB free".
func MiB(mib int64) string {
	if mib >= 1024 && mib%256 == 0 {
		return strconv.FormatFloat(float64(mib)/1024, 'f', -1, 64) + " GiB"
	}
	return fmt.Sprintf("%d MiB", mib)
}

// Count writes "1 card" or "2 cards".
func Count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
