package allocator_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/allocator"
)

const gib = 1024

// A world plays the cluster: it binds what is placed, terminates what is evicted, and owns the clock.
type world struct {
	*allocator.Allocator
	t        require.TestingT
	now      time.Time
	deadline time.Time
	pods     map[string]allocator.Pod
	waits    map[string]allocator.Wait
	// notices holds all that each pod has been told of its unused cards.
	notices map[string][]allocator.IdleNotice
	// bound and evicted list pods in the order that it happened to them.
	bound, evicted []string
	made           int
	// onEviction, when set, sees each batch before it is carried out.
	onEviction func([]allocator.Eviction)
	// onPlacement, when set, sees each placement before it is bound.
	onPlacement func(allocator.Placement)
	// aroundRound makes each call of Schedule, of which settle makes at most maxRounds.
	aroundRound func(call func())
	maxRounds   int
}

func newWorld(t require.TestingT, config allocator.Config, nodes ...allocator.Node) *world {
	w := &world{t: t, now: time.Unix(1e9, 0), pods: map[string]allocator.Pod{}, waits: map[string]allocator.Wait{}, notices: map[string][]allocator.IdleNotice{}}
	config.Now, config.Policy = func() time.Time { return w.now }, cmp.Or(config.Policy, "best-fit")
	w.aroundRound, w.maxRounds = func(call func()) { call() }, 50
	var err error
	w.Allocator, err = allocator.New(config)
	require.NoError(t, err)
	for _, n := range nodes {
		w.SetNode(n)
	}
	return w
}

// node has ample CPU and memory, and cards of the given sizes in GiB.
func node(name string, cards ...int64) allocator.Node {
	n := allocator.Node{Name: name, Allocatable: allocator.Host{MilliCPU: 1000_000, MemoryBytes: 1 << 45, Pods: 1000}}
	for i, size := range cards {
		n.Cards = append(n.Cards, allocator.Card{
			UUID: fmt.Sprintf("%s/%d", name, i), Index: i, Model: "NVIDIA A100", MemoryMiB: size * gib, Cores: 100, Slots: 100, Healthy: true,
		})
	}
	return n
}

func cards(n int, size int64) []int64 { return slices.Repeat([]int64{size}, n) }

type option func(*allocator.Pod)

func memory(size int64) option {
	return func(p *allocator.Pod) { p.Asks = []allocator.Ask{{Container: "main", Cards: 1, MemoryMiB: size * gib}} }
}

func containers(sizesMiB ...int64) option {
	return func(p *allocator.Pod) {
		for i, size := range sizesMiB {
			p.Asks = append(p.Asks, allocator.Ask{Container: fmt.Sprint("c", i), Cards: 1, MemoryMiB: size})
		}
	}
}

func percent(n int64) option {
	return func(p *allocator.Pod) { p.Asks = []allocator.Ask{{Container: "main", Cards: 1, MemoryPercent: n}} }
}

func host(cpus, memoryGiB int64) option {
	return func(p *allocator.Pod) { p.Host.MilliCPU, p.Host.MemoryBytes = cpus*1000, memoryGiB<<30 }
}

func times(n int) option        { return func(p *allocator.Pod) { p.Asks[0].Cards = n } }
func cores(n int64) option      { return func(p *allocator.Pod) { p.Asks[0].Cores = n } }
func policy(name string) option { return func(p *allocator.Pod) { p.Policy = name } }
func in(group string) option    { return func(p *allocator.Pod) { p.Group = group } }
func as(role string) option     { return func(p *allocator.Pod) { p.Role = role } }
func queue(name string) option {
	return func(p *allocator.Pod) { p.Queue, p.ImplicitQueue = name, false }
}
func only(uuids ...string) option { return func(p *allocator.Pod) { p.Selector.UUIDs = uuids } }

func namespace(name string) option {
	return func(p *allocator.Pod) { p.Namespace, p.Queue = name, "namespace:"+name }
}

func gang(name string, members int) option {
	return func(p *allocator.Pod) { p.Group, p.MinMember = name, members }
}

func priority(value int32) option {
	return func(p *allocator.Pod) { p.Priority, p.Eviction = value, allocator.MayPreempt }
}

