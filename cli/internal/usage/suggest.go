package usage

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/internal/bill"
)

const (
	// headroomPercent is how large a suggestion is against its peak.
	headroomPercent = 120
	// Suggestions are whole steps, and at least one. A process needs about one step of memory for its CUDA context alone.
	memoryStepMiB, coresStep = 512, 5
	wholeCard                = 100
)

// A Verdict says why a suggestion is what it is.
type Verdict string

// The verdicts.
const (
	AskLess       Verdict = "ask for less"
	AskMore       Verdict = "ask for more"
	Fits          Verdict = "fits"
	Refused       Verdict = "was refused memory"
	LittleHistory Verdict = "too little history"
)

// Suggestions are what each workload should ask for.
type Suggestions struct {
	Coverage
	// Workloads has first those that would free the most.
	Workloads  []Suggestion `json:"workloads"`
	CardsFreed float64      `json:"cardsFreed"`
}

// A Suggestion is for one size of share, of one container of a workload.
type Suggestion struct {
	Namespace string `json:"namespace"`
	Workload  string `json:"workload"`
	Container string `json:"container"`
	// Shares is how many ran at the end of the period: its pods, times the cards of each.
	Shares         int64   `json:"shares"`
	HistorySeconds int64   `json:"historySeconds"`
	Asked          Size    `json:"asked"`
	Peak           Peak    `json:"peak"`
	Suggested      Size    `json:"suggested"`
	CardsFreed     float64 `json:"cardsFreed"`
	Verdict        Verdict `json:"verdict"`
}

// A Size is that of a share.
type Size struct {
	MemoryMiB int64 `json:"memoryMiB"`
	Cores     int64 `json:"cores"`
}

// A Peak is the most that was used of one card. Cores is nil if the driver does not measure them.
type Peak struct {
	MemoryMiB int64  `json:"memoryMiB"`
	Cores     *int64 `json:"cores,omitempty"`
}

type container struct{ namespace, workload, name string }

// An observation is all that was seen of a container's shares of one size, on cards of one size.
type observation struct {
	asked   Size
	cardMiB int64
	// cores is NaN if they were not measured.
	memoryBytes, cores float64
	refused            bool
	history            time.Duration
	shares             int64
	// profiles are the only sizes that a card in MIG mode has.
	profiles []Size
}

// suggestFor has one suggestion for each size that the container runs with, or, if it has ended, that it ran with.
// They share a peak, since one template may have made them all, on cards of several models.
func suggestFor(c container, seen []*observation, minHistory time.Duration) (suggestions []Suggestion) {
	bySize, running := map[Size][]*observation{}, map[Size]bool{}
	for _, o := range seen {
		bySize[o.asked] = append(bySize[o.asked], o)
		if o.shares > 0 {
			running[o.asked] = true
		}
	}
	if len(running) > 0 {
		seen = slices.DeleteFunc(slices.Clone(seen), func(o *observation) bool { return !running[o.asked] })
	}
	peak := peakOf(seen)
	refused := slices.ContainsFunc(seen, func(o *observation) bool { return o.refused })
	for asked, own := range bySize {
		if len(running) > 0 && !running[asked] {
			continue
		}
		s := Suggestion{Namespace: c.namespace, Workload: c.workload, Container: c.name, Asked: asked, Peak: peak, Suggested: asked}
		var history time.Duration
		var largestCardMiB int64
		for _, o := range own {
			s.Shares, history, largestCardMiB = s.Shares+o.shares, max(history, o.history), max(largestCardMiB, o.cardMiB)
		}
		s.HistorySeconds = int64(history.Seconds())
		switch {
		case peakOf(own).MemoryMiB > asked.MemoryMiB && asked.MemoryMiB < largestCardMiB:
			s.Suggested.MemoryMiB, s.Verdict = min(withHeadroom(peak.MemoryMiB, memoryStepMiB), largestCardMiB), AskMore
		case refused:
			s.Verdict = Refused
		case history < minHistory:
			s.Verdict = LittleHistory
		default:
			if s.Suggested, s.Verdict = lowered(asked, peak, own[0].profiles), AskLess; s.Suggested == asked {
				s.Verdict = Fits
			}
		}
		for _, o := range own {
			s.CardsFreed = rounded(s.CardsFreed + float64(o.shares)*(asked.cards(o.cardMiB)-s.Suggested.cards(o.cardMiB)))
		}
		suggestions = append(suggestions, s)
	}
	return suggestions
}

func peakOf(seen []*observation) Peak {
	var memoryBytes, cores float64
	for _, o := range seen {
		memoryBytes, cores = max(memoryBytes, o.memoryBytes), max(cores, o.cores) // One NaN makes it NaN.
	}
	peak := Peak{MemoryMiB: int64(math.Ceil(memoryBytes / api.MiB))}
	if !math.IsNaN(cores) {
		peak.Cores = new(int64(math.Round(cores * wholeCard)))
	}
	return peak
}

func lowered(asked Size, peak Peak, profiles []Size) Size {
	size := Size{min(asked.MemoryMiB, withHeadroom(peak.MemoryMiB, memoryStepMiB)), asked.Cores}
	if peak.Cores != nil {
		size.Cores = min(asked.Cores, withHeadroom(*peak.Cores, coresStep))
	}
	if len(profiles) > 0 {
		size = smallestCovering(size, asked, profiles)
	}
	// With all of the cores it has the card alone, so nobody could use the memory that it gave up.
	if size.Cores == wholeCard {
		return asked
	}
	return size
}

func smallestCovering(need, smallest Size, profiles []Size) Size {
	for _, profile := range profiles {
		if profile.covers(need) && smallest.covers(profile) {
			smallest = profile
		}
	}
	return smallest
}

func (s Size) covers(other Size) bool {
	return s.MemoryMiB >= other.MemoryMiB && s.Cores >= other.Cores
}

func withHeadroom(peak, step int64) int64 {
	return max(1, (peak*headroomPercent+100*step-1)/(100*step)) * step
}

func (s Size) cards(cardMiB int64) float64 {
	return bill.Cards(float64(s.MemoryMiB), cardMiB, float64(s.Cores)/wholeCard)
}

func mostFreedFirst(a, b Suggestion) int {
	return cmp.Or(cmp.Compare(b.CardsFreed, a.CardsFreed), cmp.Compare(min(b.Shares, 1), min(a.Shares, 1)),
		cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Workload, b.Workload), cmp.Compare(a.Container, b.Container),
		cmp.Compare(a.Asked.MemoryMiB, b.Asked.MemoryMiB), cmp.Compare(a.Asked.Cores, b.Asked.Cores))
}
