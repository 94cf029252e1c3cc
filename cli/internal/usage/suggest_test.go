package usage

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/kerf-sh/kerf/api"
)

func TestSuggestions(t *testing.T) {
	// seen is of four shares on cards of 40 GiB, for two days.
	seen := func(askedGiB, askedCores int64, peakGiB, peakCores float64, changes ...func(*observation)) *observation {
		o := &observation{Size{askedGiB * 1024, askedCores}, 40960, peakGiB * 1024 * api.MiB, peakCores / 100, false, 48 * time.Hour, 4, nil}
		for _, change := range changes {
			change(o)
		}
		return o
	}
	refused := func(o *observation) { o.refused = true }
	young := func(o *observation) { o.history = 23 * time.Hour }
	ended := func(o *observation) { o.shares = 0 }
	onLargerCards := func(o *observation) { o.cardMiB = 81920 }
	inMIGMode := func(o *observation) { o.profiles = parseProfiles("20480/42,5120/14,10240/28") }
	type all = []*observation
	for name, c := range map[string]struct {
		seen all
		want string
	}{
		"memory and cores":            {all{seen(20, 50, 5, 20)}, "6Gi/25 frees 1: ask for less"},
		"no cores stay none":          {all{seen(20, 0, 5, 90)}, "6Gi/0 frees 1.4: ask for less"},
		"cores that nobody measured":  {all{seen(20, 30, 5, math.NaN())}, "6Gi/30 frees 0.8: ask for less"},
		"an untouched whole card":     {all{seen(40, 100, 0, 0)}, "512Mi/5 frees 3.8: ask for less"},
		"a busy whole card":           {all{seen(40, 100, 5, 90)}, "40Gi/100 frees 0: fits"},
		"less than the headroom left": {all{seen(20, 50, 19, 70)}, "20Gi/50 frees 0: fits"},
		"a smaller instance":          {all{seen(20, 42, 5, 10, inMIGMode)}, "10Gi/28 frees 0.88: ask for less"},
		"the smallest instance":       {all{seen(5, 14, 1, 1, inMIGMode)}, "5Gi/14 frees 0: fits"},
		"refused":                     {all{seen(20, 50, 5, 20, refused)}, "20Gi/50 frees 0: was refused memory"},
		"too new":                     {all{seen(20, 50, 5, 20, young)}, "20Gi/50 frees 0: too little history"},
		"over its grant":              {all{seen(10, 0, 15, 20, young)}, "18Gi/0 frees -0.8: ask for more"},
		"ended":                       {all{seen(20, 50, 5, 20, ended)}, "6Gi/25 frees 0: ask for less"},
		"resized after a refusal":     {all{seen(4, 0, 4, 0, refused, ended), seen(20, 0, 5, 0)}, "6Gi/0 frees 1.4: ask for less"},
		"resized lately":              {all{seen(30, 0, 5, 0, ended), seen(20, 0, 5, 0, young)}, "20Gi/0 frees 0: too little history"},
		"one size on two models":      {all{seen(20, 0, 5, 0), seen(20, 0, 10, 0, onLargerCards)}, "12Gi/0 frees 1.2: ask for less"},
		"refused on one of two models": {
			all{seen(20, 0, 5, 0, refused), seen(40, 0, 5, 0, onLargerCards)}, "20Gi/0 frees 0: was refused memory; 40Gi/0 frees 0: was refused memory",
		},
	} {
		var got []string
		for _, s := range slices.SortedFunc(slices.Values(suggestFor(container{}, c.seen, 24*time.Hour)), mostFreedFirst) {
			got = append(got, fmt.Sprintf("%s frees %g: %s", s.Suggested, s.CardsFreed, s.Verdict))
		}
		assert.Equal(t, c.want, strings.Join(got, "; "), name)
	}
}