// on binds the pod to one card, named as by node.
func on(card string) option {
	return func(p *allocator.Pod) {
		p.Node, _, _ = strings.Cut(card, "/")
		p.Shares = []allocator.Share{{Container: "main", UUID: card, MemoryMiB: p.Asks[0].MemoryMiB, Cores: p.Asks[0].Cores}}
	}
}

// create makes a pod that is younger than all before it. Nothing is decided until settle.
func (w *world) create(name string, options ...option) {
	w.made++
	p := allocator.Pod{
		ID: name, Name: name, Namespace: "default", Created: w.now.Add(time.Duration(w.made) - time.Millisecond),
		Queue: "namespace:default", ImplicitQueue: true, Eviction: allocator.MayReclaim,
	}
	p.Host.Pods = 1
	for _, apply := range options {
		apply(&p)
	}
	w.set(p)
}

// createMany makes pods named prefix-0, prefix-1 and so on.
func (w *world) createMany(prefix string, n int, options ...option) {
	for i := range n {
		w.create(fmt.Sprintf("%s-%d", prefix, i), options...)
	}
}

func (w *world) set(p allocator.Pod) {
	w.pods[p.ID] = p
	w.SetPod(p)
}

func (w *world) remove(names ...string) {
	for _, name := range names {
		delete(w.pods, name)
		w.RemovePod(name)
	}
}

// settle carries out decisions until there are no more. Evicted pods stay, terminating, until reap.
func (w *world) settle() {
	for range w.maxRounds {
		var d allocator.Decisions
		w.aroundRound(func() { d = w.Schedule(64) })
		w.deadline = d.NextDeadline
		w.hear(d.IdleNotices)
		for _, wait := range d.Waits {
			w.waits[wait.Pod.ID] = wait
		}
		for _, placement := range d.Placements {
			if w.onPlacement != nil {
				w.onPlacement(placement)
			}
			p := w.pods[placement.Pod.ID]
			require.Empty(w.t, p.Node, "%s was placed twice", p.ID)
			p.Node, p.Shares, p.Queue, p.Started = placement.Node, placement.Shares, placement.Queue, w.now
			p.ImplicitQueue = strings.HasPrefix(p.Queue, "namespace:")
			w.bound = append(w.bound, p.ID)
			w.set(p)
		}
		if w.onEviction != nil && len(d.Evictions) > 0 {
			w.onEviction(d.Evictions)
		}
		for _, eviction := range d.Evictions {
			p := w.pods[eviction.Pod.ID]
			p.Terminating = true
			w.evicted = append(w.evicted, p.ID)
			w.set(p)
		}
		if !d.More && len(d.Placements)+len(d.Evictions) == 0 {
			require.True(w.t, w.deadline.IsZero() || w.deadline.After(w.now), "the next deadline has passed already")
			return
		}
	}
	require.Fail(w.t, "the allocator never came to rest")
}

// pass moves the clock on, stopping at each deadline as the scheduler would.
func (w *world) pass(d time.Duration) {
	end := w.now.Add(d)
	for w.settle(); !w.deadline.IsZero() && !w.deadline.After(end); w.settle() {
		w.now = w.deadline
	}
	w.now = end
}

// reap lets the terminating pods go, and returns them.
func (w *world) reap() []allocator.Pod {
	var gone []allocator.Pod
	for _, name := range w.names(func(p allocator.Pod) bool { return p.Terminating }) {
		gone = append(gone, w.pods[name])
		w.remove(name)
	}
	w.settle()
	return gone
}

func (w *world) names(matches func(allocator.Pod) bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(w.pods)), func(name string) bool { return !matches(w.pods[name]) })
}

// running returns the bound pods, not terminating, whose names start with the prefix.
func (w *world) running(prefix string) []string {
	return w.names(func(p allocator.Pod) bool {
		return strings.HasPrefix(p.Name, prefix) && p.Node != "" && !p.Terminating && !p.Succeeded
	})
}

func (w *world) requireWait(name string, reason allocator.Reason, message string) {
	require.Empty(w.t, w.pods[name].Node, "%s should be waiting", name)
	require.Equal(w.t, reason, w.waits[name].Reason, w.waits[name].Message)
	require.Contains(w.t, w.waits[name].Message, message)
}
