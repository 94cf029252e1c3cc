package simulate

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/api"
	"github.com/kerf-sh/kerf/cli/internal/simulate/trace"
)

// manualsCard is the one that the manual's figures are for.
func manualsCard(t *testing.T) api.MIGCard {
	text, err := os.ReadFile("../../../docs/how-to/a100-mig.json")
	require.NoError(t, err)
	card, err := trace.ReadMIGCard("a100", strings.NewReader("\ufeff"+string(text)))
	require.NoError(t, err)
	return card
}

func podsOfSizes(sizes ...int64) (pods []trace.Pod) {
	for _, milli := range sizes {
		pods = append(pods, trace.Pod{Cards: 1, Milli: milli})
	}
	return pods
}

func TestAListIsPlacedOnInstances(t *testing.T) {
	for layouts, want := range map[string][]Place{
		"":                        {{"a", "0:1g.5gb@6"}, {"a", "0:3g.20gb@0"}, {"b", "0:7g.40gb@0"}, {"a", "0:1g.10gb@4"}},
		"3g.20gb,3g.20gb 7g.40gb": {{"a", "0:3g.20gb@0"}, {"a", "0:3g.20gb@4"}, {"b", "0:7g.40gb@0"}, {}},
		"3g.20gb,4g.20gb":         {{"a", "0:3g.20gb@4"}, {"a", "0:4g.20gb@0"}, {}, {"b", "0:3g.20gb@4"}},
	} {
		nodes := []trace.Node{{Name: "a", Cards: 1}, {Name: "b", Cards: 1}}
		require.NoError(t, trace.InMIGMode(nodes, manualsCard(t), strings.Fields(layouts)))
		places, err := Offer(t.Context(), nodes, podsOfSizes(100, 460, 1000, 200), "least-waste", func(int, int) {})
		require.NoError(t, err)
		assert.Equal(t, want, places, layouts)
	}
}

func TestLayoutsHaveNodesByTheirWeightsOrAreRefusedByName(t *testing.T) {
	nodes := make([]trace.Node, 8)
	for i := range nodes {
		nodes[i].Cards = 2
	}
	require.NoError(t, trace.InMIGMode(nodes, manualsCard(t), []string{"7g.40gb=3", "1g.5gb, 2g.10gb, 4g.20gb"}))
	instances := map[int]int{}
	for _, node := range nodes {
		instances[len(node.MIG.Instances)]++
	}
	assert.Equal(t, map[int]int{1: 6, 3: 2}, instances)

	for layout, want := range map[string]string{
		"4g.20gb,4g.20gb": "do not fit", "1g.5g": `did you mean "1g.5gb"`, "7g.40gb=0": "above 0", "=2": "no profile", strings.Repeat("1g.5gb,", 8): "do not fit",
	} {
		assert.ErrorContains(t, trace.InMIGMode(nodes, manualsCard(t), []string{layout}), want)
	}
	_, err := trace.ReadMIGCard("plain.json", strings.NewReader(`{"version":1,"cards":[]}`))
	assert.ErrorContains(t, err, "no card with profiles")
	assert.ErrorContains(t, trace.InMIGMode(nodes, manualsCard(t), []string{"7g.40gb=100", "1g.5gb"}), `the layout "1g.5gb" gets no card`)
	_, err = trace.ReadMIGCard("typo.json", strings.NewReader(`{"version": 1, "migCards": [{"uuid": "a", "memoryMiB": 9, "profiles": [
		{"name": "1g", "memoryMiB": 4, "size": 1, "starts": [0, 1]}, {"name": "2g", "memoryMiB": 8, "size": 2, "start": [0]}]}]}`))
	assert.ErrorContains(t, err, `the profile "2g" has no starts`)
}

func TestTheBoundOnInstancesFillsSlicesWithThePodsThatWasteLeast(t *testing.T) {
	card, pods := manualsCard(t), podsOfSizes(600, 1000, 460, 460, 300)
	assert.InDelta(t, 1000+460+460, instanceBound(pods, 2, &card, func(int) bool { return false }), 1e-9)
	assert.InDelta(t, 600+1000, instanceBound(pods, 2, &card, func(i int) bool { return i == 0 }), 1e-9)
}
