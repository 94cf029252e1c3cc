// Package moveflags has the flags for moving pods, which the scheduler and its simulations share.
package moveflags

import (
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/kerf-sh/kerf/allocator"
)

// mostPerHour keeps the record of an hour's moves within the size of a ConfigMap.
const mostPerHour = 1000

// AddAfter registers how long a job waits.
func AddAfter(flags *pflag.FlagSet, config *allocator.MoveConfig) {
	flags.DurationVar(&config.After, "consolidate-after", allocator.DefaultMoveConfig().After, "how long a job waits before movable pods are moved for it; 0 moves them at once")
}

// AddRate registers the bound on moves.
func AddRate(flags *pflag.FlagSet, config *allocator.MoveConfig) {
	flags.IntVar(&config.MaxPerHour, "max-moves-per-hour", allocator.DefaultMoveConfig().MaxPerHour, "most pods that are moved in any hour; 0 moves none")
}

// AddEmptying registers which nodes are emptied.
func AddEmptying(flags *pflag.FlagSet, config *allocator.MoveConfig) {
	flags.IntVar(&config.EmptyBelowPercent, "empty-nodes-below", 0, "move all pods off a node that has less than this `percent` of its cards granted; 0 empties none")
}

// Check names each flag whose value is out of range.
func Check(config allocator.MoveConfig) error {
	var problems []error
	if config.After < 0 {
		problems = append(problems, errors.New("--consolidate-after must not be negative"))
	}
	if config.MaxPerHour < 0 || config.MaxPerHour > mostPerHour {
		problems = append(problems, fmt.Errorf("--max-moves-per-hour must be from 0 to %d", mostPerHour))
	}
	if config.EmptyBelowPercent < 0 || config.EmptyBelowPercent > 100 {
		problems = append(problems, errors.New("--empty-nodes-below is a percentage, from 0 to 100"))
	}
	if config.EmptyBelowPercent > 0 && config.KeepEmptyFor <= 0 {
		problems = append(problems, errors.New("--keep-empty-for must be above zero"))
	}
	return errors.Join(problems...)
}
