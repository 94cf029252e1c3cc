package measure

import (
	"context"
	"fmt"
	"time"
)

// patience is how long a call may run before its last answer is too old to show.
const patience = 10 * time.Second

// A call is a question that is asked in each round. One to NVML can hang and cannot be cancelled,
// so it runs on its own goroutine, and is not made again until it returns: a hung card costs one thread.
type call[T any] struct {
	started time.Time
	// pending is nil unless the call is running.
	pending chan answer[T]
	last    *answer[T]
}

type answer[T any] struct {
	value T
	err   error
}

// start asks, unless the last question is still open.
func (c *call[T]) start(ask func() (T, error)) {
	if c.pending != nil {
		return
	}
	pending := make(chan answer[T], 1)
	c.started, c.pending = time.Now(), pending
	go func() {
		value, err := ask()
		pending <- answer[T]{value, err}
	}()
}

// wait returns the answer to the open question, or if the context ends first, the answer before it.
func (c *call[T]) wait(ctx context.Context) (T, error) {
	giveUp := ctx.Done()
	if len(c.pending) > 0 {
		giveUp = nil // The answer is in, even if a neighbour has used up the time.
	}
	select {
	case answer := <-c.pending:
		c.pending, c.last = nil, &answer
	case <-giveUp:
	}
	if c.pending != nil && (c.last == nil || time.Since(c.started) > patience) {
		var none T
		return none, fmt.Errorf("the driver has not answered since %s", c.started.UTC().Format(time.RFC3339))
	}
	return c.last.value, c.last.err
}
