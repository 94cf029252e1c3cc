package usage

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kerf-sh/kerf/internal/bill"
	"github.com/kerf-sh/kerf/internal/spelling"
)

const labelPrefix = "label:"

// A Grouping is the value of --by: what a bill has a row for.
type Grouping string

// Groupings lists the values of --by.
func Groupings() []string { return []string{"queue", "namespace", "pod", "model", labelPrefix + "KEY"} }

// Set implements pflag.Value.
func (g *Grouping) Set(text string) error {
	switch key, isLabel := strings.CutPrefix(text, labelPrefix); {
	case isLabel && len(validation.IsQualifiedName(key)) > 0:
		return fmt.Errorf("%q is not the key of a label: write, for example, %steam", key, labelPrefix)
	case !isLabel && !slices.Contains(Groupings(), text):
		return spelling.Unknown("grouping", text, Groupings())
	}
	*g = Grouping(text)
	return nil
}

// String implements pflag.Value.
func (g *Grouping) String() string { return string(*g) }

// Type implements pflag.Value.
func (*Grouping) Type() string { return "grouping" }

func (g *Grouping) label() (key string, ok bool) { return strings.CutPrefix(string(*g), labelPrefix) }

// request reads the smallest record that has the grouping. It keeps the models apart, for their prices.
func (g *Grouping) request(measure bill.Measure) request {
	if key, ok := g.label(); ok {
		return request{bill.LabelRecord, measure, "value, model", func(query string) string { return bill.ByLabel(query, regexp.QuoteMeta(key)) }}
	}
	if *g == "pod" {
		return request{bill.PodRecord, measure, "namespace, pod, model", nil}
	}
	return request{bill.QueueRecord, measure, string(*g) + ", model", nil}
}

// rowOf names the row to which a series of such a request belongs.
func (g *Grouping) rowOf(series model.Metric) string {
	if _, ok := g.label(); ok {
		return string(series["value"])
	}
	if *g == "pod" {
		return string(series["namespace"] + "/" + series["pod"])
	}
	return string(series[model.LabelName(*g)])
}
