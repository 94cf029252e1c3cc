package simulated_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-sh/kerf/internal/gpu"
	"github.com/kerf-sh/kerf/internal/gpu/simulated"
)

func cardsOf(t *testing.T, node, spec string) []gpu.Card {
	t.Helper()
	driver, err := simulated.New(node, spec)
	require.NoError(t, err)
	cards, err := driver.Cards()
	require.NoError(t, err)
	return cards
}

func TestCardsAreLaidOutOverTwoSockets(t *testing.T) {
	cards := cardsOf(t, "n1", "3xa100-40gb, 1XT4")
	require.Len(t, cards, 4)
	require.Equal(t, gpu.Card{
		UUID: simulated.UUID("n1", 2), Index: 2, Model: "NVIDIA A100-SXM4-40GB", MemoryBytes: 40 << 30,
		NUMA: 1, MIGCapable: true, NVLinkPeers: []int{0, 1}, SwitchPeers: []int{3},
	}, cards[2])
	require.Empty(t, cards[3].NVLinkPeers)
}

func TestUUIDsDependOnlyOnNodeAndIndex(t *testing.T) {
	require.Equal(t, cardsOf(t, "n1", "1xT4")[0].UUID, cardsOf(t, "n1", "2xH200")[0].UUID)
	require.NotEqual(t, cardsOf(t, "n1", "1xT4")[0].UUID, cardsOf(t, "n2", "1xT4")[0].UUID)
}

func TestOnlyCardsMarkedFaultyFailTheirProbes(t *testing.T) {
	driver, err := simulated.New("n1", "1xT4,1xT4:faulty")
	require.NoError(t, err)
	require.NoError(t, driver.Probe(simulated.UUID("n1", 0)))
	require.ErrorContains(t, driver.Probe(simulated.UUID("n1", 1)), "a simulated fault")
}

func TestABadListIsRefusedByName(t *testing.T) {
	for spec, want := range map[string]string{
		"A100-40GB":                "such as 4xA100-40GB",
		"0xT4":                     "such as 4xA100-40GB",
		"4xA100-40G":               `did you mean "A100-40GB"`,
		"1xT4:mig":                 "MIG is not simulated for the T4, only for A100-40GB,",
		"1xA30:migs":               "should end in :mig",
		"1xA30:mig=1g.5gb":         `no profile "1g.5gb"`,
		"1xA30:mig=4g.24gb+1g.6gb": "no room for a 1g.6gb",
		"60xT4,5xH200":             "at most 64 cards",
	} {
		_, err := simulated.New("n1", spec)
		require.ErrorContains(t, err, want)
	}
}

func FuzzCardList(f *testing.F) {
	for _, seed := range []string{"4xA100-40GB", "2xH200,1xT4", "", "x", "9223372036854775807xT4", "1xT4,", "1xA30:mig=2g.12gb+1g.6gb"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, spec string) {
		if _, err := simulated.New("n1", spec); err == nil {
			cards := cardsOf(t, "n1", spec)
			require.NotEmpty(t, cards)
			require.LessOrEqual(t, len(cards), 64)
		}
	})
}
