package nvml

// Several processes load the library, and all must see the same instances. So it passes each call about MIG
// over a socket to the test's own process, where package mig answers it.

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kerf-sh/kerf/internal/gpu/simulated/mig"
)

// profileIndices is how many profiles NVML 580 has indices for.
const profileIndices = 17

// A call is a line from the library: a name, the card's index and three numbers.
type call struct {
	name    string
	card    int
	a, b, c int
}

// A reply goes back as a line with NVML's result, a line of text and a line of numbers.
type reply struct {
	text    string
	numbers []int
}

func numbers(all ...int) reply { return reply{numbers: all} }

// serveMIG lasts as long as the process.
func (s *StandIn) serveMIG() error {
	dir, err := os.Open(filepath.Dir(s.Library))
	if err != nil {
		return err
	}
	defer dir.Close()
	// The folder's own path may be too long for a socket's.
	listener, err := net.Listen("unix", fmt.Sprintf("/proc/self/fd/%d/mig.sock", dir.Fd()))
	if err != nil {
		return err
	}
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			go s.answer(connection)
		}
	}()
	return nil
}

func (s *StandIn) answer(connection net.Conn) {
	defer connection.Close()
	var asked call
	if _, err := fmt.Fscanln(bufio.NewReader(connection), &asked.name, &asked.card, &asked.a, &asked.b, &asked.c); err != nil {
		return
	}
	answer, err := reply{}, error(mig.NotSupported)
	if cards := *s.cards.Load(); asked.card < len(cards) && cards[asked.card].MIG != nil {
		answer, err = asked.on(cards[asked.card].MIG)
	}
	if after := s.afterCall.Load(); after != nil {
		(*after)(asked.name)
	}
	var result mig.Result
	errors.As(err, &result)
	fmt.Fprintf(connection, "%d\n%s\n%s\n", int(result), answer.text, strings.Trim(fmt.Sprint(answer.numbers), "[]"))
}

// AfterMIGCall sets a function that runs when a call has taken effect, before its caller hears of that.
// The calls that change a card are enable, create, createCompute, destroyCompute and destroy.
func (s *StandIn) AfterMIGCall(do func(name string)) { s.afterCall.Store(&do) }

func (c call) on(card *mig.Card) (reply, error) {
	switch on, pending := card.Mode(); c.name {
	case "mode":
		return numbers(bit(on), bit(pending)), nil
	case "enable":
		return reply{}, card.Enable()
	case "profile":
		p, supported := card.Model().Profiles[c.a]
		if on && c.a >= profileIndices {
			return reply{}, mig.InvalidArgument
		} else if !on || !supported {
			return reply{}, mig.NotSupported
		}
		return reply{"MIG " + p.Name, []int{p.ID, p.ComputeSlices, p.Most, p.SMs, int(p.MemoryMiB)}}, nil
	case "placements":
		for _, p := range card.Model().Profiles {
			if p.ID == c.a {
				return numbers(slices.Concat([]int{p.Size}, p.Starts)...), nil
			}
		}
		return reply{}, mig.InvalidArgument
	case "create":
		id, err := card.CreateInstance(c.a, c.b, c.c)
		return numbers(id), err
	case "createCompute":
		id, err := card.CreateCompute(c.a, c.b)
		return numbers(id), err
	case "destroyCompute":
		return reply{}, card.DestroyCompute(c.a, c.b)
	case "destroy":
		return reply{}, card.DestroyInstance(c.a)
	}
	instances, err := card.Instances()
	if err != nil {
		return reply{}, err
	}
	return c.read(instances, card.Model())
}

// read answers the calls about what a card has been cut into.
func (c call) read(instances []mig.Instance, model mig.Model) (found reply, err error) {
	switch c.name {
	case "instances":
		for _, instance := range instances {
			if instance.Profile.ID == c.a {
				found.numbers = append(found.numbers, instance.ID)
			}
		}
		return found, nil
	case "device": // From the last place to the first, with gaps.
		for _, instance := range instances {
			for i, compute := range instance.Computes {
				if min(instance.Start, 6)+i == 6-c.a {
					return numbers(instance.ID, compute.ID), nil
				}
			}
		}
		return reply{}, mig.NotFound
	case "used":
		var sum int64
		for _, instance := range instances {
			used, _ := instance.Use()
			sum += used
		}
		return numbers(int(sum)), nil
	}
	i := slices.IndexFunc(instances, func(instance mig.Instance) bool { return instance.ID == c.a })
	if i < 0 {
		return reply{}, mig.NotFound
	}
	return c.readOne(instances[i], model)
}

func (c call) readOne(instance mig.Instance, model mig.Model) (found reply, err error) {
	used, busy := instance.Use()
	switch p := instance.Profile; c.name {
	case "instance":
		return numbers(p.ID, instance.Start, p.Size, p.ComputeSlices, p.SMs), nil
	case "busy":
		if !model.Hopper {
			return reply{}, mig.NotSupported
		}
		return numbers(int(100 * busy)), nil
	case "computes":
		for _, compute := range instance.Computes {
			if compute.Slices == c.b {
				found.numbers = append(found.numbers, compute.ID)
			}
		}
		return found, nil
	}
	// What is left is "compute": its UUID, its memory in all and in use, and each process's ID and memory.
	i := slices.IndexFunc(instance.Computes, func(compute mig.Compute) bool { return compute.ID == c.b })
	if i < 0 {
		return reply{}, mig.NotFound
	}
	found = reply{instance.Computes[i].UUID, []int{int(instance.Profile.MemoryMiB << 20), int(used)}}
	for _, process := range instance.Processes {
		if i == 0 {
			found.numbers = append(found.numbers, process.PID, int(process.MemoryBytes))
		}
	}
	return found, nil
}

func bit(set bool) int { return map[bool]int{true: 1}[set] }
