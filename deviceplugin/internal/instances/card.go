package instances

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"sync"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/gpu"
)

// A card is worked on by one goroutine at a time.
type card struct {
	keeper *Keeper
	uuid   string

	mutex sync.Mutex
	state
	saved state
	// These are of the present piece of work.
	driver gpu.Driver
	fixed  bool
	found  []gpu.Instance
}

func (c *card) save() error {
	if reflect.DeepEqual(c.state, c.saved) {
		return nil
	}
	if err := c.keeper.write(c.keeper.path(c.uuid), c.state); err != nil {
		// The error names a file that differs each time, which would make each try a change of the inventory.
		slog.Error("Could not record a card's instances", "card", c.uuid, "err", err)
		return errors.New("the device plugin cannot write to its state directory")
	}
	c.saved = c.clone()
	return nil
}

// look lists the instances, and gives up the claim to each that is no longer there.
func (c *card) look() (err error) {
	if c.found, err = c.driver.Instances(c.uuid); err != nil && !errors.Is(err, gpu.ErrMIGOff) {
		return err
	}
	for i := range c.Places {
		if instance, stands := c.instanceOf(&c.Places[i]); !stands {
			c.Places[i].Made, c.Places[i].UUID = nothing, ""
		} else if instance.UUID != "" {
			c.Places[i].UUID = instance.UUID
		}
	}
	return nil
}

// instanceOf returns what Kerf has made at the place.
func (c *card) instanceOf(p *place) (instance gpu.Instance, stands bool) {
	if i := slices.IndexFunc(c.found, p.owns); i >= 0 {
		return c.found[i], true
	}
	return gpu.Instance{}, false
}

// occupant returns an instance that overlaps the place, whoever made it.
func (c *card) occupant(at api.MIGInstance) (instance gpu.Instance, taken bool) {
	if i := slices.IndexFunc(c.found, func(other gpu.Instance) bool { return at.Overlaps(other.Start, other.Size) }); i >= 0 {
		return c.found[i], true
	}
	return gpu.Instance{}, false
}

// overlapping returns a place that overlaps this one, or nil. It is good until Places next changes.
func (c *card) overlapping(at api.MIGInstance) *place {
	if i := slices.IndexFunc(c.Places, func(p place) bool { return p.Overlaps(at.Start, at.Size) }); i >= 0 {
		return &c.Places[i]
	}
	return nil
}

func (c *card) add(p place) *place {
	c.Places = append(c.Places, p)
	return &c.Places[len(c.Places)-1]
}

func (c *card) forget(at api.MIGInstance) {
	c.Places = slices.DeleteFunc(c.Places, func(p place) bool { return p.MIGInstance == at })
}

func (c *card) acquire(request Request) (gpu.Instance, error) {
	want := request.Share.MIG
	if err := c.releaseEnded(want); err != nil {
		return gpu.Instance{}, fmt.Errorf("an earlier pod's instance is in the way: %w", err)
	}
	own := c.overlapping(want)
	if own != nil && own.Pod == request.Pod && c.changedHands(own) {
		c.forget(own.MIGInstance)
		own = nil
	}
	standing, taken := c.occupant(want)
	usable := taken && placeOf(standing) == want && standing.UUID != ""
	// A pod that restarts with no place here has lost its file, and most likely still has its instance.
	borrows := request.Fixed || request.Restart && usable
	switch {
	case own != nil && (own.Pod != request.Pod || own.MIGInstance != want):
		return gpu.Instance{}, fmt.Errorf("pod %s holds %s", own.Pod, own.MIGInstance)
	case own != nil && !own.Borrowed:
		return c.cut(own)
	case own == nil && !borrows:
		return c.cut(c.add(place{MIGInstance: want, Pod: request.Pod}))
	case !usable:
		return gpu.Instance{}, errors.New("the card no longer has that instance")
	case own == nil && len(standing.Processes) > 0:
		return gpu.Instance{}, errors.New(usedByStranger)
	case own == nil:
		c.add(place{MIGInstance: want, Pod: request.Pod, Borrowed: true})
	}
	return standing, nil
}

func (c *card) releaseEnded(at api.MIGInstance) error {
	for p := c.overlapping(at); p != nil && p.Ended; p = c.overlapping(at) {
		if err := c.release(p); err != nil {
			return err
		}
	}
	return nil
}

