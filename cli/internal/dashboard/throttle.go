package dashboard

import (
	"sync"
	"time"
)

// restFactor holds a piece of work to a fifth of the time, however many tabs ask for it.
const restFactor = 4

// longestRest keeps an old result from passing for a new one after the process was stopped in the middle of its work.
const longestRest = 5 * time.Second

// throttled returns a function that calls work, and then repeats its result for restFactor times as long as the call took.
func throttled[T any](work func() T) func() T {
	var mu sync.Mutex
	var result T
	var rested time.Time
	return func() T {
		mu.Lock()
		defer mu.Unlock()
		if start := time.Now(); !start.Before(rested) {
			result = work()
			rested = time.Now().Add(min(restFactor*time.Since(start), longestRest))
		}
		return result
	}
}
