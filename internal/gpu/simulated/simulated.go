// Package simulated is a gpu.Driver for cards that do not exist, for trying Kerf and for tests.
// The cards stay idle and well until they are told otherwise.
package simulated

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/kerf-sh/kerf/internal/gpu"
	"github.com/kerf-sh/kerf/internal/gpu/simulated/mig"
)

// A Driver holds one node's simulated cards.
type Driver struct {
	cards  []gpu.Card
	mig    map[string]*mig.Card
	events chan gpu.Event

	mutex     sync.Mutex
	faults    map[string]error
	processes map[string][]gpu.Process
}

// New makes the cards of a list such as "4xA100-40GB" or "2xH200,1xT4:faulty,1xA30:mig".
func New(node, spec string) (*Driver, error) {
	all, err := parse(spec)
	if err != nil {
		return nil, fmt.Errorf("simulated cards: %w", err)
	}
	faults, standIns := map[string]error{}, map[string]*mig.Card{}
	for i, card := range all {
		if standIns[UUID(node, i)], err = card.standIn(UUID(node, i)); err != nil {
			return nil, fmt.Errorf("simulated cards: %w", err)
		}
		if card.faulty {
			faults[UUID(node, i)] = errors.New("a simulated fault")
		}
	}
	return &Driver{
		cards:     build(node, all),
		mig:       standIns,
		events:    make(chan gpu.Event),
		faults:    faults,
		processes: map[string][]gpu.Process{},
	}, nil
}

// SetFault makes every call about the card fail. A nil fault mends it.
func (d *Driver) SetFault(uuid string, fault error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.faults[uuid] = fault
}

// SetProcesses replaces what runs on the card. Its readings are their sums.
func (d *Driver) SetProcesses(uuid string, processes ...gpu.Process) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.processes[uuid] = slices.Clone(processes)
}

// Raise waits until a call of Watch takes the event.
func (d *Driver) Raise(event gpu.Event) { d.events <- event }

// Cards implements gpu.Driver.
func (d *Driver) Cards() ([]gpu.Card, error) {
	cards := slices.Clone(d.cards)
	for i, card := range cards {
		if standIn := d.mig[card.UUID]; standIn != nil {
			cards[i].MIG, _ = standIn.Mode()
			cards[i].MIGCapable = true
		}
	}
	return cards, nil
}

// Read implements gpu.Driver. A simulated card has no temperature and draws no power.
func (d *Driver) Read(uuid string) (gpu.Reading, error) {
	processes, err := d.Processes(uuid, time.Time{})
	if err != nil {
		return gpu.Reading{}, err
	}
	var memory int64
	var busy float64
	for _, process := range processes {
		memory += process.MemoryBytes
		busy = min(1, busy+process.Utilization)
	}
	return gpu.Reading{MemoryUsedBytes: memory, Utilization: &busy}, nil
}

// Processes implements gpu.Driver.
func (d *Driver) Processes(uuid string, _ time.Time) ([]gpu.Process, error) {
	if err := d.Probe(uuid); err != nil {
		return nil, err
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return slices.Clone(d.processes[uuid]), nil
}

// Probe implements gpu.Driver.
func (d *Driver) Probe(uuid string) error {
	if !slices.ContainsFunc(d.cards, func(card gpu.Card) bool { return card.UUID == uuid }) {
		return fmt.Errorf("there is no card %s", uuid)
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.faults[uuid]
}

// Watch implements gpu.Driver.
func (d *Driver) Watch(ctx context.Context, report func(gpu.Event)) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case event := <-d.events:
			report(event)
		}
	}
}

// SetMemoryLimits implements gpu.Driver.
func (*Driver) SetMemoryLimits(string, string, gpu.MemoryLimits) error { return gpu.ErrNoMemoryLimits }

// MemoryLimits implements gpu.Driver.
func (*Driver) MemoryLimits(string, string) (gpu.MemoryLimits, error) {
	return gpu.MemoryLimits{}, gpu.ErrNoMemoryLimits
}

// Close implements gpu.Driver.
func (*Driver) Close() error { return nil }
