package simulate

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/cli/internal/simulate/trace"
)

// exitAfter is how long an evicted job takes to free its cards.
const exitAfter = 30 * time.Second

// JobOptions are the settings of ReplayJobs.
type JobOptions struct {
	Policy string
	// From and Days choose the jobs by their submission, and when the replay ends. Zero is the first job, and the last.
	From time.Time
	Days int
	// Reclaimable is that of every tenant's queue, and the next two are as in allocator.Config.
	Reclaimable       bool
	ReclaimPatience   time.Duration
	FairShareHalfLife time.Duration
	// RackNodes is the size of a rack, or 0 for none. Topology is one of Topologies, and is what each gang asks of racks.
	RackNodes int
	Topology  string
	Moves     MoveOptions
}

// Topologies lists what a gang can ask of racks. One that is larger than a rack only prefers them.
func Topologies() []string { return []string{"none", "preferred", "required"} }

// A job is one of the list, with how it has fared.
type job struct {
	trace.Job
	number int
	tenant *tenant
	// pods are those of the present attempt.
	pods      []string
	evictions int
	// started is zero while it waits, and evicted is set while it leaves.
	started time.Time
	evicted bool
	// racks holds those of its last start.
	racks map[string]bool
	// freesAt is when it leaves its cards.
	freesAt time.Time
	// done is the work that it has kept through moves.
	done time.Duration
}

type jobReplay struct {
	*cluster
	options JobOptions
	// podCards is the size of a gang's pods, and cards the cluster's.
	podCards, cards int
	jobs            []*job
	tenants         map[string]*tenant
	// running is sorted by freesAt.
	running []*job
	// shortfall is in card-seconds.
	shortfall float64
	moves     int
}

// ReplayJobs submits each job at its time, and runs it for its duration. Each tenant is a queue of weight 1. A job that is larger
// than a node is a gang, and one that is evicted is submitted again and starts from nothing.
func ReplayJobs(ctx context.Context, nodes []trace.Node, list []trace.Job, options JobOptions, progress Progress) (*JobReport, error) {
	list, start, end := options.choose(list)
	if !end.After(start) || len(list) == 0 {
		return nil, errors.New("there is nothing to replay: no job that asks for a card was submitted in the period, or the period is empty")
	}
	c, err := newRackedCluster(nodes, allocator.Config{
		Moves: options.Moves.MoveConfig, Policy: options.Policy, ReclaimPatience: options.ReclaimPatience, FairShareHalfLife: options.FairShareHalfLife,
	}, options.RackNodes)
	if err != nil {
		return nil, err
	}
	r := &jobReplay{cluster: c, options: options, tenants: map[string]*tenant{}}
	for _, node := range nodes {
		r.podCards, r.cards = max(r.podCards, node.Cards), r.cards+node.Cards
	}
	if r.cards == 0 {
		return nil, errors.New("no node has a card")
	}
	for i, each := range list {
		if r.tenants[each.Tenant] == nil {
			r.tenants[each.Tenant] = &tenant{}
			r.SetQueue(allocator.Queue{Name: each.Tenant, Reclaimable: options.Reclaimable})
		}
		r.jobs = append(r.jobs, &job{Job: each, number: i, tenant: r.tenants[each.Tenant]})
	}
	r.now = start
	for toCome := r.jobs; r.now.Before(end); {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for len(r.running) > 0 && !r.running[0].freesAt.After(r.now) {
			r.leave(r.running[0])
		}
		for ; len(toCome) > 0 && !toCome[0].Submitted.After(r.now); toCome = toCome[1:] {
			toCome[0].tenant.wanted += toCome[0].Cards
			r.submitJob(toCome[0])
			progress(1, len(r.jobs))
		}
		next := []time.Time{end}
		if deadline := r.decide(); !deadline.IsZero() {
			next = append(next, deadline.Add(time.Second-1).Truncate(time.Second))
		}
		if len(toCome) > 0 {
			next = append(next, toCome[0].Submitted)
		}
		if len(r.running) > 0 {
			next = append(next, r.running[0].freesAt)
		}
		r.advanceTo(slices.MinFunc(next, time.Time.Compare))
	}
	return r.report(end.Sub(start)), nil
}

