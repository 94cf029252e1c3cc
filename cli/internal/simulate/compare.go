package simulate

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/kerf-sh/kerf/cli/internal/simulate/trace"
)

// The limits of an Experiment.
const (
	MaxSeeds         = 100
	MaxDemandPercent = 500
)

// An Experiment is that of Weng et al., "Beware of Fragmentation" (USENIX ATC '23): for each seed a list is
// shuffled, inflated to the given demand, and offered under each policy.
type Experiment struct {
	Nodes         []trace.Node
	Lists         []List
	Policies      []string
	DemandPercent int
	FirstSeed     uint64
	Seeds         int
}

// A List is a named list of pods.
type List struct {
	Name string
	Pods []trace.Pod
}

// A Comparison is the result of an Experiment.
type Comparison struct {
	DemandPercent int    `json:"demandPercent"`
	FirstSeed     uint64 `json:"firstSeed"`
	Seeds         int    `json:"seeds"`
	// Results are in order of list, and then of policy.
	Results []Result `json:"results"`
}

// A Result is one policy's on one list. Its figures are percentages of GPU capacity, and means over the seeds.
type Result struct {
	List      string  `json:"list"`
	Policy    string  `json:"policy"`
	Allocated float64 `json:"allocated"`
	Deviation float64 `json:"standardDeviation"`
	// Repacked bounds any packing that keeps the pods that the policy placed, and Bound any packing at all.
	Repacked float64 `json:"repackedBound"`
	Bound    float64 `json:"upperBound"`
	// Curve holds what is allocated when demand reaches 0%, 1% and so on.
	Curve []float64 `json:"curve"`
}

// Run uses every CPU, and gives the same result however many there are.
func (e Experiment) Run(ctx context.Context, progress Progress) (*Comparison, error) {
	if err := e.check(); err != nil {
		return nil, err
	}
	runs := make([]Result, len(e.Lists)*len(e.Policies)*e.Seeds)
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i := range runs {
		list, policy, seed := e.Lists[i/e.Seeds/len(e.Policies)], e.Policies[i/e.Seeds%len(e.Policies)], e.FirstSeed+uint64(i%e.Seeds)
		workers.Go(func() (err error) {
			if runs[i], err = e.runOnce(ctx, list, policy, seed); err == nil {
				progress(1, len(runs))
			}
			return err
		})
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	comparison := &Comparison{DemandPercent: e.DemandPercent, FirstSeed: e.FirstSeed, Seeds: e.Seeds}
	for ; len(runs) > 0; runs = runs[e.Seeds:] {
		comparison.Results = append(comparison.Results, average(runs[:e.Seeds]))
	}
	return comparison, nil
}

func (e Experiment) check() error {
	switch {
	case e.Seeds < 1 || e.Seeds > MaxSeeds:
		return fmt.Errorf("the number of seeds is %d: give 1 to %d", e.Seeds, MaxSeeds)
	case e.DemandPercent < 1 || e.DemandPercent > MaxDemandPercent:
		return fmt.Errorf("the demand is %d%%: give 1 to %d", e.DemandPercent, MaxDemandPercent)
	case len(e.Lists) == 0 || len(e.Policies) == 0:
		return errors.New("there is nothing to compare: give a pod list and a policy")
	case trace.Capacity(e.Nodes) == 0:
		return errors.New("no node has a GPU")
	}
	return nil
}

func (e Experiment) runOnce(ctx context.Context, list List, policy string, seed uint64) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	capacity := trace.Capacity(e.Nodes)
	pods, err := Inflate(list.Pods, capacity*int64(e.DemandPercent)/100, seed)
	if err != nil {
		return Result{}, fmt.Errorf("%s: %w", list.Name, err)
	}
	places, err := Offer(ctx, e.Nodes, pods, policy, func(int, int) {})
	if err != nil {
		return Result{}, err
	}
	bound := func(keep func(int) bool) float64 {
		if mig := migOf(e.Nodes); mig != nil {
			return 100 * instanceBound(pods, capacity/trace.MilliPerCard, mig, keep) / float64(capacity)
		}
		return 100 * upperBound(pods, capacity/trace.MilliPerCard, keep) / float64(capacity)
	}
	points := curve(pods, places, capacity, e.DemandPercent)
	result := Result{List: list.Name, Policy: policy, Allocated: points[e.DemandPercent], Curve: points, Bound: bound(func(int) bool { return false })}
	result.Repacked = min(result.Bound, bound(func(i int) bool { return places[i].Node != "" }))
	return result, nil
}

func average(runs []Result) Result {
	mean, n := Result{List: runs[0].List, Policy: runs[0].Policy, Curve: make([]float64, len(runs[0].Curve))}, float64(len(runs))
	for _, run := range runs {
		mean.Allocated += run.Allocated / n
		mean.Repacked += run.Repacked / n
		mean.Bound += run.Bound / n
		for i, point := range run.Curve {
			mean.Curve[i] += point / n
		}
	}
	for _, run := range runs {
		off := run.Allocated - mean.Allocated
		mean.Deviation += off * off / max(n-1, 1)
	}
	mean.Deviation = math.Sqrt(mean.Deviation)
	return mean
}
