// Package rig runs programs under the limiter with no Kubernetes: it plays the device plugin's part on one machine.
// The limiter's tests use it with the stand-in driver, and gpu-check with a real card.
package rig

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kerf-sh/kerf/internal/gpu"
	"github.com/kerf-sh/kerf/internal/limiter"
)

// A Rig is a node with some cards.
type Rig struct {
	Store   limiter.Store
	library string
	driver  gpu.Driver
	cards   []string

	mutex      sync.Mutex
	containers int
	owners     map[int]limiter.Container
}

// A Container is a set of limits, which any number of processes can share.
type Container struct {
	limiter.Container
	Mounts []limiter.Mount
}

// Dir is the folder that the container would see at limiter.MountPoint.
func (c Container) Dir() string { return c.Mounts[0].HostPath }

// Library is what to preload. The limiter finds its files beside itself, so no mount is needed.
func (c Container) Library() string { return filepath.Join(c.Dir(), "libkerf.so") }

// New installs the library under root.
func New(root, library string, driver gpu.Driver, cards ...string) (*Rig, error) {
	store := limiter.Store{Root: root}
	installed, err := store.Install(library)
	if err != nil {
		return nil, err
	}
	return &Rig{Store: store, library: installed, driver: driver, cards: cards, owners: map[int]limiter.Container{}}, nil
}

// Container prepares the one container of a new pod.
func (r *Rig) Container(limits limiter.Limits) (Container, error) {
	r.mutex.Lock()
	r.containers++
	name := limiter.Container{PodUID: types.UID(fmt.Sprint("pod-", r.containers)), Name: "main"}
	r.mutex.Unlock()
	mounts, err := r.Store.Prepare(r.library, name, limits)
	return Container{name, mounts}, err
}

// Attribute says whose a process is, by the PID that NVML reports.
func (r *Rig) Attribute(pid int, c Container) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.owners[pid] = c.Container
}

// Steer runs the steering until stop is called, which returns the first error that it met.
func (r *Rig) Steer() (stop func() error) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- r.steer(ctx) }()
	return sync.OnceValue(func() error {
		cancel()
		return <-done
	})
}

func (r *Rig) steer(ctx context.Context) (first error) {
	steering := limiter.NewSteering(r.Store)
	ticker := time.NewTicker(limiter.Interval)
	defer ticker.Stop()
	for since := time.Now(); ; {
		now := time.Now()
		samples, err := r.sample(since)
		if err = errors.Join(err, steering.Step(now, samples)); first == nil {
			first = err
		}
		since = now
		select {
		case <-ctx.Done():
			return first
		case <-ticker.C:
		}
	}
}

func (r *Rig) sample(since time.Time) ([]limiter.CardSample, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	var samples []limiter.CardSample
	for _, uuid := range r.cards {
		processes, err := r.driver.Processes(uuid, since)
		if err != nil {
			return samples, err
		}
		card := limiter.CardSample{UUID: uuid, Containers: map[limiter.Container]limiter.Sample{}}
		for _, process := range processes {
			owner := r.owners[process.PID]
			sum := card.Containers[owner]
			card.Containers[owner] = limiter.Sample{
				MemoryBytes: sum.MemoryBytes + process.MemoryBytes,
				Utilization: sum.Utilization + process.Utilization,
			}
			card.NoUtilization = process.NoUtilization
		}
		samples = append(samples, card)
	}
	return samples, nil
}