func (o JobOptions) choose(list []trace.Job) (chosen []trace.Job, start, end time.Time) {
	list = slices.DeleteFunc(slices.Clone(list), func(j trace.Job) bool { return j.Submitted.Before(o.From) })
	if start = o.From; len(list) == 0 {
		return nil, start, start
	}
	if start.IsZero() {
		start = list[0].Submitted
	}
	if end = list[len(list)-1].Submitted.Add(time.Second); o.Days > 0 {
		end = start.AddDate(0, 0, o.Days)
	}
	return slices.DeleteFunc(list, func(j trace.Job) bool { return !j.Submitted.Before(end) }), start, end
}

func (r *jobReplay) submitJob(j *job) {
	name := fmt.Sprintf("%d.%d", j.number, j.evictions)
	spec := allocator.Pod{Created: r.now, Sequence: uint64(j.number), Queue: j.Tenant, Priority: j.Priority, Eviction: allocator.MayReclaim, Object: j}
	if j.Priority > 0 {
		spec.Eviction = allocator.MayPreempt
	}
	if j.Cards > r.podCards {
		spec.Group, spec.MinMember = name, (j.Cards+r.podCards-1)/r.podCards
		if r.options.Topology == "required" && spec.MinMember <= r.options.RackNodes {
			spec.Topology.Required = rackLabel
		} else if r.options.Topology == "required" || r.options.Topology == "preferred" {
			spec.Topology.Preferred = rackLabel
		}
	}
	r.markMovable(j, &spec)
	j.pods, j.started, j.evicted = nil, time.Time{}, false
	for left := j.Cards; left > 0; left -= r.podCards {
		spec.ID = name + "." + strconv.Itoa(left)
		spec.Name, spec.Asks = spec.ID, []allocator.Ask{{Container: "main", Cards: min(left, r.podCards), MemoryMiB: trace.MilliPerCard}}
		j.pods = append(j.pods, spec.ID)
		r.SetPod(spec)
	}
}

// decide carries out the allocator's decisions, and returns when it next wants to be asked.
func (r *jobReplay) decide() time.Time {
	for {
		decisions := r.Schedule(math.MaxInt)
		for _, placement := range decisions.Placements {
			j := placement.Pod.Object.(*job)
			if j.started.IsZero() {
				j.started, j.tenant.held, j.racks = r.now, j.tenant.held+j.Cards, map[string]bool{}
				r.setFreesAt(j, r.now.Add(j.Duration-j.done))
			}
			j.racks[r.racks[placement.Node]] = true
		}
		for _, eviction := range decisions.Evictions {
			if j := eviction.Pod.Object.(*job); !j.evicted {
				j.evicted, j.evictions = true, j.evictions+1
				r.noteMove(j, eviction.Cause)
				r.setFreesAt(j, r.now.Add(exitAfter))
			}
		}
		if !decisions.More {
			return decisions.NextDeadline
		}
	}
}

func (r *jobReplay) setFreesAt(j *job, at time.Time) {
	j.freesAt, r.running = at, slices.DeleteFunc(r.running, func(other *job) bool { return other == j })
	i, _ := slices.BinarySearchFunc(r.running, at, func(other *job, at time.Time) int { return other.freesAt.Compare(at) })
	r.running = slices.Insert(r.running, i, j)
}

// leave frees the cards of the first running job.
func (r *jobReplay) leave(j *job) {
	r.running, j.tenant.held = r.running[1:], j.tenant.held-j.Cards
	for _, id := range j.pods {
		r.RemovePod(id)
	}
	if j.evicted {
		j.tenant.lost += float64(j.Cards) * r.now.Sub(j.started).Seconds()
		r.submitJob(j)
	} else {
		j.tenant.wanted -= j.Cards
	}
}
