package usage

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kerf-sh/kerf/allocator"
	"github.com/kerf-sh/kerf/internal/commalist"
)

// Prices is the value of --price: what a card-hour of each model costs.
type Prices []price

type price struct {
	model  string
	amount float64
}

// plainAmount leaves out what ParseFloat would also take: signs, exponents, NaN and the like.
var plainAmount = regexp.MustCompile(`^\d{0,12}\.?\d+$`)

// Set implements pflag.Value. It adds to the prices that are there.
func (p *Prices) Set(list string) error {
	entries := commalist.Split(list)
	if len(entries) == 0 {
		entries = []string{list}
	}
	for _, entry := range entries {
		model, text, _ := strings.Cut(entry, "=")
		model, text = strings.TrimSpace(model), strings.TrimSpace(text)
		amount, err := strconv.ParseFloat(text, 64)
		if err != nil || !plainAmount.MatchString(text) || !matches(model, model) {
			return fmt.Errorf("%q is not a price: write MODEL=AMOUNT with a decimal point and no currency, such as H100=4.10", entry)
		}
		*p = append(*p, price{model, amount})
	}
	return nil
}

// String implements pflag.Value.
func (p *Prices) String() string { return "" }

// Type implements pflag.Value.
func (*Prices) Type() string { return "prices" }

// matches is the rule of the annotation kerf.sh/card-models.
func matches(entry, model string) bool {
	return (&allocator.Selector{Models: []string{entry}}).Allows(model, "")
}

// of returns each model's price, and the entries that priced none. Of several that match a model, one that
// holds the words of all the others wins, so that "H100 NVL" can stand beside "H100".
func (p *Prices) of(models []string) (amounts map[string]float64, unused []string, _ error) {
	amounts = map[string]float64{}
	used := map[string]bool{}
	var unpriced []string
	for _, model := range models {
		matching := slices.DeleteFunc(slices.Clone(*p), func(each price) bool { return !matches(each.model, model) })
		if len(matching) == 0 {
			unpriced = append(unpriced, strconv.Quote(model))
			continue
		}
		best := slices.MaxFunc(matching, func(a, b price) int { return len(a.model) - len(b.model) })
		for _, other := range matching {
			if other.amount != best.amount && (!matches(other.model, best.model) || matches(best.model, other.model)) {
				return nil, nil, fmt.Errorf("--price gives %q two prices, as %q and as %q", model, best.model, other.model)
			}
			used[other.model] = true
		}
		amounts[model] = best.amount
	}
	if len(unpriced) > 0 {
		return nil, nil, fmt.Errorf("--price has no price for %s: give every model one, or 0 if it is free", strings.Join(unpriced, ", "))
	}
	for _, each := range *p {
		if !used[each.model] {
			unused = append(unused, each.model)
		}
	}
	return amounts, unused, nil
}
