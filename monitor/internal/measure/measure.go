// Package measure adds real use to a report. The figures come from the driver and the processes' cgroups,
// so they are the same with the limiter or without.
package measure

import (
	"context"
	"errors"
	"time"

	"github.com/kerf-sh/kerf/internal/attribution"
	"github.com/kerf-sh/kerf/internal/gpu"
	"github.com/kerf-sh/kerf/internal/limiter"
	"github.com/kerf-sh/kerf/monitor/internal/report"
)

// grace is how long a round waits for slow cards before it goes on with the rest.
const grace = time.Second

// Options say where a Meter finds its figures.
type Options struct {
	// Open is tried in each round until it succeeds. The driver is never closed, as a call may hang for ever.
	Open func(nodeLabels map[string]string) (gpu.Driver, error)
	// ProcRoot is where the host's /proc is mounted.
	ProcRoot string
	// LimiterDir is the limiter's state directory, or empty if the limiter is off.
	LimiterDir string
	// Window is the time over which a process's use of cores is averaged.
	Window time.Duration
}

// A Meter measures one node's cards. It is for one goroutine.
type Meter struct {
	options  Options
	opening  call[gpu.Driver]
	driver   gpu.Driver
	samples  map[string]*call[sample]
	events   eventCounter
	statuses map[limiter.Container]*call[limiter.Status]
}

type sample struct {
	reading   gpu.Reading
	processes []gpu.Process
	instances []report.Instance
}

// New makes a meter. It does not touch the driver yet.
func New(options Options) *Meter {
	return &Meter{options: options, samples: map[string]*call[sample]{}, events: eventCounter{byCard: map[string]report.Events{}}}
}

// Measure fills in the node's use. The context also bounds the counting of XID errors, which goes on between calls.
func (m *Meter) Measure(ctx context.Context, node *report.Node) {
	if err := m.open(ctx, node); err != nil {
		for _, card := range node.Cards {
			card.Err = err
		}
	} else {
		m.sample(ctx, node)
	}
	if m.options.LimiterDir != "" {
		m.askLimiters(ctx, node)
	}
}

func (m *Meter) open(ctx context.Context, node *report.Node) error {
	if node.Simulated {
		return errors.New("the node's cards are simulated: start the monitor with --simulate")
	}
	if m.driver != nil {
		return nil
	}
	round, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	m.opening.start(func() (gpu.Driver, error) { return m.options.Open(node.Labels) })
	driver, err := m.opening.wait(round)
	if err != nil {
		return err
	}
	m.driver = driver
	go m.events.follow(ctx, driver)
	return nil
}

func (m *Meter) sample(ctx context.Context, node *report.Node) {
	round, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	for _, card := range node.Cards {
		uuid, inMIGMode := card.UUID, card.MIG != nil
		if m.samples[uuid] == nil {
			m.samples[uuid] = &call[sample]{}
		}
		m.samples[uuid].start(func() (sample, error) { return m.read(uuid, inMIGMode) })
	}
	owners := attribution.NewIndex(m.options.ProcRoot, node.Pods)
	for _, card := range node.Cards {
		card.Events = m.events.of(card.UUID)
		var sample sample
		if sample, card.Err = m.samples[card.UUID].wait(round); card.Err == nil {
			card.Reading = sample.reading
			attribute(card, sample.processes, owners)
			if card.MIG != nil {
				card.SetInstances(sample.instances)
			}
		}
	}
}

func (m *Meter) read(uuid string, inMIGMode bool) (sample, error) {
	reading, err := m.driver.Read(uuid)
	if err != nil {
		return sample{}, err
	}
	taken := sample{reading: reading}
	if taken.processes, err = m.driver.Processes(uuid, time.Now().Add(-m.options.Window)); err == nil && inMIGMode {
		taken.instances, taken.processes, err = m.readInstances(uuid)
	}
	return taken, err
}

func attribute(card *report.Card, processes []gpu.Process, owners *attribution.Index) {
	for _, process := range processes {
		// Naming no container beats naming the wrong one, for the moment until the kubelet reports a new one.
		if owner, err := owners.Owner(process.PID); err == nil && owner.Container != "" {
			card.Container(owner).Use.Add(process)
		} else {
			card.Unattributed.Add(process)
		}
	}
}
