package cards

import (
	"context"
	"errors"
	"sync"

	"github.com/kerf-sh/kerf/internal/gpu"
)

var errNoAnswer = errors.New("the driver does not answer")

// A session is one opening of the driver. A call about a broken card can hang for good, so each runs
// on its own goroutine, and is not repeated while it hangs.
type session struct {
	driver gpu.Driver

	mutex   sync.Mutex
	busy    map[string]bool
	ended   bool
	running sync.WaitGroup
}

// ask makes the call named by key, and waits for it until the context ends.
func ask[T any](ctx context.Context, s *session, key string, call func(gpu.Driver) (T, error)) (T, error) {
	var none, value T
	var err error
	s.mutex.Lock()
	if s.ended || s.busy[key] {
		s.mutex.Unlock()
		return none, errNoAnswer
	}
	s.busy[key] = true
	answered := make(chan struct{})
	s.running.Go(func() {
		defer close(answered)
		value, err = call(s.driver)
		s.mutex.Lock()
		defer s.mutex.Unlock()
		delete(s.busy, key)
	})
	s.mutex.Unlock()
	select {
	case <-answered:
		return value, err
	case <-ctx.Done():
		return none, errNoAnswer
	}
}

// end closes the driver once no call is inside it. The channel is closed after that.
func (s *session) end() <-chan struct{} {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.ended = true
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		s.running.Wait()
		_ = s.driver.Close() // It fails when the driver has gone already.
	}()
	return closed
}
