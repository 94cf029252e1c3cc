package limiter

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// A pace is the part of the time for which a container may have work on the card. It is not the part that
// the container gets, since the driver slices time between all who have work: beside one busy neighbour,
// a pace of 0.6 yields 0.3. So the pace is corrected, step by step, against measured utilisation.
const (
	// gain is the correction of the pace for each second of error.
	gain = 1.5
	// recall is how slowly a container's use is forgotten. It bridges the gaps between long kernels.
	recall = time.Second
	// samplePeriod is the longest that NVML may take over one sample. Until then, no figures are no news.
	samplePeriod = time.Second
	// headroom turns use into demand: a container that is being crowded out wants more than it shows.
	headroom = 2
	// idle is the use below which a container is not contending.
	idle = 0.005
	// nearlyFull is a pace that is not worth its cost in each launch.
	nearlyFull = 0.97
	// slowest keeps every container moving.
	slowest = 0.01
)

type pacer struct {
	// used is the latest utilisation, and recent its fading peak.
	used, recent float64
	// unheard is the time since NVML last reported any use of the card.
	unheard time.Duration
	// pace is 0 while the share is not being held back.
	pace      float64
	published float64
}

func setPaces(card CardSample, shares []*steeredShare, elapsed time.Duration) {
	if card.NoUtilization {
		for _, share := range shares {
			share.pacer = pacer{published: blindPace(share, shares)}
		}
		return
	}
	var total, steered float64
	for _, sample := range card.Containers {
		total += ratio(sample.Utilization)
	}
	for _, share := range shares {
		if share.unheard += elapsed; total > 0 || share.unheard > samplePeriod {
			share.observe(ratio(share.sample.Utilization)/max(total, 1), elapsed)
		}
		steered += share.used
	}
	unsteered := max(0, min(total, 1)-steered)
	for _, share := range shares {
		var measured time.Duration
		if total > 0 {
			measured, share.unheard = share.unheard, 0
		}
		share.correct(contenders(share, shares), unsteered, measured)
	}
}

func (p *pacer) observe(used float64, elapsed time.Duration) {
	p.used = used
	p.recent = max(used, p.recent*math.Exp(-elapsed.Seconds()/recall.Seconds()))
	if p.recent < idle {
		p.recent = 0
	}
}

func ratio(utilization float64) float64 {
	if math.IsNaN(utilization) {
		return 0
	}
	return min(max(utilization, 0), 1)
}

// contenders lists the share itself, then the others that are in use.
func contenders(share *steeredShare, shares []*steeredShare) []*steeredShare {
	found := []*steeredShare{share}
	for _, other := range shares {
		if other != share && other.recent > 0 {
			found = append(found, other)
		}
	}
	return found
}

func (s *steeredShare) correct(contenders []*steeredShare, unsteered float64, measured time.Duration) {
	due := max(entitlement(contenders), slowest)
	if !s.strict && s.demand() < due {
		s.pace, s.published = 0, 1
		return
	}
	if s.pace == 0 {
		s.pace = due * float64(len(contenders))
	} else {
		s.pace += min(gain*measured.Seconds(), 0.5) * (due - s.used)
	}
	// Work waits on the card no longer than others use it, so a higher pace could only be a burst.
	crowding := unsteered
	for _, other := range contenders[1:] {
		crowding += other.recent
	}
	s.pace = min(max(s.pace, due), due+crowding, 1)
	s.published = s.pace
	if s.pace >= nearlyFull && !s.strict {
		s.published = 1
	}
}

func (s *steeredShare) ceiling() float64 {
	if s.strict {
		return float64(s.Cores) / 100
	}
	return 1
}

func (s *steeredShare) demand() float64 { return min(headroom*s.recent, s.ceiling()) }

// entitlement is the time that the first contender would get if it wanted all it may have.
// The card is divided by weight, and what one does not want goes to the rest.
func entitlement(contenders []*steeredShare) float64 {
	type bid struct{ demand, weight float64 }
	var bids []bid
	own := weight(contenders[0], contenders)
	weights := own
	for _, other := range contenders[1:] {
		bids = append(bids, bid{other.demand(), weight(other, contenders)})
		weights += bids[len(bids)-1].weight
	}
	slices.SortFunc(bids, func(a, b bid) int { return cmp.Compare(a.demand/a.weight, b.demand/b.weight) })
	left := 1.0
	for _, b := range bids {
		left -= min(b.demand, left*b.weight/weights)
		weights -= b.weight
	}
	return min(left, contenders[0].ceiling())
}

// weight is a share's cores. Those with none divide the cores that no contender holds.
func weight(share *steeredShare, contenders []*steeredShare) float64 {
	if share.Cores > 0 {
		return float64(share.Cores)
	}
	spare, takers := 100.0, 0.0
	for _, other := range contenders {
		spare -= float64(other.Cores)
		if other.Cores == 0 {
			takers++
		}
	}
	return max(spare/takers, 1)
}

// blindPace takes any container with a process on the card to be busy.
func blindPace(share *steeredShare, shares []*steeredShare) float64 {
	present := []*steeredShare{share}
	for _, other := range shares {
		if other != share && other.present {
			present = append(present, other)
		}
	}
	if len(present) == 1 {
		return share.ceiling()
	}
	return weight(share, present) / 100
}
