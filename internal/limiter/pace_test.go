package limiter

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/kerf-sh/kerf/api"
)

// A modelled container has work on the card for the part of the time that it wants and its pace allows.
type modelled struct {
	cores  int64
	strict bool
	wants  float64
	// gets is what the test expects.
	gets float64
}

// timeSliced divides the card evenly among whoever has work, each at moments of its own.
func timeSliced(occupancy []float64) []float64 {
	parts := make([]float64, len(occupancy))
	for busy := 1; busy < 1<<len(occupancy); busy++ {
		chance, count := 1.0, 0.0
		for i, o := range occupancy {
			if busy>>i&1 == 1 {
				chance, count = chance*o, count+1
			} else {
				chance *= 1 - o
			}
		}
		for i := range occupancy {
			parts[i] += float64(busy>>i&1) * chance / count
		}
	}
	return parts
}

// settle returns each container's mean part of the card in the second half of a minute.
// NVML reports whole percentages, once in `period` steps and one step late.
func settle(containers []modelled, period int) []float64 {
	const steps = int(time.Minute / Interval)
	shares := make([]*steeredShare, len(containers))
	for i, c := range containers {
		shares[i] = &steeredShare{Share: api.Share{Cores: c.cores}, strict: c.strict, pacer: pacer{published: 1}}
	}
	means, sums, late := make([]float64, len(shares)), make([]float64, len(shares)), make([]float64, len(shares))
	for step := range steps {
		occupancy := make([]float64, len(shares))
		for i, share := range shares {
			occupancy[i] = min(containers[i].wants, share.published)
		}
		sample := CardSample{Containers: map[Container]Sample{}}
		for i, part := range timeSliced(occupancy) {
			shares[i].sample, late[i] = Sample{Utilization: late[i]}, 0
			sample.Containers[Container{Name: fmt.Sprint(i)}] = shares[i].sample
			if sums[i] += part; step%period == period-1 {
				late[i], sums[i] = math.Round(100*sums[i]/float64(period))/100, 0
			}
			if step >= steps/2 {
				means[i] += part / float64(steps/2)
			}
		}
		setPaces(sample, shares, Interval)
	}
	return means
}

func TestContainersSettleOnTheirPartOfTheCard(t *testing.T) {
	for name, containers := range map[string][]modelled{
		"alone it bursts":               {{30, false, 1, 1}, {70, false, 0, 0}},
		"30 against 70":                 {{30, false, 1, 0.3}, {70, false, 1, 0.7}},
		"5 against 95":                  {{5, false, 1, 0.05}, {95, false, 1, 0.95}},
		"spare cores go by weight":      {{10, false, 1, 0.25}, {30, false, 1, 0.75}},
		"overcommit goes by weight":     {{90, false, 1, 0.6}, {60, false, 1, 0.4}},
		"no cores take what is spare":   {{60, false, 1, 0.6}, {0, false, 1, 0.2}, {0, false, 1, 0.2}},
		"no cores at all share evenly":  {{0, false, 1, 0.5}, {0, false, 1, 0.5}},
		"strict alone":                  {{25, true, 1, 0.25}},
		"strict beside a busy one":      {{25, true, 1, 0.25}, {25, false, 1, 0.75}},
		"two strict leave the rest":     {{25, true, 1, 0.25}, {40, true, 1, 0.4}},
		"a light user leaves most over": {{20, false, 1, 0.88}, {80, false, 0.1, 0.06}},
		"a large one among many small": {
			{60, false, 1, 0.6}, {10, false, 1, 0.1}, {10, false, 1, 0.1}, {10, false, 1, 0.1}, {5, false, 1, 0.05}, {5, false, 1, 0.05},
		},
	} {
		for _, period := range []int{1, 4} {
			for i, part := range settle(containers, period) {
				assert.InDelta(t, containers[i].gets, part, 0.03, "%s: container %d, sampled every %d steps", name, i, period)
			}
		}
	}
}

func TestAnIdleStrictContainerSavesUpNoBurst(t *testing.T) {
	share := &steeredShare{Share: api.Share{Cores: 25}, strict: true, sample: Sample{Utilization: 0.01}}
	for range 100 {
		setPaces(CardSample{Containers: map[Container]Sample{{Name: "a"}: share.sample}}, []*steeredShare{share}, Interval)
		assert.InDelta(t, 0.25, share.published, 1e-9)
	}
}

func TestWithoutUtilisationContainersThatMeetKeepToTheirCores(t *testing.T) {
	a, b := &steeredShare{Share: api.Share{Cores: 30}, present: true}, &steeredShare{}
	setPaces(CardSample{NoUtilization: true}, []*steeredShare{a, b}, Interval)
	assert.InDelta(t, 1, a.published, 1e-9)

	b.present = true
	setPaces(CardSample{NoUtilization: true}, []*steeredShare{a, b}, Interval)
	assert.InDeltaSlice(t, []float64{0.3, 0.7}, []float64{a.published, b.published}, 1e-9)
}
