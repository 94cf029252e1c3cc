// Package cards keeps track of a node's cards and their health.
package cards

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kerf-sh/kerf/internal/durable"
	"github.com/kerf-sh/kerf/internal/gpu"
)

// Config is what a Tracker needs.
type Config struct {
	Open func(context.Context) (gpu.Driver, error)
	// File remembers the cards and their faults.
	File string
	// Interval is the time between probes, and between tries at a missing driver.
	Interval time.Duration
	// Recovery is how long a faulty card must pass its probes.
	Recovery time.Duration
	// Patience is how long a call to the driver may take.
	Patience time.Duration
	// InUse reports whether a pod holds a share of the card.
	InUse func(uuid string) bool
	// Updated is called after each round of probes and each bad event. It must not block.
	Updated func()
}

// State is what is known of the cards at one moment.
type State struct {
	Cards []Card
	// Surveyed is false while the cards are only those remembered from the last run.
	Surveyed bool
	// NoDriver says why the driver cannot be used, and Unidentified why some cards are not listed.
	NoDriver, Unidentified string
}

// A Tracker finds the cards, probes them and listens for their events.
type Tracker struct {
	config  Config
	session atomic.Pointer[session]

	mutex sync.Mutex
	state State
	saved []Card
}

// NewTracker starts from the cards that the last run knew.
func NewTracker(config Config) *Tracker {
	t := &Tracker{config: config}
	if err := durable.Read(config.File, &t.saved); err != nil && !errors.Is(err, fs.ErrNotExist) {
		slog.Warn("Forgetting the cards of the last run", "err", err)
		t.saved = nil
	}
	t.state.Cards = slices.Clone(t.saved)
	return t
}

// State returns a copy of what is known.
func (t *Tracker) State() State {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	state := t.state
	state.Cards = slices.Clone(state.Cards)
	return state
}

// Processes lists a card's processes, or gives up when the context ends.
func (t *Tracker) Processes(ctx context.Context, uuid string, since time.Time) ([]gpu.Process, error) {
	s := t.session.Load()
	if s == nil {
		return nil, gpu.ErrNoDriver
	}
	return ask(ctx, s, "processes "+uuid, func(driver gpu.Driver) ([]gpu.Process, error) { return driver.Processes(uuid, since) })
}

// Call makes a call that loads the driver by itself. It keeps the driver open meanwhile, gives up when the context
// ends, and is not repeated under the same key while it hangs.
func (t *Tracker) Call(ctx context.Context, key string, call func() error) error {
	return t.Use(ctx, key, func(gpu.Driver) error { return call() })
}

// Use is Call for the tracker's own driver.
func (t *Tracker) Use(ctx context.Context, key string, call func(gpu.Driver) error) error {
	s := t.session.Load()
	if s == nil {
		return gpu.ErrNoDriver
	}
	_, err := ask(ctx, s, key, func(driver gpu.Driver) (any, error) { return nil, call(driver) })
	return err
}

// Run tracks the cards until the context ends. A missing driver is tried again for ever.
func (t *Tracker) Run(ctx context.Context) error {
	libraryMayBeOld := false
	for {
		driver, err := t.config.Open(ctx)
		mismatch := errors.Is(err, gpu.ErrMismatch)
		switch {
		case mismatch && libraryMayBeOld:
			return fmt.Errorf("restarting to load the new driver: %w", err)
		case err == nil:
			err = t.follow(ctx, driver)
		case !errors.Is(err, gpu.ErrNoDriver):
			return err
		}
		if ctx.Err() != nil {
			return nil
		}
		libraryMayBeOld = !mismatch
		t.update(func(state *State) {
			state.Surveyed, state.NoDriver, state.Unidentified = true, err.Error(), ""
			for i := range state.Cards {
				state.Cards[i].passingSince = time.Time{}
			}
		})
		if !t.pause(ctx) {
			return nil
		}
	}
}

// pause waits for one interval, and reports whether the context lasted.
func (t *Tracker) pause(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(t.config.Interval):
		return true
	}
}

func (t *Tracker) update(change func(*State)) {
	defer t.config.Updated()
	t.mutex.Lock()
	defer t.mutex.Unlock()
	change(&t.state)
	lasting := slices.Clone(t.state.Cards)
	for i := range lasting {
		lasting[i].passingSince = time.Time{}
	}
	if reflect.DeepEqual(lasting, t.saved) {
		return
	}
	if err := durable.Write(t.config.File, lasting); err != nil {
		slog.Error("Could not save the cards' health", "err", err)
		return
	}
	t.saved = lasting
}
