package usage

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/prometheus/common/model"

	"github.com/kerf-sh/kerf/internal/bill"
)

// tolerance is the part of a row that may lack a measurement without a remark, since monitors sample and are scraped at other moments than the scheduler.
const tolerance = 0.01

// A Bill is the card-hours of a period.
type Bill struct {
	Coverage
	By string `json:"by"`
	// Rows has the largest first.
	Rows  []Row `json:"rows"`
	Total Hours `json:"total"`
}

// A Row is one queue, namespace, pod or model, or one value of a label. Its name is empty for the pods that lack the label.
type Row struct {
	Name string `json:"name"`
	Hours
}

// Hours are card-hours.
type Hours struct {
	Granted float64 `json:"grantedCardHours"`
	// Used is nil if none of the use was measured.
	Used *float64 `json:"usedCardHours,omitempty"`
	Lost float64  `json:"lostCardHours"`
	// Unmeasured is the part of Granted for which Used is an estimate, or too low.
	Unmeasured float64 `json:"unmeasuredCardHours"`
	// Cost is that of Granted. It is nil without prices.
	Cost *float64 `json:"cost,omitempty"`
}

// Bill adds up the period.
func (h *History) Bill(ctx context.Context, by Grouping, prices Prices) (*Bill, error) {
	answers, err := h.read(ctx, by.request(bill.Granted), by.request(bill.Used), by.request(bill.Measured), by.request(bill.Lost))
	if err != nil {
		return nil, err
	}
	b := &Bill{Coverage: h.Coverage, By: string(by), Rows: []Row{}}
	hours := func(samples model.Vector, weight func(cardModel string) float64) map[string]float64 {
		sums := map[string]float64{}
		for _, sample := range samples {
			sums[by.rowOf(sample.Metric)] += float64(sample.Value) / 3600 * weight(string(sample.Metric["model"]))
		}
		return sums
	}
	one := func(string) float64 { return 1 }
	granted, used, measured, lost := hours(answers[0], one), hours(answers[1], one), hours(answers[2], one), hours(answers[3], one)
	var costs map[string]float64
	if len(prices) > 0 {
		amounts, unused, err := prices.of(modelsOf(answers[0]))
		if err != nil {
			return nil, err
		}
		if len(unused) > 0 {
			b.notef("no granted card matches the price of %s", strings.Join(unused, ", "))
		}
		costs = hours(answers[0], func(cardModel string) float64 { return amounts[cardModel] })
	}
	for name := range granted {
		row := Row{name, Hours{Granted: rounded(granted[name]), Used: lookUp(used, name), Lost: rounded(lost[name]), Cost: lookUp(costs, name)}}
		if lacking := granted[name] - measured[name]; lacking > tolerance*granted[name] {
			row.Unmeasured = rounded(lacking)
		}
		b.Rows = append(b.Rows, row)
		b.Total.add(row.Hours)
	}
	slices.SortFunc(b.Rows, func(x, y Row) int { return cmp.Or(cmp.Compare(y.Granted, x.Granted), cmp.Compare(x.Name, y.Name)) })
	b.remark(by)
	return b, nil
}

func (b *Bill) remark(by Grouping) {
	if b.Total.Unmeasured > 0 {
		b.notef("no monitor measured the use of %s of the %s card-hours granted: a pod's mean use stands in where it has one, and otherwise its use is left out",
			b.format(b.Total.Unmeasured), b.format(b.Total.Granted))
	}
	if key, ok := by.label(); ok && len(b.Rows) == 1 && b.Rows[0].Name == "" {
		b.notef("no pod had the label %s, or the scheduler's --bill-labels leaves it out", key)
	}
}

func modelsOf(samples model.Vector) []string {
	models := map[string]bool{}
	for _, sample := range samples {
		models[string(sample.Metric["model"])] = true
	}
	return slices.Sorted(maps.Keys(models))
}

func (h *Hours) add(other Hours) {
	sum := func(a, b *float64) *float64 {
		if a == nil || b == nil {
			return cmp.Or(a, b)
		}
		return new(rounded(*a + *b))
	}
	*h = Hours{
		rounded(h.Granted + other.Granted), sum(h.Used, other.Used), rounded(h.Lost + other.Lost),
		rounded(h.Unmeasured + other.Unmeasured), sum(h.Cost, other.Cost),
	}
}

func lookUp(figures map[string]float64, name string) *float64 {
	if figure, ok := figures[name]; ok {
		return new(rounded(figure))
	}
	return nil
}

// rounded keeps a millisecond of a card, and drops the noise of floating point.
func rounded(figure float64) float64 { return math.Round(figure*1e7) / 1e7 }