// changedHands reports whether the place has lost its instance, and the next must come from another owner than the last did.
func (c *card) changedHands(p *place) bool {
	if p.Borrowed {
		_, taken := c.occupant(p.MIGInstance)
		return !c.fixed && !taken
	}
	_, stands := c.instanceOf(p)
	return c.fixed && !stands
}

// cut finishes the place's instance from wherever it had got to.
func (c *card) cut(p *place) (gpu.Instance, error) {
	instance, stands := c.instanceOf(p)
	if _, taken := c.occupant(p.MIGInstance); taken && !stands {
		return gpu.Instance{}, errors.New(api.ClosedByAnotherOwner)
	}
	var err error
	if instance.UUID == "" {
		instance, err = c.create(p, instance.ID, stands)
	}
	c.Failures = slices.DeleteFunc(c.Failures, func(f failure) bool { return f.MIGInstance == p.MIGInstance })
	if err != nil {
		c.Failures = append(c.Failures, failure{p.MIGInstance, err.Error()})
	}
	return instance, err
}

func (c *card) create(p *place, id int, halfMade bool) (_ gpu.Instance, err error) {
	if !halfMade {
		if err := c.record(p, half); err != nil {
			return gpu.Instance{}, err
		}
		if id, err = c.driver.CreateInstance(c.uuid, p.Profile, p.Start); err != nil {
			if errors.Is(err, gpu.ErrPlaceTaken) {
				p.Made = nothing
			}
			return gpu.Instance{}, err
		}
	}
	if err := c.record(p, whole); err != nil {
		return gpu.Instance{}, err
	}
	if err := c.driver.CreateCompute(c.uuid, id); err != nil {
		return gpu.Instance{}, err
	}
	err = c.look()
	instance, _ := c.instanceOf(p)
	if instance.UUID == "" {
		return gpu.Instance{}, cmp.Or(err, errors.New("the driver does not list the new instance"))
	}
	slog.Info("Cut an instance", "card", c.uuid, "instance", p.String(), "uuid", instance.UUID, "pod", p.Pod)
	return instance, nil
}

func (c *card) record(p *place, made progress) error {
	p.Made, p.UUID = made, ""
	return c.save()
}

// release frees the place of a pod that has ended, or notes why it cannot yet.
func (c *card) release(p *place) error {
	if err := c.destroy(p); err != nil {
		p.Stuck = err.Error()
		return err
	}
	c.forget(p.MIGInstance)
	return nil
}

func (c *card) destroy(p *place) error {
	// Its containers could open whichever instance came next, since the device nodes are the same.
	if c.keeper.config.Running(p.Pod) {
		return errors.New("the pod's containers still run")
	}
	instance, stands := c.instanceOf(p)
	if !stands {
		return nil
	}
	if len(instance.Processes) > 0 {
		return errors.New("a process still uses it")
	}
	for _, computeID := range instance.ComputeIDs {
		if err := c.driver.DestroyCompute(c.uuid, instance.ID, computeID); err != nil {
			return err
		}
	}
	if err := c.record(p, half); err != nil {
		return err
	}
	if err := c.driver.DestroyInstance(c.uuid, instance.ID); err != nil {
		return err
	}
	c.found = slices.DeleteFunc(c.found, func(other gpu.Instance) bool { return other.ID == instance.ID })
	slog.Info("Destroyed an instance", "card", c.uuid, "instance", p.String(), "pod", p.Pod)
	return nil
}

// review returns no error of a single place, since the Layout has it.
func (c *card) review() error {
	for _, p := range slices.Clone(c.Places) {
		if p.Ended {
			_ = c.release(c.overlapping(p.MIGInstance))
		}
	}
	if c.fixed {
		c.Failures = nil
	}
	// A trial, so that it is not a pod that finds out whether the place works again.
	for _, f := range slices.Clone(c.Failures) {
		if c.overlapping(f.MIGInstance) != nil {
			continue
		}
		trial := c.add(place{MIGInstance: f.MIGInstance, Ended: true})
		_, _ = c.cut(trial)
		if err := c.look(); err != nil {
			return err
		}
		_ = c.release(trial)
	}
	return nil
}
