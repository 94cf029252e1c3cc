package autoscale

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/api"
)

// The simulated autoscaler acts once a minute. It has Cluster Autoscaler's default for how long a node must be unneeded.
const (
	bootMinutes     = 3
	unneededMinutes = 10
	cardGiB         = 40
	cardsPerNode    = 4
)

// An arrival is some pods of one size. Several are a gang.
type arrival struct {
	pods, gib, minutes int
	// restarts marks a service, which an autoscaler may evict.
	restarts bool
}

// mixedDay returns the arrivals of each minute. They are five times as frequent at 14:00 as at 02:00.
func mixedDay(seed uint64) (day [24 * 60][]arrival) {
	random := rand.New(rand.NewPCG(seed, 0))
	pick := func(values ...int) int { return values[random.IntN(len(values))] }
	for minute := range day {
		busy := 1 + 2*math.Cos(2*math.Pi*(float64(minute)/60-14)/24)/3
		for _, kind := range []struct {
			perHour float64
			arrival
		}{
			{12, arrival{1, pick(2, 4, 8), 60 + random.IntN(300), false}},
			{16, arrival{1, pick(6, 10, 16, 24), 30 + random.IntN(180), true}},
			{4, arrival{1, cardGiB, 20 + random.IntN(120), false}},
			{0.5, arrival{pick(4, 8), cardGiB, 60 + random.IntN(120), false}},
		} {
			if random.Float64() < busy*kind.perHour/60 {
				day[minute] = append(day[minute], kind.arrival)
			}
		}
	}
	return day
}

// A day is a world with an autoscaler that heeds the stand-ins and the marks.
type day struct {
	*world
	share, consolidate bool

	minute  int
	left    map[string]*arrival
	running map[string]allocator.Pod
	booting []int
	// unneeded counts, by node, the minutes for which it has had no mark.
	unneeded map[string]int

	nodeMinutes, leastMinutes, waitMinutes, evicted, stranded int
}

func (d *day) submit(a arrival) {
	metadata, limits := "", whole
	if a.pods > 1 {
		metadata = fmt.Sprintf(`labels: {kerf.sh/pod-group: g%d}, annotations: {kerf.sh/min-member: "%d"}`, d.made, a.pods)
	}
	if d.share && a.gib < cardGiB {
		limits = gib(a.gib)
	}
	for _, name := range d.add(a.pods, metadata, limits, "") {
		if d.left[name] = new(a); !a.restarts || !d.consolidate {
			d.pods[name].OwnerReferences = nil
			d.live.RemovePod(name)
			d.offer(name, nil)
		}
	}
}

func (d *day) start() {
	for _, pod := range d.schedule() {
		d.running[pod.ID] = pod
	}
}

func (d *day) on(node string) (pods []string) {
	for _, name := range slices.Sorted(maps.Keys(d.running)) {
		if d.running[name].Node == node {
			pods = append(pods, name)
		}
	}
	return pods
}

func (d *day) autoscale() {
	plan := d.plan()
	missing := wanted(plan)["a100"] - len(d.booting)
	for _, name := range slices.Sorted(maps.Keys(d.nodes)) {
		pods := d.on(name)
		if len(pods) == 0 {
			missing--
		}
		if d.unneeded[name]++; plan.Keep[name] != "" {
			d.unneeded[name] = 0
		}
		if d.nodes[name].Annotations[api.AnnotationKeptFor] = plan.Keep[name]; d.unneeded[name] <= unneededMinutes {
			continue
		}
		delete(d.nodes, name)
		d.live.RemoveNode(name)
		for _, pod := range pods {
			delete(d.running, pod)
			d.live.RemovePod(pod)
			d.offer(pod, nil)
		}
		d.start()
		for _, pod := range pods {
			if d.evicted++; d.running[pod].Node == "" {
				d.stranded++
			}
		}
	}
	for range missing {
		d.booting = append(d.booting, d.minute+bootMinutes)
	}
}

// pass counts one minute, and ends the pods whose time is up.
func (d *day) pass() {
	used := 0
	for _, name := range slices.Sorted(maps.Keys(d.running)) {
		used += d.left[name].gib
		if d.left[name].minutes--; d.left[name].minutes == 0 {
			delete(d.running, name)
			delete(d.left, name)
			d.live.RemovePod(name)
		}
	}
	d.nodeMinutes += len(d.nodes) + len(d.booting)
	d.leastMinutes += (used + cardGiB*cardsPerNode - 1) / (cardGiB * cardsPerNode)
	d.waitMinutes += len(d.left) - len(d.running)
	d.minute, d.now = d.minute+1, d.now.Add(time.Minute)
}

// runDay goes on until the last pod has ended and the last node has gone.
func runDay(t testing.TB, arrivals [][]arrival, share, consolidate bool) *day {
	d := &day{
		world: newWorld(t).nodeType("a100", fmt.Sprintf("cards: [{count: %d, model: A100, memoryMiB: %d}]", cardsPerNode, cardGiB<<10)),
		share: share, consolidate: consolidate, left: map[string]*arrival{}, running: map[string]allocator.Pod{}, unneeded: map[string]int{},
	}
	for ; d.minute < len(arrivals) || len(d.left)+len(d.nodes)+len(d.booting) > 0; d.pass() {
		require.Less(t, d.minute, len(arrivals)+12*60, "pods or nodes are left over")
		for ; len(d.booting) > 0 && d.booting[0] == d.minute; d.booting = d.booting[1:] {
			d.node("a100", nil)
		}
		if d.minute < len(arrivals) {
			for _, a := range arrivals[d.minute] {
				d.submit(a)
			}
		}
		d.start()
		d.autoscale()
	}
	return d
}

func TestEveryPodThatIsEvictedInBusyHoursStartsAgainAtOnce(t *testing.T) {
	arrivals := mixedDay(1)
	d := runDay(t, arrivals[13*60:16*60], true, true)
	require.Positive(t, d.evicted)
	require.Zero(t, d.stranded)
}

// BenchmarkADay gives the figures in docs/concepts/autoscaling.md, as means of five days.
func BenchmarkADay(b *testing.B) {
	const days = 5
	for _, c := range []struct {
		name               string
		share, consolidate bool
	}{{"shares", true, true}, {"shares-never-restarted", true, false}, {"whole-cards", false, true}} {
		b.Run(c.name, func(b *testing.B) {
			sums := map[string]float64{}
			for seed := range uint64(days) {
				arrivals := mixedDay(seed)
				d := runDay(b, arrivals[:], c.share, c.consolidate)
				for unit, value := range map[string]float64{
					"node-hours": float64(d.nodeMinutes) / 60, "least-node-hours": float64(d.leastMinutes) / 60, "pods": float64(len(d.pods)),
					"mean-wait-s": float64(d.waitMinutes) * 60 / float64(len(d.pods)), "evicted": float64(d.evicted), "evicted-to-no-room": float64(d.stranded),
				} {
					sums[unit] += value
				}
			}
			for unit, sum := range sums {
				b.ReportMetric(sum/days, unit)
			}
		})
	}
}
