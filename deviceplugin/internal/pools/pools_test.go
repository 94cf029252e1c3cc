package pools

import (
	"testing"

	"github.com/stretchr/testify/require"
)

const example = `
defaults: {slotsPerCard: 4, excludeCards: [0, GPU-AB]}
pools:
- {name: dense, nodeSelector: {pool: dense, zone: a}, memoryOvercommit: 1.5, excludeCards: ["1"]}
- {name: cdi, nodeSelector: {zone: a}, handOver: cdi}
`

func TestTheFirstMatchingPoolIsLaidOverTheDefaults(t *testing.T) {
	config, err := Parse([]byte(example))
	require.NoError(t, err)

	name, dense := config.For(map[string]string{"pool": "dense", "zone": "a"})
	require.Equal(t, "dense", name)
	require.Equal(t, int64(4), dense.SlotsPerCard)
	require.Equal(t, 1.5, dense.MemoryOvercommit)
	require.Equal(t, Env, dense.HandOver)
	require.True(t, dense.Excludes(1, "GPU-cd"))
	require.False(t, dense.Excludes(0, "GPU-ab"))

	name, other := config.For(map[string]string{"pool": "dense"})
	require.Empty(t, name)
	require.Equal(t, 1.0, other.MemoryOvercommit)
	require.True(t, other.Excludes(0, "GPU-cd"))
	require.True(t, other.Excludes(5, "GPU-ab"))
	require.False(t, other.Excludes(1, "GPU-cd"))
}

func TestAnEmptyFileGivesTheBuiltInSettings(t *testing.T) {
	for _, text := range []string{"", "# nothing", "defaults:\npools:\n"} {
		config, err := Parse([]byte(text))
		require.NoError(t, err)
		_, settings := config.For(nil)
		require.Equal(t, builtIn(), settings)
	}
}

func badFiles() map[string]string {
	return map[string]string{
		`default: {}`:                                        `unknown field "default"`,
		`defaults: {slotspercard: 3}`:                        `unknown field "defaults.slotspercard"`,
		"defaults: {}\ndefaults: {}":                         `already set`,
		`defaults: {slotsPerCard: 0}`:                        `slotsPerCard is 0: write 1 to 1000`,
		`defaults: {slotsPerCard: many}`:                     `slotsPerCard`,
		`defaults: {memoryOvercommit: 0.5}`:                  `memoryOvercommit is 0.5`,
		`defaults: {coresOvercommit: 150}`:                   `coresOvercommit is 150: write a factor`,
		`defaults: {handOver: envvar}`:                       `did you mean "env"`,
		`defaults: {cdiKind: gpu}`:                           `cdiKind is "gpu"`,
		`defaults: {cdiKind: a/b}`:                           `cdiKind is "a/b"`,
		`defaults: {excludeCards: [-1]}`:                     `excludeCards has "-1"`,
		`defaults: {excludeCards: ["0,1"]}`:                  `excludeCards has "0,1"`,
		`pools: [{name: a}]`:                                 `pools[0] "a": nodeSelector is missing`,
		`pools: [{nodeSelector: {a b: c}}]`:                  `pools[0] "": nodeSelector:`,
		`pools: [{name: a, nodeSelector: {a: b}, slots: 1}]`: `pools[0] "a": unknown field "slots"`,
	}
}

func TestABadFileIsRefusedByName(t *testing.T) {
	for text, want := range badFiles() {
		_, err := Parse([]byte(text))
		require.ErrorContains(t, err, want, text)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(example)
	for text := range badFiles() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if config, err := Parse([]byte(text)); err == nil {
			_, settings := config.For(map[string]string{"zone": "a"})
			require.NoError(t, settings.check())
		}
	})
}
